"""The conversations that have had a turn since they were last sampled."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta

from ...schemas.config.policies import JudgingPolicy
from ...schemas.runs import Run
from ..database import Connection, Row, as_arrays, as_json, rows, unnested, value

# A backlog's turns are all old. Those of one thread get this long to be stored.
_SETTLING = timedelta(seconds=10)

# A turn with no thread cannot go on, so it is due at once.
_NOTE = f"""
    INSERT INTO open_conversations AS stored (id, agent, user_id, run_id, ended, stored_at)
    SELECT md5(ROW(agent, user_id, thread_id, alone)::text)::uuid, agent, user_id, run_id,
        CASE WHEN alone IS NULL THEN least(time, now()) ELSE 'epoch' END,
        CASE WHEN alone IS NULL THEN now() ELSE 'epoch' END
    FROM ({unnested("text " * 5 + "timestamptz")})
        given (agent, user_id, thread_id, alone, run_id, time)
    ORDER BY 1
    ON CONFLICT (id) DO UPDATE SET run_id = excluded.run_id, stored_at = excluded.stored_at,
        ended = greatest(stored.ended, excluded.ended)
"""
_DUE = """
    SELECT due.* FROM jsonb_to_recordset(%(agents)s::jsonb)
        quiet (agent text COLLATE "C", ended timestamptz, stored_at timestamptz),
    LATERAL (
        SELECT id, run_id FROM open_conversations
        WHERE agent = quiet.agent AND ended <= quiet.ended AND stored_at <= quiet.stored_at
        ORDER BY ended LIMIT %(most)s FOR UPDATE SKIP LOCKED
    ) due
"""
_OF_OTHER_AGENTS = """
    DELETE FROM open_conversations WHERE id = ANY(ARRAY(
        SELECT id FROM open_conversations WHERE agent <> ALL(%s) FOR UPDATE SKIP LOCKED
    ))
"""
_OUTDATED = """
    FROM unnest(%(runs)s::text[], %(times)s::timestamptz[]) late (last_run, stored_at)
    WHERE run_id = last_run AND evaluator = ANY(%(evaluators)s) AND NOT requested
        AND created_at < late.stored_at
"""


async def note_turns(db: Connection, turns: Iterable[Run]) -> None:
    latest = {
        (each.agent, each.user_id, each.thread_id, None if each.thread_id else each.run_id): each
        for each in sorted(turns, key=lambda each: each.time)
    }
    if latest:
        listed = ((*key, each.run_id, each.time) for key, each in latest.items())
        await db.execute(_NOTE.encode(), as_arrays(listed))


async def take_due(
    db: Connection, policies: Iterable[JudgingPolicy], now: datetime, most: int
) -> list[Row]:
    """At most so many for each agent, held until the transaction ends. One process at a time."""
    if not await value(db, "SELECT pg_try_advisory_xact_lock(hashtext('open_conversations'), 0)"):
        return []
    agents = [
        {"agent": e.agent, "ended": now - e.idle, "stored_at": now - min(e.idle, _SETTLING)}
        for e in policies
    ]
    return await rows(db, _DUE, {"agents": as_json(agents), "most": most})


async def close(db: Connection, ids: Collection[object]) -> None:
    await db.execute("DELETE FROM open_conversations WHERE id = ANY(%s::uuid[])", [list(ids)])


async def put_off(db: Connection, ends: Mapping[object, datetime], now: datetime) -> None:
    await db.execute(
        "UPDATE open_conversations SET ended = given.ended, stored_at = %s"
        " FROM unnest(%s::uuid[], %s::timestamptz[]) given (id, ended)"
        " WHERE open_conversations.id = given.id",
        [now, list(ends), list(ends.values())],
    )


async def forget_others(db: Connection, agents: Collection[str]) -> None:
    await db.execute(_OF_OTHER_AGENTS, [list(agents)])


async def is_open(db: Connection, agent: str, run_ids: list[str]) -> bool:
    query = "SELECT EXISTS (SELECT FROM open_conversations WHERE agent = %s AND run_id = ANY(%s))"
    return await value(db, query, [agent, run_ids])


async def judge_again(
    db: Connection, stored: Mapping[str, datetime], evaluators: Collection[str]
) -> set[str]:
    """Where a turn from its middle came after a conversation's last turn was queued.

    Returns the last turns that a judge holds at this moment, which it must first finish.
    """
    given = {"runs": list(stored), "times": list(stored.values()), "evaluators": [*evaluators]}
    held = await rows(
        db,
        f"SELECT run_id FROM judgments WHERE id IN (SELECT id {_OUTDATED})"
        " AND run_id = ANY(%(runs)s) AND leased_until IS NOT NULL",
        given,
    )
    await db.execute(
        f"""
        UPDATE judgments SET status = 'pending', reason = NULL, finished_at = NULL, attempts = 0,
            backfilled = true, created_at = now()
        {_OUTDATED} AND status IN ('scored', 'not_applicable', 'failed')
        """,
        given,
    )
    return {each["run_id"] for each in held}
