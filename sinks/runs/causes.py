"""Reads that lead from a verdict to its cause: a variant's worst turns, and a whole thread."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ...schemas.agents import Agents
from ...schemas.metrics import Direction, family
from ..database import Connection, Row, as_json, rows, value
from .details import whole_runs

# A thumbs down is stored as 1.
POOR_RATING = 2

_COUNTED = "agent = %(agent)s AND experiment = %(experiment)s AND variant = %(variant)s"
# Texts that differ only in case, spacing or their numbers and ids are counted together.
_COMMONEST = r"""
    SELECT count(*), count(DISTINCT user_id) AS users, sum(count(*)) OVER ()::bigint AS total,
        max(run_id) AS run_id, min(left(said, 300)) AS example,
        count(DISTINCT left(said, 300)) > 1 AS varies
    FROM found
    GROUP BY regexp_replace(lower(left(said, 300)), '[0-9a-f-]*[0-9][0-9a-f-]*|[\s.!]+', '', 'g')
    ORDER BY count DESC, example LIMIT %(limit)s
"""
_OF_THREAD = """
    thread_id = %(thread)s AND (%(user)s::text IS NULL OR user_id = ANY(ids_of(%(user)s)))
        AND kind IN ('chat', 'kb') AND is_among(agent, %(agents)s)
"""


class Arm(NamedTuple):
    """The turns of one variant that its verdict counts."""

    experiment: str
    agent: str
    variant: str


async def worst_turns(
    db: Connection, arm: Arm, metrics: Mapping[str, Direction], limit: int
) -> dict[str, list[Row]]:
    """By judged metric, the worst sampled turns, each with its `score` and the judge's `reason`."""
    wanted = [
        {"metric": name, "evaluator": family(name), "sign": 1 if better == "higher" else -1}
        for name, better in metrics.items()
    ]
    found = await rows(
        db,
        """
        WITH judged AS MATERIALIZED (
            SELECT judgment_id AS id, evaluator, scores FROM ranked_picks
            WHERE experiment = %(experiment)s AND variant = %(variant)s AND status = 'scored'
                AND (began IS NULL OR NOT superseded)
        )
        SELECT metric, worst.score, run_id, input, output,
            coalesce(reasons ->> metric, reason) AS reason
        FROM jsonb_to_recordset(%(wanted)s::jsonb) wanted (metric text, evaluator text, sign int),
            LATERAL (
                SELECT id, (scores -> metric)::float8 AS score FROM judged
                WHERE evaluator = wanted.evaluator AND scores ? metric
                    AND EXISTS (SELECT FROM judgments WHERE id = judged.id)
                ORDER BY sign * (scores -> metric)::float8, id DESC LIMIT %(limit)s
            ) worst
            JOIN judgments USING (id) JOIN run_texts USING (run_id)
        ORDER BY sign * worst.score, id DESC
        """,
        arm._asdict() | {"wanted": as_json(wanted), "limit": limit},
    )
    return {name: [each for each in found if each["metric"] == name] for name in metrics}


async def commonest_errors(db: Connection, arm: Arm, limit: int) -> list[Row]:
    """Each has its `count` of the `total`, its `users`, and an `example` that may be None."""
    return await rows(
        db,
        f"""
        WITH found AS (
            SELECT run_id, user_id, nullif(btrim(error), '') AS said FROM counted_turns
            -- By their own index, or each turn of the variant would be looked up.
            WHERE {_COUNTED} AND run_id IN (
                SELECT run_id FROM runs WHERE agent = %(agent)s AND status = 'error'
            )
        ) {_COMMONEST}
        """,
        arm._asdict() | {"limit": limit},
    )


async def commonest_complaints(db: Connection, arm: Arm, limit: int) -> list[Row]:
    """The reasons that users gave with a poor rating, shaped like `commonest_errors`."""
    return await rows(
        db,
        f"""
        WITH found AS (
            SELECT run_id, user_id, nullif(btrim(reason), '') AS said
            FROM scores JOIN counted_turns USING (run_id)
            WHERE {_COUNTED} AND metric = 'rating' AND value <= %(poor)s AND counted
        ) {_COMMONEST}
        """,
        arm._asdict() | {"limit": limit, "poor": POOR_RATING},
    )


async def read_thread(
    db: Connection, thread: str, user: str | None, agents: Agents, start: int, limit: int
) -> list[Row]:
    """Oldest first."""
    return await rows(
        db,
        whole_runs(
            f"SELECT * FROM runs WHERE {_OF_THREAD}"
            " ORDER BY time, run_id OFFSET %(start)s LIMIT %(limit)s"
        ),
        {"thread": thread, "user": user, "agents": agents.listed, "start": start, "limit": limit},
    )


async def place_in_thread(
    db: Connection, thread: str, user: str | None, agents: Agents, run_id: str
) -> int:
    return await value(
        db,
        f"SELECT count(*) FROM runs WHERE {_OF_THREAD}"
        " AND (time, run_id) < (SELECT time, run_id FROM runs WHERE run_id = %(run)s)",
        {"thread": thread, "user": user, "agents": agents.listed, "run": run_id},
    )


async def scores_of(db: Connection, run_ids: Collection[str]) -> dict[str, dict[str, list[float]]]:
    """By run and metric, the values that a search goes by: one for each rater, lowest first."""
    scores = {id: {} for id in run_ids}
    query = """
        SELECT run_id, metric, array_agg(value ORDER BY value) AS values FROM scores
        WHERE run_id = ANY(%s) AND counted GROUP BY run_id, metric
    """
    for each in await rows(db, query, [list(run_ids)]):
        scores[each["run_id"]][each["metric"]] = each["values"]
    return scores
