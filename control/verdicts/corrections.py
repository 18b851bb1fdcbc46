"""What the audits add to the results: the judge's record, and the corrected effect."""

from collections import defaultdict
from statistics import fmean

from ...schemas.config.experiments import Experiment
from ...schemas.results.verdicts import AuditSummary, Comparison, Corrected
from ...sinks.analysis.epochs import periods_of
from ...sinks.analysis.plans import audited_metrics
from ...sinks.database import Row
from ...stats.agreement import share_near
from ...stats.correction import (
    MIN_AUDITS,
    Audited,
    AuditsByEpoch,
    bias_interval,
    corrected_arm,
    correlation,
    count_audits,
)
from ...stats.design import Design
from ...stats.effects import Effect, Unknown, interval
from ...stats.evidence import Evidence
from ...stats.moments import Moments, Pairs, total
from .facts import Facts
from .limits import scale_of


def audits_by_period(
    experiment: Experiment, label: str, metric: str, facts: Facts
) -> AuditsByEpoch:
    """Audits are few, so all epochs in a row with the same weights count as one."""
    everyone, period_of = facts.sums.variants[label].metrics.get(metric, {}), periods_of(experiment)
    periods = defaultdict(lambda: defaultdict(list))
    for audit in facts.audits.get((label, metric), []):
        periods[period_of[audit["epoch"]]][audit["unit"]].append(audit)
    return {
        period: Audited(
            Pairs.of(_pair(audits, facts.sums.by_group) for audits in units.values()),
            total(each for epoch, each in everyone.items() if period_of[epoch] == period)
            - Moments.of(
                e[0]["unit_mean"] for e in units.values() if e[0]["unit_mean"] is not None
            ),
            sum(map(len, units.values())) - len(units),
        )
        for period, units in periods.items()
    }


def _pair(audits: list[Row], by_group: bool) -> tuple[float, float]:
    """People's score of a unit, and the judge's. All of a group's audits tell the judge's error."""
    human, judge = (fmean(each[name] for each in audits) for name in ("value", "judge_score"))
    whole = audits[0]["unit_mean"] if by_group else None
    return (human, judge) if whole is None else (whole + human - judge, whole)


def summarise_audits(experiment: Experiment, label: str, facts: Facts) -> AuditSummary | None:
    """Of the first metric that has any."""
    metric = next((m for m in audited_metrics(experiment) if (label, m) in facts.audits), None)
    if metric is None:
        return None
    audits = facts.audits[label, metric]
    pairs = Pairs.of((each["value"], each["judge_score"]) for each in audits)
    errors = (each["judge_score"] - each["value"] for each in audits)
    return AuditSummary(
        metric=metric,
        count=pairs.n,
        agreement=share_near(errors, scale_of(experiment, metric).span or 1),
        correlation=correlation(pairs),
        bias=pairs.error.mean,
        bias_interval=bias_interval(pairs, experiment.plan.alpha),
        mean_answer_length=fmean(each["answer_length"] for each in audits),
        corrected_mean=_corrected_mean(audits_by_period(experiment, label, metric, facts)),
    )


def _corrected_mean(arm: AuditsByEpoch) -> float | None:
    if count_audits(arm) < MIN_AUDITS:
        return None
    corrected = corrected_arm(arm)
    users = [arm[epoch].pairs.n + arm[epoch].others.n for epoch in corrected]
    return fmean([each.mean for each in corrected.values()], users)


def correct(comparison: Comparison, design: Design, evidence: Evidence) -> None:
    """Adds the corrected effect to an audited metric's comparison."""
    correction = evidence.corrections[comparison.metric]
    comparison.judge_biased = correction.judge_biased
    comparison.audits_needed = evidence.audits_needed.get(comparison.metric)
    if isinstance(effect := correction.effect, Effect):
        bounds = interval(effect, design.audit_confidence)
        known = None if isinstance(bounds, Unknown) else bounds
        comparison.corrected = Corrected(difference=effect.difference, interval=known)
