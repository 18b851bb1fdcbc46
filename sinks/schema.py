"""Runs the numbered SQL files in migrations/, each once, and keeps other releases off them."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import LiteralString, cast

from psycopg import errors

from ..schemas.errors import Refusal
from ..telemetry.clock import REAL_TIME
from .database import Connection, Database, Lock, rows, value

_Clash = (errors.DuplicateTable, errors.DuplicateObject, errors.DuplicateFunction)

_OLDEST_VERSION = 15
_FIRST = "0001_events.sql"
_OWN_DATABASE = "give splitjudge a database of its own"
_NOT_MIGRATED = "the database is not up to date: run `splitjudge migrate`"
# Several times as long as a worker or judge of 0.1.0 goes without a write.
_SILENCE_SECONDS = 15

_SHIPPED = sorted((files("splitjudge.sinks") / "migrations").iterdir(), key=lambda file: file.name)
# Every transaction of a role locks its own release's view. A migration first drops the one that it
# finds, and so waits for the work that is under way, and lets no more begin.
_OWN_VIEW = cast(LiteralString, f"schema_{len(_SHIPPED)}")


def on_own_schema(database: Database) -> Database:
    return database.only_with(_OWN_VIEW)


async def migrate_tables(db: Connection) -> list[str]:
    """Applies what is missing, in the caller's transaction, and returns the names."""
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.MIGRATION.value])
    await _require_suitable(db)
    try:
        await db.execute(
            "CREATE TABLE IF NOT EXISTS migrations"
            " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
        if missing := await _missing(db):
            await _shut_out_roles(db, len(_SHIPPED) - len(missing))
        for file in missing:
            await db.execute(file.read_bytes())
            await db.execute("INSERT INTO migrations (name) VALUES (%s)", [file.name])
        if not await value(db, "SELECT to_regclass(%s)", [_OWN_VIEW]):
            await db.execute(
                f"CREATE VIEW {_OWN_VIEW} AS SELECT true AS is_current;"
                f" GRANT SELECT ON {_OWN_VIEW} TO PUBLIC"
            )
    except _Clash as error:
        raise Refusal(f"{error.diag.message_primary}: {_OWN_DATABASE}") from None
    except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
        raise Refusal(
            f"{error.diag.message_primary}: migrate as the database's owner, on the primary"
        ) from None
    return [file.name for file in missing]


async def require_migrated(db: Connection) -> None:
    await require_installed(db)
    if await _missing(db):
        raise Refusal(_NOT_MIGRATED)


async def require_installed(db: Connection) -> None:
    """By any release."""
    await _require_suitable(db)
    if not await value(db, "SELECT to_regclass('migrations')"):
        raise Refusal(_NOT_MIGRATED)


async def _shut_out_roles(db: Connection, applied: int) -> None:
    view = cast(LiteralString, f"schema_{applied}")
    if await value(db, "SELECT to_regclass(%s)", [view]):
        await db.execute(f"DROP VIEW {view}")
    elif await value(db, "SELECT to_regclass('judge_processes')"):
        await _require_silence(db)


async def _require_silence(db: Connection) -> None:
    """The roles of 0.1.0 lock no view. Its workers and judges show by what they keep writing."""
    query = """
        SELECT role, max(seen_at) FROM (
            SELECT 'worker', seen_at FROM offsets
            UNION ALL SELECT 'judge', seen_at FROM judge_processes
        ) signs (role, seen_at)
        WHERE seen_at > clock_timestamp() - make_interval(secs => %s) GROUP BY role
    """
    before = await rows(db, query, [_SILENCE_SECONDS])

    async def is_silent() -> bool:
        signs = await rows(db, query, [_SILENCE_SECONDS])
        if alive := [each["role"] for each in signs if each not in before]:
            raise Refusal(
                f"a {alive[0]} of an earlier release is running:"
                " stop all workers and judges, and then migrate"
            )
        return not signs

    await REAL_TIME.until(is_silent, _SILENCE_SECONDS)


async def _require_suitable(db: Connection) -> None:
    (found,) = await rows(
        db,
        """
        SELECT current_setting('server_version_num')::int / 10000 AS version,
            current_setting('server_encoding') AS encoding,
            to_regnamespace('analytics') IS NOT NULL AS has_analytics,
            ARRAY(
                SELECT attname::text FROM pg_attribute
                WHERE attrelid = to_regclass('migrations') AND attnum > 0 ORDER BY attnum
            ) AS columns
        """,
    )
    if found["version"] < _OLDEST_VERSION:
        raise Refusal(
            f"Postgres is version {found['version']}; splitjudge needs {_OLDEST_VERSION} or later"
        )
    ours = found["columns"] == ["name", "applied_at"] and await value(
        db, "SELECT true FROM migrations WHERE name::text = %s", [_FIRST]
    )
    # A database that the last release accepted must keep opening.
    if ours:
        return
    if found["encoding"] != "UTF8":
        raise Refusal(
            f"the database's encoding is {found['encoding']}; splitjudge needs UTF-8:"
            " CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0"
        )
    if found["columns"]:
        raise Refusal(f"the table `migrations` belongs to another program: {_OWN_DATABASE}")
    if found["has_analytics"]:
        raise Refusal(f"the schema `analytics` belongs to another program: {_OWN_DATABASE}")


async def _missing(db: Connection) -> list[Traversable]:
    applied = {each["name"] for each in await rows(db, "SELECT name FROM migrations")}
    if later := applied - {file.name for file in _SHIPPED}:
        raise Refusal(f"a later release has migrated the database, to {max(later)}: run that one")
    return [file for file in _SHIPPED if file.name not in applied]
