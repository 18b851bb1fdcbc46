"""What erasure holds up, and what retention leaves."""

import asyncio
from datetime import UTC, datetime

import psycopg

from splitjudge.control.admin.erasure import erase_user
from splitjudge.schemas.events import FeedbackSubmitted, TurnCompleted
from splitjudge.schemas.runs import run_of
from splitjudge.sinks.database import Lock, rows, value
from splitjudge.sinks.events.erasure import which_are_erased
from splitjudge.sinks.events.feedback import store_feedback
from splitjudge.sinks.events.turns import store_turns
from splitjudge.sinks.totals.fold import Totals
from splitjudge.sinks.totals.sums import add_totals
from splitjudge.telemetry.clock import REAL_TIME
from tests.docs.pages import ROOT

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


async def store(database, users, ratings=()):
    async with database.transaction() as db:
        totals = Totals()
        turns = [
            TurnCompleted(run_id=run_id, user_id=user, agent="a", time=LONG_AGO)
            for run_id, user in users.items()
        ]
        await store_turns(db, list(map(run_of, turns)), totals)
        given = [
            FeedbackSubmitted(run_id=run_id, user_id=user, rating=5, time=LONG_AGO)
            for run_id, user in ratings
        ]
        await store_feedback(db, given, totals)
        await add_totals(db, totals)


async def test_erasure_scans_without_holding_up_ingestion(database):
    theirs = {f"r{number}": "gone" for number in range(600)}
    await store(database, theirs | {"other": "stays"}, [("r0", "stays"), ("other", "gone")])
    async with database.transaction() as blocker:
        await blocker.execute("LOCK dead_letters")
        erasing = asyncio.create_task(erase_user(database, "test", "gone"))
        waits = (
            "SELECT true FROM pg_locks WHERE relation = 'dead_letters'::regclass AND NOT granted"
        )
        assert await REAL_TIME.until(lambda: value(blocker, waits), 10)
        assert await value(blocker, "SELECT pg_try_advisory_xact_lock(%s)", [Lock.ERASURE.value])
    assert await erasing == 600
    assert await erase_user(database, "test", "gone") == 0
    async with database.transaction() as db:
        assert await rows(db, "SELECT run_id FROM runs") == [{"run_id": "other"}]
        assert await value(db, "SELECT count(*) FROM scores") == 0
        retracted = "SELECT count(*) FROM outbox WHERE value::json->>'value' IS NULL"
        assert await value(db, retracted) == 2


async def test_erasure_finds_our_tables_by_their_columns_and_leaves_anothers_alone(database):
    async with database.transaction() as db:
        await db.execute("CREATE TABLE orders AS SELECT 'gone' AS user_id")
        await db.execute("ALTER TABLE applied ADD user_id text DEFAULT 'gone'")
    await erase_user(database, "test", "gone")
    async with database.transaction() as db:
        assert await value(db, "SELECT count(*) FROM orders") == 1
        assert await value(db, "SELECT count(*) FROM applied") == 0


async def test_erasing_the_anonymous_user_leaves_later_visitors_in(database):
    await store(database, {"old": "anonymous"})
    assert await erase_user(database, "test", "anonymous") == 1
    async with database.transaction() as db:
        keys = ("user", "anonymous"), ("run", "old")
        assert await which_are_erased(db, keys) == {("run", "old")}


def test_the_upgrade_removes_what_earlier_purges_left(new_environment):
    left_behind = """
        UPDATE retention SET rows_before = '2021-01-01';
        INSERT INTO erased VALUES ('user', sha256('anonymous'));
        INSERT INTO experiments VALUES ('e', '{"plan": {"segments": ["plan"]}}');
        INSERT INTO user_turns VALUES (0, 0, 0, 1, 0, 0, 0, 0, 0, 'e', 'u', 'a', 'b', '2020-01-01',
            '{"plan": "pro", "name": "Ann", "later": "x"}', '{"later": 1700000000}');
        INSERT INTO judgments (run_id, evaluator, user_id, agent, needs_model, status, reason)
        VALUES ('purged', 'rubric', 'u', 'a', true, 'failed', 'Text.');
        INSERT INTO kept_judgments SELECT 'e', id FROM judgments;
        INSERT INTO reports (agent, body) VALUES ('a', '{"time":"2020-01-01T00:00:00+23:00"}')
    """
    query = """
        SELECT first_tags, tag_times, reason, text_time, (SELECT count(*) FROM erased)
        FROM user_turns, judgments, reports
    """
    files = sorted((ROOT / "sinks/migrations").glob("*.sql"))
    with (
        new_environment(kafka=False) as variables,
        psycopg.connect(variables["SPLITJUDGE_DATABASE_URL"]) as db,
    ):
        for file in (each for each in files if each.name < "0036"):
            db.execute(left_behind * (file.name == "0035_privacy.sql") + ";" + file.read_text())
        tags, times = {"plan": "pro", "later": "x"}, {"later": 1700000000}
        assert db.execute(query).fetchall() == [(tags, times, "its reason was purged", LONG_AGO, 0)]
