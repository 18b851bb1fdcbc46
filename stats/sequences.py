"""Asymptotic confidence sequences: intervals that hold however often one looks."""

from dataclasses import dataclass, replace
from math import log, sqrt

# The number of users, in both arms, at which a sequence is tightest for its size. A running
# experiment depends on it, so it never changes.
TUNING = 2000

Interval = tuple[float, float]


@dataclass(frozen=True)
class Confidence:
    """A chance of ever being wrong, and the widths, in standard errors, that keep to it."""

    alpha: float
    tuning: float = TUNING
    # Where groups are the unit, how many users each has on average.
    group_size: float | None = None

    def shared_by(self, tests: int) -> "Confidence":
        return replace(self, alpha=self.alpha / max(tests, 1))

    def two_sided(self, n: float) -> float:
        x = self._information(n, self.alpha)
        return self._widened(sqrt(2 * (1 + 1 / x) * log(sqrt(1 + x) / self.alpha)), n)

    def one_sided(self, n: float) -> float:
        x = self._information(n, 2 * self.alpha)
        return self._widened(sqrt(2 * (1 + 1 / x) * log(1 + sqrt(1 + x) / (2 * self.alpha))), n)

    def unseen_share(self, n: float) -> float:
        """The largest share of users who can have an event that none of n has had.

        Each share is ruled out at one fixed n, so this too holds at every look.
        """
        return 1 - self.alpha ** (1 / n / (self.group_size or 1))

    def _widened(self, width: float, n: float) -> float:
        """Groups are few, so their variance is unsure: this is near to Student's t."""
        return width * (1 + (width**2 + 1) / (4 * max(n - 2, 1))) if self.group_size else width

    def _information(self, n: float, alpha: float) -> float:
        return n * (-2 * log(alpha) + log(1 - 2 * log(alpha))) / self.tuning
