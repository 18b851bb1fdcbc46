"""Sets an experiment's sums out for the mathematics, and compares the variants by them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ...schemas.config.experiments import Experiment
from ...schemas.config.plans import MIN_GROUPS, Plan
from ...schemas.metrics import Direction, family
from ...schemas.results.verdicts import Comparison, Segment
from ...sinks.analysis.plans import audited_metrics, measure_of, own_metrics
from ...sinks.analysis.reduction import SegmentSums, Sums, VariantSums
from ...stats.checks import Check, Finding
from ...stats.design import Arm, Design
from ...stats.doubts import segment_confidence
from ...stats.effects import Effect, Unknown, compare, interval
from ...stats.guardrails import Margin
from ...stats.moments import total
from ...stats.sequences import Confidence
from .corrections import audits_by_period
from .facts import Facts
from .limits import limits_of, scale_of


def design_of(
    experiment: Experiment, quality: Mapping[str, Direction] | None = None, sums: Sums | None = None
) -> Design:
    """`quality` has the metrics of quality that its users have."""
    plan = experiment.plan
    margins = {}
    for each in plan.guardrails:
        size = each.relative_margin if each.margin is None else each.margin
        if size is not None:
            scale = scale_of(experiment, each.metric)
            margins[each.metric] = Margin(scale, size, relative=each.margin is None)
    watched = {
        metric: scale_of(experiment, metric, better)
        for metric, better in (quality or {}).items()
        if metric not in (plan.primary, *margins) and family(metric) not in margins
    }
    must_audit = audited_metrics(experiment) if plan.require_audits else experiment.model_judged
    whole = set(filter(experiment.is_of_conversations, (*plan.deciding_metrics, *watched)))
    design = Design(
        primary=plan.primary,
        scale=scale_of(experiment, plan.primary),
        margins=margins,
        challengers=len(experiment.variants) - 1,
        alpha=plan.alpha,
        min_users=plan.min_users,
        min_lift=plan.min_lift,
        horizon=experiment.horizon,
        planned_users=plan.planned_users,
        limits=limits_of(experiment),
        of_any_turn="error_rate",
        opinions=experiment.model_judged,
        must_audit=must_audit if experiment.requires_audits else (),
        watched=watched,
        unsaid={
            m for m in own_metrics(experiment, watched) if not measure_of(experiment, m).per_user
        },
        per_turn={
            metric
            for metric in (*plan.deciding_metrics, *watched)
            if not (
                metric in ("turns", "error_rate", *whole)
                or measure_of(experiment, metric).counts_everyone
            )
        },
        per_conversation=whole,
    )
    if plan.shadow:
        design = design.of_pairs()
    if not (sums and sums.by_group):
        return design
    # Where the groups were found out, and not planned, the default speaks of users.
    is_unsaid = plan.unit is None and plan.min_users == Plan().min_users
    return design.of_groups(sums.units, sums.users, MIN_GROUPS if is_unsaid else plan.min_users)


def for_challenger(design: Design, label: str, facts: Facts) -> Design:
    claims = facts.standing.get(label, [])
    return replace(design, standing=claims, is_announced=label in facts.announced)


def arm_of(experiment: Experiment, label: str, facts: Facts) -> Arm:
    sums = facts.sums.variants[label]
    evaluators = set(map(family, experiment.plan.deciding_metrics))
    rates = {
        Finding(Check(status), evaluator): rate
        for (evaluator, status), rate in sums.judgment_rates.items()
        if evaluator in evaluators
    }
    rates[Finding(Check.UNANSWERED)] = sums.unanswered
    return Arm(
        label,
        sums.units.total(),
        sums.metrics,
        rates | {Finding(Check.FALLBACKS): sums.fallback_rate},
        {m: audits_by_period(experiment, label, m, facts) for m in audited_metrics(experiment)},
        users_by_epoch=sums.units,
        totals=sums.totals,
        segments={_named(each): each.variants[label].metrics for each in facts.sums.segments},
        # Both answers of a pair are as far into their conversation, so no stay is longer.
        magnitudes=sums.magnitudes | ({"turns": {}} if facts.sums.is_paired else {}),
        adjusted=sums.adjusted,
    )


def compare_on(
    metric: str,
    better: Direction,
    label: str,
    control: VariantSums,
    variant: VariantSums,
    confidence: Confidence,
) -> Comparison:
    plain = control.metrics.get(metric, {}), variant.metrics.get(metric, {})
    effect = unadjusted = compare(*plain)
    if metric in control.adjusted:
        effect = compare(control.adjusted[metric], variant.adjusted[metric])
    bounds, level = interval(effect, confidence), abs(total(plain[0].values()).mean)
    comparison = Comparison(
        variant=label,
        metric=metric,
        better=better,
        difference=effect.difference if isinstance(effect, Effect) else None,
        interval=None if isinstance(bounds, Unknown) else bounds,
        unknown=bounds.value if isinstance(bounds, Unknown) else None,
    )
    if isinstance(effect, Effect) and isinstance(unadjusted, Effect):
        comparison.relative = effect.difference / level if level else None
        if unadjusted.variance:
            comparison.variance_removed = max(1 - effect.variance / unadjusted.variance, 0)
    return comparison


def discredit(comparisons: Iterable[Comparison], audited: Iterable[Comparison]) -> None:
    """A judge that takes sides does so in each segment, and on each of its criteria."""
    biased = {(each.variant, family(each.metric)) for each in audited if each.judge_biased}
    for each in comparisons:
        if (each.variant, family(each.metric)) in biased:
            each.judge_biased = True


def write_segments(
    experiment: Experiment, sums: Sums, segments: list[SegmentSums], overall: list[Comparison]
) -> list[Segment]:
    """Their intervals share one alpha."""
    confidence = segment_confidence(design_of(experiment, sums=sums), len(segments))
    control, *challengers = (variant.label for variant in experiment.variants)

    def comparison(segment: SegmentSums, label: str, metric: str) -> Comparison:
        both = segment.variants[control], segment.variants[label]
        return compare_on(metric, experiment.better[metric], label, *both, confidence)

    written = [
        Segment(
            tag=each.tag,
            value=each.value,
            users=each.variants[control].units.total() if sums.is_paired else each.units,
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
    discredit((each for segment in written for each in segment.comparisons), overall)
    return written


def _named(segment: SegmentSums) -> str:
    if segment.rest:
        return f"{segment.tag} has one of its rarer values"
    if segment.value is None:
        return f"{segment.tag} is not given"
    return f"{segment.tag} is {json.dumps(segment.value, ensure_ascii=False)}"
