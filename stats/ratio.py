"""A sequential test that users are split as the weights say."""

from collections.abc import Iterable, Sequence
from math import lgamma, log

_CONCENTRATION = 100
_ALARM = log(1000)

# The (weight, new users) of each arm in one epoch.
Arms = Sequence[tuple[float, int]]


def log_evidence(arms: Arms) -> float:
    """The log e-value against the weights. An arm without weight has no share to miss."""
    whole = sum(weight for weight, _ in arms)
    shares = [(weight / whole, users) for weight, users in arms if weight and weight / whole]
    evidence = lgamma(_CONCENTRATION) - lgamma(_CONCENTRATION + sum(users for _, users in shares))
    for share, users in shares:
        prior = _CONCENTRATION * share
        evidence += lgamma(prior + users) - lgamma(prior) - users * log(share)
    return evidence


def ratio_alarm(epochs: Iterable[Arms]) -> bool:
    return sum(map(log_evidence, epochs)) > _ALARM
