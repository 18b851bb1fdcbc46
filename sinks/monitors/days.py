"""The summaries of an agent's past days, which outlast its runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...stats.monitors.past import Hour
from ..database import Connection, Row, as_json, rows


async def list_days(db: Connection, agent: str) -> dict[int, Row]:
    """By their start: `counts`, `read_at`, and whether retention has taken runs (`is_purged`)."""
    query = """
        SELECT day, counts, read_at, to_timestamp(day) < rows_before AS is_purged
        FROM past_days, retention WHERE agent = %s
    """
    return {each["day"]: each for each in await rows(db, query, [agent])}


async def read_hours(db: Connection, agent: str) -> dict[str, list[Hour]]:
    """By metric, oldest first."""
    hours = defaultdict[str, list[Hour]](list)
    for day in await rows(db, "SELECT hours FROM past_days WHERE agent = %s ORDER BY day", [agent]):
        for metric, stored in day["hours"].items():
            hours[metric] += map(Hour._make, stored)
    return hours


async def write_day(
    db: Connection,
    agent: str,
    day: int,
    counts: Mapping[str, int],
    hours: Mapping[str, Sequence[Hour]],
) -> None:
    await db.execute(
        """
        INSERT INTO past_days (agent, day, counts, hours) VALUES (%s, %s, %s, %s)
        ON CONFLICT (agent, day) DO UPDATE
        SET (read_at, counts, hours) = (now(), excluded.counts, excluded.hours)
        """,
        [agent, day, as_json(counts), as_json(hours)],
    )


async def drop_days(db: Connection, agent: str, before: int) -> None:
    await db.execute("DELETE FROM past_days WHERE agent = %s AND day < %s", [agent, before])
