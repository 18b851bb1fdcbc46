"""A database has one outbox, and so belongs to one topic prefix."""

from ...schemas.errors import Refusal
from ...schemas.settings import ENV_PREFIX
from ..database import Connection, value

_HERE = "(SELECT oid FROM pg_database WHERE datname = current_database())"


async def claim_prefix(db: Connection, prefix: str, *, moving: bool = False) -> None:
    """The first to ask gets the database. A restored or copied one is free again."""
    if moving or await _owner(db) is None:
        await db.execute(
            f"""
            INSERT INTO topic_prefix AS old (prefix, database) VALUES (%s, {_HERE})
            ON CONFLICT (only_row) DO UPDATE
            SET prefix = excluded.prefix, database = excluded.database
            WHERE %s OR old.database <> excluded.database
            """,
            [prefix, moving],
        )
    await require_prefix(db, prefix)


async def require_prefix(db: Connection, prefix: str) -> None:
    if (owner := await _owner(db)) not in (None, prefix):
        raise Refusal(
            f"{ENV_PREFIX}TOPIC_PREFIX is {prefix}, but this database belongs to the prefix"
            f" {owner}: give each prefix its own database, or move this one with"
            " `splitjudge migrate --move-prefix`"
        )


async def _owner(db: Connection) -> str | None:
    if not await value(db, "SELECT to_regclass('topic_prefix')"):
        return None
    return await value(db, f"SELECT prefix FROM topic_prefix WHERE database = {_HERE}")
