"""A shadow is sampled once its live turn is stored too, whichever of the two came first."""

from collections.abc import Iterable, Sequence

from ...policy.snapshot import Snapshot
from ...schemas.events import SHADOW
from ...schemas.runs import Run, run_of
from ..database import Connection, Row, as_arrays, rows

_COMPLETED = """
    WITH shadows AS MATERIALIZED (
        SELECT unnest(%(shadows)s::text[]) COLLATE "C" AS id
        UNION
        SELECT run_id FROM runs WHERE shadow_of = ANY(%(live)s::text[])
    )
    SELECT shadow.run_id, shadow.user_id, shadow.group_id, shadow.agent, shadow.kind, shadow.time,
        shadow.fallback, own.experiment, own.variant, own.outside, live.tags
    FROM shadows, LATERAL (SELECT * FROM runs WHERE run_id = id OFFSET 0) shadow,
        LATERAL (SELECT * FROM exposures WHERE run_id = id OFFSET 0) own, LATERAL (
            SELECT tags FROM counted_turns
            WHERE (run_id, experiment, agent) = (shadow.shadow_of, own.experiment, shadow.agent)
                AND kind <> 'shadow'
            OFFSET 0
        ) live
    ORDER BY 1
"""


async def newly_paired(db: Connection, exposed: Iterable[Run], snapshot: Snapshot) -> list[Run]:
    """The shadows whose pairs these new turns complete, each with its live turn's tags."""
    shadowing = {id for id, each in snapshot.experiments.items() if each.plan.shadow}
    if not (
        turns := [each for each in exposed if each.experiment in shadowing] if shadowing else []
    ):
        return []
    # Two batches at once would each miss the other's half.
    for id in sorted({each.experiment or "" for each in turns}):
        await db.execute("SELECT pg_advisory_xact_lock(hashtext('pairs'), hashtext(%s))", [id])
    shadows, live = (
        as_arrays(((each.run_id,) for each in turns if (each.kind == SHADOW) is wanted), 1)[0]
        for wanted in (True, False)
    )
    return list(map(run_of, await rows(db, _COMPLETED, {"shadows": shadows, "live": live})))


async def live_picks(db: Connection, picks: Sequence[Row], control: str) -> list[Row]:
    """For the picks of shadows. With no priority, each counts for as long as its shadow does."""
    query = "SELECT run_id, shadow_of FROM runs WHERE run_id = ANY(%s)"
    found = await rows(db, query, [[each["run_id"] for each in picks]])
    live = {each["run_id"]: each["shadow_of"] for each in found}
    by_id = {live.get(each["run_id"]): each for each in picks}
    return [
        each | {"run_id": id, "variant": control, "priority": None}
        for id, each in by_id.items()
        if id
    ]
