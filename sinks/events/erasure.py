"""Removes a user for good. The buckets, which name nobody, keep their sums."""

import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from importlib.resources import files
from typing import LiteralString

from psycopg import sql

from ...events.masks import digest
from ...schemas.topics import SCORES
from ..database import Connection, Lock, Row, as_json, rows
from ..kafka.outbox import publish
from ..texts.removal import delete_texts
from .offsets import hold_off_erasure
from .scores import Score, exposures_of, facts_of, score_record

# A row of any table goes if it has the user's id in a column of one of these names.
_USER_COLUMNS = ["user_id", "source_user_id"]
_TABLE_NAME = re.compile(r"CREATE (?:UNLOGGED )?TABLE (\w+)")
# Shorter ids, such as 42, are also words of other people's text.
_SHORTEST_DISTINCT_ID = 8

# No index leads to these, so they run without the lock. Nothing adds to them by then.
BEFORE_THE_RUNS: tuple[LiteralString, ...] = (
    "DELETE FROM feedback WHERE author = %(user)s",
    "DELETE FROM rechecks WHERE rater = %(user)s",
    # The retractions of an earlier try must still go out.
    """
    DELETE FROM outbox WHERE key = %(user)s AND topic IN ('scores', 'assignments')
        AND strpos(value, '"value":null') = 0
    """,
    "UPDATE audit_log SET detail = detail - 'user_id' WHERE detail->>'user_id' = %(user)s",
)
# These name the user's runs, and the judge's runs about them.
_WITH_THE_RUNS: tuple[LiteralString, ...] = (
    "DELETE FROM feedback WHERE NOT by_message AND target = ANY(%(runs)s)",
    "DELETE FROM judgments WHERE run_id = ANY(%(runs)s)",
    "DELETE FROM rechecks WHERE rater IS NULL AND target = ANY(%(runs)s)",
    "UPDATE notices SET example = 'an erased run' WHERE example = ANY(%(runs)s)",
)
RUNS_AT_ONCE = 500


async def admit_again(db: Connection, user_id: str) -> None:
    """For an id that names nobody, whose later turns are other people's. Its runs stay erased."""
    await db.execute("DELETE FROM erased WHERE (kind, digest) = ('user', %s)", [digest(user_id)])


async def hold_up_ingestion(db: Connection) -> None:
    """Until the commit. So from here on, only keys are looked up."""
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.ERASURE.value])
    await db.execute("SET LOCAL enable_seqscan = off")


async def delete_runs(db: Connection, user_id: str) -> list[Row]:
    """Deletes some of their runs, and returns the `trace_id` and `span_id` of each."""
    query = "SELECT run_id FROM runs WHERE user_id = %s LIMIT %s"
    runs = [each["run_id"] for each in await rows(db, query, [user_id, RUNS_AT_ONCE])]
    await hold_up_ingestion(db)
    query = "SELECT judge_run_id FROM judgments WHERE run_id = ANY(%s) AND judge_run_id IS NOT NULL"
    runs += [each["judge_run_id"] for each in await rows(db, query, [runs])]
    await _delete_scores(db, runs)
    await remember_erased(db, (("run", id) for id in runs))
    for step in _WITH_THE_RUNS:
        await db.execute(step, {"runs": runs})
    await delete_texts(db, user_id, runs)
    query = "DELETE FROM runs WHERE run_id = ANY(%s) RETURNING trace_id, span_id"
    return await rows(db, query, [runs])


async def delete_ratings(db: Connection, user_id: str) -> list[Score]:
    """Those that they gave to other users' runs."""
    query = "SELECT run_id FROM scores WHERE metric = 'rating' AND author = %s"
    rated = [each["run_id"] for each in await rows(db, query, [user_id])]
    await hold_off_erasure(db)
    return await _delete_scores(db, rated, rater=user_id)


async def after_the_runs(db: Connection) -> list[sql.Composed]:
    """A statement for each table that names users, so that none has to be remembered here.

    Only our own tables: the database may hold someone else's too.
    """
    ours = _TABLE_NAME.findall((files("splitjudge.sinks") / "schema.sql").read_text("utf-8"))
    found = await rows(
        db,
        """
        SELECT relname, attname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relname = ANY(%s) AND attname = ANY(%s) AND relkind IN ('r', 'p')
            AND pg_table_is_visible(pg_class.oid)
        ORDER BY relname
        """,
        [ours, _USER_COLUMNS],
    )
    statement = sql.SQL("DELETE FROM {} WHERE {} = %(user)s")
    return [statement.format(*map(sql.Identifier, each.values())) for each in found]


def mention_of(user_id: str) -> re.Pattern[str]:
    """Finds the id in free text, if it is long enough to be told from other words."""
    if len(user_id) < _SHORTEST_DISTINCT_ID:
        return re.compile("(?!)")
    return re.compile(rf"(?<![^\W_]){re.escape(user_id)}(?![^\W_])")


async def _delete_scores(db: Connection, runs: list[str], rater: str | None = None) -> list[Score]:
    """And retracts them on their topic."""
    deleted = await rows(
        db,
        """
        DELETE FROM scores s USING runs r
        WHERE r.run_id = s.run_id AND s.run_id = ANY(%(runs)s)
            AND (%(rater)s::text IS NULL OR (s.metric, s.author) = ('rating', %(rater)s))
        RETURNING s.metric, s.value, s.source, s.author, s.revision, r.run_id, r.user_id, r.agent,
            r.experiment, r.variant, r.kind, r.fallback, r.group_id, r.environment, r.time
        """,
        {"runs": runs, "rater": rater},
    )
    now = datetime.now(UTC)
    scores = [
        Score(facts_of(each), each["metric"], each["value"], each["source"], now, each["author"])
        for each in deleted
    ]
    exposures = await exposures_of(db, (score.run for score in scores))
    retractions = (
        score_record(score, each["revision"] + 1, exposures[score.run.run_id]).model_copy(
            update={"value": None}
        )
        for score, each in zip(scores, deleted, strict=True)
        if score.run.kind != "eval-benchmark"
    )
    await publish(db, SCORES, ((record.user_id, record) for record in retractions))
    return scores


async def remember_erased(db: Connection, keys: Iterable[tuple[str, str]]) -> None:
    """Keeps a digest of each (kind, id)."""
    if keys := sorted(set(keys)):
        await db.execute(
            "INSERT INTO erased SELECT k->>0, sha256(convert_to(k->>1, 'UTF8'))"
            " FROM jsonb_array_elements(%s::jsonb) k ON CONFLICT DO NOTHING",
            [as_json(keys)],
        )


async def which_are_erased(
    db: Connection, keys: Collection[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Of these (kind, id). A `trace` is one that has had an erased user's span or turn."""
    if not keys:
        return set()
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
