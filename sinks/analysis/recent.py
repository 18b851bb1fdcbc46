"""What has happened in an experiment lately: for hard limits, and for the health of its data."""

from collections import defaultdict
from datetime import datetime
from typing import LiteralString, NamedTuple

from ...schemas.config.experiments import Experiment
from ..database import Connection, Row, rows, value
from ..events.offsets import lag_seconds
from ..totals.slices import MOST_USERS, WINDOW, Series
from .members import MEMBERS, OUTCOME_COUNTS, measure_of, own_metrics, scope
from .tallies import by_key

# Feedback that has found no run is counted among so many of the latest.
_MOST_UNMATCHED = 10_000

_SLICES: LiteralString = """
    SELECT user_id, sum(total) AS total, sum(count) AS count, bool_or(is_nonzero) AS is_nonzero
    FROM (
        SELECT * FROM slices
        WHERE series = %(series)s::uuid AND arrived_at > now() - %(window)s AND position <= (
            SELECT max(position) FROM (
                SELECT DISTINCT position FROM slices
                WHERE series = %(series)s::uuid AND arrived_at > now() - %(window)s
                ORDER BY position LIMIT %(most)s
            ) lowest
        )
    ) recent GROUP BY user_id
    HAVING NOT EXISTS (
        SELECT FROM overrides
        WHERE experiment = %(experiment)s AND overrides.user_id = recent.user_id OFFSET 0
    )
"""
_OUTCOMES: LiteralString = f"""
    SELECT outcomes.user_id, sum(value) AS total, count(*), bool_or(value <> 0) AS is_nonzero
    FROM (
        SELECT * FROM outcomes WHERE stored_at > now() - %(window)s AND metric = %(metric)s
    ) outcomes, LATERAL (
        SELECT * FROM {MEMBERS} members WHERE user_id = outcomes.user_id OFFSET 0
    ) member
    WHERE member.variant = %(variant)s AND {OUTCOME_COUNTS} GROUP BY outcomes.user_id
"""
_LAST_TURN: LiteralString = """
    SELECT to_timestamp(greatest((
        SELECT max(start) FROM buckets
        WHERE experiment = %(experiment)s AND experiment <> '' AND agent = %(agent)s AND width = 60
    ), (
        SELECT max(start) FROM bucket_additions
        WHERE experiment = %(experiment)s AND agent = %(agent)s
    )))
"""
_UNMATCHED: LiteralString = """
    SELECT count(*) FROM (
        SELECT * FROM feedback WHERE NOT matched ORDER BY time DESC LIMIT %(most)s
    ) waiting
    WHERE CASE WHEN author = '' THEN metric = ANY(%(own)s) AND time >= %(launch)s ELSE EXISTS (
        SELECT FROM assignments
        WHERE experiment = %(experiment)s AND user_id = author AND first_time <= time OFFSET 0
    ) END AND coalesce(time <= %(ended_at)s, true)
"""


class Freshness(NamedTuple):
    last_turn_at: datetime | None
    lag_seconds: float
    unmatched_feedback: int


async def recent_values(
    db: Connection, experiment: Experiment, variant: str, metric: str
) -> list[float]:
    """The value of each user who was served the variant lately, from what has arrived since."""
    given = scope(experiment) | {"window": WINDOW, "most": MOST_USERS}
    measure = measure_of(experiment, metric)

    async def sliced(name: str) -> list[Row]:
        series = Series(experiment.id, experiment.agent, variant, name).digest
        return await rows(db, _SLICES, given | {"series": series})

    async with by_key(db):
        parts = await sliced(metric)
        if metric in own_metrics(experiment):
            parts += await rows(db, _OUTCOMES, given | {"metric": metric, "variant": variant})
        present = await sliced("turns") if measure.counts_everyone else []
    users = defaultdict(list, {each["user_id"]: [] for each in present})
    # Where some users stand for all, a value of another would come without those who have none.
    is_sample = len(present) >= MOST_USERS
    for part in parts:
        if not is_sample or part["user_id"] in users:
            users[part["user_id"]].append(part)

    def of_user(own: list[Row]) -> float:
        if measure.per_user == "any":
            return any(each["is_nonzero"] for each in own)
        total = sum(each["total"] for each in own)
        is_total = measure.per_user == "sum" or metric == "turns"
        return total if is_total else total / sum(each["count"] for each in own)

    cap = measure.cap or float("inf")
    return [max(min(of_user(own), cap), -cap) for own in users.values()]


async def freshness(db: Connection, experiment: Experiment) -> Freshness:
    given = scope(experiment) | {"own": own_metrics(experiment), "most": _MOST_UNMATCHED}
    return Freshness(
        await value(db, _LAST_TURN, given),
        max((await lag_seconds(db)).values(), default=0),
        await value(db, _UNMATCHED, given | {"launch": experiment.started_at}),
    )
