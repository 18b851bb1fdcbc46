"""Where users stay longer in one variant, reads the metrics that a decision turns on by depth."""

from dataclasses import replace

import numpy as np

from ...schemas.config.experiments import Experiment
from ...sinks.analysis.depths import turns_by_depth
from ...sinks.analysis.figures import Kind
from ...sinks.analysis.plans import own_metrics
from ...sinks.database import Connection
from ...stats.depth import Turns, at_equal_depth
from ...stats.design import AtEqualDepth, Settled
from ...stats.doubts import stays_differ
from ...stats.evidence import weigh
from .comparisons import arm_of, design_of, for_challenger
from .conversations import read_settled
from .facts import Facts


async def with_depths(db: Connection, experiment: Experiment, facts: Facts) -> Facts:
    design, depths = design_of(experiment, facts.quality, facts.sums), {}
    control = arm_of(experiment, experiment.control.label, facts)
    # A disabled variant's users add no more turns, and nothing is left to decide about it.
    for label in (each.label for each in experiment.variants[1:] if not each.disabled):
        variant, asked = arm_of(experiment, label, facts), set[str]()
        if design.per_conversation or stays_differ(control, variant):
            weigh(
                for_challenger(design, label, facts), control, variant, facts.sums.units, asked.add
            )
        depths[label] = {
            metric: await _read(db, experiment, facts, label, metric) for metric in sorted(asked)
        }
    return replace(facts, depths=depths)


async def _read(
    db: Connection, experiment: Experiment, facts: Facts, label: str, metric: str
) -> AtEqualDepth | Settled | None:
    if experiment.is_of_conversations(metric):
        return await read_settled(db, experiment, facts, label, metric)
    sums, is_own = facts.sums, metric in own_metrics(experiment, [metric])
    count = sum(sums.variants[each].counts["turns"] for each in (experiment.control.label, label))
    found = await turns_by_depth(db, experiment, label, metric, count, is_own)
    if is_own and not found["value"]:
        # Its values are outcomes, which have no depth.
        return None
    bound = sums.bounds.get(Kind.VALUE.of(metric), np.inf)
    values = np.clip(found.pop("value") or [], -bound, bound)
    places = {name: np.array(column or [], int) for name, column in found.items()}
    places["epoch"] = np.array([0, *sums.epochs.values()])[places["epoch"]]
    return at_equal_depth(Turns(**places, value=values))
