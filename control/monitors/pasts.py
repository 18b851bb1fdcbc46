"""Keeps the summaries of an agent's past days up to date, and makes its baselines from them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from math import inf
from statistics import fmean

from cachetools import LRUCache

from ...schemas.durations import DAY, HOUR
from ...schemas.results.alerts import Alert
from ...sinks.database import Connection, Row
from ...sinks.monitors import days
from ...sinks.monitors.values import RUNS_A_SLOT, LatestTurns, count_users, note_names, read_values
from ...stats.monitors.baselines import FEWEST_USERS, Baseline, Scale, baseline_of
from ...stats.monitors.past import KEPT, Episode, hours_of, ordinary_hours
from .metrics import as_compared

# So that a look is short, a large past takes several.
_VALUES_A_LOOK = 100_000

Counts = Mapping[int, Mapping[str, int]]

_known = LRUCache[str, tuple[object, dict[str, Baseline | None]]](2000)


def first_day(now: datetime) -> int:
    return int(now.timestamp() - KEPT) // DAY * DAY


async def has_users(db: Connection, agent: str, counts: Counts, now: datetime) -> bool:
    """False where a few ids, such as a service's own, have always had all of the turns."""
    # Not the last hour, in which one heavy user may be the only one, or a crowd may have come.
    ends = (min(day + DAY, now.timestamp() - HOUR) for day in sorted(counts, reverse=True))
    spans = [(end - DAY, end) for end in ends]
    if await count_users(db, LatestTurns(agent, spans[:1], RUNS_A_SLOT)) >= FEWEST_USERS:
        return True
    return not 0 < await count_users(db, LatestTurns(agent, spans, RUNS_A_SLOT)) < FEWEST_USERS


async def summarise(
    db: Connection,
    agent: str,
    counts: Counts,
    metrics: Collection[str],
    now: datetime,
    by_user: bool,
) -> bool:
    """Reads again the days that have gained or lost values. False if some are left."""
    stored, left = await days.list_days(db, agent), _VALUES_A_LOOK
    if stored and min(stored) < first_day(now):
        await days.drop_days(db, agent, first_day(now))
    read = []
    for day, of_day in counts.items():
        wanted = {metric: count for metric, count in of_day.items() if metric in metrics}
        if day in stored and not _is_outdated(stored[day], wanted, now):
            continue
        if left <= 0:
            break
        sample = LatestTurns.of_day(agent, day, by_user)
        values = await read_values(db, sample, wanted)
        hours = {metric: hours_of(as_compared(metric, each)) for metric, each in values.items()}
        await days.write_day(db, agent, day, wanted, hours)
        read += sample.spans
        left -= sum(map(len, values.values()))
    if read:
        await note_names(db, LatestTurns(agent, read, RUNS_A_SLOT))
    return left > 0


def _is_outdated(stored: Row, counts: Mapping[str, int], now: datetime) -> bool:
    before = stored["counts"]
    if stored["is_purged"] or before == counts:
        return False
    return now - stored["read_at"] > timedelta(hours=1) or any(
        abs(count - before.get(metric, 0)) > count / 10 for metric, count in counts.items()
    )


async def baselines_of(
    db: Connection,
    agent: str,
    counts: Counts,
    scales: Mapping[str, Scale],
    alerts: Sequence[Alert],
    now: datetime,
) -> dict[str, Baseline | None]:
    read_at = max((day["read_at"] for day in (await days.list_days(db, agent)).values()), default=0)
    made_from = read_at, now.timestamp() // (HOUR / 2), scales, alerts
    known_from, baselines = _known.get(agent, (None, {}))
    if known_from == made_from:
        return baselines
    hours, baselines = await days.read_hours(db, agent), {}
    for metric, scale in scales.items():
        episodes = [
            Episode(
                each.since.timestamp(), each.until.timestamp() if each.until else inf, each.accepted
            )
            for each in alerts
            if (each.metric, each.kind) == (metric, "worse")
        ]
        a_year = 365 * fmean([each.get(metric, 0) for each in counts.values()] or [0])
        ordinary = ordinary_hours(hours[metric], episodes, now.timestamp())
        baselines[metric] = baseline_of(ordinary, scale, a_year)
    _known[agent] = made_from, baselines
    return baselines
