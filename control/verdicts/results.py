"""Writes the results document from an experiment's facts. Nothing here reads or writes."""

from datetime import timedelta
from math import ceil

from ...schemas.config.experiments import Experiment, StoredVariant
from ...schemas.metrics import is_judged
from ...schemas.results.verdicts import (
    Comparison,
    Coverage,
    Forecast,
    GuardrailResult,
    MetricSummary,
    RestsOn,
    Results,
    VariantResult,
    Verdict,
)
from ...stats.checks import Check, Finding
from ...stats.decision import Circumstances, Ruling, decide, deciding_confidence, growth_needed
from ...stats.evidence import Design, Evidence, weigh
from ...stats.moments import total
from ..experiments.ramps import rollout_of
from .comparisons import arm_of, compare_on, design_of, write_segments
from .corrections import correct, summarise_audits
from .facts import Facts
from .health import problems_of, write_health
from .reasons import problem, reason

_DAY = timedelta(days=1)


def write_results(experiment: Experiment, facts: Facts) -> Results:
    design, health = design_of(experiment), write_health(experiment, facts)
    control, *challengers = (arm_of(experiment, each.label, facts) for each in experiment.variants)
    variants = [_describe(experiment, each, facts) for each in experiment.variants]
    comparisons = []
    for arm, stored, result in zip(challengers, experiment.variants[1:], variants[1:], strict=True):
        evidence = weigh(design, control, arm, facts.sums.users)
        ruling = _rule(experiment, stored, design, evidence, facts, health.sample_ratio_alarm)
        result.decision, result.checks = ruling.decision, [e.check.value for e in ruling.findings]
        result.reason = stored.rollback_reason or reason(ruling, arm.label)
        result.guardrails = _guardrails(experiment, stored, evidence, facts)
        if ruling.decision == "wait" and experiment.status == "running":
            result.forecast = _forecast(experiment, growth_needed(design, evidence), facts)
        seen = sorted(control.metrics.keys() | arm.metrics.keys())
        for metric in dict.fromkeys([*experiment.plan.deciding_metrics, *seen]):
            is_primary = metric == design.primary
            confidence = deciding_confidence(design, evidence) if is_primary else design.confidence
            both = control.metrics, arm.metrics
            comparison = compare_on(metric, facts.better[metric], arm.label, *both, confidence)
            if is_primary and is_judged(metric):
                correct(comparison, design, evidence, control, arm)
            comparisons.append(comparison)
        # A disabled variant's users add no more values, so it drifts from the control.
        if not stored.disabled:
            health.problems += [problem(each, arm.label) for each in evidence.problems]
            health.warnings += [problem(each, arm.label) for each in evidence.warnings]
    results = Results(
        experiment=experiment.id,
        status=experiment.status,
        primary=design.primary,
        alpha=design.alpha,
        analysed_at=facts.now,
        verdict=_sum_up(experiment, design, variants[1:], comparisons),
        variants=variants,
        comparisons=comparisons,
        health=health,
        segments=write_segments(experiment, facts.sums.segments),
    )
    results.rollout = rollout_of(experiment, results)
    return results


def _elapsed(experiment: Experiment, facts: Facts) -> timedelta:
    """Below 0 until `starts_at`."""
    return (experiment.ended_at or facts.now) - (experiment.plan.starts_at or experiment.started_at)


def _describe(experiment: Experiment, variant: StoredVariant, facts: Facts) -> VariantResult:
    sums = facts.sums.variants[variant.label]
    pooled = {metric: total(epochs.values()) for metric, epochs in sorted(sums.metrics.items())}
    return VariantResult(
        label=variant.label,
        weight=variant.weight,
        disabled=variant.disabled,
        users=sums.users.total(),
        turns=sums.counts["turns"],
        fallbacks=sums.fallbacks,
        metrics={
            metric: MetricSummary(
                users=each.n, count=sums.counts[metric], mean=each.mean, capped=sums.capped[metric]
            )
            for metric, each in pooled.items()
        },
        judging={
            name: Coverage(sampled=each.total(), **each) for name, each in sums.judgments.items()
        },
        audits=summarise_audits(experiment, variant.label, facts),
    )


def _rule(
    experiment: Experiment,
    variant: StoredVariant,
    design: Design,
    evidence: Evidence,
    facts: Facts,
    ratio_alarm: bool | None,
) -> Ruling:
    if variant.rollback_reason:
        return Ruling("roll_back", [Finding(Check.ROLLED_BACK)])
    plan, elapsed = experiment.plan, max(_elapsed(experiment, facts), timedelta(0))
    circumstances = Circumstances(
        passed_limit=next(iter(facts.limits.passed.get(variant.label, ())), None),
        ratio_alarm=bool(ratio_alarm),
        problems=problems_of(facts),
        too_early=elapsed < plan.min_duration,
        past_deadline=plan.max_duration is not None and elapsed >= plan.max_duration,
    )
    ruling = decide(design, evidence, circumstances)
    if variant.disabled and ruling.decision in ("wait", "ship"):
        return Ruling("keep_control", [Finding(Check.DISABLED)])
    if experiment.status != "running" and ruling.decision == "wait":
        return Ruling("wait", [Finding(Check.ENDED)])
    return ruling


def _guardrails(
    experiment: Experiment, variant: StoredVariant, evidence: Evidence, facts: Facts
) -> list[GuardrailResult]:
    # A limit that rolled a variant back stays passed, though its window has emptied.
    now = (each.metric for each in facts.limits.passed.get(variant.label, ()))
    found, passed_limits = [], {*variant.passed_limits, *now}
    for guardrail in experiment.plan.guardrails:
        passed = guardrail.metric in passed_limits
        reading = evidence.guardrails.get(guardrail.metric)
        state = "breached" if passed else reading.state if reading else "safe"
        if state == "safe" and guardrail.metric in (each.metric for each in evidence.over_limits):
            state = "unknown"
        found.append(GuardrailResult(**guardrail.model_dump(), state=state, limit_passed=passed))
    return found


def _forecast(experiment: Experiment, growth: float | None, facts: Facts) -> Forecast:
    if growth is None:
        return Forecast(users=None, days=None, judge_tokens=None, judge_usd=None)
    plan, sums, elapsed = experiment.plan, facts.sums, _elapsed(experiment, facts)
    more = growth - 1
    # Users who entered before the launch came over twice their mean lead.
    before = timedelta(seconds=2 * sums.early.mean * sums.early.n / sums.users)
    days = max((elapsed + before) / _DAY * more, (plan.min_duration - elapsed) / _DAY, 0)
    return Forecast(
        users=ceil(sums.users * more),
        days=days,
        judge_tokens=ceil(sums.judge_tokens * more),
        judge_usd=None if sums.judge_usd is None else sums.judge_usd * more,
    )


def _sum_up(
    experiment: Experiment,
    design: Design,
    challengers: list[VariantResult],
    comparisons: list[Comparison],
) -> Verdict:
    """The decision that most needs a person; among variants to ship, the best."""
    primary = {each.variant: each for each in comparisons if each.metric == design.primary}
    lifts = {
        label: design.scale.sign * ((each.corrected or each).difference or 0)
        for label, each in primary.items()
    }
    order = ("ship", "roll_back", "invalid", "wait", "rolled back", "keep_control")

    def rank(variant: VariantResult) -> tuple[int, float]:
        settled = variant.decision == "roll_back" and variant.disabled
        return order.index("rolled back" if settled else variant.decision), -lifts[variant.label]

    first = min(challengers, key=rank)
    assert first.decision and first.reason
    named = first.label if first.decision in ("ship", "roll_back") else None
    evidence = _rests_on(experiment, design, first, primary[first.label])
    return Verdict(decision=first.decision, variant=named, reason=first.reason, evidence=evidence)


def _rests_on(
    experiment: Experiment, design: Design, variant: VariantResult, primary: Comparison
) -> RestsOn:
    if not experiment.is_opinion:
        return "measured"
    if not (design.require_audits or primary.judge_biased):
        return "judge"
    # Harm rolls back by the judge's word too, where audits are required for "ship".
    breached = any(each.state == "breached" for each in variant.guardrails)
    bounds = primary.corrected and primary.corrected.interval
    confirmed = bounds and all(design.scale.sign * end < 0 for end in bounds)
    return "judge" if variant.decision == "roll_back" and not (breached or confirmed) else "audited"
