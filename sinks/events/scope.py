"""What an experiment leaves out for its environment or its time, and taking that in later."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, LiteralString, NamedTuple

from ...policy.environments import PRODUCTION, counts_in, spellings
from ...policy.scope import is_early
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ...schemas.events import AssignmentMade
from ...schemas.limits import ROWS_AT_ONCE
from ...schemas.runs import Run, run_of
from ..database import Connection, Lock, as_json, rows, value
from ..totals.fold import Totals
from ..totals.sums import add_totals
from .assignments import enrol

# Any ingest key can make up environments, so further names are counted under one.
_MOST_NAMES, OTHER_ENVIRONMENTS = 20, "(others)"
# All that the fold writes for one experiment's users.
_SUMS: tuple[LiteralString, ...] = ("user_turns", "user_scores", "left_out_sums")

_OWN = "experiment = %(experiment)s AND agent = ANY(%(agents)s)"
_COUNTS = """
    time >= %(counts_from)s::timestamptz AND NOT (%(needs_group)s AND coalesce(group_id, '') = '')
    AND is_in_environments(environment, %(environments)s)
"""
_ALL_COUNTS = f"""
    SELECT NOT EXISTS (
        SELECT FROM assignments WHERE experiment = %(experiment)s AND first_time < %(counts_from)s
        UNION ALL SELECT FROM exposed_turns WHERE {_OWN} AND NOT ({_COUNTS})
    )
"""
_PUT_OUTSIDE = f"""
    WITH marked AS MATERIALIZED (
        SELECT run_id, user_id, coalesce(group_id, '') AS group_id, variant, epoch, environment,
            time
        FROM exposed_turns WHERE {_OWN}
    ), of_exposures AS (
        UPDATE exposures SET outside = true
        WHERE run_id = ANY(ARRAY(SELECT run_id FROM marked)) AND experiment = %(experiment)s
    ), entries AS (
        DELETE FROM assignments WHERE experiment = %(experiment)s RETURNING *
    ), without_a_turn AS (
        INSERT INTO outside_assignments
        SELECT %(experiment)s, user_id, %(home)s, first_time, first_variant, first_epoch, group_id
        FROM (
            SELECT user_id, group_id, first_time, first_variant, first_epoch FROM entries
            EXCEPT SELECT user_id, group_id, time, variant, epoch FROM marked
        ) assigned
    )
    SELECT environment, time < %(counts_from)s AS early, count(*) AS turns, min(time) AS earliest
    FROM marked GROUP BY 1, 2 ORDER BY turns DESC
"""
_TO_TAKE_IN = f"""
    SELECT *, ARRAY(
        SELECT json_build_array(metric, value, counted) FROM scores
        WHERE run_id = turn.run_id AND source <> 'judge'
    ) AS scores
    FROM exposed_turns turn WHERE {_OWN} AND outside AND {_COUNTS} ORDER BY time, run_id
"""
_TAKE_IN = """
    UPDATE exposures SET outside = false
    WHERE run_id = ANY(%(runs)s) AND experiment = %(experiment)s
"""
_TAKE_IN_ASSIGNMENTS = f"""
    DELETE FROM outside_assignments WHERE experiment = %(experiment)s AND {_COUNTS} RETURNING *
"""
# Every worker wants the same few rows until it commits, so each connection has rows of its own.
_ADD_LEFT_OUT = """
    INSERT INTO left_out_turns AS stored
    SELECT %s, r->>0, (r->1)::boolean, (r->4)::boolean, mod(pg_backend_pid(), 64),
        sum((r->2)::bigint), min((r->>3)::timestamptz)
    FROM jsonb_array_elements(%s::jsonb) r GROUP BY 2, 3, 4 ORDER BY 2, 3, 4
    ON CONFLICT (experiment, environment, early, of_clients, writer) DO UPDATE SET
        turns = stored.turns + excluded.turns, earliest = least(stored.earliest, excluded.earliest)
"""


class LeftOut(NamedTuple):
    # Turns by the environment that they name, most first. Those that name none are production's.
    environments: dict[str, int]
    # Turns of the experiment's own environments from before its start, and the first one's time.
    early: int
    earliest: datetime | None
    # Turns with no group, where groups are the unit.
    ungrouped: int
    # The environments whose clients were served the defaults.
    clients: list[str]


class _Turns(NamedTuple):
    environment: str | None
    early: bool
    turns: int
    earliest: datetime
    of_clients: bool = False


async def left_out(db: Connection, experiment: Experiment) -> LeftOut:
    query = """
        SELECT environment, early, of_clients, sum(turns)::bigint AS turns,
            min(earliest) AS earliest
        FROM left_out_turns WHERE experiment = %s
        GROUP BY 1, 2, 3 HAVING of_clients OR sum(turns) > 0 ORDER BY 1
    """
    elsewhere, early, ungrouped, clients = defaultdict[str, int](int), list[_Turns](), 0, []
    for each in (_Turns(**found) for found in await rows(db, query, [experiment.id])):
        is_elsewhere = not counts_in(experiment.environments, each.environment)
        if each.of_clients:
            clients += [each.environment] * is_elsewhere
        elif is_elsewhere:
            elsewhere[each.environment or PRODUCTION] += each.turns
        elif each.early:
            early.append(each)
        elif experiment.plan.unit == "group":
            ungrouped += each.turns
    return LeftOut(
        dict(sorted(elsewhere.items(), key=lambda each: (-each[1], each[0]))),
        sum(each.turns for each in early),
        min((each.earliest for each in early), default=None),
        ungrouped,
        clients,
    )


async def note_outside_turns(
    db: Connection, experiment: Experiment, turns: Iterable[Run], each_as: int = 1
) -> None:
    times = defaultdict[tuple[str | None, bool], list[datetime]](list)
    for turn in turns:
        times[turn.environment, is_early(experiment, turn)].append(turn.time)
    groups = [_Turns(*key, each_as * len(each), min(each)) for key, each in times.items()]
    await _add_left_out(db, experiment, groups)


async def note_outside_client(db: Connection, experiment: Experiment, environment: str) -> None:
    await _add_left_out(db, experiment, [_Turns(environment, False, 0, datetime.now(UTC), True)])


async def keep_outside_assignments(db: Connection, draws: Iterable[AssignmentMade]) -> None:
    """Each user's earliest in each environment, which a wider scope would take in."""
    given = [
        (e.experiment, e.user_id, e.environment or "", e.time, e.variant, e.epoch, e.group_id or "")
        for e in draws
    ]
    await db.execute(
        """
        INSERT INTO outside_assignments AS stored
        SELECT DISTINCT ON (1, 2, 7, 3)
            r->>0, r->>1, r->>2, (r->>3)::timestamptz, r->>4, (r->>5)::int, r->>6
        FROM jsonb_array_elements(%s::jsonb) r ORDER BY 1, 2, 7, 3, 4, 5
        ON CONFLICT (experiment, user_id, group_id, environment) DO UPDATE
        SET (time, variant, epoch) = (excluded.time, excluded.variant, excluded.epoch)
        WHERE (excluded.time, excluded.variant) < (stored.time, stored.variant)
        """,
        [as_json(given)],
    )


async def forget_outside_assignments(db: Connection, experiment: str) -> None:
    await db.execute("DELETE FROM outside_assignments WHERE experiment = %s", [experiment])


async def apply_scope(db: Connection, experiment: Experiment, snapshot: Snapshot) -> None:
    """For the launch's transaction: turns may name an experiment before it is launched."""
    await _hold_up_ingestion(db)
    given = _parameters(experiment)
    # Whoever has a turn is enrolled, so a new id costs no scan of the runs.
    query = "SELECT true FROM assignments WHERE experiment = %(experiment)s LIMIT 1"
    if not await value(db, query, given) or await value(db, _ALL_COUNTS, given):
        return
    for table in _SUMS:
        await db.execute(f"DELETE FROM {table} WHERE experiment = %(experiment)s", given)
    marked = [_Turns(**each) for each in await rows(db, _PUT_OUTSIDE, given)]
    await _add_left_out(db, experiment, marked)
    await _take_in(db, experiment, experiment, snapshot)


async def widen_scope(
    db: Connection, before: Experiment, after: Experiment, snapshot: Snapshot
) -> None:
    await _hold_up_ingestion(db)
    await _take_in(db, before, after, snapshot)
    # What came before the experiment may be inside it now.
    await db.execute("DELETE FROM earlier_values WHERE experiment = %s", [after.id])
    # More of anyone's outcomes may count now. A written row has its user analysed again.
    await db.execute("UPDATE assignments SET epoch = epoch WHERE experiment = %s", [after.id])


async def _hold_up_ingestion(db: Connection) -> None:
    """It waits for the batches in flight, and later ones see the new scope."""
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.ERASURE.value])


async def _take_in(
    db: Connection, before: Experiment, after: Experiment, snapshot: Snapshot
) -> None:
    """What now counts enters the users' sums as if it had just come. The buckets have it."""
    given = _parameters(after)
    async with db.cursor("to_take_in") as cursor:
        await cursor.execute(_TO_TAKE_IN, given)
        while page := await cursor.fetchmany(ROWS_AT_ONCE):
            runs, totals = [run_of(each | {"outside": False}) for each in page], Totals()
            await db.execute(_TAKE_IN, given | {"runs": [r.run_id for r in runs]})
            for run, found in zip(runs, page, strict=True):
                for metric, score, counted in found["scores"]:
                    # A reported score has replaced the turn's own value.
                    (run.metrics or {}).pop(metric, None)
                    if counted:
                        totals.add_score(run, metric, 1, score)
            totals.add_turns(runs)
            totals.minutes.clear()
            await note_outside_turns(db, before, runs, each_as=-1)
            await enrol(db, runs, snapshot)
            await add_totals(db, totals)
    draws = await rows(db, _TAKE_IN_ASSIGNMENTS, given)
    await enrol(db, (AssignmentMade.model_construct(**each) for each in draws), snapshot)


async def _add_left_out(db: Connection, experiment: Experiment, groups: Sequence[_Turns]) -> None:
    query = "SELECT ARRAY(SELECT DISTINCT environment FROM left_out_turns WHERE experiment = %s)"
    known, named = set(await value(db, query, [experiment.id])), []
    for each in groups:
        name = each.environment or PRODUCTION
        if len(known) < _MOST_NAMES or name == PRODUCTION:
            known.add(name)
        named.append(each._replace(environment=name if name in known else OTHER_ENVIRONMENTS))
    await db.execute(_ADD_LEFT_OUT, [experiment.id, as_json(named)])


def _parameters(experiment: Experiment) -> dict[str, Any]:
    environments = experiment.environments
    return {
        "experiment": experiment.id,
        "agents": experiment.agents,
        "environments": environments and spellings(environments),
        "needs_group": experiment.plan.unit == "group",
        # An entry does not say where it was made.
        "home": environments[0] if environments else "",
        "counts_from": experiment.counts_from or "-infinity",
    }
