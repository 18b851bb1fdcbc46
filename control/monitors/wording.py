"""What an alert says. It is made of figures and configured names, and never of a turn's text."""

from collections.abc import Sequence
from datetime import UTC, datetime
from math import ceil, floor
from urllib.parse import urlencode

from ...schemas.config.monitors import TRAFFIC, MonitorSpec
from ...schemas.results.alerts import Alert
from .changes import Change
from .metrics import goes_by_ratios

_CHANGES_TOLD = 3


def worse(metric: str, usual: float, mean: float, users: int, since: datetime) -> str:
    subject = f"the typical {metric}" if goes_by_ratios(metric) else metric
    return (
        f"{subject} {'rose' if mean > usual else 'fell'} from {_amount(metric, usual)} to"
        f" {_amount(metric, mean)} since {_moment(since)}, across {users:,} users."
    )


def past_bound(monitor: MonitorSpec, mean: float, since: datetime) -> str:
    is_below = monitor.below is not None and mean < monitor.below
    side, bound = ("below", monitor.below) if is_below else ("above", monitor.above)
    return (
        f"{monitor.metric} is {_amount(monitor.metric, mean)}, and has been {side} its bound of"
        f" {_amount(monitor.metric, bound or 0)} since {_moment(since)}."
    )


def stopped(metric: str, missed: float, since: datetime) -> str:
    what = "no turn has come" if metric == TRAFFIC else f"turns have had no {metric}"
    return f"{what} since {_moment(since)}, where at least {missed:,.0f} are usual."


def at_that_time(changes: Sequence[Change], since: datetime) -> str:
    nearest = sorted(changes, key=lambda each: abs(each.time - since))[:_CHANGES_TOLD]
    told = "; ".join(f"{each.words} ({_moment(each.time)})" for each in sorted(nearest))
    return f"At about that time, {told}." if told else "No change is known at that time."


def recovered(alert: Alert, mean: float | None, until: datetime) -> str:
    if mean is None:
        back = "turns are" if alert.metric == TRAFFIC else f"values of {alert.metric} are"
        return f"{back} coming again, after a stop since {_moment(alert.since)}."
    return (
        f"{alert.metric} is back at {_amount(alert.metric, mean)}. It was"
        f" {'worse' if alert.kind == 'worse' else 'past its bound'} from {_moment(alert.since)}"
        f" to {_moment(until)}."
    )


def accepted(alert: Alert) -> str:
    return (
        f"{alert.metric} has not recovered since {_moment(alert.since)}. After a week, that now"
        " counts as usual."
    )


def unwatched(alert: Alert) -> str:
    return f"{alert.metric} is no longer watched in this way."


def worst_runs(agent: str, metric: str, mean: float, is_high: bool, since: datetime) -> str:
    """The console's path to the runs that are no better than that mean."""
    if metric == "error_rate" and is_high:
        return runs_of(agent, status="error", since=f"{since:%Y-%m-%dT%H:%M:%S}")
    # Outwards, so that runs which all have that very value are found.
    end = (
        {"min": floor(mean * 1e6 - 0.5) / 1e6} if is_high else {"max": ceil(mean * 1e6 + 0.5) / 1e6}
    )
    return runs_of(agent, metric=metric, **end, since=f"{since:%Y-%m-%dT%H:%M:%S}")


def runs_of(agent: str, **filters: object) -> str:
    return f"/runs?{urlencode({'agent': agent} | filters)}"


def _amount(metric: str, number: float) -> str:
    if metric == "error_rate":
        return f"{number:.1%}".replace(".0%", "%")
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.3g}"


def _moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%d %b %H:%M} UTC"
