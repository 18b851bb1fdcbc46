"""Purges old text, and then old rows, a slice at a time. Buckets, users' sums and picks stay."""

from datetime import UTC, datetime, timedelta
from typing import LiteralString

from ...schemas.limits import ROWS_AT_ONCE
from ..database import Connection, Lock, rows, value
from ..judgments.reports import purge_report
from ..texts.removal import delete_expired_shared
from .segment_values import purge_segments

NEVER = datetime.fromtimestamp(0, UTC)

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

# A failure may quote the judge's reply, and a plug-in the run. A skip has only our own words.
_REASON_LEFT = """
    CASE WHEN status = 'skipped' THEN reason
        WHEN status IN ('failed', 'not_applicable') THEN 'its reason was purged' END
"""

_PURGE_TEXT = (
    _AGENTS
    + """, old AS (
        SELECT run_id, time, error FROM runs WHERE agent = ANY(ARRAY(SELECT agent FROM agents))
            AND time >= %(since)s AND time < %(until)s
    ), of_texts AS (
        DELETE FROM texts WHERE time >= %(since)s AND time < %(until)s
    ), of_runs AS (
        UPDATE runs SET error = NULL WHERE run_id = ANY(ARRAY(
            -- The others are about to be deleted.
            SELECT run_id FROM old, retention WHERE time >= rows_before AND error IS NOT NULL
        ))
    ), of_spans AS (
        UPDATE spans SET input = NULL, output = NULL, error = NULL
        WHERE time >= greatest(%(since)s, (SELECT rows_before FROM retention)) AND time < %(until)s
            AND num_nonnulls(input, output, error) > 0
    ), of_feedback AS (
        UPDATE feedback SET reason = NULL
        WHERE time >= %(since)s AND time < %(until)s AND reason IS NOT NULL
    ), of_dead_letters AS (
        UPDATE dead_letters SET value = NULL, reason = 'expired'
        WHERE time >= %(since)s AND time < %(until)s AND reason NOT IN ('erased', 'expired')
    ), noted AS (UPDATE retention SET blanked_before = %(until)s)
    SELECT ARRAY(SELECT run_id FROM old)
    """
)

# A judge's run is younger than the run that it quotes. Its id is also its trace's.
_PURGE_QUOTES = f"""
    WITH judged AS (
        SELECT run_id, judge_run_id, backfilled FROM judgments
        WHERE run_id = ANY(%(runs)s) AND judge_run_id IS NOT NULL
    ), of_judge AS (
        SELECT judge_run_id FROM judged
        UNION
        -- A backfill takes up a failed judgment, which then names only its last try.
        SELECT tried.run_id FROM judged, LATERAL (
            SELECT run_id FROM runs
            WHERE tags @> jsonb_build_object('judged_run_id', judged.run_id) AND kind = 'eval-judge'
            OFFSET 0
        ) tried WHERE backfilled
    ), of_runs AS (
        UPDATE runs SET error = NULL WHERE run_id = ANY(ARRAY(TABLE of_judge)) AND error IS NOT NULL
    ), of_texts AS (
        DELETE FROM texts WHERE run_id = ANY(ARRAY(TABLE of_judge))
            AND time = ANY(ARRAY(SELECT time FROM runs WHERE run_id = ANY(ARRAY(TABLE of_judge))))
    ), of_spans AS (
        UPDATE spans SET input = NULL, output = NULL, error = NULL
        WHERE trace_id = ANY(ARRAY(TABLE of_judge))
    ), of_scores AS (
        UPDATE scores SET reason = NULL WHERE run_id = ANY(%(runs)s) AND reason IS NOT NULL
    )
    UPDATE judgments SET reasons = '{{}}', reason = {_REASON_LEFT}
    WHERE run_id = ANY(%(runs)s)
        AND (reasons <> '{{}}' OR reason IS DISTINCT FROM {_REASON_LEFT})
"""

_PURGE_CALIBRATIONS = """
    UPDATE candidate_scores SET reason = 'its reason was purged' FROM audits
    WHERE audits.id = audit_id AND reason <> 'its reason was purged' AND NOT EXISTS (
        SELECT FROM runs, retention WHERE run_id = audits.run_id AND time >= text_before
    )
"""

# The segments that an analysis still reads.
_DECLARED = """
    SELECT id, json_array_elements_text(body -> 'plan' -> 'segments') FROM experiments
    WHERE id NOT IN (SELECT experiment FROM results WHERE final)
"""

_PURGE_RUNS = (
    _AGENTS
    + f""", purged AS (
        DELETE FROM runs WHERE run_id = ANY(ARRAY(
            SELECT run_id FROM runs
            WHERE agent = ANY(ARRAY(SELECT agent FROM agents)) AND time < %(before)s LIMIT %(slice)s
        ))
        RETURNING run_id, user_id, agent, tags
    ), tagged AS (
        -- A user's first value of a tag is no younger than any run of theirs that has the tag.
        SELECT experiment, user_id, agent, variant, array_agg(DISTINCT tag) AS names
        FROM purged, jsonb_object_keys(nullif(tags, 'null')) tag, LATERAL (
            -- Postgres expects few purged runs, and might go through them for every exposure.
            SELECT experiment, variant FROM exposures WHERE run_id = purged.run_id OFFSET 0
        ) own
        WHERE (experiment, tag) NOT IN ({_DECLARED})
        GROUP BY 1, 2, 3, 4
    ), of_users AS (
        UPDATE user_turns sums SET first_tags = first_tags - names, tag_times = tag_times - names
        FROM tagged
        WHERE (sums.experiment, sums.user_id, sums.agent, sums.variant)
            = (tagged.experiment, tagged.user_id, tagged.agent, tagged.variant)
            AND sums.user_id = ANY(ARRAY(SELECT user_id FROM tagged)) AND first_tags ?| names
    ), of_scores AS (
        DELETE FROM scores WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged))
    ), of_picks AS (
        UPDATE picks SET status = 'skipped'
        WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged)) AND status = 'pending'
    ), of_judgments AS (
        DELETE FROM judgments WHERE run_id = ANY(ARRAY(SELECT run_id FROM purged))
    )
    SELECT count(*) FROM purged
    """
)

# An outcome stays, and its thread goes with the runs.
_PURGE_THREADS = """
    UPDATE outcomes SET thread_id = NULL WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM outcomes WHERE thread_id IS NOT NULL AND time < %(before)s LIMIT %(slice)s
    ))
"""

_COUNTING = """
    SELECT coalesce(array_agg(id), '{}') FROM experiments
    WHERE body->>'status' = 'running' OR (body->>'ended_at')::timestamptz >= %(before)s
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


# No run after the last minute that was counted can have been purged, and none that is stored.
_TAKE_BACK = (
    _AGENTS
    + """
    UPDATE retention SET text_before = 'epoch', blanked_before = 'epoch',
        rows_before = least(rows_before, now(), (
            SELECT to_timestamp(coalesce(max(start + width), 0)) FROM bucket_parts
            WHERE width IN (86400, CASE WHEN start < minutes_before THEN 3600 ELSE 60 END)
        ), (SELECT min((SELECT min(time) FROM runs WHERE agent = agents.agent)) FROM agents))
    """
)


def cutoff(days: float | None, now: datetime) -> datetime:
    """`now` is Postgres's: one worker's wrong clock must not delete or refuse anything."""
    return NEVER if days is None or days >= (now - NEVER).days else now - timedelta(days=days)


async def take_back_future(db: Connection) -> None:
    """A horizon that a wrong clock has put in the future would refuse every event."""
    if await value(db, "SELECT greatest(rows_before, text_before) > now() FROM retention"):
        await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.ERASURE.value])
        await db.execute(_TAKE_BACK)


async def close_before(db: Connection, runs: datetime, text: datetime = NEVER) -> None:
    """Once this commits no batch stores an older event, so purged ids cannot count again."""
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.ERASURE.value])
    await db.execute(
        "UPDATE retention"
        " SET rows_before = greatest(rows_before, %s), text_before = greatest(text_before, %s)",
        [runs, max(runs, text)],
    )


async def purge_text(db: Connection) -> bool:
    """True if it purged a slice, after which there may be more."""
    query = "SELECT blanked_before AS since, text_before AS before FROM retention"
    (limits,) = await rows(db, query)
    if limits["since"] >= limits["before"]:
        await db.execute(_PURGE_CALIBRATIONS)
        return await delete_expired_shared(
            db, limits["before"], ROWS_AT_ONCE
        ) or await purge_report(db)
    limits["until"] = await value(db, _END_OF_SLICE, limits | {"slice": ROWS_AT_ONCE})
    await purge_quotes(db, await value(db, _PURGE_TEXT, limits))
    return True


async def purge_quotes(db: Connection, run_ids: list[str]) -> None:
    """What judges and raters wrote about these runs."""
    if run_ids:
        await db.execute(_PURGE_QUOTES, {"runs": run_ids})


async def purge_rows(db: Connection) -> bool:
    """True if there may be more."""
    limits = {"before": await value(db, "SELECT rows_before FROM retention"), "slice": ROWS_AT_ONCE}
    limits["counting"] = await value(db, _COUNTING, limits)
    most = await value(db, _PURGE_RUNS, limits)
    # Not before the last old run has gone, whose score could still be corrected.
    if most < ROWS_AT_ONCE:
        most = await value(db, _PURGE_LEFT_OUT, limits)
    for table in ("spans", "feedback"):
        deleted = await db.execute(
            f"DELETE FROM {table} WHERE ctid = ANY(ARRAY("
            f"SELECT ctid FROM {table} WHERE time < %(before)s LIMIT %(slice)s))",
            limits,
        )
        most = max(most, deleted.rowcount)
    most = max(most, (await db.execute(_PURGE_THREADS, limits)).rowcount)
    return most == ROWS_AT_ONCE or await purge_segments(db, limits["counting"])
