"""Which hard limits are passed now."""

from collections import defaultdict
from statistics import fmean

from ...schemas.config.experiments import Experiment
from ...sinks.analysis.contributions import is_by_group
from ...sinks.analysis.plans import range_in
from ...sinks.analysis.recent import recent_values
from ...sinks.database import Connection
from ...stats.checks import Check, Finding
from ...stats.guardrails import Scale
from ...stats.limits import Limit, passes_limit


async def passed_limits(db: Connection, experiment: Experiment) -> dict[str, list[Finding]]:
    """By variant."""
    live = [variant.label for variant in experiment.variants[1:] if not variant.disabled]
    passed, by_group = defaultdict(list), await is_by_group(db, experiment.id)
    for metric, limit in limits_of(experiment).items() if live else ():
        control = await recent_values(db, experiment, experiment.control.label, metric, by_group)
        for label in live:
            values = await recent_values(db, experiment, label, metric, by_group)
            if passes_limit(control, values, limit):
                figures = fmean(values), limit.value, fmean(control)
                passed[label].append(Finding(Check.HARD_LIMIT, metric, figures))
    return dict(passed)


def limits_of(experiment: Experiment) -> dict[str, Limit]:
    return {
        each.metric: Limit(each.limit, scale_of(experiment, each.metric))
        for each in experiment.plan.guardrails
        if each.limit is not None
    }


def scale_of(experiment: Experiment, metric: str, better: str | None = None) -> Scale:
    """`better` is for a metric that the plan does not name."""
    bounds = range_in(experiment, metric)
    sign = 1 if (better or experiment.better[metric]) == "higher" else -1
    return Scale(sign, bounds[1] - bounds[0] if bounds else None)
