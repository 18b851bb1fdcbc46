"""What an experiment's plan says of its metrics, and the parameters of its queries."""

from collections.abc import Collection, Iterable
from typing import Any

from ...policy.environments import spellings
from ...schemas.config.experiments import Experiment
from ...schemas.config.plans import Measure
from ...schemas.metrics import is_built_in, is_judged, range_of


def scope(experiment: Experiment) -> dict[str, Any]:
    return {
        "experiment": experiment.id,
        "agent": experiment.agent,
        "labels": [variant.label for variant in experiment.variants],
        "epochs": len(experiment.epochs),
        "epoch_starts": [epoch.started_at for epoch in experiment.epochs],
        "environments": experiment.environments and spellings(experiment.environments),
        "starts_at": experiment.counts_from,
        "own": own_metrics(experiment),
        "ended_at": experiment.ended_at,
    }


def measure_of(experiment: Experiment, metric: str) -> Measure:
    return experiment.measures.get(metric) or Measure()


def own_metrics(experiment: Experiment, others: Iterable[str] = ()) -> list[str]:
    """Those whose outcomes count: the plan's, and all that had a measure at launch."""
    named = dict.fromkeys([*experiment.plan.deciding_metrics, *experiment.measures, *others])
    return [
        metric for metric in named if not (is_built_in(metric) or is_evaluated(experiment, metric))
    ]


def is_evaluated(experiment: Experiment, metric: str) -> bool:
    return is_judged(metric) or metric in experiment.evaluator_pins


def is_of_quality(experiment: Experiment, metric: str, declared: Collection[str]) -> bool:
    """Cost, tokens, latency and turns are trade-offs, and an undeclared metric has no direction."""
    return is_evaluated(experiment, metric) or metric in ("rating", "error_rate", *declared)


def audited_metrics(experiment: Experiment) -> list[str]:
    """The deciding metrics that a model scores. Any judge of the primary can be audited too."""
    plan, opinions = experiment.plan, experiment.model_judged
    judged = [metric for metric in plan.deciding_metrics if metric in opinions or is_judged(metric)]
    chosen = [metric for metric in judged if metric in (plan.primary, *opinions)]
    return chosen or (judged if plan.require_audits else [])


def range_in(experiment: Experiment, metric: str) -> tuple[float, float] | None:
    """The fixed scale of a user's value, if it has one."""
    if pin := experiment.evaluator_pins.get(metric):
        return pin.scale
    return (0, 1) if measure_of(experiment, metric).per_user == "any" else range_of(metric)
