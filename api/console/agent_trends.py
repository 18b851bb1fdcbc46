"""An agent's trends as charts, whose points lead to their runs and whose changes are marked."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal, NamedTuple

from markupsafe import Markup

from ...control.monitors.changes import Change, changes_of
from ...control.monitors.metrics import OF_EVERY_TURN, is_watched_by_default
from ...policy.environments import environment_key
from ...policy.snapshot import Snapshot
from ...schemas.config.monitors import TRAFFIC
from ...schemas.limits import MAX_PAGE
from ...schemas.results.alerts import Alert, TrendPoint
from ...sinks.database import Connection
from ...sinks.monitors.alerts import list_alerts
from ...sinks.monitors.watches import read_monitors
from ...sinks.totals.trends import read_trends
from .charts import Mark, Point, chart
from .page import link
from .phrases import amount, clock_face, count, stamp, title
from .sizes import PAGE

Period = Literal["day", "week", "month", "quarter"]
DAYS: dict[Period, int] = {"day": 1, "week": 7, "month": 30, "quarter": 90}

# The scores come first.
_LAST = ("rating", "error_rate", "latency_ms", "cost_usd")
# Fewer would draw mostly noise.
_TURNS_A_POINT = 50


class Figure(NamedTuple):
    metric: str
    title: str
    # Over the whole period.
    summary: str
    link: str
    chart: Markup | None


class AgentTrends(NamedTuple):
    period: Period
    figures: list[Figure]
    # Oldest first, as they are numbered in the charts.
    changes: list[Change]
    alerts: list[Alert]


async def agent_trends(
    db: Connection, snapshot: Snapshot, agent: str, environment: str | None, period: Period
) -> AgentTrends:
    now = datetime.now(UTC)
    since = now - timedelta(days=DAYS[period])
    trends, step = await read_trends(db, agent, None, since, now, environment or "", _TURNS_A_POINT)
    monitored = {each.metric for each in await read_monitors(db, agent)}
    is_production = not environment_key(environment)
    changes = await changes_of(db, snapshot, agent, since) if is_production else []
    changes = changes[:PAGE][::-1]
    marks = [Mark(each.time, str(n), each.words) for n, each in enumerate(changes, 1)]
    runs = partial(link, "runs", agent=agent, environment=environment)

    def figure(metric: str, points: Sequence[TrendPoint]) -> Figure:
        is_traffic, total = metric == TRAFFIC, sum(each.count for each in points)
        show = count if is_traffic else partial(amount, metric=metric)
        only = {} if metric in (TRAFFIC, OF_EVERY_TURN) else {"metric": metric}

        def point(of: TrendPoint) -> Point:
            value, end = of.count if is_traffic else of.mean or 0, of.time + timedelta(seconds=step)
            which = {"status": "error"} if metric == OF_EVERY_TURN and value else only
            address = runs(**which, since=clock_face(max(of.time, since)), until=clock_face(end))
            note = f"{stamp(of.time)}: {show(value)}"
            note += "" if is_traffic else f", of {count(of.count, 'value')}"
            return Point(of.time, value, link=address, note=note)

        name = "Turns" if is_traffic else title(metric)
        summary = total if is_traffic else sum(p.count * (p.mean or 0) for p in points) / total
        drawn = chart({1: list(map(point, points))}, f"{name} over time", show, marks=marks)
        return Figure(metric, name, show(summary), runs(**only, since=clock_face(since)), drawn)

    shown = [m for m in trends if is_watched_by_default(m) or m in (*_LAST, *monitored)]
    shown.sort(key=lambda m: (_LAST.index(m) if m in _LAST else -1, m != "rubric"))
    figures = [figure(metric, trends[metric]) for metric in shown]
    if OF_EVERY_TURN in trends:
        figures.append(figure(TRAFFIC, _with_gaps(trends[OF_EVERY_TURN], step, now)))
    alerts = await list_alerts(db, agent, resolved_since=since, limit=MAX_PAGE)
    return AgentTrends(period, figures, changes, alerts)


def _with_gaps(points: Sequence[TrendPoint], step: int, now: datetime) -> list[TrendPoint]:
    """No traffic is drawn as none, up to now."""
    steps = range(int(points[0].time.timestamp()), int(now.timestamp()) - step, step)
    times = (datetime.fromtimestamp(start, UTC) for start in steps)
    empty = {time: TrendPoint(time=time, count=0, mean=None) for time in times}
    return sorted((empty | {each.time: each for each in points}).values(), key=lambda p: p.time)
