"""A migration of large tables, killed halfway."""

import os
import subprocess
import sys
from contextlib import contextmanager

import psycopg
import pytest

from splitjudge.events.masks import digest
from splitjudge.schemas.limits import ROWS_AT_ONCE
from splitjudge.sinks.database import Lock
from tests.stack import eventually
from tests.upgrade.recordings import load_database

USERS = ROWS_AT_ONCE * 5 // 2
# Their ids need quoting, and their sums are as the first release left them.
MANY_USERS = rf"""
    CREATE TEMP VIEW users AS SELECT n, E'it''s 100%, \\ {{ü}} ' || n AS id
    FROM generate_series(1, {USERS}) n;
    INSERT INTO runs (time, fallback, trimmed, run_id, user_id, agent, experiment, variant, kind,
        status, tags, input)
    SELECT now(), false, false, id, id, 'many', 'tone', 'long', 'chat', 'ok',
        jsonb_build_object('id', id), id FROM users;
    INSERT INTO user_turns SELECT 0, 0, 0, 1, 0, 0, 0, 0, 0, 'tone', id, 'many', 'long' FROM users
"""


@contextmanager
def migrating(stack):
    command = [sys.executable, "-m", "splitjudge.cli", "migrate"]
    variables = os.environ | stack.variables
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until_blocked(db):
    blocked = "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    eventually(lambda: db.execute(blocked).fetchall())


def kill_in_the_second_batch(stack, written):
    """Lets `migrate` take one step at a time, then holds up its write. Returns what it printed."""
    lock, unlock = (f"SELECT pg_advisory_{verb}({Lock.MIGRATION})" for verb in ("lock", "unlock"))
    is_amid = "SELECT (to_regclass('migration_progress'), to_regclass(%s)) IS NOT NULL"
    with psycopg.connect(stack.variables["SPLITJUDGE_DATABASE_URL"], autocommit=True) as db:
        db.execute(lock)
        with migrating(stack) as process:
            wait_until_blocked(db)
            while not db.execute(is_amid, [written]).fetchone()[0]:
                assert process.poll() is None
                db.execute(f"{unlock}; {lock}")
            with db.transaction():
                db.execute(f"LOCK {written} IN SHARE MODE; {unlock}")
                wait_until_blocked(db)
                process.kill()
            return process.stdout.read().splitlines()


@pytest.mark.slow
def test_it_shows_its_progress_shuts_out_the_roles_and_is_finished_later(new_stack, released):
    def count(rows):
        return stack.sql(f"SELECT count(*) FROM {rows}")[0]["count"]

    with new_stack(migrated=False) as stack:
        load_database(stack, "cc0b241")
        stack.sql(MANY_USERS)
        # For the topics, and to come to the last release's tables.
        released.cli(stack, "migrate")
        stack.sql("INSERT INTO keys (name, digest, role) VALUES ('k', %s, 'ingest')", digest("k"))
        stack.sql("CREATE PUBLICATION everything FOR ALL TABLES")
        stack.start("serve")
        agent, exposed = stack.client("k"), count("runs WHERE experiment IS NOT NULL")

        said = kill_in_the_second_batch(stack, written="user_turns")
        assert said[-1] == "Applying 0031b_fill_first_tags.sql: 39% of user_turns"
        assert count("user_turns WHERE first_time IS NOT NULL") == ROWS_AT_ONCE

        turn = [{"run_id": "meanwhile", "user_id": "u", "agent": "a"}]
        assert agent.post("/events", json=turn).status_code == 202
        assert stack.client("wrong").post("/events", json=turn).status_code == 401
        assert agent.get("/config").status_code == 503
        assert "splitjudge migrate" in stack.cli("worker", status=2).stderr

        said = kill_in_the_second_batch(stack, written="exposures")
        assert said[-1] == "Applying 0051_fill_exposures.sql: 39% of runs"
        assert 0 < count("exposures") <= ROWS_AT_ONCE
        assert agent.post("/events", json=turn).status_code == 202

        said = kill_in_the_second_batch(stack, written="texts")
        assert said[-1] == "Applying 0092_move_texts.sql: 39% of runs"
        assert 0 < count("texts") <= ROWS_AT_ONCE

        with migrating(stack) as one, migrating(stack) as other:
            assert (one.wait(), other.wait()) == (0, 0)
        assert count("exposures") == exposed
        assert count("analytics.runs WHERE input = user_id") == USERS
        assert count("user_turns WHERE first_tags ->> 'id' = user_id") == USERS
        assert agent.get("/config").status_code == 200
        stack.start("worker")
        assert stack.run("meanwhile")["run"]["agent"] == "a"
