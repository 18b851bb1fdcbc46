"""API keys. Only a key's SHA-256 is stored; a key is random, so that cannot be reversed."""

from psycopg.errors import UndefinedTable

from ..database import Connection, Row, rows


async def list_keys(db: Connection) -> list[Row]:
    return await rows(db, "SELECT * FROM keys ORDER BY created_at")


async def live_keys(db: Connection) -> list[Row]:
    """On any release's schema, since `serve` is replaced first. It may end the transaction."""
    try:
        return await rows(db, "SELECT digest, name, role FROM keys WHERE revoked_at IS NULL")
    except UndefinedTable:
        await db.rollback()
        return await rows(db, "SELECT digest, name, role FROM api_keys WHERE revoked_at IS NULL")


async def add_key(db: Connection, name: str, digest: bytes, role: str) -> bool:
    """False if the name is taken."""
    added = await db.execute(
        "INSERT INTO keys (name, digest, role) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING",
        [name, digest, role],
    )
    return added.rowcount == 1


async def mark_revoked(db: Connection, name: str) -> bool:
    """False if no live key has the name."""
    revoked = await db.execute(
        "UPDATE keys SET revoked_at = now() WHERE name = %s AND revoked_at IS NULL", [name]
    )
    return revoked.rowcount == 1
