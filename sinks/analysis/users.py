"""Reads the units' contributions one by one: for an export, and for a tag that no plan names."""

from collections import defaultdict
from collections.abc import AsyncGenerator
from typing import LiteralString

from ...schemas.config.experiments import Experiment
from ...schemas.limits import ROWS_AT_ONCE
from ..database import Connection, Row, rows
from .contributions import watched_series
from .figures import LONGEST_SEGMENT
from .plans import scope
from .reduction import MOST_SEGMENTS, Part, SegmentSums, Sums, segments_of
from .stages import as_moments, stage

# Hashing is linear, whatever the statistics of a young table say.
_PLAN_FOR_EVERYONE: LiteralString = """
    SET LOCAL work_mem = '64MB';
    SET LOCAL max_parallel_workers_per_gather = 0;
    SET LOCAL enable_indexscan = off;
    SET LOCAL enable_nestloop = off;
    SET LOCAL enable_mergejoin = off
"""
_TAGGED: LiteralString = """
    SELECT DISTINCT ON (unit, variant) unit, variant, first_tags ->> %(tag)s AS segment
    FROM turns_by_unit
    WHERE experiment = %(experiment)s AND agent = %(agent)s AND first_tags ? %(tag)s
    ORDER BY unit, variant,
        coalesce((tag_times -> %(tag)s)::numeric, extract(epoch FROM first_time)), 3
"""


async def each_unit(
    db: Connection, experiment: Experiment, by_group: bool
) -> AsyncGenerator[Row, None]:
    async with db.cursor("units") as cursor:
        await cursor.execute(stage("units"), {"experiment": experiment.id, "by_group": by_group})
        while units := await cursor.fetchmany(ROWS_AT_ONCE):
            for unit in units:
                yield unit


async def segments_by(
    db: Connection, experiment: Experiment, tag: str, sums: Sums
) -> list[SegmentSums]:
    """Call it last in its transaction: it changes how queries are planned."""
    given = scope(experiment) | {"tag": tag, "most": MOST_SEGMENTS}
    # A pair has the tags of its live turn.
    given["tagged_in"] = experiment.control.label if experiment.plan.shadow else None
    watched = watched_series(experiment)
    numbers = range(len(watched))
    for number, series in enumerate(watched):
        given |= {
            f"series{number}": series,
            f"bound{number}": sums.bounds.get(series, float("inf")),
        }
    amounts = ", ".join(f"amounts[array_position(series, %(series{n})s)] AS a{n}" for n in numbers)
    moments = ", ".join(
        f"moments(greatest(least(a{n}, %(bound{n})s), -%(bound{n})s))"
        f" FILTER (WHERE a{n} IS NOT NULL) AS m{n}"
        for n in numbers
    )
    query = f"""
        WITH placed AS MATERIALIZED (
            SELECT left(segment, {LONGEST_SEGMENT}) COLLATE "C" AS segment, own.variant, epoch,
                {", ".join(f"a{n}" for n in numbers)}
            FROM (
                SELECT unit, variant, epoch, {amounts} FROM contributions
                WHERE experiment = %(experiment)s AND variant IS NOT NULL OFFSET 0
            ) own LEFT JOIN ({_TAGGED}) tagged
                ON (tagged.unit, tagged.variant) = (own.unit, coalesce(%(tagged_in)s, own.variant))
        ), pooled AS (
            SELECT *, array_position(ARRAY(
                SELECT segment FROM placed GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT %(most)s
            ), segment) IS NULL AS rest FROM placed OFFSET 0
        )
        SELECT CASE WHEN NOT rest THEN segment END AS segment, rest, variant, epoch, {moments}
        FROM pooled GROUP BY 1, 2, 3, 4
    """
    await db.execute(_PLAN_FOR_EVERYONE)
    parts = defaultdict(list)
    for found in await rows(db, query, given):  # pyright: ignore[reportArgumentType]
        parts[tag, found["segment"], found["rest"]] += [
            # They are capped already, and nothing in bin 0 is capped again.
            Part(series, found["variant"], found["epoch"], 0, values)
            for number, series in enumerate(watched)
            if (values := as_moments(found[f"m{number}"])).n
        ]
    return segments_of(experiment, [tag], parts, {}, sums.epochs)
