"""sinks/schema.sql is what the migrations make, and docs/data-model.md describes it."""

import re
import shutil
import subprocess

import psycopg
import pytest

from docs import schema

STALE = "run `make schemas`"


@pytest.fixture(scope="module")
def databases(new_environment):
    """One that is migrated, and one that the file made."""
    with (
        new_environment(kafka=False, tables=True) as migrated,
        new_environment(kafka=False) as loaded,
    ):
        urls = [each["SPLITJUDGE_DATABASE_URL"] for each in (migrated, loaded)]
        with psycopg.connect(urls[1]) as db:
            db.execute(schema.FILE.read_bytes())
        yield urls


def test_the_page_describes_every_table_and_nothing_that_is_gone(databases):
    tables, functions, _, views = schema.catalogue(databases[0])
    assert tables.keys() - schema.described().keys() == set()
    assert schema.described().keys() - {*functions, *tables, *views} == set()
    drawn = re.findall(r"^    (\w+) \S+--\S+ (\w+) :", schema.PAGE.read_text(), re.MULTILINE)
    assert drawn and {name for pair in drawn for name in pair} <= tables.keys()


def test_the_file_makes_the_same_tables_and_has_the_pages_comments(databases):
    # Each version of Postgres words a view in its own way, so the file itself is not compared.
    assert schema.text(databases[0]) == schema.text(databases[1]), STALE
    words = " ".join(schema.FILE.read_text().replace("\n-- ", " ").split())
    assert [name for name, (_, said) in schema.described().items() if said not in words] == [], (
        STALE
    )


@pytest.mark.skipif(not shutil.which("pg_dump"), reason="needs pg_dump")
def test_pg_dump_sees_no_difference_either(databases):
    def dump(url):
        options = "--schema-only", "--no-privileges", "--exclude-table=schema_*"
        done = subprocess.run(["pg_dump", *options, url], capture_output=True, text=True)
        if "version mismatch" in done.stderr:
            pytest.skip("needs a pg_dump that is as new as the server")
        assert "CREATE TABLE" in done.stdout, done.stderr
        return [line for line in done.stdout.splitlines() if not line.startswith("\\")]

    assert dump(databases[0]) == dump(databases[1]), STALE
