"""Removes users' tag values from where the analysis has copied them."""

import json
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, LiteralString

from ...events.texts import rewritten
from ..database import Connection, Row, as_json, rows, value

_REMOVED = "[removed]"
# Each holds whole results as JSON: (table, column, which rows).
_COPIES: tuple[tuple[LiteralString, LiteralString, LiteralString], ...] = (
    ("results", "body", "experiment = %s AND body IS NOT NULL"),
    ("announcements", "body", "topic = 'verdicts' AND id = %s"),
    ("outbox", "value", "topic = 'verdicts' AND key = %s"),
)
_HAS_SEGMENTS = "EXISTS (SELECT FROM experiment_sums WHERE experiment = experiments.id AND tag > 0)"
_IS_FINAL = "EXISTS (SELECT FROM results WHERE experiment = experiments.id AND final)"


async def experiments_with_segments(db: Connection) -> list[str]:
    """Those that still know which user has which value."""
    query = f"""
        SELECT id FROM experiments WHERE json_array_length(body -> 'plan' -> 'segments') > 0
            AND ({_HAS_SEGMENTS} OR NOT {_IS_FINAL})
    """
    return [each["id"] for each in await rows(db, query)]


async def erase_segments(db: Connection, experiment: str, user_id: str) -> None:
    """A value goes unless another user has it too. Final results keep their numbers."""
    given = {"id": experiment, "user": user_id}
    if await value(db, f"SELECT {_IS_FINAL} FROM experiments WHERE id = %(id)s", given):
        await db.execute(
            """
            WITH own AS (
                DELETE FROM contributions WHERE experiment = %(id)s AND unit = md5(%(user)s)::uuid
                RETURNING unit
            ), held AS (
                SELECT DISTINCT tag, segment
                FROM contributions, unnest(segments) WITH ORDINALITY each (segment, tag)
                WHERE experiment = %(id)s AND unit NOT IN (TABLE own)
            )
            DELETE FROM experiment_sums sums WHERE experiment = %(id)s AND segment IS NOT NULL
                AND NOT EXISTS (SELECT FROM held WHERE (tag, segment) = (sums.tag, sums.segment))
            """,
            given,
        )
    await _remove_from_results(db, experiment, await _values(db, experiment, least_users=1))


async def purge_segments(db: Connection, counting: Collection[str]) -> bool:
    """Of one final experiment that is not among these. True if there was one.

    Nothing will tell whose a value is any more, so one that a single user has leaves the results.
    """
    query = f"SELECT id FROM experiments WHERE id <> ALL(%s) AND {_IS_FINAL} AND {_HAS_SEGMENTS}"
    if not (experiment := await value(db, f"{query} LIMIT 1", [list(counting)])):
        return False
    await _remove_from_results(db, experiment, await _values(db, experiment, least_users=2))
    for step in (
        "UPDATE user_turns SET first_tags = NULL, tag_times = NULL"
        " WHERE experiment = %s AND first_tags IS NOT NULL",
        "UPDATE contributions SET segments = '{}' WHERE experiment = %s",
        "DELETE FROM experiment_sums WHERE experiment = %s AND tag > 0",
    ):
        await db.execute(step, [experiment])
    return True


async def _values(db: Connection, experiment: str, least_users: int) -> Callable[[Row], bool]:
    """Tells whether so many users have a segment of the results."""
    found = await rows(
        db,
        """
        SELECT body -> 'plan' -> 'segments' ->> (tag::integer - 1) AS tag, segment FROM (
            SELECT tag, segment
            FROM contributions, unnest(segments) WITH ORDINALITY each (segment, tag)
            WHERE experiment = %(id)s GROUP BY 1, 2 HAVING count(*) >= %(least)s
        ) held, experiments WHERE id = %(id)s
        """,
        {"id": experiment, "least": least_users},
    )
    held = {(each["tag"], each["segment"]) for each in found}
    return lambda each: each["value"] in (None, _REMOVED) or (each["tag"], each["value"]) in held


async def _remove_from_results(db: Connection, id: str, stays: Callable[[Row], bool]) -> None:
    for table, column, which in _COPIES:
        query = f"SELECT ctid::text, {column}::json AS body FROM {table} WHERE {which} FOR UPDATE"
        for copy in await rows(db, query, [id]):
            if gone := [each for each in copy["body"].get("segments", ()) if not stays(each)]:
                await db.execute(
                    f"UPDATE {table} SET {column} = %s WHERE ctid = %s::tid",
                    [as_json(_without(copy["body"], gone)), copy["ctid"]],
                )


def _without(results: Row, segments: list[Row]) -> Any:
    # A sentence on a harmed segment quotes its value.
    quotes = [json.dumps(each["value"], ensure_ascii=False) for each in segments]
    quoted = re.compile("|".join(map(re.escape, quotes)))
    for segment in segments:
        segment["value"] = _REMOVED
    return rewritten(results, partial(quoted.sub, _REMOVED))
