"""What has happened in an experiment lately: for hard limits, and for the health of its data."""

from datetime import datetime, timedelta
from typing import LiteralString, NamedTuple

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS
from ...stats.guardrails import LIMIT_EXTREMES, Recent
from ..database import Connection, rows, value
from ..events.offsets import lag_seconds
from .contributions import as_moments, mean_of
from .members import MEMBERS, OUTCOME_COUNTS, measure_of, own_metrics, scope

# What a program sends where it has no user at hand.
_PLACEHOLDERS = [
    "undefined", "null", "none", "nil", "<nil>", "nan", "n/a", "[object Object]", "anonymous",
    "unknown", "guest", "default", "user_id", "{user_id}", "{{user_id}}", "${userId}",
    "00000000-0000-0000-0000-000000000000",
]  # fmt: skip

_OF_RUN: dict[str, LiteralString] = {each.name: each.of_run for each in TURN_METRICS}
_IN_WINDOW: LiteralString = "BETWEEN now() - %(window)s AND now() + interval '1 minute'"
_WITH_SCORES: LiteralString = """
    LEFT JOIN scores ON scores.run_id = runs.run_id AND metric = %(metric)s AND counted
"""
_OUTCOMES: LiteralString = f"""
    UNION ALL
    SELECT member.variant, outcomes.user_id, value FROM outcomes, LATERAL (
        SELECT * FROM {MEMBERS} members WHERE user_id = outcomes.user_id OFFSET 0
    ) member
    WHERE metric = %(metric)s AND outcomes.time {_IN_WINDOW} AND {OUTCOME_COUNTS}
"""
_PER_USER: dict[str | None, LiteralString] = {
    "mean": mean_of("sum(amount)", "count(amount)"),
    "sum": f"coalesce({mean_of('sum(amount)', '1')}, 0)",
    "any": "coalesce(bool_or(amount <> 0)::integer, 0)::float8",
}


class Freshness(NamedTuple):
    last_turn_at: datetime | None
    lag_seconds: float
    unmatched_feedback: int


class Traffic(NamedTuple):
    """Whose turns these are."""

    environments: list[str]
    placeholder_ids: list[str]


async def recent_users(
    db: Connection, experiment: Experiment, metric: str, window: timedelta
) -> dict[str, Recent]:
    """By variant served, the values of the users who had a turn or an outcome in the window."""
    measure, is_own = measure_of(experiment, metric), metric in own_metrics(experiment)
    score = "coalesce(value, (metrics -> %(metric)s)::float8)" if is_own else "value"
    amount = "1" if metric == "turns" else _OF_RUN.get(metric, score)
    per_user = _PER_USER["sum" if metric == "turns" else measure.per_user or "mean"]
    query = f"""
        WITH amounts (variant, user_id, amount) AS (
            SELECT variant, user_id, ({amount})::float8
            FROM runs {_WITH_SCORES if amount == score else ""}
            WHERE agent = %(agent)s AND experiment = %(experiment)s AND runs.time {_IN_WINDOW}
                AND kind IN ('chat', 'kb') AND NOT fallback AND NOT outside AND user_id NOT IN (
                    SELECT user_id FROM overrides WHERE experiment = %(experiment)s
                )
            {_OUTCOMES if is_own else ""}
        ), users AS (
            SELECT variant, greatest(least(own, %(cap)s), -%(cap)s) AS own FROM (
                SELECT variant, {per_user} AS own FROM amounts
                WHERE variant = ANY(%(labels)s) GROUP BY variant, user_id
            ) uncapped WHERE own IS NOT NULL
        )
        SELECT variant, moments(own) FILTER (WHERE NOT at_an_end) AS middle,
            array_agg(own ORDER BY own) FILTER (WHERE at_an_end) AS ends
        FROM (
            SELECT *, least(row_number() OVER arm, count(*) OVER arm + 1 - row_number() OVER arm)
                <= %(ends)s AS at_an_end
            FROM users WINDOW arm AS (
                PARTITION BY variant ORDER BY own
                ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
            )
        ) ranked GROUP BY variant
    """
    given = {"metric": metric, "window": window, "ends": LIMIT_EXTREMES + 1}
    found = await rows(db, query, scope(experiment) | given | {"cap": measure.cap or float("inf")})
    return {each["variant"]: Recent(as_moments(each["middle"]), each["ends"]) for each in found}


async def age_of_run(db: Connection, agent: str, later: int) -> timedelta | None:
    """Of the agent's run that has so many after it."""
    query = """
        SELECT now() - time FROM runs WHERE agent = %s AND time < now()
        ORDER BY time DESC OFFSET %s LIMIT 1
    """
    return await value(db, query, [agent, later])


async def freshness(db: Connection, experiment: Experiment) -> Freshness:
    last_turn = """
        SELECT to_timestamp(greatest((
            SELECT start FROM buckets
            WHERE width = 60 AND agent = %(agent)s AND experiment = %(experiment)s
            ORDER BY start DESC LIMIT 1
        ), (
            SELECT start FROM buckets
            WHERE width = 3600 AND agent = %(agent)s AND experiment = %(experiment)s
            ORDER BY start DESC LIMIT 1
        ), (
            SELECT max(start) FROM bucket_additions
            WHERE agent = %(agent)s AND experiment = %(experiment)s
        )))
    """
    return Freshness(
        await value(db, last_turn, scope(experiment)),
        max((await lag_seconds(db)).values(), default=0),
        await value(db, "SELECT count(*) FROM feedback WHERE NOT matched"),
    )


async def traffic(db: Connection, experiment: Experiment) -> Traffic:
    query = """
        SELECT ARRAY(
            SELECT environment FROM experiment_environments WHERE experiment = %(experiment)s
            ORDER BY 1
        ) AS environments, ARRAY(
            SELECT user_id FROM unnest(%(ids)s::text[]) id, LATERAL (
                SELECT user_id FROM assignments
                WHERE experiment = %(experiment)s AND user_id = id OFFSET 0
            ) entered ORDER BY 1
        ) AS placeholder_ids
    """
    ids = {spelt for id in _PLACEHOLDERS for spelt in (id, id.upper(), id.capitalize(), "NaN")}
    return Traffic(**(await rows(db, query, {"experiment": experiment.id, "ids": list(ids)}))[0])
