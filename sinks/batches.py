"""Runs a migration on a large table in batches, and remembers how far it has come.

Such a file begins with the line "-- In batches of TABLE." It is plain SQL that changes rows, but
no table's shape and no primary key. While it runs, the table's name stands for one batch.
"""

import re

from psycopg.sql import SQL, Composable, Identifier, Literal

from ..schemas.limits import ROWS_AT_ONCE
from .database import Connection, value

_MARK = re.compile(rb"-- In batches of (\w+)\.$", re.MULTILINE)

# The table lasts only until the last batch.
_NOTE_THE_START = SQL("""
    CREATE TABLE migration_progress (total bigint PRIMARY KEY, done bigint, next_key text[]);
    INSERT INTO migration_progress SELECT count(*), 0 FROM {table}
""")
_NEXT_KEY = SQL("""
    SELECT ARRAY[{texts}] AS next_key
    FROM (SELECT {key} FROM {table} WHERE {start} ORDER BY {key} OFFSET {size} LIMIT 1) following
""")
# Postgres looks for a name among the temporary objects first.
_NARROW = SQL("CREATE TEMP VIEW {table} AS SELECT * FROM {table} WHERE {start} AND {end}")


def batched_table(script: bytes) -> str | None:
    return found[1].decode() if (found := _MARK.match(script)) else None


async def run_next_batch(db: Connection, script: bytes, table_name: str) -> int | None:
    """Returns the percentage of the rows that is done, or None after the last batch."""
    table, columns = Identifier(table_name), await _primary_key(db, table_name)
    key = SQL(", ").join(columns)

    def bound(operator: SQL, values: list[str] | None) -> Composable:
        if values is None:
            return SQL("true")
        return SQL("({}) {} ({})").format(key, operator, SQL(", ").join(map(Literal, values)))

    if not await value(db, "SELECT to_regclass('migration_progress')"):
        await db.execute(_NOTE_THE_START.format(table=table))
    start = bound(SQL(">="), await value(db, "SELECT next_key FROM migration_progress"))
    texts = SQL(", ").join(SQL("{}::text").format(each) for each in columns)
    query = _NEXT_KEY.format(texts=texts, key=key, table=table, start=start, size=ROWS_AT_ONCE)
    following = await (await db.execute(query)).fetchone()
    next_key = following["next_key"] if following else None

    await db.execute(_NARROW.format(table=table, start=start, end=bound(SQL("<"), next_key)))
    await db.execute(script)
    await db.execute(SQL("DROP VIEW {}").format(table))

    if next_key is None:
        await db.execute("DROP TABLE migration_progress")
        return None
    return await value(
        db,
        "UPDATE migration_progress SET next_key = %s, done = done + %s"
        " RETURNING 100 * done / total",
        [next_key, ROWS_AT_ONCE],
    )


async def _primary_key(db: Connection, table: str) -> list[Identifier]:
    query = """
        SELECT array_agg(attname::text ORDER BY array_position(conkey, attnum))
        FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)
        WHERE conrelid = %s::regclass AND contype = 'p'
    """
    return [Identifier(name) for name in await value(db, query, [table])]
