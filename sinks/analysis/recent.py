"""What has happened in an experiment lately: for hard limits, and for the health of its data."""

from collections import defaultdict
from datetime import datetime
from statistics import fmean
from typing import LiteralString, NamedTuple

from ...schemas.config.experiments import Experiment
from ...schemas.limits import ROWS_AT_ONCE
from ..database import Connection, value
from ..events.offsets import lag_seconds
from ..totals.slices import MOST_USERS, WINDOW, Series
from .plans import measure_of, scope
from .stages import by_key, stage, typed

_LAST_TURN: LiteralString = """
    SELECT to_timestamp(greatest((
        SELECT max(start) FROM buckets
        WHERE experiment = %(experiment)s AND experiment <> '' AND agent = %(agent)s AND width = 60
    ), (
        SELECT max(start) FROM bucket_additions
        WHERE experiment = %(experiment)s AND agent = %(agent)s
    )))
"""
# Feedback that has found no run is counted among only so many of the latest.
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


class _Part(NamedTuple):
    """Some of one id's latest values."""

    user_id: str
    group_id: str
    total: float
    values: int
    is_nonzero: bool


async def recent_values(
    db: Connection, experiment: Experiment, variant: str, metric: str, by_group: bool
) -> list[float]:
    """The value of each unit that was served the variant lately, from what has arrived since."""
    given = scope(experiment) | {"window": WINDOW, "most": MOST_USERS, "metric": metric}
    measure = measure_of(experiment, metric)

    async def sliced(name: str) -> list[_Part]:
        series = Series(experiment.id, experiment.agent, variant, name).digest
        return await typed(db, _Part, stage("recent_slices"), given | {"series": series})

    async with by_key(db):
        parts = await sliced(metric)
        if metric in given["own"]:
            parts += await typed(db, _Part, stage("recent_outcomes"), given | {"variant": variant})
        present = await sliced("turns") if measure.counts_everyone else []
    users = defaultdict(list, {(each.user_id, each.group_id * by_group): [] for each in present})
    for part in parts:
        # Where some users stand for all, another's value would come without those who have none.
        if (user := (part.user_id, part.group_id * by_group)) in users or len(present) < MOST_USERS:
            users[user].append(part)

    def of_user(own: list[_Part]) -> float:
        if measure.per_user == "any":
            return any(each.is_nonzero for each in own)
        total = sum(each.total for each in own)
        is_total = measure.per_user == "sum" or metric == "turns"
        return total if is_total else total / sum(each.values for each in own)

    cap, units = measure.cap or float("inf"), defaultdict(list)
    for (user_id, group_id), own in users.items():
        units[group_id or (user_id,)].append(max(min(of_user(own), cap), -cap))
    return list(map(fmean, units.values()))


async def freshness(db: Connection, experiment: Experiment) -> Freshness:
    given = scope(experiment) | {"most": ROWS_AT_ONCE}
    return Freshness(
        await value(db, _LAST_TURN, given),
        max((await lag_seconds(db)).values(), default=0),
        await value(db, _UNMATCHED, given | {"launch": experiment.started_at}),
    )
