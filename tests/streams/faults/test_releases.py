"""One release runs at a time."""

import asyncio

import pytest

from splitjudge.control.admin.callers import Caller
from splitjudge.control.admin.keys import Keyring
from splitjudge.events.masks import digest
from splitjudge.schemas.errors import Refusal
from splitjudge.sinks import schema
from splitjudge.sinks.database import OtherSchema, open_database, value
from tests.stack import eventually, settings_of


@pytest.fixture
def next_release(monkeypatch, tmp_path):
    """Its `migrate`."""

    async def migrate(database):
        (file := tmp_path / "9999_next.sql").write_text("CREATE TABLE next (id int PRIMARY KEY)")
        with monkeypatch.context() as patch:
            patch.setattr(schema, "_SHIPPED", [*schema._SHIPPED, file])
            patch.setattr(schema, "_OWN_VIEW", f"schema_{len(schema._SHIPPED)}")
            async with database.transaction() as db:
                await schema.migrate_tables(db)

    return migrate


async def test_a_migration_waits_for_work_under_way_and_lets_no_more_begin(database, next_release):
    role = schema.on_own_schema(database)
    async with role.transaction() as db:
        migrating = asyncio.create_task(next_release(database))
        blocked = "SELECT true FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        while not await value(db, blocked):
            assert not migrating.done()
        with pytest.raises(OtherSchema):
            await role.transaction().__aenter__()
    await migrating
    with pytest.raises(OtherSchema):
        await role.transaction().__aenter__()
    for step in (schema.require_migrated, schema.migrate_tables):
        with pytest.raises(Refusal, match="a later release"):
            async with database.transaction() as db:
                await step(db)


async def test_keys_are_checked_on_the_first_releases_schema(new_environment):
    with new_environment(kafka=False) as variables:
        async with open_database(settings := settings_of(variables)) as database:
            async with database.transaction() as db:
                for file in schema._SHIPPED[:6]:
                    await db.execute(file.read_bytes())
                query = "INSERT INTO api_keys (name, digest, role) VALUES ('k', %s, 'ingest')"
                await db.execute(query, [digest("key")])
            keyring = Keyring(schema.on_own_schema(database), settings)
            assert await keyring.identify("key") == Caller("k", "ingest")
            assert await keyring.identify("other") is None


@pytest.mark.slow
def test_an_upgrade_from_the_last_release_loses_no_event(new_stack, released):
    def turn(id):
        return [{"run_id": id, "user_id": "u", "agent": "a"}]

    with new_stack(migrated=False) as stack:
        released.cli(stack, "migrate")
        key = released.cli(stack, "keys", "create", "k", "--role", "ingest").stdout.split()[-1]
        worker, judge = released.start(stack, "worker", "judge")
        (serve,) = stack.start("serve")
        agent = stack.client(key)
        assert agent.post("/events", json=turn("before")).status_code == 202
        assert stack.client("wrong").post("/events", json=turn("no")).status_code == 401
        assert "splitjudge migrate" in agent.get("/config").json()["detail"]
        eventually(lambda: stack.sql("SELECT FROM runs"))
        assert "migrate" in stack.cli("worker", status=2).stderr

        assert "of an earlier release is running" in stack.cli("migrate", status=2).stderr
        judge.stop()
        assert "a worker of an earlier release" in stack.cli("migrate", status=2).stderr
        worker.stop()
        assert agent.post("/events", json=turn("during")).status_code == 202
        stack.sql("CREATE PUBLICATION everything FOR ALL TABLES")
        stack.cli("migrate")
        assert agent.get("/config").status_code == 200
        new = stack.start("worker", "judge")
        eventually(lambda: len(stack.sql("SELECT FROM runs")) == 2)

        # What a later release's `migrate` does first.
        stack.sql(f"DROP VIEW {schema._OWN_VIEW}")
        for role in new:
            eventually(lambda role=role: not role.process.running)
            assert "not at this release's schema" in role.log.read_text().splitlines()[-1]
        assert agent.post("/events", json=turn("after")).status_code == 202
        assert serve.is_ready()
