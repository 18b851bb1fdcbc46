"""Sets an experiment's sums out for the mathematics, and compares the variants by them."""

import json
from collections.abc import Mapping

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import Direction, family
from ...schemas.results.verdicts import Comparison, Segment
from ...sinks.analysis.reduction import SegmentSums
from ...stats.checks import Check, Finding
from ...stats.effects import ByEpoch, Effect, Unknown, compare, interval
from ...stats.evidence import Arm, Design, segment_confidence
from ...stats.guardrails import Limit, Margin
from ...stats.sequences import Confidence
from .corrections import audits_by_epoch
from .facts import Facts
from .limits import scale_of


def design_of(experiment: Experiment) -> Design:
    plan = experiment.plan
    margins = {}
    for each in plan.guardrails:
        size = each.relative_margin if each.margin is None else each.margin
        if size is not None:
            scale = scale_of(experiment, each.metric)
            margins[each.metric] = Margin(scale, size, relative=each.margin is None)
    return Design(
        primary=plan.primary,
        scale=scale_of(experiment, plan.primary),
        margins=margins,
        challengers=len(experiment.variants) - 1,
        alpha=plan.alpha,
        min_users=plan.min_users,
        min_lift=plan.min_lift,
        require_audits=plan.require_audits,
        planned_users=plan.planned_users,
        limits={
            each.metric: Limit(each.limit, scale_of(experiment, each.metric))
            for each in plan.guardrails
            if each.limit is not None
        },
        of_any_turn="error_rate",
    )


def arm_of(experiment: Experiment, label: str, facts: Facts) -> Arm:
    sums = facts.sums.variants[label]
    evaluators = set(map(family, experiment.plan.deciding_metrics))
    rates = {
        Finding(Check(status), evaluator): rate
        for (evaluator, status), rate in sums.judgment_rates.items()
        if evaluator in evaluators
    }
    return Arm(
        label,
        sums.users.total(),
        sums.metrics,
        rates | {Finding(Check.FALLBACKS): sums.fallback_rate},
        audits_by_epoch(experiment, label, facts),
        users_by_epoch=sums.users,
        totals=sums.totals,
        segments={_named(each): each.variants[label].metrics for each in facts.sums.segments},
    )


def compare_on(
    metric: str,
    better: Direction,
    label: str,
    control: Mapping[str, ByEpoch],
    variant: Mapping[str, ByEpoch],
    confidence: Confidence,
) -> Comparison:
    effect = compare(control.get(metric, {}), variant.get(metric, {}))
    bounds = interval(effect, confidence)
    return Comparison(
        variant=label,
        metric=metric,
        better=better,
        difference=effect.difference if isinstance(effect, Effect) else None,
        interval=None if isinstance(bounds, Unknown) else bounds,
        unknown=bounds.value if isinstance(bounds, Unknown) else None,
    )


def write_segments(experiment: Experiment, segments: list[SegmentSums]) -> list[Segment]:
    """Their intervals share one alpha."""
    confidence = segment_confidence(design_of(experiment), len(segments))
    control, *challengers = (variant.label for variant in experiment.variants)

    def comparison(segment: SegmentSums, label: str, metric: str) -> Comparison:
        both = segment.variants[control].metrics, segment.variants[label].metrics
        return compare_on(metric, experiment.better[metric], label, *both, confidence)

    return [
        Segment(
            tag=each.tag,
            value=each.value,
            users=each.users,
            comparisons=[
                comparison(each, label, metric)
                for label in challengers
                for metric in experiment.plan.deciding_metrics
            ],
            rest=each.rest,
            exploratory=each.tag not in experiment.plan.segments,
        )
        for each in segments
    ]


def _named(segment: SegmentSums) -> str:
    if segment.rest:
        return f"{segment.tag} has one of its rarer values"
    if segment.value is None:
        return f"{segment.tag} is not given"
    return f"{segment.tag} is {json.dumps(segment.value, ensure_ascii=False)}"
