"""Runs the numbered SQL files in migrations/, each once, and keeps other releases off them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import LiteralString, cast

from psycopg import errors

from ..schemas.errors import Refusal
from ..schemas.limits import OLDEST_POSTGRES
from ..telemetry.clock import REAL_TIME
from .batches import batched_table, run_next_batch
from .database import Connection, Database, Lock, rows, value

_Clash = (errors.DuplicateTable, errors.DuplicateObject, errors.DuplicateFunction)

_FIRST = "0001_events.sql"
# After it, the roles of 0.1.0 cannot read their configuration, and so do nothing.
_BREAKS_WITH_0_1 = "0023_one_release.sql"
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


async def upgrade_in_steps(database: Database, tell: Callable[[str], None]) -> bool:
    """Commits each missing file, or batch of one, by itself. No role works until `migrate_tables`.

    So an interruption loses little, and no step keeps another's locks, such as one on `keys`.
    False for a new database, which is better made at once.
    """
    while True:
        async with database.transaction() as db, _migrating(db):
            if not await _exists(db, "migrations"):
                return False
            if not await _take_step(db, tell):
                return True


async def migrate_tables(db: Connection) -> None:
    """Applies all that is missing in the caller's transaction, and lets the roles in."""
    async with _migrating(db):
        await db.execute(
            "CREATE TABLE IF NOT EXISTS migrations"
            " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
        while await _take_step(db, lambda _: None):
            pass
        if not await _exists(db, _OWN_VIEW):
            await db.execute(
                f"CREATE VIEW {_OWN_VIEW} AS SELECT true AS is_current;"
                f" GRANT SELECT ON {_OWN_VIEW} TO PUBLIC"
            )


async def require_migrated(db: Connection) -> None:
    await require_installed(db)
    if await _missing(db) or not await _exists(db, _OWN_VIEW):
        raise Refusal(_NOT_MIGRATED)


async def require_installed(db: Connection) -> None:
    """By any release."""
    await _require_suitable(db)
    if not await _exists(db, "migrations"):
        raise Refusal(_NOT_MIGRATED)


@asynccontextmanager
async def _migrating(db: Connection) -> AsyncIterator[None]:
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.MIGRATION.value])
    await _require_suitable(db)
    try:
        yield
    except _Clash as error:
        raise Refusal(f"{error.diag.message_primary}: {_OWN_DATABASE}") from None
    except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
        raise Refusal(
            f"{error.diag.message_primary}: migrate as the database's owner, on the primary"
        ) from None


async def _take_step(db: Connection, tell: Callable[[str], None]) -> bool:
    """Applies the next file, or its next batch. False if there is none."""
    if not (missing := await _missing(db)):
        return False
    await _shut_out_roles(db, missing)
    name, script = missing[0].name, missing[0].read_bytes()
    if not await _exists(db, "migration_progress"):
        tell(name)
    if not (table := batched_table(script)):
        await db.execute(script)
    elif (percent := await run_next_batch(db, script, table)) is not None:
        tell(f"{name}: {percent}% of {table}")
        return True
    await db.execute("INSERT INTO migrations (name) VALUES (%s)", [name])
    return True


async def _shut_out_roles(db: Connection, missing: list[Traversable]) -> None:
    view = cast(LiteralString, f"schema_{len(_SHIPPED) - len(missing)}")
    if await _exists(db, view):
        await db.execute(f"DROP VIEW {view}")
    elif missing[0].name <= _BREAKS_WITH_0_1 and await _exists(db, "judge_processes"):
        await _require_silence(db)


async def _exists(db: Connection, relation: str) -> bool:
    return await value(db, "SELECT to_regclass(%s) IS NOT NULL", [relation])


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
    if found["version"] < OLDEST_POSTGRES:
        raise Refusal(
            f"Postgres is version {found['version']}; splitjudge needs {OLDEST_POSTGRES} or later"
        )
    ours = found["columns"] == ["name", "applied_at"] and await value(
        db, "SELECT true FROM migrations WHERE name::text = %s", [_FIRST]
    )
    # The checks below came later than some of our databases, which must keep opening.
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
