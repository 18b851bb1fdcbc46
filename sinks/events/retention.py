"""Purges old text, and then old rows, a slice at a time. Buckets and per-user sums stay."""

from datetime import datetime
from typing import LiteralString

from ..database import Connection, Lock, value

_SLICE = 5000

# Runs are indexed by agent and time, so this walks the index from one agent to the next.
_AGENTS: LiteralString = """
    WITH RECURSIVE agents(agent) AS (
        SELECT min(agent) FROM runs
        UNION ALL
        SELECT (SELECT min(agent) FROM runs WHERE agent > agents.agent) FROM agents
        WHERE agent IS NOT NULL
    )
"""

_END_OF_SLICE = (
    _AGENTS
    + """
    SELECT least(%(before)s, min(time) + interval '1 microsecond') FROM agents, LATERAL (
        SELECT time FROM runs WHERE agent = agents.agent AND time >= %(since)s
        ORDER BY time OFFSET %(slice)s LIMIT 1
    ) last
    """
)

_PURGE_TEXT = (
    _AGENTS
    + """, purged AS (
        UPDATE runs SET input = NULL, output = NULL, contexts = NULL, reference = NULL,
            error = NULL, history = NULL, tool_calls = NULL, variables = NULL
        WHERE agent = ANY(ARRAY(SELECT agent FROM agents))
            AND time >= %(since)s AND time < %(until)s
        RETURNING run_id
    ), of_scores AS (
        UPDATE scores SET reason = NULL
        WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged)) AND reason IS NOT NULL
    ), of_judgments AS (
        UPDATE judgments SET reasons = '{}', reason = CASE WHEN status <> 'scored' THEN reason END
        WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged))
    ), of_spans AS (
        UPDATE spans SET input = NULL, output = NULL, error = NULL
        WHERE time >= %(since)s AND time < %(until)s
    ), of_feedback AS (
        UPDATE feedback SET reason = NULL
        WHERE time >= %(since)s AND time < %(until)s AND reason IS NOT NULL
    ), of_dead_letters AS (
        UPDATE dead_letters SET value = NULL WHERE time >= %(since)s AND time < %(until)s
    )
    UPDATE retention SET text_before = %(until)s
    """
)

_PURGE_RUNS = (
    _AGENTS
    + """, purged AS (
        DELETE FROM runs WHERE run_id = ANY(ARRAY(
            SELECT run_id FROM runs
            WHERE agent = ANY(ARRAY(SELECT agent FROM agents)) AND time < %(before)s LIMIT %(slice)s
        ))
        RETURNING run_id
    ), of_scores AS (
        DELETE FROM scores WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged))
    ), kept AS (
        UPDATE judgments SET reasons = '{}', score = NULL, leased_until = NULL,
            status = CASE status WHEN 'pending' THEN 'skipped' ELSE status END,
            reason = CASE status WHEN 'pending' THEN 'its run was purged' WHEN 'scored' THEN NULL
                ELSE reason END,
            finished_at = coalesce(finished_at, now())
        WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged)) AND NOT requested
            AND (status <> 'scored' OR tokens > 0) AND experiment = ANY(%(counting)s)
        RETURNING experiment, id
    ), noted AS (
        INSERT INTO kept_judgments SELECT * FROM kept ON CONFLICT DO NOTHING
    ), of_judgments AS (
        DELETE FROM judgments WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged))
            AND id NOT IN (SELECT id FROM kept)
    )
    SELECT count(*) FROM purged
    """
)

# Their results count the judgments that have no score, and what judging cost.
_COUNTING = """
    SELECT coalesce(array_agg(id), '{}') FROM experiments
    WHERE body->>'status' = 'running' OR (body->>'ended_at')::timestamptz >= %(before)s
"""

_RELEASE_JUDGMENTS = """
    WITH released AS (
        DELETE FROM kept_judgments WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM kept_judgments WHERE experiment <> ALL(%(counting)s) LIMIT %(slice)s
        ))
        RETURNING id
    ), gone AS (DELETE FROM judgments WHERE id = ANY(ARRAY(SELECT id FROM released)))
    SELECT count(*) FROM released
"""

# A sum goes whole or not at all, because a later part of it may correct an earlier one.
_PURGE_LEFT_OUT = """
    WITH old AS (
        SELECT digest FROM left_out_sums part WHERE until <= %(before)s AND NOT EXISTS (
            SELECT FROM left_out_sums WHERE digest = part.digest AND until > %(before)s
        )
        LIMIT %(slice)s
    ), gone AS (DELETE FROM left_out_sums WHERE digest = ANY(ARRAY(SELECT digest FROM old)))
    SELECT count(*) FROM old
"""


async def close_before(db: Connection, time: datetime) -> None:
    """Once this commits no batch stores an older event, so purged ids cannot count again."""
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.ERASURE.value])
    await db.execute("UPDATE retention SET rows_before = %s WHERE rows_before < %s", [time, time])


async def purge_text(db: Connection, before: datetime) -> bool:
    """True if it purged a slice, after which there may be more."""
    since = await value(db, "SELECT text_before FROM retention")
    if since >= before:
        return False
    until = await value(db, _END_OF_SLICE, {"since": since, "before": before, "slice": _SLICE})
    await db.execute(_PURGE_TEXT, {"since": since, "until": until})
    return True


async def purge_rows(db: Connection) -> bool:
    """True if there may be more."""
    limits = {"before": await value(db, "SELECT rows_before FROM retention"), "slice": _SLICE}
    limits["counting"] = await value(db, _COUNTING, limits)
    most = max([await value(db, query, limits) for query in (_PURGE_RUNS, _RELEASE_JUDGMENTS)])
    # Not before the last old run has gone, whose score could still be corrected.
    if most < _SLICE:
        most = await value(db, _PURGE_LEFT_OUT, limits)
    for table in ("spans", "feedback"):
        deleted = await db.execute(
            f"DELETE FROM {table} WHERE ctid = ANY(ARRAY("
            f"SELECT ctid FROM {table} WHERE time < %(before)s LIMIT %(slice)s))",
            limits,
        )
        most = max(most, deleted.rowcount)
    await db.execute(
        "UPDATE dead_letters SET value = NULL WHERE time < %(before)s AND value IS NOT NULL", limits
    )
    return most == _SLICE
