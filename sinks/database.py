"""Connections to Postgres, and the few ways in which the other sinks query it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from enum import IntEnum
from operator import itemgetter
from typing import Any, LiteralString

import msgspec
import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import Format
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool, PoolTimeout
from pydantic_core import to_jsonable_python

from ..schemas.errors import Refusal
from ..schemas.limits import ANSWER_SECONDS
from ..schemas.settings import ENV_PREFIX, Settings

Connection = psycopg.AsyncConnection[DictRow]
Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any]

# The server is away or busy, or the transaction lost a race: the same work can be tried again.
Transient = (
    psycopg.OperationalError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,
)

# It may still be read.
Unwritable = (
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.DiskFull,
    psycopg.errors.InsufficientPrivilege,
    # A standby says this of an unlogged table.
    psycopg.errors.FeatureNotSupported,
)

# It writes null for a number that JSON lacks.
_to_json = msgspec.json.Encoder(enc_hook=to_jsonable_python).encode

_CONNECT_SECONDS = 5
# A process that only reads gets no error from a former primary, and must leave it all the same.
_CONNECTION_LIFE_SECONDS = 120
# A pooler may run each transaction in another session, so nothing is ever set for a session.
_BEGIN = """
    BEGIN;
    SET LOCAL timezone = 'UTC';
    SET LOCAL jit = off;
    -- A float's text then has all its digits. A cast straight to numeric keeps only 15.
    SET LOCAL extra_float_digits = 1;
    -- A frozen process must not hold its row locks for long.
    SET LOCAL idle_in_transaction_session_timeout = '15s';
"""


class OtherSchema(psycopg.OperationalError):
    """The tables are those of another release, or are being migrated."""


class Lock(IntEnum):
    """Advisory locks."""

    MIGRATION = 7_413_001
    OUTBOX = 7_413_002
    RECHECKS = 7_413_003
    VERDICTS = 7_413_004
    # Held shared by whatever stores a user's data, and alone by an erasure.
    ERASURE = 7_413_005
    RETENTION = 7_413_006
    AGGREGATES = 7_413_007
    # Held by whoever writes the buckets.
    BUCKETS = 7_413_018


@dataclass(frozen=True)
class Database:
    _pool: AsyncConnectionPool[Connection]
    _limits: tuple[asyncio.Semaphore, ...] = ()
    _schema_lock: LiteralString = ""

    def limited_to(self, connections: int) -> "Database":
        """The same pool, of which all who use the result together hold only so many at once."""
        return replace(self, _limits=(asyncio.Semaphore(connections), *self._limits))

    def only_with(self, view: LiteralString) -> "Database":
        """Its transactions keep this view from being dropped. Without it they raise OtherSchema."""
        # Unlike a query, this leaves the transaction free to choose its isolation level.
        return replace(self, _schema_lock=f"LOCK {view} IN ACCESS SHARE MODE NOWAIT")

    @asynccontextmanager
    async def transaction(self, *, on_any_schema: bool = False) -> AsyncIterator[Connection]:
        """Commits when the block ends, and rolls back if it raises."""
        async with self._begun(_BEGIN if on_any_schema else _BEGIN + self._schema_lock) as cursor:
            yield cursor.connection

    async def at_once(self, query: LiteralString, parameters: Parameters) -> list[Row]:
        """A transaction of one query, in one round trip. A frozen process holds no lock of it."""
        script = f"{_BEGIN}{self._schema_lock}; {query}; COMMIT"
        async with self._begun(script, parameters) as cursor:
            return await (await cursor.set_result(-2)).fetchall()

    @asynccontextmanager
    async def _begun(
        self, script: LiteralString, parameters: Parameters = ()
    ) -> AsyncIterator[psycopg.AsyncClientCursor[DictRow]]:
        try:
            async with self._connection() as db:
                try:
                    # Postgres binds no parameters in a message of several statements.
                    cursor = psycopg.AsyncClientCursor(db)
                    await cursor.execute(script, parameters or None)
                except (psycopg.errors.UndefinedTable, psycopg.errors.LockNotAvailable):
                    raise OtherSchema(
                        "the database is not at this release's schema:"
                        " see that `splitjudge migrate` and the roles are of one release"
                    ) from None
                try:
                    yield cursor
                except psycopg.errors.ObjectNotInPrerequisiteState as error:
                    # A standby says this to some questions, and a primary for many other reasons.
                    await db.rollback()
                    if await value(db, "SELECT pg_is_in_recovery()"):
                        raise psycopg.errors.ReadOnlySqlTransaction(str(error)) from error
                    raise
        except (psycopg.errors.AdminShutdown, psycopg.errors.ConnectionException):
            # After a restart every idle connection is dead too.
            await self._pool.check()
            raise
        except psycopg.errors.ReadOnlySqlTransaction:
            # The address may lead to the new primary by now, but only for a new connection.
            await self._pool.drain()
            raise

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Connection]:
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    for limit in self._limits:
                        await held.enter_async_context(limit)
            except TimeoutError:
                raise PoolTimeout("all connections for this kind of work are in use") from None
            yield await held.enter_async_context(self._pool.connection())


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    url = settings.need("database_url")
    try:
        url = _to_the_primary(url)
        await (await psycopg.AsyncConnection.connect(url, connect_timeout=_CONNECT_SECONDS)).close()
    except psycopg.ProgrammingError:
        # libpq's message would quote the URL, and with it the password.
        raise Refusal(f"{ENV_PREFIX}DATABASE_URL is not a Postgres URL") from None
    except psycopg.Error as error:
        raise Refusal(f"{ENV_PREFIX}DATABASE_URL: {str(error).splitlines()[0]}") from None
    adapters = AdaptersMap(psycopg.adapters)
    adapters.register_loader("jsonb", _JsonbLoader)
    async with AsyncConnectionPool(
        url,
        connection_class=Connection,
        kwargs={
            # `transaction` sends its own BEGIN.
            "autocommit": True,
            "row_factory": dict_row,
            "context": adapters,
            "connect_timeout": _CONNECT_SECONDS,
            "client_encoding": "utf8",
            "keepalives_idle": 15,
            "tcp_user_timeout": 30_000,
            # A plan cached while a table was small would scan it for ever after.
            "prepare_threshold": None,
        },
        min_size=1,
        max_size=settings.database_connections,
        max_lifetime=_CONNECTION_LIFE_SECONDS,
        timeout=ANSWER_SECONDS,
        reconnect_timeout=_CONNECT_SECONDS,
        open=False,
    ) as pool:
        yield Database(pool)


def _to_the_primary(url: str) -> str:
    """Of several hosts, libpq would settle for the first that answers."""
    given = conninfo_to_dict(url)
    if "," in str(given.get("host")) and "target_session_attrs" not in given:
        return make_conninfo(url, target_session_attrs="read-write")
    return url


async def rows(db: Connection, query: LiteralString, parameters: Parameters = ()) -> list[Row]:
    return await (await db.execute(query, parameters or None)).fetchall()


async def row(db: Connection, query: LiteralString, parameters: Parameters = ()) -> Row | None:
    return await (await db.execute(query, parameters or None)).fetchone()


async def value(db: Connection, query: LiteralString, parameters: Parameters = ()) -> Any:
    """The first column of the first row, or None."""
    found = await row(db, query, parameters)
    return found and next(iter(found.values()))


async def try_lock(db: Connection, lock: Lock) -> bool:
    """Takes the lock until the transaction ends, unless another process has it."""
    return await value(db, "SELECT pg_try_advisory_xact_lock(%s)", [lock.value])


def as_json(content: Any) -> str:
    """A parameter for `%s::jsonb`: any mix of models, dataclasses and plain values."""
    return _to_json(content).decode()


class _JsonbLoader(Loader):
    """Quicker than psycopg's own, but too strict for json, which Postgres checks less."""

    def load(self, data: Buffer) -> Any:
        return msgspec.json.decode(data)


class BinaryJsonb(Dumper):
    """Writes what `as_json` takes to a jsonb column of a binary COPY."""

    format, oid = Format.BINARY, psycopg.adapters.types["jsonb"].oid

    def dump(self, obj: Any) -> bytes:
        return b"\1" + _to_json(obj)


@asynccontextmanager
async def copying(
    db: Connection, table: LiteralString, types: Mapping[LiteralString, str], rows: Iterable[tuple]
) -> AsyncIterator[None]:
    """The block runs while Postgres writes the rows, so it must not use `db`."""
    cursor = db.cursor()
    cursor.adapters.register_dumper(None, BinaryJsonb)
    async with cursor.copy(f"COPY {table} ({', '.join(types)}) FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(list(types.values()))
        for each in rows:
            await copy.write_row(each)
        yield


def as_arrays(tuples: Iterable[Sequence[Any]], width: int = 0) -> list[str | list[Any]]:
    """Rows of plain values as a parameter for each column, for `unnested`.

    `width` is needed where there may be no rows. Postgres reads these twice as fast as JSON,
    and psycopg would be slow to write them.
    """
    arrays: list[str | list[Any]] = []
    for column in list(zip(*tuples, strict=True)) or [()] * width:
        # JSON's list and Postgres's array differ only in brackets, and in escapes but these two.
        listed = as_json(column)
        differs = "\\" in listed and "\\" in listed.replace("\\\\", "").replace('\\"', "")
        arrays.append(list(column) if differs else f"{{{listed[1:-1]}}}")
    return arrays


def unnested(types: LiteralString) -> LiteralString:
    """A query of the rows that `as_arrays` gave, whose columns have these types."""
    return "SELECT " + ", ".join(f"unnest(%s::{each}[])" for each in types.split())


def in_key_order(tuples: Iterable[tuple]) -> list[tuple]:
    """Writers that take rows in one order cannot deadlock."""
    # Most share their experiment, and sorting by the user alone is several times faster.
    return sorted(sorted(tuples, key=itemgetter(1)))


def columns(tuples: Iterable[Sequence[Any]]) -> list[list[Any]]:
    """Rows as one list per column, for `unnest`."""
    return [list(column) for column in zip(*tuples, strict=True)]
