"""Failovers, and databases that do not suit."""

import shutil
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from benchmarks.standby import Pair, execute
from splitjudge.control.admin.installation import install_tables
from splitjudge.schemas.errors import Refusal
from splitjudge.schemas.settings import Settings
from splitjudge.sinks import schema
from splitjudge.sinks.database import open_database
from tests.stack import eventually, unique
from tests.streams.faults.address import Address


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pg_basebackup"), reason="needs pg_basebackup")
@pytest.mark.usefixtures("real_kafka")
def test_the_roles_leave_a_former_primary_that_still_answers(new_stack, tmp_path):
    with ExitStack() as cleanup:
        pair = cleanup.enter_context(Pair(tmp_path))
        address = cleanup.enter_context(closing(Address(pair.primary)))
        stack = cleanup.enter_context(new_stack("worker", "serve", database_url=address.url))
        stack.send({"run_id": "before", "user_id": "u", "agent": "a"})
        stack.drain()
        pair.start_standby()
        pair.cut_replication()
        # The standby never hears of this one, so the worker has to go back for it.
        stack.send({"run_id": "unreplicated", "user_id": "u", "agent": "a"})
        stack.drain()
        pair.demote()
        pair.promote()
        address.server = pair.primary
        stack.variables["SPLITJUDGE_DATABASE_URL"] = pair.primary.url

        stack.send({"run_id": "after", "user_id": "u", "agent": "a"})
        eventually(lambda: len(stack.sql("SELECT FROM runs")) == 3, 45)
        change = {"metrics": [{"name": "resolved"}]}
        statuses = [stack.api.post("/config", json=change).status_code for _ in range(2)]
        assert statuses in ([503, 200], [200, 200])
        assert stack.roles["worker"].process.running

        # Of several hosts, the first now answers and is not the primary.
        both = f":{pair.other.port},127.0.0.1:{pair.primary.port}/"
        stack.cli(
            "doctor", SPLITJUDGE_DATABASE_URL=pair.other.url.replace(f":{pair.other.port}/", both)
        )
        assert (
            "read-only"
            in stack.cli("doctor", status=1, SPLITJUDGE_DATABASE_URL=pair.other.url).stdout
        )


async def refusals(url):
    """Of `migrate`, and of the check that `doctor` and every role make."""
    found = []
    async with open_database(Settings(database_url=url)) as database:
        for step in (install_tables, schema.require_migrated):
            with pytest.raises(Refusal) as refusal:
                async with database.transaction() as db:
                    await step(db)
            found.append(str(refusal.value))
    return found


@pytest.mark.parametrize(
    ("theirs", "named"),
    [
        ("CREATE SCHEMA analytics", "schema `analytics`"),
        ("CREATE TABLE migrations (id serial, batch int)", "table `migrations`"),
        ("CREATE TABLE migrations (name text, applied_at timestamptz)", "table `migrations`"),
    ],
)
async def test_another_programs_objects_are_named(new_environment, theirs, named):
    with new_environment(kafka=False) as variables:
        execute(url := variables["SPLITJUDGE_DATABASE_URL"], theirs)
        assert [named in each for each in await refusals(url)] == [True, True]


async def test_a_table_with_one_of_our_names_or_an_old_version_is_named(
    new_environment, monkeypatch
):
    with new_environment(kafka=False) as variables:
        execute(url := variables["SPLITJUDGE_DATABASE_URL"], "CREATE TABLE runs ()")
        assert '"runs" already exists' in (await refusals(url))[0]
        monkeypatch.setattr(schema, "OLDEST_POSTGRES", 99)
        assert ["needs 99 or later" in each for each in await refusals(url)] == [True, True]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
async def test_another_encoding_is_named(services, encoding):
    name, server = unique("test").replace("-", "_"), services.postgres_url
    execute(server, f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    try:
        url = urlsplit(server)._replace(path=name).geturl()
        assert [encoding in each for each in await refusals(url)] == [True, True]
    finally:
        execute(server, f"DROP DATABASE {name} WITH (FORCE)")
