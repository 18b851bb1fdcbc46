"""Which agents are due for a look, and what the last look left."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from ...schemas.config.monitors import MonitorSpec
from ..database import Connection, Row, as_json, row, rows
from ..totals.buckets import agent_activity

# A quiet agent is looked at ever less often. A silence that waits to be confirmed is news too.
_DUE = """
    SELECT agent, print FROM (
        SELECT agent, sum(part) AS print FROM (
            SELECT unnest(%s::text[]), unnest(%s::numeric[])
            UNION ALL SELECT body->>'agent', hashtextextended(body::text, 0) FROM applied
            WHERE section = 'monitors'
        ) parts (agent, part) GROUP BY agent
    ) prints JOIN watches USING (agent)
    WHERE looked_at < now() - CASE
        WHEN fingerprint IS DISTINCT FROM print OR silences <> '{}' THEN %s
        ELSE least(greatest((now() - changed_at) / 4, %s), '5 min') END
    ORDER BY looked_at
"""
_CLAIM = """
    SELECT agent, now() AS now, silences FROM watches
    WHERE agent = %s AND looked_at < now() - %s FOR UPDATE SKIP LOCKED
"""
_SHORTEST_REST = timedelta(seconds=4)


@dataclass
class Watch:
    agent: str
    now: datetime
    # By metric: its last value's time, and when that first seemed too long ago.
    silences: dict[str, tuple[float, float]]


async def due(db: Connection) -> dict[str, Decimal]:
    """With the fingerprint of each one's totals and entries. The longest unseen come first."""
    active = await agent_activity(db)
    agents, prints = ([each[name] for each in active] for name in ("agent", "fingerprint"))
    await db.execute(
        "INSERT INTO watches SELECT unnest(%s::text[]) EXCEPT SELECT agent FROM watches"
        " ORDER BY 1 ON CONFLICT DO NOTHING",
        [agents],
    )
    found = await rows(db, _DUE, [agents, prints, _SHORTEST_REST, _SHORTEST_REST])
    return {each["agent"]: each["print"] for each in found}


async def claim(db: Connection, agent: str) -> Watch | None:
    """Until the commit. None if another worker has it, or has just had it."""
    found = await row(db, _CLAIM, [agent, _SHORTEST_REST])
    return Watch(**found) if found else None


async def note_look(db: Connection, agent: str, fingerprint: Decimal | None) -> None:
    """With no fingerprint, the next look comes soon."""
    await db.execute(
        """
        UPDATE watches SET looked_at = clock_timestamp(), fingerprint = %(print)s,
            changed_at = CASE WHEN fingerprint = %(print)s THEN changed_at ELSE now() END
        WHERE agent = %(agent)s
        """,
        {"agent": agent, "print": fingerprint},
    )


async def keep(db: Connection, watch: Watch, means: dict[str, tuple[int, float]]) -> None:
    query = "UPDATE watches SET silences = %s, means = %s WHERE agent = %s"
    await db.execute(query, [as_json(watch.silences), as_json(means), watch.agent])


async def rolling_means(db: Connection) -> list[Row]:
    return await rows(db, "SELECT agent, means FROM watches WHERE means <> '{}'")


async def read_monitors(db: Connection, agent: str) -> list[MonitorSpec]:
    query = "SELECT body FROM applied WHERE section = 'monitors' AND body->>'agent' = %s"
    found = await rows(db, query, [agent])
    return [MonitorSpec.model_validate(each["body"], extra="ignore") for each in found]
