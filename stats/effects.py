"""The difference between two arms, compared within each epoch and then combined."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from math import sqrt

from .moments import Moments
from .paired import Paired
from .sequences import Confidence, Interval

MIN_EPOCH_USERS = 10

ByEpoch = Mapping[int, Moments]


class Unknown(StrEnum):
    """Why something cannot be computed."""

    NO_DATA = "no_data"
    TOO_FEW_USERS = "too_few_users"
    NO_VARIANCE = "no_variance"
    TOO_FEW_AUDITS = "too_few_audits"


@dataclass(frozen=True)
class Effect:
    difference: float
    variance: float
    control_users: int
    variant_users: int
    # They are the same users.
    is_paired: bool = False

    @property
    def users(self) -> int:
        return self.variant_users + (0 if self.is_paired else self.control_users)

    def radius(self, confidence: Confidence, growth: float = 1) -> float:
        """Half the interval's width, now or with `growth` times the users."""
        return confidence.two_sided(self.users * growth) * sqrt(self.variance / growth)


def compare(control: ByEpoch, variant: ByEpoch, control_factor: float = 1) -> Effect | Unknown:
    """The variant's mean minus `control_factor` times the control's."""
    if not (any(arm.n for arm in control.values()) and any(arm.n for arm in variant.values())):
        return Unknown.NO_DATA
    if paired := {epoch: b.control for epoch, b in variant.items() if isinstance(b, Paired)}:
        control = paired
    epochs = [
        (control[epoch], variant[epoch])
        for epoch in sorted(control.keys() & variant.keys())
        if min(control[epoch].n, variant[epoch].n) >= MIN_EPOCH_USERS
    ]
    if not epochs:
        return Unknown.TOO_FEW_USERS
    sizes = [a.n * b.n / (a.n + b.n) for a, b in epochs]
    whole = sum(sizes)
    difference = variance = 0.0
    for size, (a, b) in zip(sizes, epochs, strict=True):
        difference += size / whole * (b.mean - control_factor * a.mean)
        variance += (size / whole) ** 2 * _variance(a, b, control_factor)
    users = sum(a.n for a, _ in epochs), sum(b.n for _, b in epochs)
    return Effect(difference, variance, *users, bool(paired))


def _variance(a: Moments, b: Moments, factor: float) -> float:
    if isinstance(b, Paired):
        return b.variance_of_the_gap(factor)
    # A small arm that has not met a rare event yet looks too certain: the pooled form is a floor.
    pooled = ((a.n - 1) * a.variance + (b.n - 1) * b.variance) / (a.n + b.n - 2)
    return max(
        factor**2 * a.variance / a.n + b.variance / b.n, pooled * (factor**2 / a.n + 1 / b.n)
    )


def interval(effect: Effect | Unknown, confidence: Confidence) -> Interval | Unknown:
    if isinstance(effect, Unknown):
        return effect
    if not effect.variance:
        return Unknown.NO_VARIANCE
    radius = effect.radius(confidence)
    return effect.difference - radius, effect.difference + radius
