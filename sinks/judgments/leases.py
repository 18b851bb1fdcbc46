"""A judge's hold on pending rows of a queue, which lapses unless it is renewed."""

from collections.abc import Collection, Iterable
from typing import Literal

from ..database import Connection, Row

LEASE_SECONDS = 15
Queue = Literal["judgments", "candidate_scores"]

# For the SET of an UPDATE that returns `id` and `attempts`.
TAKE = "leased_until = now() + make_interval(secs => %(seconds)s), attempts = attempts + 1"

# A judge that takes over a lapsed lease counts another attempt, so the count names the holder.
_STILL_HELD = """
    id = ANY(%(ids)s::bigint[])
    AND (id, attempts) IN (SELECT * FROM unnest(%(ids)s::bigint[], %(attempts)s::int[]))
"""


async def renew(db: Connection, queue: Queue, leased: Collection[Row]) -> None:
    """Extends the leases that have less than two thirds of their time left."""
    if leased:
        await db.execute(
            f"""
            UPDATE {queue} SET leased_until = now() + make_interval(secs => %(seconds)s)
            WHERE id = ANY(ARRAY(
                SELECT id FROM {queue} WHERE {_STILL_HELD}
                    AND leased_until < now() + make_interval(secs => %(seconds)s) * 2 / 3
                FOR UPDATE SKIP LOCKED
            ))
            """,
            {"seconds": LEASE_SECONDS, **_leases(leased)},
        )


async def hand_back(db: Connection, queue: Queue, leased: Collection[Row]) -> None:
    """Returns them to the queue, with no attempt used up."""
    if leased:
        await db.execute(
            f"UPDATE {queue} SET leased_until = NULL, attempts = attempts - 1"
            f" WHERE {_STILL_HELD} AND leased_until IS NOT NULL",
            _leases(leased),
        )


def as_array(numbers: Iterable[int]) -> str:
    # psycopg takes a millisecond to adapt a list of a few hundred numbers.
    return f"{{{','.join(map(str, numbers))}}}"


def _leases(leased: Collection[Row]) -> dict[str, str]:
    return {
        "ids": as_array(each["id"] for each in leased),
        "attempts": as_array(each["attempts"] for each in leased),
    }
