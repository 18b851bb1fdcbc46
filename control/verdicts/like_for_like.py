"""Where a mean may compare unlike things, reads the metrics that a decision turns on again."""

from collections import defaultdict
from dataclasses import replace
from datetime import timedelta

import numpy as np

from ...schemas.config.experiments import Experiment
from ...schemas.config.policies import IDLE
from ...sinks.analysis.figures import Kind
from ...sinks.analysis.like_for_like import Reread, conversations_at, turns_by_depth, values_before
from ...sinks.analysis.plans import own_metrics
from ...sinks.analysis.stages import as_moments
from ...sinks.config.configuration import read_policy
from ...sinks.database import Connection
from ...stats.conversations import Conversations, settled_age
from ...stats.depth import Turns, at_equal_depth
from ...stats.design import AtEqualDepth, Settled
from ...stats.doubts import stays_differ
from ...stats.evidence import weigh
from ...stats.moments import Moments
from .comparisons import arm_of, design_of, for_challenger
from .facts import Facts


async def with_like_for_like(db: Connection, experiment: Experiment, facts: Facts) -> Facts:
    design, found = design_of(experiment, facts.quality, facts.sums), defaultdict(dict)
    control = arm_of(experiment, experiment.control.label, facts)
    # A disabled variant's users add no more turns, and nothing is left to decide about it.
    for label in (each.label for each in experiment.variants[1:] if not each.disabled):
        variant, asked = arm_of(experiment, label, facts), set[str]()
        if design.per_conversation or stays_differ(control, variant):
            own = for_challenger(design, label, facts)
            weigh(own, control, variant, facts.sums.units, asked.add)
        turns = sum(facts.sums.variants[each].counts["turns"] for each in (control.label, label))
        for metric in sorted(asked):
            read = _settled if experiment.is_of_conversations(metric) else _at_equal_depth
            found[label][metric] = await read(db, Reread(experiment, label, metric, turns), facts)
    return replace(facts, like_for_like=found)


async def _at_equal_depth(db: Connection, reread: Reread, facts: Facts) -> AtEqualDepth | None:
    is_own = reread.metric in own_metrics(reread.experiment, [reread.metric])
    found = await turns_by_depth(db, reread, is_own)
    if is_own and not found["value"]:
        # Its values are outcomes, which have no depth.
        return None
    bound = facts.sums.bounds.get(Kind.VALUE.of(reread.metric), np.inf)
    values = np.clip(found.pop("value") or [], -bound, bound)
    places = {name: np.array(column or [], int) for name, column in found.items()}
    places["epoch"] = np.array([0, *facts.sums.epochs.values()])[places["epoch"]]
    return at_equal_depth(Turns(**places, value=values))


async def _settled(db: Connection, reread: Reread, facts: Facts) -> Settled | None:
    """None where no conversation is left to wait for."""
    experiment = reread.experiment
    now = facts.now - timedelta(seconds=facts.freshness.lag_seconds)
    if experiment.ended_at:
        now = experiment.ended_at if facts.complete else min(now, experiment.ended_at)
    found = await conversations_at(db, reread, now)
    seen = Conversations(**{name: np.array(column or []) for name, column in found.items()})
    policy = await read_policy(db, experiment.agent)
    if (age := settled_age(seen, (policy.idle if policy else IDLE).total_seconds())) is None:
        return None
    arms = defaultdict(lambda: defaultdict(Moments))
    for each in await values_before(db, reread, now - timedelta(seconds=age)):
        arms[each["variant"]][facts.sums.epochs[each["epoch"]]] += as_moments(each["moments"])
    return Settled(dict(arms[experiment.control.label]), dict(arms[reread.variant]))
