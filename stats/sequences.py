"""Asymptotic confidence sequences: intervals that hold however often one looks."""

from dataclasses import dataclass, replace
from functools import cache
from math import inf, log, sqrt
from statistics import NormalDist

# The number of users, in both arms, at which a sequence is tightest for its size. A running
# experiment depends on it, so it never changes.
TUNING = 2000

# The share of alpha that is spent up to a horizon.
_UP_TO_THE_HORIZON = 0.8

Interval = tuple[float, float]


@dataclass(frozen=True)
class Confidence:
    """A chance of ever being wrong, and the widths, in standard errors, that keep to it."""

    alpha: float
    tuning: float = TUNING
    # Where groups are the unit, how many users each has on average.
    group_size: float | None = None
    # A size that was fixed before the data. The rest of alpha goes on past it.
    horizon: float | None = None
    # For what has been shown already, and needs only not to be overturned.
    widest: float = inf

    def shared_by(self, tests: int) -> "Confidence":
        return replace(self, alpha=self.alpha / max(tests, 1))

    def two_sided(self, n: float) -> float:
        alpha = self._alpha_of_the_sequence
        x = self._information(n, alpha)
        return self._narrowest(sqrt(2 * (1 + 1 / x) * log(sqrt(1 + x) / alpha)), n, sides=2)

    def one_sided(self, n: float) -> float:
        alpha = 2 * self._alpha_of_the_sequence
        x = self._information(n, alpha)
        return self._narrowest(sqrt(2 * (1 + 1 / x) * log(1 + sqrt(1 + x) / alpha)), n, sides=1)

    def unseen_share(self, n: float) -> float:
        """The largest share of users who can have an event that none of n has had.

        Each share is ruled out at one fixed n, so this too holds at every look.
        """
        return 1 - self.alpha ** (1 / n / (self.group_size or 1))

    @property
    def _alpha_of_the_sequence(self) -> float:
        return self.alpha * (1 - _UP_TO_THE_HORIZON) if self.horizon else self.alpha

    def _narrowest(self, width: float, n: float, sides: int) -> float:
        if self.horizon and n <= self.horizon + 0.5:
            # A random walk touches a level by some time twice as often as it is past it then.
            level = _quantile(_UP_TO_THE_HORIZON * self.alpha / sides / 2)
            width = min(width, level * sqrt(self.horizon / n))
        if self.group_size:
            # Groups are few, so their variance is unsure: this is near to Student's t.
            width *= 1 + (width**2 + 1) / (4 * max(n - 2, 1))
        return min(width, self.widest)

    def _information(self, n: float, alpha: float) -> float:
        return n * (-2 * log(alpha) + log(1 - 2 * log(alpha))) / self.tuning


@cache
def _quantile(tail: float) -> float:
    return -NormalDist().inv_cdf(tail)
