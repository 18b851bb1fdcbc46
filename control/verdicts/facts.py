"""Gathers all that an experiment's results are made from."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...policy.sample import LONGEST_HOLD
from ...schemas.config.experiments import Experiment
from ...schemas.metrics import Direction, declared
from ...sinks.analysis.members import is_evaluated, range_in
from ...sinks.analysis.recent import (
    Freshness,
    Traffic,
    age_of_run,
    freshness,
    recent_users,
    traffic,
)
from ...sinks.analysis.reduction import Sums, reduce
from ...sinks.analysis.schedule import limits_are_due, put_off_limits
from ...sinks.config.configuration import read_own_metrics
from ...sinks.database import Connection, Row
from ...sinks.judgments import audits
from ...stats.checks import Check, Finding
from ...stats.guardrails import Recent, Scale, means_past_limit
from ..experiments.clients import client_warnings

LIMIT_WINDOW = timedelta(minutes=5)
# A window that takes longer to read, and shows nothing, is then left for some times as long.
# Meanwhile each round glances at the latest runs, and reads it at once if those pass a limit.
_QUICK_SECONDS = 0.05
_REST, _LONGEST_REST = 20, 30
_RUNS_AT_A_GLANCE = 5000


@dataclass(frozen=True)
class Facts:
    now: datetime
    # The experiment has ended, and all from before its end is stored.
    complete: bool
    sums: Sums
    # By variant.
    audits: dict[str, list[Row]]
    # By variant: the hard limits that it passes now.
    passed_limits: dict[str, list[Finding]]
    freshness: Freshness
    traffic: Traffic
    client_warnings: list[str]
    # For every metric seen or named in the plan.
    better: dict[str, Direction]


async def gather(db: Connection, experiment: Experiment, now: datetime, complete: bool) -> Facts:
    reviewed = defaultdict(list)
    for audit in await audits.reviewed(db, experiment):
        reviewed[audit["variant"]].append(audit)
    known = await read_own_metrics(db) | experiment.better
    sums = await reduce(db, experiment, known)
    seen = {metric for variant in sums.variants.values() for metric in variant.metrics}
    better: dict[str, Direction] = {m: d.better if (d := declared(m)) else "higher" for m in seen}
    return Facts(
        now,
        complete,
        sums,
        dict(reviewed),
        await _passed_limits(db, experiment),
        await freshness(db, experiment),
        await traffic(db, experiment),
        await client_warnings(db, experiment),
        better | known,
    )


def scale_of(experiment: Experiment, metric: str) -> Scale:
    """For a metric that the plan names."""
    bounds = range_in(experiment, metric)
    sign = 1 if experiment.better[metric] == "higher" else -1
    return Scale(sign, bounds[1] - bounds[0] if bounds else None)


async def _passed_limits(db: Connection, experiment: Experiment) -> dict[str, list[Finding]]:
    has_limits = any(each.limit is not None for each in experiment.plan.guardrails)
    if not has_limits or all(each.disabled for each in experiment.variants[1:]):
        return {}
    if not await limits_are_due(db, experiment.id):
        glance = await age_of_run(db, experiment.agent, _RUNS_AT_A_GLANCE)
        if not await _passed_within(db, experiment, glance):
            return {}
    began, passed = time.monotonic(), await _passed_within(db, experiment)
    seconds = time.monotonic() - began
    if passed or seconds > _QUICK_SECONDS:
        rest = 0 if passed else min(_REST * seconds, _LONGEST_REST)
        await put_off_limits(db, experiment.id, rest)
    return passed


async def _passed_within(
    db: Connection, experiment: Experiment, at_most: timedelta | None = None
) -> dict[str, list[Finding]]:
    limits = {e.metric: e.limit for e in experiment.plan.guardrails if e.limit is not None}
    live = [variant.label for variant in experiment.variants[1:] if not variant.disabled]
    passed = defaultdict(list)
    for metric, limit in limits.items():
        is_held = experiment.judged_by_user and is_evaluated(experiment, metric)
        window = min(LIMIT_WINDOW + LONGEST_HOLD * is_held, at_most or timedelta.max)
        users = await recent_users(db, experiment, metric, window)
        control, scale = users.get(experiment.control.label, Recent()), scale_of(experiment, metric)
        for label in live:
            if means := means_past_limit(control, users.get(label, Recent()), limit, scale):
                passed[label].append(Finding(Check.HARD_LIMIT, metric, (means[1], limit, means[0])))
    return dict(passed)
