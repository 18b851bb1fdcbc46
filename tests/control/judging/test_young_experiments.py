"""Postgres's statistics say that a new experiment has no rows, until autovacuum next comes by."""

from datetime import UTC, datetime

import pytest

from splitjudge.control.experiments.changes import get_experiment
from splitjudge.control.verdicts.rounds import refresh_if_free
from splitjudge.control.verdicts.users import user_values
from splitjudge.sinks.database import rows, value
from splitjudge.sinks.judgments import panel_users, panels

from .conftest import said

USERS = 1500


@pytest.fixture
async def young(panel):
    """Statistics that know an older experiment, and nothing of e."""
    async with panel.rig.database.transaction() as db:
        query = """
            SELECT relname FROM pg_class
            WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
        """
        for table in await rows(db, query):
            await db.execute(f"ALTER TABLE {table['relname']} SET (autovacuum_enabled = off)")
    variants = [{"label": label} for label in "ab"]
    older = {"id": "old", "agent": "other", "primary": "context_overlap", "variants": variants}
    await panel.rig.apply(
        judging=[{"agent": "other", "evaluators": ["context_overlap"], "sample_rate": 0.5}],
        experiments=[older],
    )
    await panel.ingest(
        said(user, f"old{n}", agent="other", experiment="old")
        for user in range(USERS // 3)
        for n in range(4)
    )
    await panel.settle()
    await refresh_if_free(panel.rig.database, "old")
    async with panel.rig.database.transaction() as db:
        await db.execute("ANALYZE")
    return panel


async def read_too_often(database):
    """Rows by table, from counters that a connection brings up to date when it ends."""
    query = """
        SELECT relname, seq_tup_read + coalesce(idx_tup_fetch, 0) AS read FROM pg_stat_user_tables
    """
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    async with database.transaction() as db:
        await db.execute(f"SELECT pg_terminate_backend(pid, 10000) {others}")
        await db.execute("SELECT pg_stat_force_next_flush()")
        await db.commit()
        tables = await rows(db, query)
    return {each["relname"]: each["read"] for each in tables if each["read"] > USERS**2 / 3}


async def test_no_more_users_are_admitted_than_are_paid_for(young):
    await young.launch(0.5)
    await young.ingest(said(user) for user in range(USERS))
    async with young.rig.database.transaction() as db:
        assert await panel_users.admit(db, "e", 10) == 10
        query = "SELECT count(*) FROM panel_users WHERE experiment = 'e' AND admitted"
        assert await value(db, query) == 10


async def test_no_table_is_read_whole_for_each_user(young):
    await young.launch(0.5)
    for number in range(2):
        await young.ingest(said(user, f"{number}{n}") for user in range(USERS) for n in range(2))
        await young.settle()
        await young.rig.rows("UPDATE results SET analysed_at = 'epoch' RETURNING 1")
        await refresh_if_free(young.rig.database, "e")
    assert young.faults() == []
    async with user_values(young.rig.database, "e") as (_, _, users):
        assert len([user async for user in users]) == USERS
    assert await read_too_often(young.rig.database) == {}


async def test_nor_when_a_launch_leaves_out_earlier_turns(young):
    await young.policy(0.5)
    await young.ingest(said(user, environment="staging") for user in range(2 * USERS))
    await young.launch(environment="production")
    assert await young.rig.rows("SELECT user_id FROM assignments WHERE experiment = 'e'") == []
    assert await read_too_often(young.rig.database) == {}


async def test_following_links_reads_only_the_picks_of_the_linked(young):
    link = "INSERT INTO links (guest_id, user_id, time) VALUES (%s, %s, now())"
    read = (
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'picks'"
    )
    async with young.rig.database.transaction() as db:
        for n in range(3):
            await db.execute(link, [f"user-{n}", f"account-{n}"])
        await panels.open_panel(db, await get_experiment(db, "old"), "old")
        before = await value(db, read)
        assert await panel_users.merge_guests(db, "old", datetime(2020, 1, 1, tzinfo=UTC))
        assert await value(db, read) - before <= 3 * 4
