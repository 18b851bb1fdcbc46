"""Samples of an agent's live turns in production, whose size does not grow with its traffic."""

from collections.abc import Collection, Hashable, Sequence
from typing import LiteralString, NamedTuple

from ...schemas.durations import DAY
from ...schemas.events import LIVE_KINDS
from ...schemas.fields import ANONYMOUS
from ...schemas.metrics import TURN_METRICS
from ...stats.monitors.past import Value
from ...stats.monitors.shifts import VISIT, Span
from ..database import Connection, Row, rows, value
from ..events.offsets import hold_off_erasure

LATEST_RUNS = 5000
# A past day is sampled in slots of so many seconds.
SLOT, RUNS_A_SLOT = 900, 150

_IS_WATCHED: LiteralString = """
    agent = %(agent)s AND kind = ANY(%(kinds)s) AND environment_key(environment) = ''
"""
_OF_THE_TURN: LiteralString = " ".join(
    f"WHEN '{each.name}' THEN ({each.of_run})::float8" for each in TURN_METRICS
)
# Turns with no user, or of an agent whose ids tell nobody apart, go by their threads.
_PERSON: LiteralString = """hashtextextended(
    coalesce(CASE WHEN %(by_user)s THEN nullif(user_id, %(nobody)s) END, thread_id, run_id), 0
)"""
_SAMPLED: LiteralString = f"""
    sampled AS MATERIALIZED (
        SELECT place, until, run.* FROM unnest(%(starts)s::float8[], %(ends)s::float8[])
            WITH ORDINALITY spans (since, until, place),
        LATERAL (
            SELECT run_id, user_id, time, model, prompt_version, metrics, status, latency_ms,
                cost_usd, input_tokens, output_tokens, written_at, {_PERSON} AS person
            FROM runs
            WHERE {_IS_WATCHED} AND time > to_timestamp(since) AND time <= to_timestamp(until)
                AND {_PERSON} <> ALL(%(without)s::bigint[])
            ORDER BY time DESC, run_id DESC LIMIT %(limit)s
        ) run
    )
"""

# A reported score replaces the turn's own.
_VALUES: LiteralString = f"""
    WITH {_SAMPLED}, scored AS (
        SELECT run_id, metric, avg(value) AS score FROM scores
        WHERE run_id = ANY(ARRAY(SELECT run_id FROM sampled)) AND counted
            AND metric = ANY(%(metrics)s)
        GROUP BY 1, 2
    ), valued AS (
        SELECT metric, place, run_id, extract(epoch FROM time)::float8 AS time, person, CASE metric
            {_OF_THE_TURN} ELSE coalesce(score, (metrics ->> metric)::float8) END AS value
        FROM sampled CROSS JOIN unnest(%(metrics)s::text[]) metric
        LEFT JOIN scored USING (run_id, metric)
    )
"""
_BY_METRIC: LiteralString = f"""
    {_VALUES}
    SELECT metric, array_agg(time) AS times, array_agg(person) AS users, array_agg(value) AS values
    FROM (SELECT * FROM valued WHERE value IS NOT NULL ORDER BY metric, time DESC, run_id) ordered
    GROUP BY metric
"""
# What was sent in a later batch, as some teams do every night, had not come by then either. That
# is not so of history that is sent once.
_VISITS: LiteralString = f"""
    {_VALUES}
    SELECT place, count(DISTINCT (person, floor(time / %(visit)s))) AS all,
        count(DISTINCT (person, floor(time / %(visit)s))) FILTER (WHERE value IS NOT NULL) AS valued
    FROM valued WHERE run_id NOT IN (
        SELECT run_id FROM sampled WHERE written_at > to_timestamp(until)
            AND written_at < least(time + '2 days', now() - interval '1 hour')
    )
    GROUP BY place
"""
_USERS: LiteralString = f"WITH {_SAMPLED} SELECT count(DISTINCT person) FROM sampled"
# Names are clients' to choose, so their number is bounded.
_NOTE_NAMES: LiteralString = f"""
    WITH {_SAMPLED}
    INSERT INTO sightings AS known
    SELECT %(agent)s, field, md5(name)::uuid, name, min(time), max(time),
        CASE WHEN min(user_id) = max(user_id) THEN nullif(min(user_id), %(nobody)s) END
    FROM sampled, retention,
        LATERAL (VALUES ('model', model), ('prompt_version', prompt_version)) named (field, name)
    WHERE name <> '' AND time >= rows_before GROUP BY field, name
    HAVING (SELECT count(*) FROM sightings s WHERE (s.agent, s.field) = (%(agent)s, named.field))
        < %(most)s
    ORDER BY count(*) DESC LIMIT %(most)s
    ON CONFLICT (agent, field, digest) DO UPDATE SET
        first_seen = least(known.first_seen, excluded.first_seen),
        last_seen = greatest(known.last_seen, excluded.last_seen),
        user_id = CASE WHEN known.user_id = excluded.user_id THEN known.user_id END
"""
_MOST_NAMES = 500


class LatestTurns(NamedTuple):
    """The latest turns of each span, up to the limit."""

    agent: str
    spans: Sequence[Span]
    limit: int = LATEST_RUNS
    by_user: bool = True
    # The users whose turns are passed over, as `Value` has them.
    without: Collection[Hashable] = ()

    @classmethod
    def of_day(cls, agent: str, day: int, by_user: bool) -> "LatestTurns":
        # A span holds its end and not its start, and a day the other way round.
        starts = (start - 1e-6 for start in range(day, day + DAY, SLOT))
        return cls(agent, [(start, start + SLOT) for start in starts], RUNS_A_SLOT, by_user)


class Visits(NamedTuple):
    all: int = 0
    valued: int = 0


async def read_values(
    db: Connection, sample: LatestTurns, metrics: Collection[str]
) -> dict[str, list[Value]]:
    """Newest first."""
    found = await rows(db, _BY_METRIC, _given(sample) | {"metrics": list(metrics)})
    return {metric: [] for metric in metrics} | {
        each["metric"]: list(map(Value, each["times"], each["users"], each["values"]))
        for each in found
    }


async def count_visits(db: Connection, sample: LatestTurns, metric: str) -> list[Visits]:
    """For each span."""
    found = await rows(db, _VISITS, _given(sample) | {"metrics": [metric], "visit": VISIT})
    by_place = {each.pop("place"): Visits(**each) for each in found}
    return [by_place.get(place + 1, Visits()) for place in range(len(sample.spans))]


async def note_names(db: Connection, sample: LatestTurns) -> None:
    """When each model and prompt version was first seen. An erasure then waits for the commit."""
    await hold_off_erasure(db)
    await db.execute(_NOTE_NAMES, _given(sample) | {"most": _MOST_NAMES})


async def count_users(db: Connection, sample: LatestTurns) -> int:
    return await value(db, _USERS, _given(sample))


async def purged_before(db: Connection) -> float:
    return await value(db, "SELECT extract(epoch FROM rows_before)::float8 FROM retention")


def _given(sample: LatestTurns) -> Row:
    return {
        "agent": sample.agent,
        "starts": [float(start) for start, _ in sample.spans],
        "ends": [float(end) for _, end in sample.spans],
        "limit": sample.limit,
        "by_user": sample.by_user,
        "without": list(sample.without),
        "kinds": list(LIVE_KINDS),
        "nobody": ANONYMOUS,
    }
