"""What each group of people may do."""

from collections.abc import Sequence

from ...schemas.config.access import AccessEntry
from ..database import Connection, as_json, rows


async def read_access(db: Connection) -> list[AccessEntry]:
    found = await rows(db, "SELECT body FROM access ORDER BY position")
    return [AccessEntry(**each["body"]) for each in found]


async def write_access(db: Connection, entries: Sequence[AccessEntry]) -> None:
    await db.execute("DELETE FROM access")
    await db.execute(
        "INSERT INTO access SELECT position, body"
        " FROM jsonb_array_elements(%s::jsonb) WITH ORDINALITY AS given (body, position)",
        [as_json(entries)],
    )
