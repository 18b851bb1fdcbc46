"""Reads rolling windows and all-time totals from the buckets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import LiteralString, NamedTuple

from ...policy.environments import PRODUCTION, environment_key
from ...schemas.durations import DAY, HOUR, MINUTE, WEEK
from ...schemas.metrics import FALLBACKS, INPUT_TOKENS, OUTPUT_TOKENS, TURN_METRICS
from ...schemas.records import ScoreSummary, VariantTotals, Window
from ...stats.sketch import quantile
from ..database import Connection, Lock, Row, rows, value
from .fold import ALL_TIME, Sum

WINDOW_SECONDS: dict[Window, int] = {"5m": 5 * MINUTE, "1h": HOUR, "24h": DAY}

_MINUTES_KEPT_SECONDS = 2 * WEEK
_HOURS_KEPT_DAYS = 400

_NOT_SCORES = {"rating", INPUT_TOKENS, OUTPUT_TOKENS, FALLBACKS, *(m.name for m in TURN_METRICS)}


class Arm(NamedTuple):
    """No experiment, or no variant, is the empty string."""

    experiment: str
    variant: str


# Whole hours where they fit, and minutes at the window's two ends.
_IN_WINDOW: LiteralString = """
    width = 3600 AND agent = %(agent)s AND start >= %(first_hour)s AND start < %(last_hour)s
    OR width = 60 AND agent = %(agent)s AND start >= %(since)s AND start < %(first_hour)s
    OR width = 60 AND agent = %(agent)s AND start >= %(last_hour)s AND start < %(until)s
"""

_SUMS: LiteralString = """
    WITH chosen AS (
        SELECT * FROM bucket_parts
        WHERE ({chosen}) AND coalesce(environment = ANY(%(environments)s::text[]), true)
            AND (%(with_repeats)s OR NOT is_repeat)
    ), bins AS (
        SELECT experiment, variant, metric, jsonb_object_agg(bin, count) AS sketch FROM (
            SELECT experiment, variant, metric, key AS bin, sum(value::bigint) AS count
            FROM chosen, jsonb_each(sketch) GROUP BY 1, 2, 3, 4
        ) each_bin GROUP BY 1, 2, 3
    ), sums AS (
        SELECT experiment, variant, metric, sum(count)::bigint AS count, sum(total) AS total
        FROM chosen GROUP BY 1, 2, 3 HAVING sum(count) > 0
    )
    SELECT * FROM sums LEFT JOIN bins USING (experiment, variant, metric) ORDER BY 1, 2, 3
"""


async def read_sums(
    db: Connection,
    agent: str,
    window: Window | None,
    now: datetime,
    environments: Sequence[str] | None,
    with_repeats: bool = True,
) -> dict[Arm, dict[str, Sum]]:
    """Count and total by metric. The count of `error_rate` is the number of runs.

    A window starts on a whole minute, so it is up to a minute longer than its name.
    `environments` of None are all.
    """
    keys = environments and list(map(environment_key, environments))
    given = {"agent": agent, "environments": keys, "with_repeats": with_repeats}
    if window is None:
        query = _SUMS.replace("{chosen}", "width = %(width)s AND agent = %(agent)s")
        found = await rows(db, query, given | {"width": ALL_TIME})
    else:
        minute = int(now.timestamp()) // MINUTE * MINUTE
        # One minute ahead allows for a producer's clock.
        since, until = minute - WINDOW_SECONDS[window], minute + 2 * MINUTE
        first_hour = min(since + -since % HOUR, until)
        last_hour = max(until - until % HOUR, first_hour)
        bounds = {"since": since, "until": until, "first_hour": first_hour, "last_hour": last_hour}
        found = await rows(db, _SUMS.replace("{chosen}", _IN_WINDOW), given | bounds)
    arms: dict[Arm, dict[str, Sum]] = defaultdict(dict)
    for each in found:
        sums = arms[Arm(each["experiment"], each["variant"])][each["metric"]] = Sum()
        sums.add(each["count"], each["total"], read_sketch(each["sketch"]))
    return dict(arms)


def read_sketch(stored: Mapping[str, int] | None) -> dict[int, int]:
    return {int(index): count for index, count in (stored or {}).items()}


async def compare_variants(
    db: Connection,
    agent: str,
    window: Window | None,
    now: datetime,
    environments: Sequence[str] | None = (PRODUCTION,),
) -> list[VariantTotals]:
    """A run is in the row of each of its experiments."""
    arms = await read_sums(db, agent, window, now, environments)
    return [summarise(arm, sums) for arm, sums in arms.items()]


async def agent_totals(
    db: Connection,
    agent: str,
    window: Window | None,
    now: datetime,
    environments: Sequence[str] | None,
) -> VariantTotals:
    """Each run counts once."""
    whole = defaultdict[str, Sum](Sum)
    for sums in (await read_sums(db, agent, window, now, environments, False)).values():
        for metric, each in sums.items():
            whole[metric].add(each.count, each.total, each.sketch)
    return summarise(Arm("", ""), dict(whole))


async def environments_of(db: Connection, agent: str) -> list[str]:
    """Those in which it has had a run. Production is always the first."""
    query = (
        "SELECT DISTINCT environment FROM bucket_parts WHERE width = 0 AND agent = %s ORDER BY 1"
    )
    found = [each["environment"] for each in await rows(db, query, [agent])]
    return [PRODUCTION, *filter(None, found)]


def summarise(arm: Arm, sums: Mapping[str, Sum]) -> VariantTotals:
    def mean(metric: str) -> float | None:
        return sums[metric].total / sums[metric].count if metric in sums else None

    def whole(metric: str) -> int | None:
        return round(sums[metric].total) if metric in sums else None

    bins = sums.get("latency_ms", Sum()).sketch or {}
    return VariantTotals(
        experiment=arm.experiment or None,
        variant=arm.variant or None,
        runs=sums.get("error_rate", Sum()).count,
        errors=whole("error_rate") or 0,
        mean_latency_ms=mean("latency_ms"),
        p50_latency_ms=quantile(bins, 0.5),
        p95_latency_ms=quantile(bins, 0.95),
        p99_latency_ms=quantile(bins, 0.99),
        input_tokens=whole(INPUT_TOKENS),
        output_tokens=whole(OUTPUT_TOKENS),
        cost_usd=sums["cost_usd"].total if "cost_usd" in sums else None,
        ratings=sums.get("rating", Sum()).count,
        mean_rating=mean("rating"),
        scores={
            metric: ScoreSummary(count=each.count, mean=each.total / each.count)
            for metric, each in sums.items()
            if metric not in _NOT_SCORES
        },
    )


async def agent_activity(db: Connection) -> list[Row]:
    """Every agent with runs: how many, and a `fingerprint` that changes with its totals."""
    return await rows(
        db,
        """
        SELECT agent,
            sum(count) FILTER (WHERE metric = 'error_rate' AND NOT is_repeat)::bigint AS runs,
            sum(hashtextextended(concat(experiment, variant, metric, count, ' ', total), 0))
                AS fingerprint
        FROM buckets WHERE width = 0 GROUP BY agent ORDER BY agent
        """,
    )


async def trim_minutes(db: Connection, limit: int) -> bool:
    """Deletes old minutes, all of which are in their hours too. True if there may be more.

    An experiment's last minute stays, and tells when its last turn came.
    """
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.BUCKETS.value])
    deleted = await db.execute(
        """
        WITH moved AS (
            UPDATE retention SET minutes_before = greatest(
                minutes_before, (extract(epoch FROM now())::bigint - %(kept)s) / 3600 * 3600
            )
            RETURNING minutes_before
        )
        DELETE FROM buckets WHERE ctid = ANY(ARRAY(
            SELECT old.ctid FROM (SELECT DISTINCT agent FROM buckets WHERE width = 0) agents,
            LATERAL (
                SELECT ctid FROM buckets minute
                WHERE width = 60 AND agent = agents.agent AND start < (TABLE moved)
                    AND (experiment = '' OR start < (
                        SELECT max(start) FROM buckets WHERE experiment <> ''
                            AND (experiment, agent, width) = (minute.experiment, minute.agent, 60)
                    ))
                ORDER BY start LIMIT %(limit)s
            ) old LIMIT %(limit)s
        ))
        """,
        {"kept": _MINUTES_KEPT_SECONDS, "limit": limit},
    )
    return deleted.rowcount == limit


async def merge_hours(db: Connection, limit: int) -> bool:
    """Moves hours that are over a year old into their days. True if there may be more."""
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.BUCKETS.value])
    moved = await value(
        db,
        """
        WITH old AS (
            DELETE FROM buckets WHERE ctid = ANY(ARRAY(
                SELECT hours.ctid FROM (SELECT DISTINCT agent FROM buckets WHERE width = 0) agents,
                LATERAL (
                    SELECT ctid FROM buckets WHERE width = 3600 AND agent = agents.agent
                        AND start < (extract(epoch FROM now())::bigint / 86400 - %(days)s) * 86400
                    ORDER BY start LIMIT %(limit)s
                ) hours LIMIT %(limit)s
            ))
            RETURNING *
        ), merged AS (
            INSERT INTO buckets AS day
                (width, agent, start, experiment, variant, metric, is_repeat, environment,
                    count, total)
            SELECT 86400, agent, start - start %% 86400, experiment, variant, metric, is_repeat,
                environment, sum(count), sum(total)
            FROM old GROUP BY 2, 3, 4, 5, 6, 7, 8
            ON CONFLICT (width, agent, start, experiment, variant, metric, is_repeat, environment)
            DO UPDATE SET count = day.count + excluded.count, total = day.total + excluded.total
        )
        SELECT count(*) FROM old
        """,
        {"days": _HOURS_KEPT_DAYS, "limit": limit},
    )
    return moved == limit
