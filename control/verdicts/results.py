"""Writes the results document from an experiment's facts. Nothing here reads or writes."""

from dataclasses import replace
from datetime import timedelta
from math import ceil

from ...schemas.config.experiments import Experiment, StoredVariant
from ...schemas.durations import DAY
from ...schemas.results.verdicts import (
    Comparison,
    Coverage,
    Forecast,
    GuardrailResult,
    MetricSummary,
    Results,
    VariantResult,
    Verdict,
)
from ...sinks.analysis.plans import audited_metrics
from ...sinks.analysis.verdicts import Standing
from ...stats.checks import Check, Finding
from ...stats.decision import (
    Circumstances,
    Ruling,
    audits_wanted,
    decide,
    deciding_confidence,
    growth_needed,
    rests_on,
    standing_claims,
)
from ...stats.design import Arm, Design
from ...stats.effects import Unknown
from ...stats.evidence import Evidence, weigh
from ...stats.moments import total
from ..experiments.ramps import rollout_of
from .comparisons import arm_of, compare_on, design_of, discredit, for_challenger, write_segments
from .corrections import correct, summarise_audits
from .facts import Facts
from .health import problems_of, write_health
from .interactions import interactions
from .reasons import explained, problem, reason


def write_results(experiment: Experiment, facts: Facts) -> tuple[Results, Standing]:
    """And what the next round may take as shown."""
    shared = design_of(experiment, facts.quality, facts.sums)
    health, problems = write_health(experiment, facts), problems_of(experiment, facts)
    control, *challengers = (arm_of(experiment, each.label, facts) for each in experiment.variants)
    variants = [_describe(experiment, each, facts) for each in experiment.variants]
    is_unseen = facts.sums.is_paired and not facts.sums.mixed_users
    plan, elapsed = experiment.plan, max(_elapsed(experiment, facts), timedelta(0))
    comparisons, standing = [], {}
    for arm, stored, result in zip(challengers, experiment.variants[1:], variants[1:], strict=True):
        design = for_challenger(shared, arm.label, facts)
        evidence = _weigh(experiment, design, control, arm, facts)
        comparisons += (own := _compare(experiment, design, evidence, control, arm, facts))
        now = Circumstances(
            passed_limits=facts.passed_limits.get(arm.label, ()),
            ratio_alarm=bool(health.sample_ratio_alarm),
            problems=problems,
            too_early=elapsed < plan.min_duration,
            past_deadline=plan.max_duration is not None and elapsed >= plan.max_duration,
        )
        ruling = _rule(experiment, stored, design, evidence, now, facts)
        # What only a part of the events shows must be shown again by all of them.
        is_held = ruling.findings[0].check is Check.UNREAD_EVENTS
        standing[arm.label] = design.standing if is_held else standing_claims(design, evidence, now)
        ruling = explained(ruling, experiment, own, facts.daily_turns)
        result.decision, result.checks = ruling.decision, [e.check.value for e in ruling.findings]
        result.reason = stored.rollback_reason or reason(
            ruling, arm.label, facts.sums.noun, is_unseen
        )
        result.evidence = ruling.rests_on
        result.guardrails = _guardrails(experiment, stored, evidence, facts)
        if ruling.decision == "wait" and experiment.status == "running":
            result.forecast = _forecast(experiment, growth_needed(design, evidence), facts)
        # A disabled variant's users add no more values, so it drifts from the control.
        if not stored.disabled:
            health.problems += [problem(each, arm.label) for each in evidence.problems]
            health.warnings += [problem(each, arm.label) for each in evidence.warnings]
    results = Results(
        experiment=experiment.id,
        status=experiment.status,
        hypothesis=experiment.hypothesis,
        shadow=experiment.plan.shadow,
        primary=shared.primary,
        alpha=shared.alpha,
        horizon=shared.horizon,
        analysed_at=facts.now,
        verdict=_sum_up(shared, variants[1:], comparisons),
        variants=variants,
        comparisons=comparisons,
        health=health,
        segments=write_segments(experiment, facts.sums, facts.sums.segments, comparisons),
    )
    results.rollout = rollout_of(experiment, results)
    return results, standing


def _weigh(
    experiment: Experiment, design: Design, control: Arm, arm: Arm, facts: Facts
) -> Evidence:
    like_for_like = facts.like_for_like.get(arm.label, {})
    evidence = weigh(design, control, arm, facts.sums.units, like_for_like.get)
    for each in interactions(experiment, design, arm.label, facts):
        is_harm = each.check is Check.HARMFUL_TOGETHER
        (evidence.harmed_metrics if is_harm else evidence.warnings).append(each)
    return evidence


def _compare(
    experiment: Experiment, design: Design, evidence: Evidence, control: Arm, arm: Arm, facts: Facts
) -> list[Comparison]:
    comparisons, seen = [], sorted(control.metrics.keys() | arm.metrics.keys())
    # A shadow cannot make anyone stay.
    seen = [each for each in seen if each != "turns" or not experiment.plan.shadow]
    for metric in dict.fromkeys([*experiment.plan.deciding_metrics, *seen]):
        is_primary = metric == design.primary
        confidence = deciding_confidence(design, evidence) if is_primary else design.confidence
        both = facts.sums.variants[control.label], facts.sums.variants[arm.label]
        comparisons.append(compare_on(metric, facts.better[metric], arm.label, *both, confidence))
        if metric in audited_metrics(experiment):
            correct(comparisons[-1], design, evidence)
    discredit(comparisons, comparisons)
    return comparisons


def _elapsed(experiment: Experiment, facts: Facts) -> timedelta:
    """Below 0 until `starts_at`."""
    return (experiment.ended_at or facts.now) - (experiment.plan.starts_at or experiment.started_at)


def _describe(experiment: Experiment, variant: StoredVariant, facts: Facts) -> VariantResult:
    sums = facts.sums.variants[variant.label]
    pooled = {metric: total(epochs.values()) for metric, epochs in sorted(sums.metrics.items())}
    is_shadow = facts.sums.is_paired and variant != experiment.control
    return VariantResult(
        label=variant.label,
        weight=variant.weight,
        disabled=variant.disabled,
        users=sums.users,
        groups=sums.units.total() if facts.sums.by_group else None,
        turns=sums.counts["turns"],
        fallbacks=sums.fallbacks,
        shadow_turns=sums.shadows if is_shadow else None,
        shadow_cost_usd=sums.shadow_usd,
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
    now: Circumstances,
    facts: Facts,
) -> Ruling:
    if variant.rollback_reason:
        return Ruling(
            "roll_back",
            [Finding(Check.ROLLED_BACK)],
            variant.rollback_evidence or rests_on(design, evidence),
        )
    ruling = decide(design, evidence, now)
    is_new = ruling.decision != facts.announced.get(variant.label)
    # A rollback waits for nothing: each moment of it exposes more users.
    if ruling.decision in ("ship", "keep_control") and is_new and not facts.is_caught_up:
        ruling = Ruling("wait", [Finding(Check.UNREAD_EVENTS)], ruling.rests_on)
    if variant.disabled and ruling.decision in ("wait", "ship"):
        return Ruling("keep_control", [Finding(Check.DISABLED)], ruling.rests_on)
    if experiment.status != "running" and ruling.decision == "wait":
        return Ruling("wait", [Finding(Check.ENDED)], ruling.rests_on)
    is_served = experiment.status == "running" and not variant.disabled
    if (
        is_served
        and (ruling.decision, ruling.rests_on) == ("roll_back", "judge")
        and not experiment.auto_rollback
    ):
        harm, *_ = ruling.findings
        advice = [*ruling.findings, Finding(Check.ADVICE), *audits_wanted(evidence, harm.metric)]
        return replace(ruling, findings=advice)
    return ruling


def _guardrails(
    experiment: Experiment, variant: StoredVariant, evidence: Evidence, facts: Facts
) -> list[GuardrailResult]:
    # A limit that rolled a variant back stays passed, though its window has emptied.
    now = (e.metric for e in (*facts.passed_limits.get(variant.label, ()), *evidence.passed_limits))
    found, passed_limits = [], {*variant.passed_limits, *now}
    for guardrail in experiment.plan.guardrails:
        passed = guardrail.metric in passed_limits
        reading = evidence.guardrails.get(guardrail.metric)
        state = "breached" if passed else reading.state if reading else "safe"
        in_doubt = guardrail.metric in (each.metric for each in evidence.over_limits) or (
            guardrail.metric in evidence.audited
            and isinstance(evidence.corrections[guardrail.metric].effect, Unknown)
        )
        if state == "safe" and in_doubt:
            state = "unknown"
        found.append(GuardrailResult(**guardrail.model_dump(), state=state, limit_passed=passed))
    return found


def _forecast(experiment: Experiment, growth: float | None, facts: Facts) -> Forecast:
    # Nothing says that more groups will come.
    if growth is None or (facts.sums.by_group and growth > 1):
        return Forecast(users=None, days=None, judge_tokens=None, judge_usd=None)
    plan, sums, elapsed = experiment.plan, facts.sums, _elapsed(experiment, facts)
    more = growth - 1
    # Users who entered before the launch came over twice their mean lead.
    before = timedelta(seconds=2 * sums.early.mean * sums.early.n / sums.units)
    left = max(
        (elapsed + before).total_seconds() * more, (plan.min_duration - elapsed).total_seconds()
    )
    return Forecast(
        users=ceil(sums.users * more),
        days=max(left, 0) / DAY,
        judge_tokens=ceil(sums.judge_tokens * more),
        judge_usd=None if sums.judge_usd is None else sums.judge_usd * more,
    )


def _sum_up(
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
    assert first.decision and first.reason and first.evidence
    named = first.label if first.decision in ("ship", "roll_back") else None
    return Verdict(
        decision=first.decision, variant=named, reason=first.reason, evidence=first.evidence
    )
