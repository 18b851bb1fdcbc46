"""Who counts in an experiment: the one definition that analysis and audits share."""

from collections.abc import Collection, Iterable
from typing import Any, LiteralString

from ...policy.environments import spellings
from ...schemas.config.experiments import Experiment
from ...schemas.config.plans import Measure
from ...schemas.metrics import is_built_in, is_judged, range_of

# An epoch that the experiment never had is treated as none. Epochs are numbered from 1.
MEMBERS = """(
    SELECT user_id, first_variant AS variant, first_time, CASE
        WHEN first_epoch BETWEEN 1 AND %(epochs)s THEN first_epoch
        ELSE greatest(width_bucket(first_time, %(epoch_starts)s::timestamptz[]), 1)
    END AS epoch
    FROM assignments
    WHERE experiment = %(experiment)s
        AND (%(starts_at)s::timestamptz IS NULL OR first_time >= %(starts_at)s) AND NOT EXISTS (
            SELECT FROM overrides
            WHERE overrides.experiment = %(experiment)s AND overrides.user_id = assignments.user_id
        )
)"""

# Whether a row of `outcomes` counts for the one of MEMBERS that is named `member`.
OUTCOME_COUNTS: LiteralString = """(
    outcomes.time >= member.first_time
    AND coalesce(
        lower(coalesce(outcomes.environment, '') COLLATE "C") = ANY(%(environments)s::text[]), true
    )
    AND coalesce(least(outcomes.time, outcomes.stored_at) <= %(ended_at)s, true)
)"""


def scope(experiment: Experiment) -> dict[str, Any]:
    """The parameters of MEMBERS, and those that its queries have in common."""
    return {
        "experiment": experiment.id,
        "agent": experiment.agent,
        "labels": [variant.label for variant in experiment.variants],
        "epochs": len(experiment.epochs),
        "epoch_starts": [epoch.started_at for epoch in experiment.epochs],
        "environments": experiment.environments and spellings(experiment.environments),
        "starts_at": experiment.counts_from,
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
