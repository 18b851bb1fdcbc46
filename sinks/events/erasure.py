"""Removes a user for good. The buckets, which name nobody, keep their sums."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import LiteralString

from pydantic_core import to_json

from ...events.masks import digest
from ...schemas.topics import SCORES
from ..database import Connection, Lock, as_json, rows
from ..kafka.outbox import publish
from .offsets import hold_off_erasure
from .scores import Score, facts_of, score_record

_USER_KEYS = (b'user_id":', b'user_id": ', b'userId":', b'userId": ')

# No index leads to these, so they run without the lock. Nothing adds to them by then.
BEFORE_THE_RUNS: tuple[LiteralString, ...] = (
    "DELETE FROM feedback WHERE author = %(user)s",
    "DELETE FROM rechecks WHERE rater = %(user)s",
    # The retractions of an earlier try must still go out.
    """
    DELETE FROM outbox WHERE key = %(user)s AND topic IN ('scores', 'assignments')
        AND strpos(value, '"value":null') = 0
    """,
)
AFTER_THE_RUNS: tuple[LiteralString, ...] = (
    "DELETE FROM panel_users WHERE user_id = %(user)s",
    "DELETE FROM spare_turns WHERE user_id = %(user)s",
    "DELETE FROM judgments WHERE user_id = %(user)s",
    "DELETE FROM audits WHERE user_id = %(user)s",
    "DELETE FROM benchmark_cases WHERE source_user_id = %(user)s",
    "DELETE FROM assignments WHERE user_id = %(user)s",
    "DELETE FROM outcomes WHERE user_id = %(user)s",
    "DELETE FROM overrides WHERE user_id = %(user)s",
    "DELETE FROM user_turns WHERE user_id = %(user)s",
    "DELETE FROM user_scores WHERE user_id = %(user)s",
    "DELETE FROM left_out_sums WHERE user_id = %(user)s",
    "UPDATE audit_log SET detail = detail - 'user_id' WHERE detail->>'user_id' = %(user)s",
)
# Each looks up keys. They name the user's runs, and the judge's runs about them.
_WITH_THE_RUNS: tuple[LiteralString, ...] = (
    """
    INSERT INTO erased
    SELECT 'run', sha256(convert_to(id, 'UTF8')) FROM unnest(%(runs)s::text[]) id UNION
    SELECT 'trace', sha256(convert_to(id, 'UTF8')) FROM unnest(%(traces)s::text[]) id
    ON CONFLICT DO NOTHING
    """,
    "DELETE FROM runs WHERE run_id = ANY(%(runs)s)",
    "DELETE FROM traces WHERE trace_id = ANY(%(traces)s)",
    "DELETE FROM spans WHERE trace_id = ANY(%(traces)s)",
    "DELETE FROM feedback WHERE NOT by_message AND target = ANY(%(runs)s)",
    "DELETE FROM judgments WHERE run_id = ANY(%(runs)s)",
)
_RUNS_AT_ONCE = 500


async def mark_erased(db: Connection, user_id: str) -> None:
    """Commit this first. It waits for the batches in flight, and later ones leave the user out."""
    await _hold_up_ingestion(db)
    await db.execute(
        "INSERT INTO erased VALUES ('user', %s) ON CONFLICT DO NOTHING", [digest(user_id)]
    )


async def delete_traces(db: Connection, user_id: str) -> None:
    """Those that name the user, of which some have no turn yet."""
    found = await rows(db, "SELECT trace_id FROM traces WHERE %s = ANY(user_ids)", [user_id])
    await _hold_up_ingestion(db)
    for step in _WITH_THE_RUNS:
        await db.execute(step, {"runs": [], "traces": [each["trace_id"] for each in found]})


async def delete_runs(db: Connection, user_id: str) -> int:
    """Deletes some of their runs, and returns how many."""
    query = "SELECT run_id, trace_id FROM runs WHERE user_id = %s LIMIT %s"
    found = await rows(db, query, [user_id, _RUNS_AT_ONCE])
    runs = [each["run_id"] for each in found]
    await _hold_up_ingestion(db)
    # The id of a judge's run is also its trace's.
    query = "SELECT judge_run_id FROM judgments WHERE run_id = ANY(%s) AND judge_run_id IS NOT NULL"
    of_judge = [each["judge_run_id"] for each in await rows(db, query, [runs])]
    traces = [each["trace_id"] for each in found if each["trace_id"]]
    await _delete_scores(db, runs + of_judge)
    for step in _WITH_THE_RUNS:
        await db.execute(step, {"runs": runs + of_judge, "traces": traces + of_judge})
    return len(runs)


async def delete_ratings(db: Connection, user_id: str) -> list[Score]:
    """Those that they gave to other users' runs."""
    query = "SELECT run_id FROM scores WHERE metric = 'rating' AND author = %s"
    rated = [each["run_id"] for each in await rows(db, query, [user_id])]
    await hold_off_erasure(db)
    return await _delete_scores(db, rated, rater=user_id)


async def _hold_up_ingestion(db: Connection) -> None:
    """Until the commit. So from here on, only keys are looked up."""
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.ERASURE.value])
    await db.execute("SET LOCAL enable_seqscan = off")


async def _delete_scores(db: Connection, runs: list[str], rater: str | None = None) -> list[Score]:
    """And retracts them on their topic."""
    deleted = await rows(
        db,
        """
        DELETE FROM scores s USING runs r
        WHERE r.run_id = s.run_id AND s.run_id = ANY(%(runs)s)
            AND (%(rater)s::text IS NULL OR (s.metric, s.author) = ('rating', %(rater)s))
        RETURNING s.metric, s.value, s.source, s.author, s.revision, r.run_id, r.user_id, r.agent,
            r.experiment, r.variant, r.kind, r.fallback, r.outside, r.time
        """,
        {"runs": runs, "rater": rater},
    )
    now = datetime.now(UTC)
    scores = [
        Score(facts_of(each), each["metric"], each["value"], each["source"], now, each["author"])
        for each in deleted
    ]
    retractions = (
        score_record(score, each["revision"] + 1).model_copy(update={"value": None})
        for score, each in zip(scores, deleted, strict=True)
        if score.run.kind != "eval-benchmark"
    )
    await publish(db, SCORES, ((record.user_id, record) for record in retractions))
    return scores


async def blank_dead_letters(db: Connection, user_id: str) -> None:
    """Those whose user this is, and those of no other user that hold the id as a JSON string."""
    spellings = {to_json(user_id), to_json(user_id, ensure_ascii=True)}
    spellings |= {spelling.replace(b"/", b"\\/") for spelling in spellings}
    numbers = {f"{user_id}{end}".encode() for end in ",} \n"} if user_id.isdigit() else set()
    own = [key + value for key in _USER_KEYS for value in spellings | numbers]
    # A long id is nobody else's text, even where the record is cut off right after it.
    if len(user_id) >= 16:
        own += [spelling[:-1] for spelling in spellings]
    named_users = [key + b'"' for key in _USER_KEYS]

    def holds(name: LiteralString) -> LiteralString:
        return f"EXISTS (SELECT FROM unnest(%({name})s::bytea[]) s WHERE position(s IN value) > 0)"

    await db.execute(
        f"""
        WITH blanked AS (
            UPDATE dead_letters SET value = NULL, reason = 'erased'
            WHERE {holds("own")} OR ({holds("spellings")} AND NOT {holds("named")})
            RETURNING id
        )
        DELETE FROM outbox WHERE topic = 'dead-letters' AND key IN (SELECT id FROM blanked)
        """,
        {"own": own, "spellings": list(spellings), "named": named_users},
    )


async def which_are_erased(
    db: Connection, keys: Collection[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Of these (kind, id), where the kind is user, run or trace."""
    found = await rows(
        db,
        """
        SELECT k->>0 AS kind, k->>1 AS id FROM jsonb_array_elements(%s::jsonb) k, LATERAL (
            SELECT FROM erased WHERE (kind, digest) = (k->>0, sha256(convert_to(k->>1, 'UTF8')))
            OFFSET 0
        ) e
        """,
        [as_json(keys)],
    )
    return {(each["kind"], each["id"]) for each in found}
