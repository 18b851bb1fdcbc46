"""Finds the runs that meet a filter, newest first."""

from datetime import datetime
from time import monotonic
from typing import Any, LiteralString, cast

from psycopg.errors import QueryCanceled

from ...policy.environments import environment_key
from ...schemas.errors import Refusal
from ...schemas.events import LIVE_KINDS
from ...schemas.limits import ROWS_AT_ONCE
from ...schemas.metrics import METRICS, TurnMetric, is_built_in
from ...schemas.results.runs import RunFilter
from ..database import Connection, Row, as_json, rows, value
from .details import whole_runs

# A run's time and id.
Cursor = tuple[datetime, str]

_EQUAL: tuple[LiteralString, ...] = ("agent", "user_id", "group_id", "thread_id", "status")
_BOUNDED = (
    "BETWEEN coalesce(%(min)s, '-infinity'::float8) AND coalesce(%(max)s, 'infinity'::float8)"
)
_SCORED = f"""
    SELECT run_id FROM scores WHERE metric = %(metric)s AND value {_BOUNDED} AND counted
"""
# A reported score replaces the turn's own. Outside a CASE, Postgres would expect next to no run to
# match, and so sort all the older ones for each page.
_IN_THE_TURN = f"""
    CASE WHEN (metrics -> %(metric)s)::float8 {_BOUNDED} THEN NOT EXISTS (
        SELECT FROM scores WHERE run_id = runs.run_id AND metric = %(metric)s OFFSET 0
    ) END
"""
# A run's own column has only the variant of its oldest experiment.
_IN_ANY_VARIANT = """
    (variant = %(variant)s OR EXISTS (
        SELECT FROM exposures WHERE run_id = runs.run_id AND variant = %(variant)s OFFSET 0
    ))
"""
_HAS_TEXT = """
    EXISTS (
        SELECT FROM texts WHERE (slot, time, run_id) = (runs.slot, runs.time, runs.run_id) AND ({})
        OFFSET 0
    )
"""
_SAYS = f"(error ~ %(q)s OR {_HAS_TEXT.format('input ~ %(q)s OR output ~ %(q)s')})"
_ASKS = _HAS_TEXT.format(r"input ~ '\S'")
# Walks an index from one value to the next.
_EACH = """
    WITH RECURSIVE found(name) AS (
        SELECT min({column}) FROM {table} WHERE {among}
        UNION ALL
        SELECT (SELECT min({column}) FROM {table} WHERE {among} AND {column} > name) FROM found
        WHERE name IS NOT NULL
    )
    SELECT name FROM found WHERE name IS NOT NULL
"""
_AGENTS = _EACH.format(table="runs", column="agent", among="true")
_VARIANTS = _EACH.format(table="exposures", column="variant", among="experiment = %(experiment)s")
_EXPOSED = "exposures chosen JOIN runs USING (run_id)"
_NO_VARIANT = ""
_SEARCH_SECONDS = 1.8


async def strands_of(db: Connection, wanted: RunFilter) -> list[RunFilter]:
    """Filters that together find the same runs, and that an index each has in the order of time."""
    if wanted.experiment and not wanted.variant:
        found = await rows(db, _VARIANTS, {"experiment": wanted.experiment})
        labels = [*(each["name"] for each in found), _NO_VARIANT]
        return [wanted.model_copy(update={"variant": label}) for label in labels]
    if wanted.names_its_runs:
        return [wanted]
    own = await rows(db, f"{_AGENTS} AND is_among(name, %s)", [wanted.only_agents])
    return [wanted.model_copy(update={"agent": each["name"]}) for each in own]


async def find_runs(
    db: Connection, strand: RunFilter, before: Cursor | None, limit: int
) -> list[Row]:
    time, run_id = before or ("infinity", "")
    table, (matching, parameters) = _table(strand), await _matching(db, strand)
    query = f"""
        SELECT runs.* {matching} AND {table}.time <= %(time)s::timestamptz
            AND ({table}.time, run_id) < (%(time)s::timestamptz, %(run_id)s)
        ORDER BY {table}.time DESC, run_id DESC LIMIT %(limit)s
    """
    parameters |= {"time": time, "run_id": run_id, "limit": limit}
    return await rows(db, whole_runs(query, "runs.time DESC, runs.run_id DESC"), parameters)


async def count_without_input(db: Connection, wanted: RunFilter) -> int:
    """The live runs that meet the filter, and that no case can be made of."""
    count = 0
    for strand in await strands_of(db, wanted):
        matching, parameters = await _matching(db, strand)
        query = f"SELECT count(*) {matching} AND kind = ANY(%(live)s) AND NOT {_ASKS}"
        count += await value(db, query, parameters | {"live": list(LIVE_KINDS)})
    return count


def _table(strand: RunFilter) -> LiteralString:
    return "chosen" if strand.experiment else "runs"


async def _matching(db: Connection, strand: RunFilter) -> tuple[LiteralString, dict[str, Any]]:
    """FROM and WHERE, with their parameters."""
    parameters: dict[str, Any] = strand.model_dump() | {
        "agents": strand.only_agents,
        "environment": environment_key(strand.in_environment),
        "q": strand.q and _in_any_case(strand.q),
        **{f"tag{number}": _readings(tag) for number, tag in enumerate(strand.tag)},
    }
    scored = f"run_id IN ({_SCORED})"
    if strand.metric and not isinstance(METRICS.get(strand.metric), TurnMetric):
        # A few are looked up by id. With more, a walk back in time soon fills a page.
        query = f"SELECT ARRAY({_SCORED} LIMIT %(few)s)"
        few = await value(db, query, parameters | {"few": ROWS_AT_ONCE})
        if len(few) < ROWS_AT_ONCE:
            scored, parameters["scored"] = "run_id = ANY(%(scored)s::text[])", few
    conditions = " AND ".join(_conditions(strand, scored))
    return f"FROM {_EXPOSED if strand.experiment else 'runs'} WHERE {conditions}", parameters


async def page_runs(
    db: Connection, wanted: RunFilter, before: Cursor | None, limit: int
) -> list[Row]:
    """A search for text that takes too long is refused, with the ways to narrow it."""
    strands, found = await strands_of(db, wanted), []
    ends = monotonic() + _SEARCH_SECONDS
    try:
        for strand in strands:
            if wanted.q:
                left = f"{max(ends - monotonic(), 0.001):.3f}s"
                await db.execute("SELECT set_config('statement_timeout', %s, true)", [left])
            found += await find_runs(db, strand, before, limit)
    except QueryCanceled:
        raise Refusal(
            "q: there are too many runs to search; narrow it with since and until, user_id,"
            " thread_id or status"
        ) from None
    return sorted(found, key=lambda run: (run["time"], run["run_id"]), reverse=True)[:limit]


def _conditions(wanted: RunFilter, scored: LiteralString) -> list[LiteralString]:
    conditions: list[LiteralString] = ["kind <> 'eval-benchmark'", "is_among(agent, %(agents)s)"]
    for name in _EQUAL:
        if getattr(wanted, name):
            conditions.append(cast(LiteralString, f"{name} = %({name})s"))
    if wanted.experiment:
        conditions.append("chosen.experiment = %(experiment)s")
    else:
        conditions.append("kind <> 'shadow'")
    if not wanted.agent:
        # The judge's own runs have the user whom they judge, but only so that erasure finds them.
        conditions.append("kind <> 'eval-judge'")
    if wanted.variant == _NO_VARIANT:
        conditions.append("chosen.variant IS NULL")
    elif wanted.variant:
        conditions.append("chosen.variant = %(variant)s" if wanted.experiment else _IN_ANY_VARIANT)
    if wanted.in_environment:
        conditions.append("environment_key(environment) = %(environment)s")
    if wanted.since:
        conditions.append(f"{_table(wanted)}.time >= %(since)s")
    if wanted.until:
        conditions.append(f"{_table(wanted)}.time < %(until)s")
    for number in range(len(wanted.tag)):
        conditions.append(cast(LiteralString, f"tags @> ANY(%(tag{number})s::jsonb[])"))
    if isinstance(metric := METRICS.get(wanted.metric or ""), TurnMetric):
        conditions.append(f"({metric.of_run}) {_BOUNDED}")
    elif wanted.metric:
        conditions.append(scored if is_built_in(wanted.metric) else f"({scored} OR {_IN_THE_TURN})")
    if wanted.q:
        conditions.append(_SAYS)
    return conditions


def _readings(tag: str) -> list[str]:
    """A tag's name may hold a colon, as may its value."""
    return [
        as_json({tag[:place]: tag[place + 1 :]}) for place, each in enumerate(tag) if each == ":"
    ]


def _in_any_case(text: str) -> str:
    """A pattern for just this text. ILIKE knows only the letters of the database's locale."""

    def either_case(letter: str) -> str:
        cases = (each for each in {letter, letter.lower(), letter.upper()} if len(each) == 1)
        return "".join(rf"\U{ord(each):08x}" for each in sorted(cases))

    return "".join(f"[{either_case(letter)}]" for letter in text)
