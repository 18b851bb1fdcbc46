"""A process's hold on rows that it works on, which lapses unless it is renewed."""

from collections.abc import Collection, Iterable
from typing import Literal

from ..database import Connection, Row, as_arrays

LEASE_SECONDS = 15
HEARTBEAT_SECONDS = 2
Table = Literal["judgments", "candidate_scores", "benchmark_cases"]

IS_FREE = "(leased_until IS NULL OR leased_until < now())"
# For the SET of an UPDATE that returns `id` and `attempts`.
TAKE = "leased_until = now() + make_interval(secs => %(seconds)s), attempts = attempts + 1"

# A process that takes over a lapsed lease counts another attempt, so the count names the holder.
_STILL_HELD = """
    id = ANY(%(ids)s) AND (id::text, attempts) IN (
        SELECT * FROM unnest(%(ids_as_text)s::text[], %(attempts)s::int[])
    )
"""


async def renew(db: Connection, table: Table, leased: Collection[Row]) -> None:
    """Extends the leases that have less than two thirds of their time left."""
    if leased:
        await db.execute(
            f"""
            UPDATE {table} SET leased_until = now() + make_interval(secs => %(seconds)s)
            WHERE id = ANY(ARRAY(
                SELECT id FROM {table} WHERE {_STILL_HELD}
                    AND leased_until < now() + make_interval(secs => %(seconds)s) * 2 / 3
                FOR UPDATE SKIP LOCKED
            ))
            """,
            {"seconds": LEASE_SECONDS, **_leases(leased)},
        )


async def hand_back(db: Connection, table: Table, leased: Collection[Row]) -> None:
    """Frees them, with no attempt used up."""
    if leased:
        await db.execute(
            f"UPDATE {table} SET leased_until = NULL, attempts = attempts - 1"
            f" WHERE {_STILL_HELD} AND leased_until IS NOT NULL",
            _leases(leased),
        )


def as_array(numbers: Iterable[int]) -> object:
    return as_arrays(zip(numbers), width=1)[0]


def _leases(leased: Collection[Row]) -> dict[str, object]:
    ids, attempts = as_arrays((each["id"], each["attempts"]) for each in leased)
    return {"ids": ids, "ids_as_text": ids, "attempts": attempts}
