"""What each group of people may do."""

from collections.abc import Sequence

from ...schemas.config.access import AccessEntry
from ..database import Connection, as_json, value


async def read_access(db: Connection) -> list[AccessEntry]:
    found = await value(db, "SELECT body FROM applied WHERE section = 'access'")
    return [AccessEntry(**each) for each in found or ()]


async def write_access(db: Connection, entries: Sequence[AccessEntry]) -> None:
    await db.execute(
        "INSERT INTO applied VALUES ('access', '', %s)"
        " ON CONFLICT (section, name) DO UPDATE SET body = excluded.body",
        [as_json(entries)],
    )
