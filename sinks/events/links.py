"""Guests who logged in. A guest's earliest link stands, so a shared device joins no accounts."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ..database import Connection, as_arrays, unnested, value

_STORE = f"""
    INSERT INTO links AS stored (guest_id, time, user_id) {unnested("text timestamptz text")}
    ON CONFLICT (guest_id) DO UPDATE SET time = excluded.time, user_id = excluded.user_id
    WHERE (excluded.time, excluded.user_id) < (stored.time, stored.user_id)
"""


class Link(NamedTuple):
    guest_id: str
    time: datetime
    user_id: str


async def store_links(db: Connection, links: Iterable[Link]) -> None:
    earliest = {each.guest_id: each for each in sorted(links, reverse=True)}
    if earliest:
        await db.execute(_STORE, as_arrays(sorted(earliest.values())))


async def ids_of(db: Connection, user_id: str) -> list[str]:
    """All the ids of whoever has this one. Their guests' by time, and then the account's."""
    return await value(db, "SELECT ids_of(%s)", [user_id])
