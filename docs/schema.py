"""Writes sinks/schema.sql from a migrated database's catalogue. `make schemas` runs it.

The subjects, their order and the comments are those of data-model.md.
"""

import asyncio
import re
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from splitjudge.local.postgres import Postgres
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.database import open_database
from splitjudge.sinks.schema import migrate_tables

PAGE = Path(__file__).with_name("data-model.md")
FILE = PAGE.parents[1] / "sinks" / "schema.sql"

OPENING = """\
-- Today's tables, without their rows. `splitjudge migrate` runs migrations/, and never this file.
-- Do not edit it: add a migration, describe its tables in docs/data-model.md, and `make schemas`.

SET check_function_bodies = off;
CREATE SCHEMA analytics;"""

TABLES = """
    SELECT relname, format(E'CREATE %sTABLE %I (\\n    %s\\n)%s%s;',
        CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, relname,
        array_to_string(columns || constraints, E',\\n    '),
        ' PARTITION BY ' || pg_get_partkeydef(c.oid),
        ' WITH (' || array_to_string(reloptions, ', ') || ')'
    ) || array_to_string(ARRAY[''] || extras, E'\\n')
    FROM pg_class c, LATERAL (SELECT ARRAY(
        SELECT concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
            CASE WHEN attcollation <> typcollation
                THEN 'COLLATE ' || attcollation::regcollation END,
            CASE WHEN attnotnull THEN 'NOT NULL' END,
            CASE WHEN attidentity = 'a' THEN 'GENERATED ALWAYS AS IDENTITY'
                WHEN attgenerated = 's' THEN 'GENERATED ALWAYS AS (' || given || ') STORED'
                ELSE 'DEFAULT ' || given END)
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
            pg_get_expr(adbin, adrelid, true) given
        WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum
    ), ARRAY(
        SELECT CASE WHEN starts_with(conname, relname || '_') THEN ''
            ELSE format('CONSTRAINT %I ', conname) END || pg_get_constraintdef(oid, true)
        FROM pg_constraint WHERE conrelid = c.oid AND contype NOT IN ('n', 't')
        ORDER BY contype <> 'p', conname
    ), ARRAY(
        SELECT statement || ';' FROM (
            SELECT 1, format('ALTER TABLE %I ALTER %I SET STORAGE EXTERNAL', relname, attname)
            FROM pg_attribute WHERE attrelid = c.oid AND attstorage = 'e' AND NOT attisdropped
            UNION ALL
            SELECT 2, format('ALTER TABLE %I REPLICA IDENTITY FULL', relname)
            WHERE relreplident = 'f'
            UNION ALL
            SELECT 3, format('CREATE TABLE %I PARTITION OF %I %s',
                part.relname, c.relname, pg_get_expr(part.relpartbound, part.oid))
            FROM pg_inherits JOIN pg_class part ON part.oid = inhrelid WHERE inhparent = c.oid
            UNION ALL
            SELECT 4,
                regexp_replace(pg_get_indexdef(indexrelid, 0, true), ' USING btree| ONLY', '', 'g')
            FROM pg_index
            WHERE indrelid = c.oid AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)
            UNION ALL
            SELECT 5, replace(pg_get_statisticsobjdef(oid), ' public.', ' ')
            FROM pg_statistic_ext WHERE stxrelid = c.oid
        ) each (place, statement)
        ORDER BY place, (place = 3)::int * length(statement), statement COLLATE "C"
    )) parts (columns, constraints, extras)
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
    ORDER BY c.oid
"""
FUNCTIONS = """
    SELECT proname, CASE prokind WHEN 'f' THEN rtrim(pg_get_functiondef(p.oid), E'\\n') || ';' ELSE
        format(E'CREATE AGGREGATE %s (\\n    sfunc = %s, combinefunc = %s,\\n'
            '    stype = %s, initcond = %L, parallel = safe\\n);',
            p.oid::regprocedure, aggtransfn, aggcombinefn, aggtranstype::regtype, agginitval
        ) END
    FROM pg_proc p LEFT JOIN pg_aggregate ON aggfnoid = p.oid
    WHERE pronamespace = 'public'::regnamespace ORDER BY prokind DESC, proname
"""
TRIGGERS = """
    SELECT tgrelid::regclass || ' triggers',
        string_agg(pg_get_triggerdef(oid, true) || ';', E'\\n' ORDER BY tgname)
    FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0 GROUP BY 1 ORDER BY 1
"""
VIEWS = """
    SELECT oid::regclass::text AS name,
        format(E'CREATE VIEW %s AS\\n%s', oid::regclass, pg_get_viewdef(oid, 92))
    FROM pg_class
    WHERE relkind = 'v' AND relnamespace IN ('public'::regnamespace, 'analytics'::regnamespace)
        AND relname !~ '^schema_[0-9]+$'
    ORDER BY relnamespace = 'analytics'::regnamespace, oid
"""
# As the migrations write them.
SHORTER = {
    "timestamp with time zone": "timestamptz",
    "double precision": "float8",
    "OR REPLACE FUNCTION public.": "FUNCTION ",
    "$function$": "$$",
    " FOR EACH STATEMENT": "",
    " REFERENCING": "\n    REFERENCING",
    " FOR EACH ROW": "\n    FOR EACH ROW",
    f"0.{'0' * 299}1": "1e-300",
}


def described():
    """The subject and the comment of each name that has a row on the page, in the page's order."""
    return {
        name: (section.partition("\n")[0], comment)
        for section in PAGE.read_text().split("\n## ")
        for name, comment in re.findall(r"^\| `([\w.]+)` \| (.*) \|$", section, re.MULTILINE)
    }


def catalogue(url):
    """The statements of the tables, functions, triggers and views, each by name."""
    with psycopg.connect(url) as db:
        db.execute("SET timezone = 'UTC'")
        return [
            dict(db.execute(query).fetchall()) for query in (TABLES, FUNCTIONS, TRIGGERS, VIEWS)
        ]


def text(url):
    (tables, functions, triggers, views), about = catalogue(url), described()
    # An index may need a function, so those come first that are no trigger's and need no table.
    called = {name: each for name, each in functions.items() if "RETURNS trigger" in each}
    needs_table = re.compile(rf"BEGIN ATOMIC|RETURNS ({'|'.join(tables)})\n").search
    reading = {name: each for name, each in functions.items() if needs_table(each)}
    subjects = {
        "Functions": {n: each for n, each in functions.items() if n not in called | reading}
    }
    for name in (*about, *tables):
        if name in tables:
            subjects.setdefault(about.get(name, ["Others"])[0], {})[name] = tables[name]
    subjects |= {"Triggers": called | triggers, "Views": reading | views}
    parts = [OPENING]
    for subject, statements in subjects.items():
        parts.append(f"-- {'=' * 97}\n-- {subject}\n-- {'=' * 97}")
        for name, statement in statements.items():
            lines = (
                textwrap.wrap(about[name][1], 97, break_on_hyphens=False) if name in about else []
            )
            parts.append("".join(f"-- {line}\n" for line in lines) + statement)
    whole = "\n\n".join(parts) + "\n"
    for long, short in SHORTER.items():
        whole = whole.replace(long, short)
    return whole


async def migrate(url):
    async with open_database(Settings(database_url=url)) as database, database.transaction() as db:
        await migrate_tables(db)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Postgres(Path(folder, "postgres")) as postgres:
        asyncio.run(migrate(postgres.url))
        FILE.write_text(text(postgres.url))
