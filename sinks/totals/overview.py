"""Reads that only the console needs. None of them scans the runs."""

from collections.abc import Collection
from datetime import datetime

from ...policy.environments import environment_key
from ...schemas.config.experiments import Experiment
from ...schemas.durations import DAY, HOUR, MINUTE
from ..database import Connection, Row, rows, value
from .trends import MEAN

TIMELINE_METRICS = ("latency_ms", "error_rate", "cost_usd")

_TIMELINE_HOURS = 72
# With fewer hours of traffic than this, the timeline goes by the minute.
_FEWEST_HOURS = 4


async def list_agents(db: Connection) -> list[Row]:
    """Every agent that anything names, busiest first. One `in_use` is more than a built-in."""
    return await rows(
        db,
        """
        SELECT agent, sum(runs)::bigint AS runs, sum(cases)::bigint AS cases,
            bool_or(used) AS in_use
        FROM (
            SELECT agent, count, 0, true FROM bucket_parts
            WHERE width = 0 AND metric = 'error_rate' AND NOT is_repeat
            UNION ALL SELECT agent, 0, count(*), false FROM benchmark_cases GROUP BY agent
            UNION ALL SELECT agent, 0, 0, NOT built_in FROM prompts WHERE NOT deleted
            UNION ALL SELECT agent, 0, 0, true FROM policies
            UNION ALL SELECT agent, 0, 0, true FROM defaults
            UNION ALL SELECT DISTINCT agent, 0, 0, true FROM reports
            UNION ALL SELECT json_array_elements_text(body->'agents'), 0, 0, true FROM experiments
        ) named (agent, runs, cases, used)
        GROUP BY agent ORDER BY in_use DESC, runs DESC, agent
        """,
    )


async def latest_judgments(db: Connection, run_ids: Collection[str]) -> dict[tuple[str, bool], Row]:
    """By run, and whether it was on request: the last of the rubric, else of another evaluator."""
    found = await rows(
        db,
        """
        SELECT DISTINCT ON (run_id, requested) run_id, requested, evaluator, status, score, reason
        FROM judgments WHERE run_id = ANY(%s)
        ORDER BY run_id, requested, evaluator <> 'rubric', id DESC
        """,
        [list(run_ids)],
    )
    return {(each["run_id"], each["requested"]): each for each in found}


async def timeline(db: Connection, experiment: Experiment, until: datetime) -> list[Row]:
    """Each variant's `mean` of the TIMELINE_METRICS by `time`, over its last days."""

    async def read(width: int, hours: int) -> list[Row]:
        return await rows(
            db,
            f"""
            SELECT variant, metric, to_timestamp(start) AS time, {MEAN} AS mean
            FROM bucket_parts
            WHERE width = %s AND agent = %s AND start >= %s AND experiment = %s
                AND metric = ANY(%s) AND coalesce(environment = ANY(%s::text[]), true)
                AND (width > 60 OR start >= (SELECT minutes_before FROM retention))
            GROUP BY variant, metric, start HAVING sum(count) > 0
            ORDER BY start
            """,
            [
                width,
                experiment.agent,
                end - hours * HOUR,
                experiment.id,
                list(TIMELINE_METRICS),
                keys,
            ],
        )

    keys = experiment.environments and list(map(environment_key, experiment.environments))
    end = int(until.timestamp())
    hourly = await read(HOUR, _TIMELINE_HOURS)
    if hourly and end - hourly[0]["time"].timestamp() < _FEWEST_HOURS * HOUR:
        return await read(MINUTE, _FEWEST_HOURS) or hourly
    return hourly or await read(DAY, 24 * _TIMELINE_HOURS)


async def count_reviews(db: Connection, experiment: str) -> int:
    return await value(db, "SELECT count(value) FROM audits WHERE experiment = %s", [experiment])
