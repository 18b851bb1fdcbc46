"""Counts of what could not be read, priced or counted, so that the operator can be told."""

from collections import Counter
from collections.abc import Iterable

from ..events.notices import LEFT_OUT, NAME_LIMITS, UNREAD, Cause, Notice, sentence
from ..schemas.agents import EVERY_AGENT, Agents
from ..telemetry import metrics
from .database import Connection, as_json, rows
from .events.offsets import hold_off_erasure

_SOURCES_A_CAUSE = 20
_IS_RECENT = """
    time > now() - CASE WHEN cause = ANY(%(left_out)s) THEN interval '7 days' ELSE '1 day' END
"""
_LATEST_EXAMPLE = "(array_agg(example ORDER BY time DESC))[1] AS example"
_PARAMETERS = {"left_out": list(map(str, LEFT_OUT)), "most": _SOURCES_A_CAUSE}


async def add_notices(db: Connection, notices: Iterable[Notice]) -> None:
    counts, examples = Counter[Notice](), {}
    for notice in notices:
        counts[kind := notice._replace(example="")] += 1
        examples[kind] = notice.example
    if not counts:
        return
    await db.execute(
        "INSERT INTO notices (cause, source, model, example, count)"
        " SELECT r->>0, r->>1, r->>2, r->>3, (r->4)::bigint FROM jsonb_array_elements(%s::jsonb) r",
        [as_json([(*kind[:-1], examples[kind], count) for kind, count in counts.items()])],
    )
    for kind, count in counts.items():
        if kind.cause in NAME_LIMITS:
            metrics.LEFT_OUT.labels(kind.cause).inc(count)
        elif kind.cause is Cause.FULLER_REPEAT:
            metrics.FULLER_REPEATS.inc(count)


async def fold_notices(db: Connection) -> None:
    """Leaves a row for each agent of which something was left out. Of what could not be read it
    leaves one for each source and hour, and counts the rare sources together."""
    # An example may be a run's id, which an erasure would miss while its row is being replaced.
    await hold_off_erasure(db)
    await db.execute(
        f"""
        WITH taken AS (
            DELETE FROM notices RETURNING *,
                CASE WHEN cause <> ALL(%(left_out)s) THEN date_trunc('hour', time) END AS hour
        ), summed AS (
            SELECT cause, source, model, hour, sum(count) AS count, max(time) AS time,
                {_LATEST_EXAMPLE}, hour IS NULL OR %(most)s >= row_number() OVER (
                    PARTITION BY cause, hour ORDER BY sum(count) DESC
                ) AS is_named
            FROM taken WHERE {_IS_RECENT} GROUP BY cause, source, model, hour
        )
        INSERT INTO notices (cause, source, model, example, count, time)
        SELECT cause, CASE WHEN is_named THEN source ELSE 'other sources' END, min(model),
            min(example), sum(count), max(time)
        FROM summed GROUP BY 1, 2, CASE WHEN is_named THEN model END, hour
        """,
        _PARAMETERS,
    )


async def notices(
    db: Connection, agents: Agents = EVERY_AGENT, causes: Iterable[Cause] = UNREAD
) -> list[str]:
    """Sentences on the recent ones, each with what to set. A price given since ends its notice."""
    found = await rows(
        db,
        f"""
        SELECT * FROM (
            SELECT cause, source, model, {_LATEST_EXAMPLE}, sum(count)::bigint AS count,
                row_number() OVER (PARTITION BY cause ORDER BY sum(count) DESC, source) AS place
            FROM notices
            WHERE {_IS_RECENT} AND cause = ANY(%(causes)s)
                AND (source = '' OR is_among(source, %(agents)s))
                AND lower(model) NOT IN (SELECT name FROM applied WHERE section = 'prices')
            GROUP BY cause, source, model
        ) counted WHERE place <= %(most)s + 1 ORDER BY cause, place
        """,
        _PARAMETERS | {"causes": list(map(str, causes)), "agents": agents.listed},
    )
    return [sentence(Notice._make(map(row.get, Notice._fields)), row["count"]) for row in found]
