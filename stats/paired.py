"""Two answers to each question: those of a shadow, and those of the offline gate."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from .agreement import mean_error
from .moments import NEGLIGIBLE, Moments

# (1.96 + 0.84)²: a 95% interval clears the margin in 80% of runs where nothing changed.
_POWER_FACTOR = 7.8


@dataclass(frozen=True, kw_only=True)
class Paired(Moments):
    """A challenger's values, each of which is compared with the same unit's in the control."""

    control: Moments
    # The challenger's minus the control's.
    change: Moments

    @classmethod
    def beside(cls, control: Moments, value: Moments, change: Moments) -> "Paired":
        return cls(value.n, value.mean, value.squares, control=control, change=change)

    def variance_of_the_gap(self, factor: float) -> float:
        """Of the mean of the challenger's minus `factor` times the control's."""
        a, b, d = self.control.variance, self.variance, self.change.variance
        variance = factor * d + (1 - factor) * (b - factor * a)
        # Where all pairs differ alike, it is as if one of them had not differed.
        return max(variance, self.change.mean**2 / self.n) / self.n


@dataclass(frozen=True)
class PairedDifference:
    """The mean of candidate minus baseline, with its 95% t interval."""

    mean: float
    low: float
    high: float
    deviation: float

    def cases_needed(self, margin: float) -> int | None:
        """About how many pairs would rule out a fall of `margin`; none can rule out a fall of 0."""
        if margin <= NEGLIGIBLE:
            return None
        return math.ceil(_POWER_FACTOR * self.deviation**2 / margin**2)


def paired_difference(differences: Sequence[float]) -> PairedDifference | None:
    """None for fewer than two pairs, which have no variance."""
    if len(differences) < 2:
        return None
    mean, bounds = mean_error(differences)
    assert bounds
    return PairedDifference(mean, *bounds, statistics.stdev(differences))
