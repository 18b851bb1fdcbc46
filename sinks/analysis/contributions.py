"""Keeps an experiment's sums in step with its units, at the cost of those that have changed."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any, NamedTuple

from ...schemas.config.experiments import Experiment
from ...schemas.limits import ROWS_AT_ONCE
from ...stats.caps import BEYOND, EDGES
from ...stats.groups import were_assigned_whole
from ..config.configuration import read_experiment
from ..database import Connection, Row, as_json, row, rows, value
from .figures import Contribution, Figurer, Kind, other_experiments
from .pairs import Pairing
from .plans import scope
from .stages import by_key, stage, typed
from .units import Unit, read_units, units_of

_GROUPS_AT_ONCE = 100


class _Shape(NamedTuple):
    """What an experiment was like when its sums were last brought up to date."""

    epochs: int
    variants: int
    by_group: bool


class _Changes(NamedTuple):
    users: list[str]
    # Digests, as of their units.
    erased: list[str]


async def lock_analysis(db: Connection, experiment: str, wait: bool = True) -> bool:
    """Until this transaction ends, nobody else analyses the experiment."""
    lock = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    query = f"SELECT {lock}(hashtext('analysis'), hashtext(%s))"
    return await value(db, query, [experiment]) is not False


async def pass_on_outcomes(db: Connection) -> None:
    """Notes the users of new outcomes and links in each experiment that they may concern."""
    if await value(db, "SELECT EXISTS (SELECT FROM changes WHERE experiment IS NULL)"):
        await db.execute("SELECT pg_advisory_xact_lock(hashtext('outcomes'), 0)")
        await db.execute(stage("pass_on"))


async def sweep(db: Connection) -> None:
    await db.execute(stage("sweep"))


async def has_sums(db: Connection, experiment: str) -> bool:
    return await _shape_of(db, experiment) is not None


async def is_by_group(db: Connection, experiment: str) -> bool:
    """As of the last `catch_up`."""
    shape = await _shape_of(db, experiment)
    return bool(shape and shape.by_group)


async def catch_up(
    db: Connection, experiment: Experiment, is_urgent: Callable[[], Awaitable[object]] | None = None
) -> bool:
    """Under `lock_analysis`. False if it left some users for the next round, as `is_urgent`."""
    given, by_group = scope(experiment), await _goes_by_group(db, experiment)
    known = await _shape_of(db, experiment.id)
    shape = _Shape(len(experiment.epochs), len(experiment.variants), by_group)
    ((users, erased),) = await typed(db, _Changes, stage("take_changes"), given)
    # An erased user's groups are no longer known.
    if not known or known.by_group != by_group or (by_group and erased):
        users, is_urgent = await _start_over(db, experiment), None
    elif known != shape:
        new = {"known_epochs": known.epochs, "new_labels": given["labels"][known.variants :]}
        users = sorted({*users, *await value(db, stage("redefined"), given | new)})
    if known != shape:
        await _note_shape(db, experiment.id, shape)
    if erased:
        await _exchange(db, experiment, erased, [])
    # Many users lead to one group, which is then read once.
    at_once = len(users) if by_group else ROWS_AT_ONCE
    while users:
        await _recount(db, experiment, users[:at_once], by_group)
        if (users := users[at_once:]) and is_urgent and await is_urgent():
            query = "INSERT INTO changes (experiment, size, users) VALUES (%s, %s, %s)"
            await db.execute(query, [experiment.id, len(users), users])
            break
    query = "DELETE FROM experiment_sums WHERE experiment = %s AND units = 0"
    await db.execute(query, [experiment.id])
    return not users


async def stray_sums(db: Connection, experiment: Experiment) -> list[Row]:
    """Where the kept sums differ from a reading of everyone. There are none, once caught up."""
    query, given = "SELECT * FROM experiment_sums WHERE experiment = %s", [experiment.id]
    await lock_analysis(db, experiment.id)
    kept = await rows(db, query, given)
    async with db.transaction(force_rollback=True):
        await db.execute("DELETE FROM results WHERE experiment = %s", given)
        await catch_up(db, experiment)
        whole = await rows(db, query, given)
    by_id = [{each["id"]: each for each in sums} for sums in (kept, whole)]
    return [e for e in kept + whole if by_id[0].get(e["id"]) != by_id[1].get(e["id"])]


def watched_series(experiment: Experiment) -> list[str]:
    """Those that each segment has too."""
    return [Kind.VALUE.of(m) for m in dict.fromkeys(["turns", *experiment.plan.deciding_metrics])]


async def _goes_by_group(db: Connection, experiment: Experiment) -> bool:
    plan = experiment.plan
    if plan.unit or not plan.may_go_by_group:
        return plan.unit == "group"
    async with by_key(db):
        groups = await rows(db, stage("group_sample"), {"experiment": experiment.id})
    return were_assigned_whole([each["variants"] for each in groups])


async def _start_over(db: Connection, experiment: Experiment) -> list[str]:
    """Returns everyone."""
    for step in (
        "DELETE FROM experiment_sums WHERE experiment = %s",
        "DELETE FROM contributions WHERE experiment = %s",
        "UPDATE results SET standing = DEFAULT WHERE experiment = %s",
    ):
        await db.execute(step, [experiment.id])
    query = "SELECT ARRAY(SELECT DISTINCT user_id FROM assignments WHERE experiment = %s)"
    return sorted(await value(db, query, [experiment.id]))


async def _shape_of(db: Connection, experiment: str) -> _Shape | None:
    query = """
        SELECT epochs, variants, by_group FROM results WHERE experiment = %s AND epochs IS NOT NULL
    """
    found = await row(db, query, [experiment])
    return _Shape(**found) if found else None


async def _note_shape(db: Connection, experiment: str, shape: _Shape) -> None:
    await db.execute(
        """
        INSERT INTO results (experiment, epochs, variants, by_group) VALUES (%s, %s, %s, %s)
        ON CONFLICT (experiment) DO UPDATE
        SET (epochs, variants, by_group) = (excluded.epochs, excluded.variants, excluded.by_group)
        """,
        [experiment, *shape],
    )


async def _recount(db: Connection, experiment: Experiment, ids: list[str], by_group: bool) -> None:
    async with by_key(db):
        units = await units_of(db, experiment, ids, by_group)
        for is_group, at_once in ((False, 2 * ROWS_AT_ONCE), (True, _GROUPS_AT_ONCE)):
            alike = [each for each in units if each.is_group == is_group]
            for some in (alike[start : start + at_once] for start in range(0, len(alike), at_once)):
                fresh = await _contributions(db, experiment, some, by_group)
                await _exchange(db, experiment, [each.digest for each in some], fresh)


async def _contributions(
    db: Connection, experiment: Experiment, units: list[Unit], by_group: bool
) -> list[Contribution]:
    found = await read_units(db, experiment, units, by_group)
    if experiment.plan.shadow:
        pairing = Pairing(experiment)
        return [each for unit in found.items() for each in pairing.contributions(*unit)]
    named = other_experiments(user for users in found.values() for user in users)
    others = {id: other for id in sorted(named) if (other := await read_experiment(db, id))}
    figurer = Figurer(experiment, others)
    return list(filter(None, map(figurer.contribution, found, found.values())))


async def _exchange(
    db: Connection, experiment: Experiment, digests: Collection[str], fresh: list[Contribution]
) -> None:
    caps = {Kind.VALUE.of(name): each.cap for name, each in experiment.measures.items() if each.cap}
    given: dict[str, Any] = {
        "experiment": experiment.id,
        "units": f"{{{','.join(digests)}}}",
        "contributions": as_json(fresh),
        "watched": watched_series(experiment),
        "capped": list(caps),
        "caps": list(caps.values()),
        "beyond": BEYOND,
        "edges": len(EDGES),
        "negated_edges": [-edge for edge in reversed(EDGES)],
    }
    await db.execute(stage("exchange"), given)
