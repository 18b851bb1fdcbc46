"""An agent's means over time, from the buckets."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import LiteralString

from ...policy.environments import PRODUCTION, environment_key
from ...schemas.durations import DAY, HOUR, MINUTE
from ...schemas.results.alerts import TrendPoint
from ...schemas.results.runs import EVERY_ENVIRONMENT
from ..database import Connection, Row, rows, value

# Postgres refuses a quotient that underflows.
MEAN = "CASE WHEN abs(sum(total)) < 1e-300 THEN 0 ELSE sum(total) / sum(count) END"

_STEPS = (MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY)
_FEWEST_POINTS, _MOST_POINTS = 30, 400

_OURS: LiteralString = """
    agent = %(agent)s AND NOT is_repeat AND coalesce(environment = %(environment)s, true)
"""
# Minutes before `hours_from`, and hours from then on. The oldest hours have become days.
_PARTS: LiteralString = f"""
    bucket_parts WHERE {_OURS} AND coalesce(metric = ANY(%(metrics)s::text[]), true) AND (
        width = 60 AND start >= %(since)s AND start < %(hours_from)s
        OR width = 3600 AND start >= %(hours_from)s AND start < %(until)s
        OR width = 86400 AND start > %(since)s - 86400
    )
"""


async def read_trends(
    db: Connection,
    agent: str,
    metrics: Collection[str] | None,
    since: datetime,
    now: datetime,
    environment: str = PRODUCTION,
    values_a_point: int = 0,
) -> tuple[dict[str, list[TrendPoint]], int]:
    """By metric, and the seconds of a step: the finest that the traffic's span and size allow."""
    given = await _range(db, agent, metrics, since, now, environment)
    query = f"SELECT min(start) AS first, sum(count) AS count FROM {_PARTS} GROUP BY metric"
    found = await rows(db, query, given)
    first = min((each["first"] for each in found), default=given["until"])
    most = _MOST_POINTS
    if values_a_point and found:
        most = min(max(max(e["count"] for e in found) // values_a_point, _FEWEST_POINTS), most)
    has_minutes = first >= given["minutes_before"]
    steps = [each for each in _STEPS if each >= HOUR or has_minutes]
    step = next((each for each in steps if given["until"] - first <= each * most), DAY)
    if step < HOUR:
        given["hours_from"] = given["until"]
    query = f"""
        SELECT metric, to_timestamp(start - start %% %(step)s) AS time, sum(count)::bigint AS count,
            {MEAN} AS mean
        FROM {_PARTS} GROUP BY 1, 2 HAVING sum(count) > 0 ORDER BY 1, 2
    """
    trends = defaultdict[str, list[TrendPoint]](list)
    for each in await rows(db, query, given | {"step": step}):
        trends[each["metric"]].append(TrendPoint(**each))
    return dict(trends), step


async def means_since(
    db: Connection, agent: str, metrics: Collection[str], since: datetime, now: datetime
) -> dict[str, tuple[int, float]]:
    """The count and mean of each that has a value in production, from the start of that minute."""
    query = f"""
        SELECT metric, sum(count)::bigint AS count, {MEAN} AS mean FROM {_PARTS}
        GROUP BY 1 HAVING sum(count) > 0
    """
    found = await rows(db, query, await _range(db, agent, metrics, since, now, PRODUCTION))
    return {each["metric"]: (each["count"], each["mean"]) for each in found}


async def daily_counts(db: Connection, agent: str, since: float) -> dict[int, dict[str, int]]:
    """How many values production has, by the day's start and then by metric."""
    query = f"""
        SELECT day, json_object_agg(metric, count) AS counts FROM (
            SELECT start - start %% 86400 AS day, metric, sum(count) AS count FROM buckets
            WHERE width = 3600 AND {_OURS} AND start >= %(since)s
                AND start <= extract(epoch FROM now())::bigint
            GROUP BY 1, 2 HAVING sum(count) > 0
        ) days GROUP BY day
    """
    found = await rows(db, query, {"agent": agent, "environment": "", "since": int(since)})
    return {each["day"]: each["counts"] for each in found}


async def last_minutes(
    db: Connection, agent: str, metrics: Collection[str], since: float
) -> dict[str, int]:
    """The start of the last minute in which each has a value in production."""
    query = f"""
        SELECT name, start FROM unnest(%(metrics)s::text[]) name, LATERAL (
            SELECT start FROM buckets
            WHERE width = 60 AND {_OURS} AND metric = name AND count > 0 AND start >= %(since)s
                AND start <= extract(epoch FROM now())::bigint + 60
            ORDER BY start DESC LIMIT 1
        ) last
    """
    given = {"agent": agent, "environment": "", "metrics": list(metrics), "since": int(since)}
    return {each["name"]: each["start"] for each in await rows(db, query, given)}


async def first_hour(db: Connection, agent: str) -> int | None:
    query = f"SELECT min(start) FROM buckets WHERE width = 3600 AND {_OURS}"
    return await value(db, query, {"agent": agent, "environment": ""})


async def count_between(db: Connection, agent: str, metric: str, start: float, end: float) -> int:
    """Of production, within the two weeks for which minutes are kept."""
    query = f"""
        SELECT coalesce(sum(count), 0)::bigint FROM buckets
        WHERE width = 60 AND {_OURS} AND metric = %(metric)s AND start BETWEEN %(start)s AND %(end)s
    """
    given = {"agent": agent, "environment": "", "metric": metric}
    return await value(db, query, given | {"start": int(start), "end": int(end)})


async def _range(
    db: Connection,
    agent: str,
    metrics: Collection[str] | None,
    since: datetime,
    now: datetime,
    environment: str,
) -> Row:
    minutes_before = await value(db, "SELECT minutes_before FROM retention")
    start = int(since.timestamp())
    start -= start % (MINUTE if start >= minutes_before else HOUR)
    return {
        "agent": agent,
        "metrics": None if metrics is None else list(metrics),
        "environment": None if environment == EVERY_ENVIRONMENT else environment_key(environment),
        "since": start,
        "hours_from": start + -start % HOUR,
        # One minute ahead allows for a producer's clock.
        "until": int(now.timestamp()) + 2 * MINUTE,
        "minutes_before": minutes_before,
    }
