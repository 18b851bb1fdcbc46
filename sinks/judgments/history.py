"""Reads judgments, and keeps their backlog within its limit."""

from collections.abc import Collection
from datetime import datetime

from ...schemas.runs import Run, run_of
from ...telemetry.metrics import JUDGMENTS
from ..database import Connection, Row, rows, value
from .leases import IS_FREE

_COLUMNS = """
    run_id, agent, experiment, variant, evaluator, requested, status, reason, score, scores,
    reasons, rubric_id, rubric_version, model, tokens, cost_usd, judge_run_id,
    created_at, finished_at
"""
# What sampling needs of a run. Its own experiment is the first of its exposures.
_EXPOSED = """
    SELECT run_id, user_id, group_id, agent, fallback, kind, tags, time, ARRAY(
        SELECT json_build_object('experiment', experiment, 'variant', variant, 'outside', outside)
        FROM exposures WHERE run_id = runs.run_id ORDER BY experiment <> runs.experiment, experiment
    ) AS exposures
    FROM runs
"""


async def read_judgments(db: Connection, run_id: str) -> list[Row]:
    """The sampled ones first, then those on request, oldest first."""
    return await rows(
        db,
        f"""
        SELECT {_COLUMNS}, ARRAY(
            SELECT experiment FROM ranked_picks
            WHERE run_id = j.run_id AND judgment_id = j.id AND NOT superseded ORDER BY 1
        ) AS counts_in
        FROM judgments j WHERE run_id = %s ORDER BY requested, id
        """,
        [run_id],
    )


async def recent_judgments(db: Connection, agent: str, limit: int) -> list[Row]:
    """Finished ones, newest first."""
    return await rows(
        db,
        f"SELECT {_COLUMNS} FROM judgments WHERE agent = %s AND finished_at IS NOT NULL"
        " AND (SELECT kind FROM runs WHERE run_id = judgments.run_id) IS DISTINCT FROM 'shadow'"
        " ORDER BY finished_at DESC LIMIT %s",
        [agent, limit],
    )


async def recent_by_rubric(db: Connection, rubric_id: str, limit: int) -> list[Row]:
    return await rows(
        db,
        f"SELECT {_COLUMNS} FROM judgments WHERE rubric_id = %s AND finished_at IS NOT NULL"
        " ORDER BY finished_at DESC LIMIT %s",
        [rubric_id, limit],
    )


async def worst_judgments(
    db: Connection, experiment: str, variant: str, evaluator: str, limit: int
) -> list[Row]:
    """One variant's lowest sampled scores, each with its run's `input` and `output`."""
    return await rows(
        db,
        f"""
        SELECT worst.*, input, output FROM (
            SELECT {_COLUMNS} FROM judgments WHERE id IN (
                SELECT judgment_id FROM ranked_picks
                WHERE experiment = %s AND variant = %s AND evaluator = %s AND status = 'scored'
                    AND (began IS NULL OR NOT superseded)
                    AND EXISTS (SELECT FROM judgments WHERE id = judgment_id OFFSET 0)
                ORDER BY (scores -> evaluator)::float8, judgment_id LIMIT %s
            )
        ) worst JOIN run_texts USING (run_id) ORDER BY score, finished_at
        """,
        [experiment, variant, evaluator, limit],
    )


async def past_runs(
    db: Connection,
    agent: str,
    since: datetime | None,
    before: tuple[datetime, str] | None,
    limit: int,
    experiment: str | None = None,
) -> list[list[Run]]:
    """An agent's turns with their repeats: newest first, after the one with this time and id."""
    time, run_id = before or ("infinity", "")
    found = await rows(
        db,
        f"""
        {_EXPOSED}
        WHERE agent = %s AND time >= %s::timestamptz AND (time, run_id) < (%s::timestamptz, %s)
            AND kind IN ('chat', 'kb', 'shadow') AND (%s::text IS NULL OR EXISTS (
                SELECT FROM exposures WHERE (run_id, experiment) = (runs.run_id, %s) OFFSET 0
            ))
        ORDER BY time DESC, run_id DESC LIMIT %s
        """,
        [agent, since or "-infinity", time, run_id, experiment, experiment, limit],
    )
    return list(map(_with_repeats, found))


async def runs_of_users(db: Connection, agent: str, ids: Collection[str]) -> list[list[Run]]:
    """Their turns with this agent, each with its repeats."""
    query = f"""
        SELECT * FROM ({_EXPOSED} WHERE user_id = ANY(%s) OFFSET 0) theirs
        WHERE agent = %s AND kind IN ('chat', 'kb', 'shadow')
    """
    return list(map(_with_repeats, await rows(db, query, [list(ids), agent])))


async def read_exposed(db: Connection, *run_ids: str) -> list[Run]:
    """Each run that is stored, and its repeats."""
    found = await rows(db, f"{_EXPOSED} WHERE run_id = ANY(%s)", [list(run_ids)])
    return [each for run in found for each in _with_repeats(run)]


def _with_repeats(run: Row) -> list[Run]:
    return [run_of(run | exposure) for exposure in run["exposures"] or [{}]]


async def settled(db: Connection, run_ids: Collection[str]) -> set[tuple[str, str]]:
    """Each (run id, evaluator) that a backfill has nothing to do for."""
    found = await rows(
        db,
        "SELECT run_id, evaluator FROM judgments"
        " WHERE run_id = ANY(%s) AND NOT requested AND status NOT IN ('skipped', 'failed')",
        [list(run_ids)],
    )
    return {(each["run_id"], each["evaluator"]) for each in found}


async def count_pending(db: Connection) -> int:
    return await value(db, "SELECT count(*) FROM judgments WHERE status = 'pending'")


async def bound_backlog(db: Connection, limit: int) -> None:
    """Skips what waits beyond the limit: backfills first, then the oldest."""
    waiting = await count_pending(db)
    if waiting <= limit:
        return
    skipped = await rows(
        db,
        f"""
        WITH skipped AS (
            UPDATE judgments SET status = 'skipped', reason = %s, finished_at = now()
            WHERE id = ANY(ARRAY(
                SELECT id FROM judgments
                WHERE status = 'pending' AND NOT requested AND {IS_FREE}
                ORDER BY backfilled DESC, id LIMIT %s
                FOR UPDATE SKIP LOCKED
            ))
            RETURNING evaluator
        )
        SELECT evaluator, count(*) FROM skipped GROUP BY evaluator
        """,
        [f"the backlog was over its limit of {limit:,} judgments", waiting - limit],
    )
    for each in skipped:
        JUDGMENTS.labels(each["evaluator"], "skipped").inc(each["count"])
