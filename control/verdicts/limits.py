"""Which hard limits are passed now. The one part of a round that costs more with more traffic."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import NamedTuple

from ...policy.sample import LONGEST_HOLD
from ...schemas.config.experiments import Experiment
from ...sinks.analysis.members import is_evaluated, range_in
from ...sinks.analysis.recent import age_of_run, recent_users
from ...sinks.analysis.schedule import limits_are_due, put_off_limits
from ...sinks.database import Connection
from ...stats.checks import Check, Finding
from ...stats.guardrails import Recent, Scale, leans_past_limit, means_past_limit

LIMIT_WINDOW = timedelta(minutes=5)
# A window that takes longer to read, and shows nothing, is then left for some times as long.
# Meanwhile each round glances at the latest runs, and reads it at once if those lean past a limit.
_QUICK_SECONDS, _REST = 0.05, 20
_RUNS_AT_A_GLANCE = 5000
# It is short, as a glance misses slow and late turns, a small variant, and a judge's scores.
_LONGEST_REST = 30


class Limits(NamedTuple):
    # By variant.
    passed: dict[str, list[Finding]]
    # What it took to read the window because it was due. The schedule foresees these by itself.
    foreseen_seconds: float = 0


class _Arms(NamedTuple):
    control: Recent
    variant: Recent
    limit: float
    scale: Scale


async def read_limits(db: Connection, experiment: Experiment) -> Limits:
    if not _limits_of(experiment):
        return Limits({})
    is_due = await limits_are_due(db, experiment.id)
    if not is_due and not await _is_suspect_at_a_glance(db, experiment):
        return Limits({})
    began, passed = time.monotonic(), defaultdict(list)
    async for label, metric, arms in _comparisons(db, experiment, timedelta.max):
        if means := means_past_limit(*arms):
            passed[label].append(
                Finding(Check.HARD_LIMIT, metric, (means[1], arms.limit, means[0]))
            )
    seconds = time.monotonic() - began
    rest = 0 if passed or seconds <= _QUICK_SECONDS else min(_REST * seconds, _LONGEST_REST)
    await put_off_limits(db, experiment.id, rest, seconds)
    return Limits(dict(passed), seconds if is_due else 0)


def scale_of(experiment: Experiment, metric: str) -> Scale:
    """For a metric that the plan names."""
    bounds = range_in(experiment, metric)
    sign = 1 if experiment.better[metric] == "higher" else -1
    return Scale(sign, bounds[1] - bounds[0] if bounds else None)


def _limits_of(experiment: Experiment) -> dict[str, float]:
    return {e.metric: e.limit for e in experiment.plan.guardrails if e.limit is not None}


async def _is_suspect_at_a_glance(db: Connection, experiment: Experiment) -> bool:
    age = await age_of_run(db, experiment.agent, _RUNS_AT_A_GLANCE)
    latest = _comparisons(db, experiment, age or timedelta.max)
    return any([leans_past_limit(*arms) async for _, _, arms in latest])


async def _comparisons(
    db: Connection, experiment: Experiment, at_most: timedelta
) -> AsyncIterator[tuple[str, str, _Arms]]:
    """For each live challenger and each metric with a limit."""
    live = [variant.label for variant in experiment.variants[1:] if not variant.disabled]
    if not live:
        return
    for metric, limit in _limits_of(experiment).items():
        is_held = experiment.judged_by_user and is_evaluated(experiment, metric)
        window = min(LIMIT_WINDOW + LONGEST_HOLD * is_held, at_most)
        users = await recent_users(db, experiment, metric, window)
        control, scale = users.get(experiment.control.label, Recent()), scale_of(experiment, metric)
        for label in live:
            yield label, metric, _Arms(control, users.get(label, Recent()), limit, scale)
