"""API keys. Only a key's SHA-256 is stored; a key is random, so that cannot be reversed."""

from collections.abc import Collection

from psycopg.errors import UndefinedTable

from ...schemas.config.access import KeySpec
from ..database import Connection, Row, rows


async def list_keys(db: Connection) -> list[Row]:
    return await rows(
        db,
        "SELECT name, role, agents, created_by, created_at, last_used_at, revoked_at"
        " FROM keys ORDER BY created_at",
    )


async def live_keys(db: Connection) -> list[Row]:
    """On any release's schema, since `serve` is replaced first. It may end the transaction."""
    try:
        return await rows(db, "SELECT *, now() FROM keys WHERE revoked_at IS NULL")
    except UndefinedTable:
        await db.rollback()
        return await rows(db, "SELECT *, now() FROM api_keys WHERE revoked_at IS NULL")


async def add_key(db: Connection, key: KeySpec, digest: bytes, author: str) -> bool:
    """False if the name is taken."""
    added = await db.execute(
        "INSERT INTO keys (name, digest, role, agents, created_by) VALUES (%s, %s, %s, %s, %s)"
        " ON CONFLICT DO NOTHING",
        [key.name, digest, key.role, key.agents, author],
    )
    return added.rowcount == 1


async def mark_used(db: Connection, names: Collection[str]) -> None:
    await db.execute(
        "UPDATE keys SET last_used_at = now()"
        " WHERE name IN (SELECT name FROM keys WHERE name = ANY(%s) FOR UPDATE SKIP LOCKED)",
        [list(names)],
    )


async def mark_revoked(db: Connection, name: str) -> bool:
    """False if no live key has the name."""
    revoked = await db.execute(
        "UPDATE keys SET revoked_at = now() WHERE name = %s AND revoked_at IS NULL", [name]
    )
    return revoked.rowcount == 1
