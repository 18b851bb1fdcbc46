"""Which of an agent's metrics are watched, and on what scale."""

from collections.abc import Iterable, Mapping, Sequence
from math import exp, log

from ...schemas.config.monitors import TRAFFIC, MonitorSpec
from ...schemas.metrics import (
    JUDGED_METRICS,
    Direction,
    TurnMetric,
    declared,
    is_check_or_plugin,
)
from ...stats.monitors.baselines import Scale
from ...stats.monitors.past import Value

# Every turn has this one.
OF_EVERY_TURN = "error_rate"


def is_watched_by_default(metric: str) -> bool:
    return metric in (*JUDGED_METRICS, "rating", "error_rate") or is_check_or_plugin(metric)


def monitors_of(
    agent: str, seen: Iterable[str], entries: Iterable[MonitorSpec]
) -> dict[str, MonitorSpec]:
    """By metric, those that are on."""
    defaults = (TRAFFIC, *sorted(filter(is_watched_by_default, seen)))
    monitors = {name: MonitorSpec.model_construct(agent=agent, metric=name) for name in defaults}
    monitors |= {each.metric: each for each in entries}
    return {metric: each for metric, each in monitors.items() if each.enabled}


def scale_of(metric: str, own: Mapping[str, Direction]) -> Scale:
    built_in = declared(metric)
    better = built_in.better if built_in else own.get(metric, "higher")
    ends = built_in.scale if built_in else None
    return Scale(1 if better == "lower" else -1, ends, 2 if goes_by_ratios(metric) else None)


def goes_by_ratios(metric: str) -> bool:
    """Latency, cost and tokens are compared as logarithms, or a few turns would decide."""
    found = declared(metric)
    return isinstance(found, TurnMetric) and not found.scale


def as_compared(metric: str, values: Sequence[Value]) -> Sequence[Value]:
    if not goes_by_ratios(metric):
        return values
    return [Value(time, user, log(value)) for time, user, value in values if value > 0]


def as_shown(metric: str, value: float) -> float:
    return exp(value) if goes_by_ratios(metric) else value
