"""Counts of what could not be read or priced, by source."""

from collections import Counter
from collections.abc import Iterable

from ...events.notices import Cause, Notice, sentence
from ...schemas.agents import EVERY_AGENT, Agents
from ..database import Connection, as_json, rows

_SOURCES_A_CAUSE = 20


async def add_notices(db: Connection, notices: Iterable[Notice]) -> None:
    if counts := Counter(notices):
        await db.execute(
            "INSERT INTO notices SELECT r->>0, r->>1, r->>2, (r->3)::bigint"
            " FROM jsonb_array_elements(%s::jsonb) r",
            [as_json([(*notice, count) for notice, count in counts.items()])],
        )


async def fold_notices(db: Connection) -> None:
    """Leaves a row for each source and hour of the last day. Rare sources are counted together."""
    await db.execute(
        """
        WITH taken AS (DELETE FROM notices RETURNING *), hourly AS (
            SELECT cause, source, model, sum(count) AS count, max(time) AS time,
                row_number() OVER (
                    PARTITION BY cause, date_trunc('hour', time) ORDER BY sum(count) DESC
                ) <= %s AS is_named
            FROM taken WHERE time > now() - interval '1 day'
            GROUP BY cause, source, model, date_trunc('hour', time)
        )
        INSERT INTO notices
        SELECT cause, CASE WHEN is_named THEN source ELSE 'other sources' END, min(model),
            sum(count), max(time)
        FROM hourly GROUP BY 1, 2, CASE WHEN is_named THEN model END, date_trunc('hour', time)
        """,
        [_SOURCES_A_CAUSE],
    )


async def notices(db: Connection, agents: Agents = EVERY_AGENT) -> list[str]:
    """Sentences on the last day's, each with what to set. A price given since ends its notice."""
    found = await rows(
        db,
        """
        SELECT * FROM (
            SELECT cause, source, model, sum(count)::bigint AS count,
                row_number() OVER (PARTITION BY cause ORDER BY sum(count) DESC, source) AS place
            FROM notices
            WHERE time > now() - interval '1 day' AND cause = ANY(%s) AND is_among(source, %s)
                AND lower(model) NOT IN (SELECT name FROM applied WHERE section = 'prices')
            GROUP BY cause, source, model
        ) counted WHERE place <= %s ORDER BY cause, place
        """,
        [[cause.value for cause in Cause], agents.listed, _SOURCES_A_CAUSE + 1],
    )
    return [
        sentence(Notice(Cause(each["cause"]), each["source"], each["model"]), each["count"])
        for each in found
    ]
