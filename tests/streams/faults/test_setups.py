"""Postgres as it is often set up: behind a pooler, and with every table in a publication."""

import json
import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

from benchmarks.standby import execute
from splitjudge.local.ports import LOOPBACK, free_port, is_listening
from splitjudge.local.processes import Child
from splitjudge.local.roles import ROLES
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.database import open_database, row, rows, value
from tests.deploy.tools import program
from tests.events.traces.exports import AGENT, CALL, export, span
from tests.stack import eventually

PUBLISH = "CREATE PUBLICATION everything FOR ALL TABLES"
SETTINGS = ["timezone", "jit", "extra_float_digits", "idle_in_transaction_session_timeout"]
SHOW = "SELECT " + ", ".join(f"current_setting('{name}') AS {name}" for name in SETTINGS)


@contextmanager
def pooler(url, folder, **settings):
    """PgBouncer in transaction mode. Gives the URL that leads through it."""
    server, port = urlsplit(url), free_port()
    settings |= {"pool_mode": "transaction", "auth_type": "any", "unix_socket_dir": ""}
    settings |= {"listen_addr": LOOPBACK, "listen_port": port}
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={server.hostname} port={server.port} user={server.username}"
        f" password={server.password}\n[pgbouncer]\n"
        + "".join(f"{name} = {setting}\n" for name, setting in settings.items())
    )
    user = ["-u", "nobody"] if os.geteuid() == 0 else []
    command = [
        shutil.which("pgbouncer") or program("/usr/sbin/pgbouncer"),
        *user,
        folder / "pgbouncer.ini",
    ]
    child = Child("pgbouncer", command, folder / "pgbouncer.log")
    try:
        child.wait_until(lambda: is_listening(port))
        yield server._replace(netloc=f"{server.username}@{LOOPBACK}:{port}").geturl()
    finally:
        child.kill()


async def test_each_transaction_has_its_settings_and_leaves_none_behind(new_environment, tmp_path):
    with new_environment(kafka=False) as variables:
        url = variables["SPLITJUDGE_DATABASE_URL"]
        for setting in ("timezone = 'Asia/Tokyo'", "extra_float_digits = 0", "jit = on"):
            execute(url, f"ALTER DATABASE {urlsplit(url).path[1:]} SET {setting}")
        with pooler(url, tmp_path, default_pool_size=1) as pooled:
            async with open_database(Settings(database_url=pooled)) as database:
                for _ in range(3):
                    async with database.transaction() as db:
                        assert [*(await row(db, SHOW)).values()] == ["UTC", "off", "1", "15s"]
                        assert await value(db, "SELECT 0.1::float8 + 0.2") == 0.1 + 0.2
                    # Another program gets the same session, and then wipes it.
                    with psycopg.connect(pooled, autocommit=True) as other:
                        assert other.execute(SHOW).fetchone() == ("Asia/Tokyo", "on", "0", "0")
                        other.execute("DISCARD ALL")


async def test_every_table_can_be_published(database):
    async with database.transaction() as db:
        assert not await rows(
            db,
            """
            SELECT oid::regclass FROM pg_class
            WHERE relkind = 'r' AND relreplident <> 'f'
                AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
                AND NOT EXISTS (
                    SELECT FROM pg_index WHERE indrelid = pg_class.oid
                        AND (indisreplident OR indisprimary AND relreplident = 'd')
                )
            """,
        )


async def test_a_primarys_refusal_is_not_taken_for_a_failover(database):
    async with database.transaction() as db:
        await db.execute(f"CREATE TABLE keyless (n int); {PUBLISH}")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
        async with database.transaction() as db:
            await db.execute("DELETE FROM keyless")
    assert not db.closed


CONFIG = {
    "metrics": [{"name": "quality"}],
    "judging": [{"agent": "bot", "evaluators": ["context_overlap"], "sample_rate": 1}],
    "experiments": [
        {"id": "e", "agent": "bot", "variants": [{"label": "a"}, {"label": "b"}]}
        | {"primary": "quality", "min_users": 20, "min_duration": 0}
    ],
}


def turns(variant, quality, start=0):
    named = {"agent": "bot", "experiment": "e", "variant": variant}
    named |= {"input": "Which fruit?", "output": "apple", "contexts": ["apple"]}
    for number in range(start, start + 200):
        id, metrics = f"{variant}{number}", {"quality": quality + number % 2}
        yield named | {"run_id": id, "user_id": id, "metrics": metrics}


@pytest.mark.slow
def test_from_migrate_to_a_ship_behind_a_pooler_and_under_a_publication(new_stack, tmp_path):
    forgetful = {"server_reset_query": "DISCARD ALL", "server_reset_query_always": 1}
    with new_stack(migrated=False) as stack:
        direct = stack.variables["SPLITJUDGE_DATABASE_URL"]
        stack.sql(PUBLISH)
        with pooler(direct, tmp_path, **forgetful) as pooled:
            stack.cli("migrate", SPLITJUDGE_DATABASE_URL=pooled)
            roles = stack.start(*ROLES, database_url=pooled, retention_days=10_000)
            stack.apply(CONFIG)
            stack.send(*turns("a", 1), *turns("b", 3))
            stack.post(
                f"{stack.url}/v1/traces", json.loads(export(span(2, CALL, 1), span(1, AGENT)))
            )

            def verdicts():
                return [each["verdict"]["decision"] for _, each in stack.consume("verdicts")]

            eventually(lambda: "ship" in verdicts())
            eventually(lambda: stack.sql("SELECT FROM judgments WHERE status = 'scored'"))
            eventually(lambda: stack.sql("SELECT FROM runs WHERE agent = 'support'"))
            assert len(stack.api.get("/export/users?experiment=e").text.splitlines()) == 400
            stack.post("/experiments/e", {"action": "ship", "variant": "b"})
            assert stack.get("/experiments/e/results")["status"] == "shipped"
            stack.cli("erase", "a1", SPLITJUDGE_DATABASE_URL=pooled)
            stack.drain()
            for role in roles:
                assert '"level": "error"' not in role.log.read_text()
                assert "ObjectNotInPrerequisiteState" not in role.log.read_text()
