"""Prediction-powered inference: random human audits take the judge's bias out of its scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

from .effects import ByEpoch, Effect, Unknown, compare
from .guardrails import differs
from .moments import Moments, Pairs, total
from .sequences import Confidence, Interval

MIN_AUDITS = 50
# Audits come in hundreds where users come in thousands, so their sequences are tuned apart.
AUDIT_TUNING = 400


@dataclass(frozen=True)
class Audited:
    """One arm in one epoch: an audited turn for some users, and the judge's means for the rest."""

    pairs: Pairs
    others: Moments
    # The audits beyond one a pair, where a pair is a group's.
    further: int = 0


AuditsByEpoch = Mapping[int, Audited]


def judge_weight(covariance: float, judge_variance: float, audited: int, others: int) -> float:
    """How far to lean on the judge: from 0, not at all, to 1."""
    if not (judge_variance and others):
        return 0.0
    return min(max(covariance / ((1 + audited / others) * judge_variance), 0.0), 1.0)


def corrected_mean(audited: Audited, weight: float) -> tuple[float, float]:
    """The mean that people would give to everything, and its variance."""
    pairs, others = audited.pairs, audited.others
    if others.n < 2:
        return pairs.human.mean, pairs.human.squares / pairs.n**2
    residual = pairs.human.squares - 2 * weight * pairs.products + weight**2 * pairs.judge.squares
    return (
        pairs.human.mean + weight * (others.mean - pairs.judge.mean),
        max(residual, 0.0) / pairs.n**2 + weight**2 * others.squares / others.n**2,
    )


def corrected_arm(arm: AuditsByEpoch) -> ByEpoch:
    """Each epoch as the plain sample, one value an audit, with its corrected mean and variance."""
    epochs = {number: each for number, each in arm.items() if each.pairs.n}
    if not (audits := sum(each.pairs.n for each in epochs.values())):
        return {}
    # One weight for the arm, from the spread within epochs. The judge's variance is that of the
    # audited turns: the others' is of users' means, which vary less.
    weight = judge_weight(
        sum(each.pairs.products for each in epochs.values()) / audits,
        sum(each.pairs.judge.variance * (each.pairs.n - 1) for each in epochs.values()) / audits,
        audits,
        total(each.others for each in epochs.values()).n,
    )
    corrected = {}
    for number, each in epochs.items():
        mean, variance = corrected_mean(each, weight)
        corrected[number] = Moments(each.pairs.n, mean, variance * each.pairs.n**2)
    return corrected


@dataclass(frozen=True)
class Correction:
    """What the audits of one metric say of two arms."""

    effect: Effect | Unknown = Unknown.TOO_FEW_AUDITS
    # As `corrected_arm` has them, once there is an effect.
    arms: tuple[ByEpoch, ByEpoch] = ({}, {})
    counts: tuple[int, int] = (0, 0)
    # The judge is shown to err more for one arm than for the other.
    judge_biased: bool = False


def correction_of(
    control: AuditsByEpoch, variant: AuditsByEpoch, span: float, confidence: Confidence
) -> Correction:
    counts = count_audits(control), count_audits(variant)
    biased = differs(judge_errors(control), judge_errors(variant), 0, span, confidence)
    if min(counts) >= MIN_AUDITS:
        arms = corrected_arm(control), corrected_arm(variant)
        if isinstance(effect := compare(*arms), Effect):
            return Correction(effect, arms, counts, biased)
    return Correction(counts=counts, judge_biased=biased)


def as_if_audited(judged: ByEpoch) -> ByEpoch:
    """The corrected arm that the fewest audits would give, if people bore the judge out.

    The judge is taken to explain half of the variance of their scores.
    """
    pooled = total(judged.values())
    return {1: Moments(MIN_AUDITS, pooled.mean, pooled.variance / 2 * (MIN_AUDITS - 1))}


def count_audits(arm: AuditsByEpoch) -> int:
    return sum(each.pairs.n + each.further for each in arm.values())


def judge_errors(arm: AuditsByEpoch) -> ByEpoch:
    return {number: each.pairs.error for number, each in arm.items()}


def bias_interval(pairs: Pairs, alpha: float) -> Interval | None:
    """Where the judge's mean error lies."""
    error = pairs.error
    if not error.variance:
        return None
    radius = Confidence(alpha, AUDIT_TUNING).two_sided(error.n) * sqrt(error.variance / error.n)
    return error.mean - radius, error.mean + radius


def correlation(pairs: Pairs) -> float | None:
    if not (pairs.human.variance and pairs.judge.variance):
        return None
    spread = sqrt(pairs.human.squares) * sqrt(pairs.judge.squares)
    return min(max(pairs.products / spread, -1.0), 1.0)
