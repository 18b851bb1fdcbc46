"""How a judge's scores agree with people's, with 95% intervals. Each turn is another user's."""

from collections.abc import Iterable, Sequence
from math import atanh, sqrt, tanh
from statistics import NormalDist, correlation, fmean, pvariance, stdev

from .moments import NEGLIGIBLE

Estimate = tuple[float, tuple[float, float] | None]

# Two scores agree when they are no further apart than this share of the scale.
NEAR = 0.25

_UPPER = 0.975
_Z = NormalDist().inv_cdf(_UPPER)


def share_near(errors: Iterable[float], span: float) -> float:
    # Scores that were mapped from one scale to another miss round numbers.
    return fmean(abs(each) <= NEAR * span + NEGLIGIBLE for each in errors)


def agreement(errors: Sequence[float], span: float) -> Estimate:
    """With Wilson's interval."""
    n, share = len(errors), share_near(errors, span)
    middle = (n * share + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * sqrt(n * share * (1 - share) + _Z**2 / 4) / (n + _Z**2)
    return share, (max(0.0, middle - reach), min(1.0, middle + reach))


def concordance(human: Sequence[float], judge: Sequence[float]) -> float:
    """Lin's: 1 if the scores are the same, and 0 if they are no nearer than when shuffled."""
    apart = fmean((a - b) ** 2 for a, b in zip(human, judge, strict=True))
    by_chance = pvariance(human) + pvariance(judge) + (fmean(human) - fmean(judge)) ** 2
    return 1 - apart / by_chance if by_chance else 1.0


def pearson(human: Sequence[float], judge: Sequence[float]) -> Estimate | None:
    """With Fisher's interval. None where either side never varies."""
    if len(set(human)) < 2 or len(set(judge)) < 2:
        return None
    r = max(-1.0, min(1.0, correlation(human, judge)))
    if len(human) < 4:
        return r, None
    if abs(r) == 1:
        return r, (r, r)
    reach = _Z / sqrt(len(human) - 3)
    return r, (tanh(atanh(r) - reach), tanh(atanh(r) + reach))


def mean_error(errors: Sequence[float]) -> Estimate:
    """With Student's interval."""
    # scipy takes a second to import.
    from scipy.special import stdtrit

    n, mean = len(errors), fmean(errors)
    if n < 2:
        return mean, None
    reach = float(stdtrit(n - 1, _UPPER)) * stdev(errors) / sqrt(n)
    return mean, (mean - reach, mean + reach)
