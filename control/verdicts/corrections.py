"""What the audits add to the results: the judge's record, and the corrected effect."""

from collections import defaultdict
from math import ceil
from statistics import fmean

from ...schemas.config.experiments import Experiment
from ...schemas.results.verdicts import AuditSummary, Comparison, Corrected
from ...stats.correction import (
    MIN_AUDITS,
    Audited,
    AuditsByEpoch,
    bias_interval,
    corrected_arm,
    correlation,
    count_audits,
)
from ...stats.effects import Unknown, interval
from ...stats.evidence import Arm, Design, Evidence
from ...stats.forecast import growth_to_decide
from ...stats.moments import Moments, Pairs
from .facts import Facts
from .limits import scale_of

# Two scores agree when they are no further apart than this share of the scale.
_AGREEMENT = 0.25


def audits_by_epoch(experiment: Experiment, label: str, facts: Facts) -> AuditsByEpoch:
    everyone = facts.sums.variants[label].metrics.get(experiment.plan.primary, {})
    epochs = defaultdict(list)
    for audit in facts.audits.get(label, []):
        epochs[audit["epoch"]].append(audit)
    return {
        epoch: Audited(
            Pairs.of((each["value"], each["judge_score"]) for each in audits),
            everyone.get(epoch, Moments())
            - Moments.of(each["user_mean"] for each in audits if each["user_mean"] is not None),
        )
        for epoch, audits in epochs.items()
    }


def summarise_audits(experiment: Experiment, label: str, facts: Facts) -> AuditSummary | None:
    if not (audits := facts.audits.get(label)):
        return None
    pairs = Pairs.of((each["value"], each["judge_score"]) for each in audits)
    near = _AGREEMENT * (scale_of(experiment, experiment.plan.primary).span or 1)
    return AuditSummary(
        count=pairs.n,
        agreement=fmean(abs(each["value"] - each["judge_score"]) <= near for each in audits),
        correlation=correlation(pairs),
        bias=pairs.error.mean,
        bias_interval=bias_interval(pairs, experiment.plan.alpha),
        mean_answer_length=fmean(each["answer_length"] for each in audits),
        corrected_mean=_corrected_mean(audits_by_epoch(experiment, label, facts)),
    )


def _corrected_mean(arm: AuditsByEpoch) -> float | None:
    if count_audits(arm) < MIN_AUDITS:
        return None
    corrected = corrected_arm(arm)
    users = [arm[epoch].pairs.n + arm[epoch].others.n for epoch in corrected]
    return fmean([each.mean for each in corrected.values()], users)


def correct(
    comparison: Comparison, design: Design, evidence: Evidence, control: Arm, variant: Arm
) -> None:
    """Adds the corrected effect to the primary metric's comparison."""
    comparison.judge_biased = evidence.judge_biased
    counts = count_audits(control.audits), count_audits(variant.audits)
    effect = evidence.corrected
    if isinstance(effect, Unknown):
        comparison.audits_needed = sum(max(MIN_AUDITS - count, 0) for count in counts) or None
        return
    bounds = interval(effect, design.audit_confidence)
    if isinstance(bounds, Unknown):
        comparison.corrected = Corrected(difference=effect.difference, interval=None)
        return
    comparison.corrected = Corrected(difference=effect.difference, interval=bounds)
    growth = growth_to_decide(effect, design.scale.sign, design.min_lift, design.audit_confidence)
    comparison.audits_needed = None if growth is None else ceil(sum(counts) * (growth - 1))
