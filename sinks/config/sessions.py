"""Who is signed in to the console."""

import hmac
from collections.abc import Collection
from datetime import timedelta

from ..database import Connection, Row, row, rows, value


def session_id(cookie: str, key_digest: bytes) -> str:
    return hmac.new(key_digest, cookie.encode(), "sha256").hexdigest()


async def add_session(
    db: Connection, id: str, name: str, lifetime: timedelta, groups: list[str] | None = None
) -> None:
    """`name` is the key's, or with `groups` the person's."""
    await db.execute("DELETE FROM sessions WHERE expires_at <= now()")
    await db.execute(
        "INSERT INTO sessions (id, key_name, expires_at, groups) VALUES (%s, %s, now() + %s, %s)",
        [id, name, lifetime, groups],
    )


async def find_session(db: Connection, ids: Collection[str]) -> Row | None:
    query = "SELECT * FROM sessions WHERE id = ANY(%s) AND expires_at > now()"
    return await row(db, query, [list(ids)])


async def list_sessions(db: Connection) -> list[Row]:
    """Newest first, without those of revoked keys."""
    return await rows(
        db,
        """
        SELECT * FROM sessions WHERE expires_at > now()
            AND key_name NOT IN (SELECT name FROM keys WHERE revoked_at > started_at)
        ORDER BY started_at DESC
        """,
    )


async def remove_session(db: Connection, id: str) -> str | None:
    """Returns its key's name."""
    return await value(db, "DELETE FROM sessions WHERE id = %s RETURNING key_name", [id])
