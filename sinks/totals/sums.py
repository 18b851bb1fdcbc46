"""Adds to the per-user sums and the buckets."""

from collections.abc import Mapping
from typing import Any

from ...schemas.limits import ROWS_AT_ONCE
from ..database import (
    Connection,
    Database,
    Lock,
    as_arrays,
    as_json,
    in_key_order,
    rows,
    try_lock,
    unnested,
    value,
)
from .buckets import read_sketch
from .fold import USER_TURN_COLUMNS, Sum, Totals, as_buckets
from .names import keep_within_limits
from .slices import add_slices

# Nearly always the stored tags are all older, and the new turns bring no other.
_EARLIEST = """CASE
    WHEN stored.tag_times IS NULL AND excluded.first_time > stored.first_time
        AND coalesce(excluded.first_tags || stored.first_tags = stored.first_tags,
            excluded.first_tags IS NULL)
    THEN stored.{0} ELSE (earliest_tags(
        stored.first_tags, stored.tag_times, stored.first_time,
        excluded.first_tags, excluded.tag_times, excluded.first_time
    )).{1}
END"""

_ADD_USER_TURNS = f"""
    INSERT INTO user_turns AS stored
        (experiment, user_id, agent, variant, group_id, first_time, first_tags, tag_times,
            {", ".join(USER_TURN_COLUMNS)})
    {unnested("text " * 5 + "timestamptz jsonb jsonb" + " float8" * len(USER_TURN_COLUMNS))}
    ON CONFLICT (experiment, user_id, agent, variant, group_id) DO UPDATE SET
        {", ".join(f"{name} = stored.{name} + excluded.{name}" for name in USER_TURN_COLUMNS)},
        first_time = least(stored.first_time, excluded.first_time),
        first_tags = {_EARLIEST.format("first_tags", "tags")},
        tag_times = {_EARLIEST.format("tag_times", "times")}
"""

# Knuth's two-sum: `low` is exactly what rounding cut off `high`.
_ADD_EXACTLY = """
    count = stored.count + excluded.count, (total, residue) = (
        SELECT high + low, low - (high + low - high)
        FROM (SELECT stored.total + excluded.total) sum (high), LATERAL (
            SELECT (stored.total - (high - (high - stored.total)))
                + (excluded.total - (high - stored.total)) + stored.residue + excluded.residue
        ) rest (low)
    )
"""

_ADD_USER_SCORES = f"""
    INSERT INTO user_scores AS stored
        (experiment, user_id, agent, variant, metric, group_id, count, total, residue, nonzero)
    {unnested("text text text text text text int float8 float8 int")}
    ON CONFLICT (experiment, user_id, agent, variant, metric, group_id) DO UPDATE SET
        {_ADD_EXACTLY}, nonzero = stored.nonzero + excluded.nonzero
"""

_ADD_BUCKETS = f"""
    INSERT INTO buckets AS stored
        (width, agent, start, experiment, variant, metric, is_repeat, environment,
            count, total, residue, sketch)
    SELECT (r->0)::int, r->>1, (r->2)::bigint, r->>3, r->>4, r->>5, (r->6)::boolean, r->>7,
        (r->8)::bigint, (r->9)::float8, (r->10)::float8, nullif(r->11, 'null')
    FROM jsonb_array_elements(%s::jsonb) r
    ON CONFLICT (width, agent, start, experiment, variant, metric, is_repeat, environment)
    DO UPDATE SET
        {_ADD_EXACTLY}, sketch = merge_sketches(stored.sketch, excluded.sketch)
"""

_ADD_LATER = """
    INSERT INTO bucket_additions
    SELECT r->>0, (r->1)::bigint, r->>2, r->>3, r->>4,
        (r->7)::bigint, (r->8)::float8, (r->9)::float8, nullif(r->10, 'null'),
        (r->5)::boolean, r->>6
    FROM jsonb_array_elements(%s::jsonb) r
"""

_TAKE_ADDITIONS = """
    DELETE FROM bucket_additions
    WHERE ctid = ANY(ARRAY(SELECT ctid FROM bucket_additions LIMIT %s)) RETURNING *
"""
# An index row holds 2,704 bytes. Where a longer key might not fit, its own batch must find out.
_LONGEST_KEY_BYTES = 2500


async def add_totals(db: Connection, totals: Totals) -> None:
    """Call it last. Rows are written in the order of their keys, so no two calls deadlock.

    Every writer wants the same few buckets. One that finds them taken leaves its additions for
    `settle_buckets`, and waits for nobody.
    """
    if totals.minutes:
        await keep_within_limits(db, totals)
    user_scores = [
        (*key, s.count, s.total, s.residue, s.nonzero) for key, s in totals.user_scores.items()
    ]
    user_turns = [
        (*key, time, as_json(tags) if tags else None, as_json(times) if times else None, *user.sums)
        for key, user in totals.user_turns.items()
        for time, tags, times in (user.first_tags(),)
    ]
    for query, additions in ((_ADD_USER_TURNS, user_turns), (_ADD_USER_SCORES, user_scores)):
        if additions:
            await db.execute(query.encode(), as_arrays(in_key_order(additions)))
    await add_slices(db, totals)
    if not totals.minutes:
        return
    if any(
        sum(len(str(part).encode()) for part in key) > _LONGEST_KEY_BYTES for key in totals.minutes
    ):
        await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.BUCKETS.value])
    if await try_lock(db, Lock.BUCKETS):
        await _add(db, _ADD_BUCKETS, _as_rows(as_buckets(totals.minutes)))
    else:
        await _add(db, _ADD_LATER, _as_rows(totals.minutes))


async def settle_buckets(database: Database) -> bool:
    """Moves waiting additions into the buckets. True if more wait."""
    async with database.transaction() as db:
        waiting = await value(db, "SELECT EXISTS (SELECT FROM bucket_additions)")
        if not (waiting and await try_lock(db, Lock.BUCKETS)):
            return False
        taken, totals = await rows(db, _TAKE_ADDITIONS, [ROWS_AT_ONCE]), Totals()
        for each in taken:
            *key, count, total, residue, bins, is_repeat, environment = each.values()
            totals.minutes[*key, is_repeat, environment].add(
                count, total, read_sketch(bins), residue
            )
        await _add(db, _ADD_BUCKETS, _as_rows(as_buckets(totals.minutes)))
    return len(taken) == ROWS_AT_ONCE


def _as_rows(sums: Mapping[Any, Sum]) -> list[tuple]:
    return [(*key, each.count, each.total, each.residue, each.sketch) for key, each in sums.items()]


async def _add(db: Connection, query: str, additions: list) -> None:
    if additions:
        await db.execute(query.encode(), [as_json(sorted(additions))])
