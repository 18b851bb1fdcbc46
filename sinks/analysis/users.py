"""Reads the members' contributions one by one: for an export, and for a tag that no plan names."""

from collections import defaultdict
from collections.abc import AsyncGenerator
from typing import LiteralString

from ...schemas.config.experiments import Experiment
from ..database import Connection, Row, rows
from .contributions import LONGEST_SEGMENT, as_moments, parameters
from .reduction import MOST_SEGMENTS, Cell, SegmentSums, Sums, segments_of

_AT_A_TIME = 2000

# Hashing is linear, whatever the statistics of a young table say.
_PLAN_FOR_EVERYONE: LiteralString = """
    SET LOCAL work_mem = '64MB';
    SET LOCAL max_parallel_workers_per_gather = 0;
    SET LOCAL enable_indexscan = off;
    SET LOCAL enable_nestloop = off;
    SET LOCAL enable_mergejoin = off
"""
_TAGGED: LiteralString = """
    SELECT user_id, variant, first_tags ->> %(tag)s AS segment FROM user_turns
    WHERE experiment = %(experiment)s AND agent = %(agent)s
"""


async def each_member(db: Connection, experiment: Experiment) -> AsyncGenerator[Row, None]:
    """By user id, with their variant, epoch, `series` and `amounts`."""
    query = """
        SELECT user_id, own.variant, own.epoch, series, amounts
        FROM assignments, LATERAL (
            SELECT * FROM contributions
            WHERE experiment = assignments.experiment AND member = md5(user_id)::uuid OFFSET 0
        ) own
        WHERE assignments.experiment = %s AND own.variant IS NOT NULL ORDER BY user_id
    """
    async with db.cursor("members") as cursor:
        await cursor.execute(query, [experiment.id])
        while members := await cursor.fetchmany(_AT_A_TIME):
            for member in members:
                yield member


async def segments_by(
    db: Connection, experiment: Experiment, tag: str, sums: Sums
) -> list[SegmentSums]:
    """Call it last in its transaction: it changes how queries are planned."""
    given = parameters(experiment) | {"tag": tag, "most": MOST_SEGMENTS}
    watched = given["watched"]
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
                SELECT member, variant, epoch, {amounts} FROM contributions
                WHERE experiment = %(experiment)s AND variant IS NOT NULL OFFSET 0
            ) own LEFT JOIN (
                SELECT md5(user_id)::uuid AS member, variant, segment FROM ({_TAGGED}) each OFFSET 0
            ) tagged USING (member, variant)
        ), pooled AS (
            SELECT *, array_position(ARRAY(
                SELECT segment FROM placed GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT %(most)s
            ), segment) IS NULL AS rest FROM placed OFFSET 0
        )
        SELECT CASE WHEN NOT rest THEN segment END AS segment, rest, variant, epoch, {moments}
        FROM pooled GROUP BY 1, 2, 3, 4
    """
    await db.execute(_PLAN_FOR_EVERYONE)
    cells = defaultdict(list)
    for found in await rows(db, query, given):  # pyright: ignore[reportArgumentType]
        cells[tag, found["segment"], found["rest"]] += [
            # They are capped already, and nothing in bin 0 is capped again.
            Cell(series, found["variant"], found["epoch"], 0, values)
            for number, series in enumerate(watched)
            if (values := as_moments(found[f"m{number}"])).n
        ]
    return segments_of(experiment, [tag], cells, {}, sums.epochs)
