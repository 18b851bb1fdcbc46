"""What the other experiments of an agent do to this one's challengers."""

from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.config.experiments import Experiment
from ...stats.checks import Check, Finding
from ...stats.design import Design, Pair
from ...stats.interactions import interaction_of
from .facts import Facts
from .limits import scale_of


class _Beside(NamedTuple):
    other: Experiment
    label: str
    metric: str


def interactions(
    experiment: Experiment, design: Design, label: str, facts: Facts
) -> Iterator[Finding]:
    """Both experiments test the deciding metrics of both, so each finds what the other does."""
    tests = [
        _Beside(other, variant.label, metric)
        for other in facts.others
        for variant in other.variants[1:]
        for metric in dict.fromkeys(experiment.plan.deciding_metrics + other.plan.deciding_metrics)
    ]
    confidence = design.confidence.shared_by(len(tests))
    arms = facts.sums.variants[experiment.control.label], facts.sums.variants[label]

    def among(other: Experiment, theirs: str, metric: str) -> Pair:
        control, variant = (arm.beside.get((other.id, theirs, metric), {}) for arm in arms)
        return control, variant

    for other, theirs, metric in tests:
        scale = scale_of(experiment if metric in experiment.better else other, metric)
        pairs = among(other, other.control.label, metric), among(other, theirs, metric)
        if _may_be_served(other, theirs) and (found := interaction_of(*pairs, scale, confidence)):
            check = Check.HARMFUL_TOGETHER if found.is_harmful else Check.WEAKER_TOGETHER
            yield Finding(check, metric, (found.size,), segment=f"{other.id}/{theirs}")


def _may_be_served(other: Experiment, label: str) -> bool:
    if other.status != "running":
        return other.shipped == label
    return any(each.label == label and not each.disabled for each in other.variants)
