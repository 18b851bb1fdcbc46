"""Runs the named queries in sql/."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from typing import Any, LiteralString, TypeVar, cast

from psycopg.rows import args_row

from ...stats.moments import Moments
from ..database import Connection

Typed = TypeVar("Typed")


@cache
def stage(name: LiteralString, **parts: LiteralString) -> LiteralString:
    """`parts` fill its braces."""
    text = (files("splitjudge.sinks.analysis") / "sql" / f"{name}.sql").read_text("utf-8")
    return cast(LiteralString, text.format(**parts) if parts else text)


async def typed(
    db: Connection, kind: Callable[..., Typed], query: LiteralString, given: Mapping[str, Any]
) -> list[Typed]:
    """Each row as a `kind`, whose fields are the query's columns in order."""
    cursor = db.cursor(row_factory=args_row(kind), binary=True)
    return await (await cursor.execute(query, given)).fetchall()


def as_moments(found: list[float]) -> Moments:
    """Reads the aggregate `moments`."""
    n, total, squares = found
    return Moments(int(n), total / n, squares) if n else Moments()


@asynccontextmanager
async def by_key(db: Connection) -> AsyncIterator[None]:
    """For queries that only look up keys: the statistics of a young table suggest otherwise."""
    await db.execute(
        "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;"
        " SET LOCAL enable_memoize = off; SET LOCAL work_mem = '32MB'"
    )
    yield
    await db.execute(
        "SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT;"
        " SET LOCAL enable_memoize TO DEFAULT; SET LOCAL work_mem TO DEFAULT"
    )
