"""An agent's latest traffic, user by user, with the values of one metric."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from typing import LiteralString, NamedTuple

from ...policy.environments import spellings
from ...schemas.config.plans import Plan
from ...schemas.durations import HOUR
from ...schemas.metrics import TURN_METRICS, family, is_built_in
from ..analysis.earlier import WINDOW
from ..database import Connection, as_json, row, rows

_MOST_TURNS = 1_000_000
# Of more turns than this, only some users' or groups' are read.
_TURNS_READ = 100_000

_TURNS: LiteralString = """
    runs WHERE agent = %(agent)s AND kind IN ('chat', 'kb') AND NOT fallback
        AND is_in_environments(environment, %(environments)s)
        AND (group_id IS NOT NULL OR NOT %(by_group)s)
"""
_UNIT: LiteralString = "CASE WHEN %(by_group)s THEN group_id ELSE user_id END"
# A few trial runs from before the traffic began would stretch the window, and slow its pace.
_WINDOW_OF = f"""
    WITH latest AS (
        SELECT time, user_id, {_UNIT} AS unit FROM {_TURNS} AND time <= now() AND time >= (
            SELECT max(time) - %(window)s FROM {_TURNS} AND time <= now()
        )
        ORDER BY time DESC LIMIT %(most)s
    )
    SELECT min(time) AS start, max(time) AS end, count(*) AS turns,
        count(DISTINCT user_id) AS users, count(DISTINCT unit) AS units
    FROM latest
    WHERE time >= (SELECT percentile_disc(0.002) WITHIN GROUP (ORDER BY time) FROM latest)
"""
_CHOSEN: LiteralString = f"""
    time BETWEEN %(start)s AND %(end)s AND hashtext({_UNIT}) & 65535 < %(share)s * 65536
"""
# A conversation is sampled as one turn, its last.
_IS_A_SUBJECT: LiteralString = """(%(evaluator)s <> 'conversation' OR NOT EXISTS (
    SELECT FROM runs later
    WHERE (thread_id, user_id, agent) = (runs.thread_id, runs.user_id, runs.agent)
        AND (time, run_id) > (runs.time, runs.run_id) AND kind IN ('chat', 'kb') OFFSET 0
))"""
_SINCE_START: LiteralString = "extract(epoch FROM time - %(start)s)::float8 AS time"
_ACCOUNT: LiteralString = """coalesce(
    (SELECT user_id FROM links WHERE guest_id = {table}.user_id), user_id
) AS user_id"""
_OF_RUN: dict[str, LiteralString] = {each.name: each.of_run for each in TURN_METRICS}
_SCORE: LiteralString = (
    "(SELECT avg(value) FROM scores WHERE run_id = runs.run_id AND metric = %(metric)s AND counted)"
)


class PastTurn(NamedTuple):
    run_id: str
    # In seconds since the window's start.
    time: float
    value: float | None
    # It carries the tags that the agent's judging entry asks for.
    tagged: bool
    not_applicable: bool


@dataclass
class PastUser:
    """Each list is in the order of time."""

    turns: list[PastTurn] = field(default_factory=list)
    # The time and the value.
    outcomes: list[tuple[float, float]] = field(default_factory=list)
    # Where groups are the unit. A person is then listed once in each of theirs.
    group_id: str | None = None


@dataclass(frozen=True)
class Past:
    seconds: float
    users: int
    # All of them, or a random part.
    read: list[PastUser]
    # Where they are the unit.
    groups: int | None = None

    @property
    def tells_the_pace(self) -> bool:
        return self.seconds >= HOUR


class LastDay(NamedTuple):
    turns: int
    users: int
    # Of the latest few.
    run_ids: list[str]


async def read_past(db: Connection, agent: str, plan: Plan, tags: dict[str, str]) -> Past:
    """The four weeks up to the agent's latest turn."""
    metric, by_group = plan.primary, plan.unit == "group"
    asked = {"agent": agent, "metric": metric, "by_group": by_group}
    asked["environments"] = spellings(plan.environments)
    window = await row(db, _WINDOW_OF, asked | {"window": WINDOW, "most": _MOST_TURNS})
    if not window or not window["turns"]:
        return Past(0, 0, [])
    asked |= window | {"share": _TURNS_READ / window["turns"]}
    turns = f"""
        SELECT {_ACCOUNT.format(table="runs")}, run_id,
            CASE WHEN %(by_group)s THEN group_id END AS group_id,
            {_SINCE_START}, ({_value_of(metric)})::float8 AS value,
            coalesce(tags, '{{}}') @> %(tags)s::jsonb AS tagged, coalesce((
                SELECT status = 'not_applicable' FROM judgments
                WHERE run_id = runs.run_id AND evaluator = %(evaluator)s AND NOT requested LIMIT 1
            ), false) AS not_applicable
        FROM {_TURNS} AND {_CHOSEN} AND {_IS_A_SUBJECT} ORDER BY runs.time
    """
    users = defaultdict[str, dict[str | None, PastUser]](dict)
    for each in await rows(db, turns, asked | {"tags": as_json(tags), "evaluator": family(metric)}):
        own, group = users[each.pop("user_id")], each.pop("group_id")
        (own.get(group) or own.setdefault(group, PastUser(group_id=group))).turns.append(
            PastTurn(**each)
        )
    outcomes = f"""
        SELECT {_ACCOUNT.format(table="outcomes")}, group_id, {_SINCE_START}, value FROM outcomes
        WHERE metric = %(metric)s AND is_in_environments(environment, %(environments)s)
            AND time BETWEEN %(start)s AND %(end)s AND is_among(%(agent)s, only_agents)
            AND (%(by_group)s OR hashtext(user_id) & 65535 < %(share)s * 65536)
        ORDER BY outcomes.time
    """
    for each in [] if is_built_in(metric) else await rows(db, outcomes, asked):
        if own := users.get(each["user_id"]):
            user = own.get(each["group_id"]) or next(iter(own.values()))
            user.outcomes.append((each["time"], each["value"]))
    seconds = (window["end"] - window["start"]).total_seconds()
    read = [user for own in users.values() for user in own.values()]
    return Past(seconds, window["users"], read, window["units"] if by_group else None)


async def read_last_day(db: Connection, agent: str, tags: dict[str, str], runs: int) -> LastDay:
    """The 24 hours up to the agent's latest turn, in any environment."""
    query = """
        WITH day AS (
            SELECT run_id, user_id, time FROM runs
            WHERE agent = %(agent)s AND kind IN ('chat', 'kb') AND time <= now()
                AND coalesce(tags, '{}') @> %(tags)s::jsonb AND time > (
                    SELECT max(time) - interval '1 day' FROM runs
                    WHERE agent = %(agent)s AND kind IN ('chat', 'kb') AND time <= now()
                )
            ORDER BY time DESC LIMIT %(most)s
        )
        SELECT count(*), count(DISTINCT user_id) AS users, min(time), max(time),
            ARRAY(SELECT run_id FROM day LIMIT %(runs)s)
        FROM day
    """
    given = {"agent": agent, "tags": as_json(tags), "runs": runs, "most": _TURNS_READ}
    (found,) = await rows(db, query, given)
    turns, users, first, last, run_ids = found.values()
    # Of a busier day, the part that was read stands for the whole.
    times = timedelta(days=1) / (last - first) if turns == _TURNS_READ and last > first else 1
    return LastDay(round(turns * times), round(users * times), run_ids)


class Arrivals(NamedTuple):
    # From the first of these turns until now.
    span: timedelta
    users: int
    # Those whose first turn is in the second half of the span.
    late_comers: int


async def count_arrivals(
    db: Connection, agent: str, environments: list[str] | None, within: timedelta
) -> Arrivals | None:
    """Of the agent's latest turns. A launch waits for it, so it reads only so many."""
    query = """
        WITH users AS (
            SELECT min(time) AS first FROM (
                SELECT time, user_id FROM runs
                WHERE agent = %(agent)s AND time BETWEEN now() - %(within)s AND now()
                    AND kind IN ('chat', 'kb') AND is_in_environments(environment, %(environments)s)
                ORDER BY time DESC LIMIT %(most)s
            ) latest GROUP BY user_id
        ), span AS (SELECT now() - min(first) AS span FROM users)
        SELECT span, count(*) AS users,
            count(*) FILTER (WHERE first > now() - span / 2) AS late_comers
        FROM users, span GROUP BY span
    """
    given = {"agent": agent, "environments": environments and spellings(environments)}
    found = await row(db, query, given | {"within": within, "most": _MOST_TURNS // 4})
    return Arrivals(**found) if found else None


def _value_of(metric: str) -> LiteralString:
    if metric == "turns":
        return "1"
    if is_built_in(metric):
        return _OF_RUN.get(metric, _SCORE)
    return f"coalesce({_SCORE}, (metrics -> %(metric)s)::float8)"
