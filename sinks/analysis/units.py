"""Reads all that some units did. A unit is a user with all their ids, or a group of such users."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import md5
from operator import attrgetter
from typing import Any, NamedTuple

from ...policy.variants import exposure_point, is_exposed
from ...schemas.config.experiments import Experiment
from ..database import Connection, as_arrays, value
from ..events.links import Link
from ..totals.fold import USER_TURN_COLUMNS
from .earlier import OF_TURNS, Earlier, read_earlier
from .plans import scope
from .stages import stage, typed


class Unit(NamedTuple):
    id: str
    is_group: bool = False

    @property
    def digest(self) -> str:
        """As `unit_digest` in SQL."""
        return md5(("\t" * self.is_group + self.id).encode(), usedforsecurity=False).hexdigest()


class Entry(NamedTuple):
    user_id: str
    group_id: str
    time: datetime
    variant: str
    epoch: int | None


class Move(NamedTuple):
    # Empty where a whole group was moved.
    user_id: str
    group_id: str


class TurnSums(NamedTuple):
    user_id: str
    group_id: str
    variant: str
    first_time: datetime | None
    first_tags: dict[str, str] | None
    tag_times: dict[str, float] | None
    # In the order of USER_TURN_COLUMNS.
    sums: tuple[float, ...]

    @classmethod
    def of(cls, *columns: Any) -> "TurnSums":
        return cls(*columns[:6], columns[6:])  # pyright: ignore[reportCallIssue]


class ScoreSums(NamedTuple):
    user_id: str
    group_id: str
    variant: str
    metric: str
    total: float
    values: int
    is_nonzero: bool


class Outcome(NamedTuple):
    user_id: str
    group_id: str
    time: datetime
    metric: str
    value: float


class Judged(NamedTuple):
    user_id: str
    group_id: str
    variant: str
    evaluator: str
    status: str
    is_counted: bool
    tokens: int
    cost_usd: float | None


class Answer(NamedTuple):
    """A turn of a shadow experiment, live or not."""

    user_id: str
    group_id: str
    run_id: str
    time: datetime
    variant: str
    is_shadow: bool
    shadow_of: str | None
    # The turn's own metrics, and all its other values.
    own: dict[str, float]
    values: dict[str, float]


@dataclass(slots=True)
class Activity:
    """What one user did, within one unit."""

    entries: list[Entry] = field(default_factory=list)
    turns: list[TurnSums] = field(default_factory=list)
    scores: list[ScoreSums] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    judgments: list[Judged] = field(default_factory=list)
    earlier: list[Earlier] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    # When a guest's id first became theirs.
    linked_at: datetime | None = None


async def units_of(
    db: Connection, experiment: Experiment, ids: Collection[str], by_group: bool
) -> list[Unit]:
    """Those that may change with these ids. A guest's own is among them, since it may be gone."""
    links = await _links(db, ids)
    units = {Unit(id) for id in (*ids, *(each.user_id for each in links))}
    if by_group:
        given = scope(experiment) | _listed({*(e.id for e in units), *(e.guest_id for e in links)})
        units |= {Unit(id, True) for id in await value(db, stage("groups_of_users"), given)}
    return sorted(units)


async def read_units(
    db: Connection, experiment: Experiment, units: Collection[Unit], by_group: bool
) -> dict[Unit, Collection[Activity]]:
    """The users of each, without those whom an admin has moved."""
    given, ids = scope(experiment) | {"by_group": by_group}, {e.id for e in units if not e.is_group}
    if groups := [each.id for each in units if each.is_group]:
        ids.update(await value(db, stage("users_of_groups"), given | {"groups": groups}))
    links = await _links(db, ids)
    account_of = {each.guest_id: each.user_id for each in links}
    given |= _listed(ids.union(account_of, account_of.values()))
    moves = await typed(db, Move, stage("moves"), given)
    moved = {account_of.get(each.user_id, each.user_id) for each in moves}
    wanted = set(units) - {Unit(each.group_id, True) for each in moves if not each.user_id}
    found = defaultdict[Unit, defaultdict[str, Activity]](lambda: defaultdict(Activity))
    entered = defaultdict[str, list[Entry]](list)

    def activity(user_id: str, group_id: str) -> Activity:
        user = account_of.get(user_id, user_id)
        unit = Unit(group_id, True) if by_group and group_id else Unit(user)
        return found[unit][user] if unit in wanted and user not in moved else Activity()

    def group_at(outcome: Outcome) -> str:
        """The one that it names, or else the last that its user had entered by then."""
        own = entered[account_of.get(outcome.user_id, outcome.user_id)]
        last = max((e for e in own if e.time <= outcome.time), key=_LATENESS, default=None)
        return outcome.group_id or (last.group_id if last else "")

    for entry in await typed(db, Entry, stage("entries"), given):
        activity(entry.user_id, entry.group_id).entries.append(entry)
        entered[account_of.get(entry.user_id, entry.user_id)].append(entry)
    if not found:
        return {}
    for turns in await typed(db, TurnSums.of, stage("turns", sums=_SUMS), given):
        activity(turns.user_id, turns.group_id).turns.append(turns)
    for scores in await typed(db, ScoreSums, stage("scores"), given):
        activity(scores.user_id, scores.group_id).scores.append(scores)
    for judged in await typed(db, Judged, stage("judgments"), given):
        activity(judged.user_id, judged.group_id).judgments.append(judged)
    if experiment.plan.shadow:
        listed = (
            each for users in found.values() for user in users.values() for each in user.turns
        )
        asked = given | _listed(shadowed(experiment, listed))
        for answer in await typed(db, Answer, stage("answers", of_turns=OF_TURNS), asked):
            activity(answer.user_id, answer.group_id).answers.append(answer)
    for outcome in await typed(db, Outcome, stage("outcomes"), given) if given["own"] else ():
        activity(outcome.user_id, group_at(outcome) if by_group else "").outcomes.append(outcome)
    have_entered = (
        *filter(entered.get, entered),
        *(g for g, to in account_of.items() if entered.get(to)),
    )
    for earlier in await read_earlier(db, experiment, given | _listed(set(have_entered))):
        own = entered[account_of.get(earlier.user_id, earlier.user_id)]
        for group_id in {each.group_id * by_group for each in own}:
            activity(earlier.user_id, group_id).earlier.append(earlier)
    for link in sorted(links, key=attrgetter("time"), reverse=True):
        activity(link.user_id, "").linked_at = link.time
    return {unit: users.values() for unit, users in found.items()}


def shadowed(experiment: Experiment, turns: Iterable[TurnSums]) -> set[str]:
    """The ids that have a challenger's turn, or should have."""
    split = experiment.split()

    def is_drawn(each: TurnSums) -> bool:
        # Another system's choice of users is not known, unless it is all of them.
        point = exposure_point(split, each.group_id if split.by_group else each.user_id)
        return split.exposure == 100 if split.external else is_exposed(split, point)

    return {e.user_id for e in turns if e.variant != experiment.control.label or is_drawn(e)}


_SUMS = ", ".join(USER_TURN_COLUMNS)
_LATENESS = attrgetter("time", "group_id")


async def _links(db: Connection, ids: Iterable[str]) -> list[Link]:
    if not await value(db, "SELECT EXISTS (SELECT FROM links)"):
        return []
    return await typed(db, Link, stage("links"), _listed(ids))


def _listed(ids: Iterable[str]) -> dict[str, object]:
    return {"ids": as_arrays(zip(sorted(ids)), 1)[0]}
