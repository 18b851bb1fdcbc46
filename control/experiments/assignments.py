"""Answers which prompt a user gets."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from operator import attrgetter

from ...policy import variants
from ...schemas.config.experiments import Experiment
from ...schemas.config.questions import Question
from ...schemas.config.served import Answer, Draw, ServingConfig, Split
from ...schemas.events import AssignmentMade
from ...schemas.fields import is_placeholder
from ...schemas.topics import ASSIGNMENTS
from ...sinks.config.configuration import list_experiments
from ...sinks.database import Connection, Database, Row
from ...sinks.events.assignments import enter_plain_user, read_served, store_first_draw
from ...sinks.events.erasure import which_are_erased
from ...sinks.events.links import Link, ids_of, is_linked, store_links
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.kafka.outbox import publish


async def running_experiments(db: Connection) -> list[Experiment]:
    return [each for each in await list_experiments(db) if each.status == "running"]


class _Stored:
    """What Postgres has of one user."""

    def __init__(self, db: Connection) -> None:
        self.ids_of, self.served = partial(ids_of, db), partial(read_served, db)
        self.are_erased, self.store_draw = partial(are_erased, db), partial(store_draw, db)


@dataclass
class _Plain:
    """Stands in for that, for a user with one id and no move. It only collects their new draws."""

    by_experiment: dict[str, Row]
    draws: list[AssignmentMade] = field(default_factory=list)

    async def ids_of(self, user_id: str) -> list[str]:
        return [user_id]

    async def served(self, experiment: str, *_: object) -> Row | None:
        return self.by_experiment.get(experiment)

    async def are_erased(self, _: str) -> bool:
        return False

    async def store_draw(self, draw: AssignmentMade) -> bool:
        self.draws.append(draw)
        return True


async def serve(database: Database, config: ServingConfig, asked: Question) -> Answer:
    """As `resolve`, and committed. Most users take one round trip, whether they are new or not."""
    splits = variants.splits_for(config, asked.agent)
    if not (asked.guest_id or (asked.group_id and any(split.by_group for split in splits))):
        answer = await _resolve(as_new := _Plain({}), config, asked)
        if not answer.draws:
            return answer
        own = await enter_plain_user(database, asked.user_id, list(answer.draws), as_new.draws)
        if own is not None:
            return await _resolve(_Plain(own), config, asked)
    async with database.transaction() as db:
        return await resolve(db, config, asked)


async def resolve(
    db: Connection, config: ServingConfig, asked: Question, *, enrol: bool = True
) -> Answer:
    """`config` is that of the environment.

    Without `enrol` nothing is stored, and the user enters with their first turn.
    """
    link = await _new_link(db, asked)
    answer = await _resolve(_Stored(db), config, asked, link, enrol)
    if link and enrol:
        await store_links(db, [link])
    return answer


async def _resolve(
    known: _Stored | _Plain,
    config: ServingConfig,
    asked: Question,
    link: Link | None = None,
    enrol: bool = True,
) -> Answer:
    if is_placeholder(asked.user_id):
        return variants.merge(config, asked.agent, [])
    splits = variants.splits_for(config, asked.agent)
    ids = await known.ids_of(asked.user_id) if splits else []
    if link:
        ids.insert(-1, link.guest_id)
    # Rows are written in the order in which a worker writes them, so that the two cannot deadlock.
    draws = {
        split.id: await _draw(known, split, asked, ids, enrol)
        for split in sorted(splits, key=attrgetter("id"))
        if asked.group_id or not split.by_group
    }
    entered = [
        (split, draw.variant, draw.epoch)
        for split in splits
        if (draw := draws.get(split.id)) and draw.outside_at is None
    ]
    answer = variants.serve(
        config, asked.agent, entered, asked.user_id, asked.group_id, asked.attributes
    )
    answer.outside, answer.draws = bool(splits) and not (entered or answer.experiments), draws
    return answer


async def are_erased(db: Connection, *user_ids: str) -> bool:
    """If none is, none will be until the commit."""
    await hold_off_erasure(db)
    return bool(await which_are_erased(db, [("user", id) for id in user_ids]))


async def store_draw(db: Connection, draw: AssignmentMade) -> bool:
    """False if another was stored first."""
    if is_first := await store_first_draw(db, draw):
        await publish(db, ASSIGNMENTS, [(draw.user_id, draw)])
    return is_first


def label_in(served: Row, agent: str) -> str | None:
    return (served["agents"] or {}).get(agent, served["variant"])


async def _new_link(db: Connection, asked: Question) -> Link | None:
    guest_id, user_id = asked.guest_id, asked.user_id
    if not guest_id or await is_linked(db, guest_id) or await are_erased(db, guest_id, user_id):
        return None
    return Link(guest_id, datetime.now(UTC), user_id)


async def _draw(
    known: _Stored | _Plain, split: Split, asked: Question, ids: list[str], enrol: bool
) -> Draw:
    """The user's place, which they are given now if they may enter."""
    group_id = asked.group_id if split.by_group else None
    served = await known.served(split.id, asked.user_id, ids, group_id)
    enabled = [variant.label for variant in split.variants if not variant.disabled]
    is_open = asked.enrol_in is None or split.id in asked.enrol_in
    # Moving one person does not bring their group in.
    if not (served and (served["drawn"] or served["group_moved"] or not group_id)):
        # By the person's first id, so that logging in is no second chance to enter.
        point = variants.exposure_point(split, group_id or ids[0])
        may_enter = split.id in asked.served or variants.admits_at(split, point, asked.attributes)
        if not (may_enter and (is_open or split.early)):
            return Draw(outside_at=point)
    if not (served and served["own_since"]):
        entry = _entry(split, asked, ids, served)
        if await known.are_erased(asked.user_id):
            if not (served and served["drawn"] and group_id):
                return Draw(personal=True)
        elif enrol and is_open and not split.early and entry.variant in enabled:
            is_first = await known.store_draw(entry)
            if served or not is_first:
                served = await known.served(split.id, asked.user_id, ids, group_id)
        if served is None:
            return Draw(variant=entry.variant, epoch=entry.epoch, since=_seconds(entry.time))
    assert served
    label = label_in(served, asked.agent)
    return Draw(
        variant=label if label in enabled else None,
        epoch=served["epoch"],
        since=_seconds(served["since"]),
        personal=served["user_moved"],
    )


def _entry(split: Split, asked: Question, ids: list[str], served: Row | None) -> AssignmentMade:
    """This id's own row: with the draw of their guest or their group, or else with a new one."""
    group_id = asked.group_id if split.by_group else None
    # On a shared device the guest is another's.
    guest_id = asked.guest_id if asked.guest_id in ids else None
    label, epoch = asked.served.get(split.id), split.epoch
    if served and served["drawn"]:
        label, epoch = served["drawn"], served["epoch"]
    elif not any(each.label == label and not each.disabled for each in split.variants):
        # A guest may have been served their hash, with nothing stored yet.
        label = variants.draw(split, group_id or guest_id or asked.user_id)
    assert label
    return AssignmentMade(
        experiment=split.id,
        user_id=asked.user_id,
        group_id=group_id,
        guest_id=guest_id,
        variant=label,
        epoch=epoch,
        environment=asked.environment,
        time=datetime.now(UTC),
    )


def _seconds(time: datetime | None) -> float | None:
    return time and time.timestamp()
