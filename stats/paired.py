"""The paired comparison behind the offline gate. It needs scipy, which a server may lack."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# (1.96 + 0.84)²: a 95% interval clears the margin in 80% of runs where nothing changed.
_POWER_FACTOR = 7.8


@dataclass(frozen=True)
class PairedDifference:
    """The mean of candidate minus baseline, with its 95% t interval."""

    mean: float
    low: float
    high: float
    deviation: float

    def cases_needed(self, margin: float) -> int | None:
        """About how many pairs would rule out a fall of `margin`; none can rule out a fall of 0."""
        return math.ceil(_POWER_FACTOR * self.deviation**2 / margin**2) if margin > 1e-9 else None


def paired_difference(differences: Sequence[float]) -> PairedDifference | None:
    """None for fewer than two pairs, which have no variance."""
    # Slow to import, and only a run with a baseline needs it.
    from scipy.special import stdtrit

    count = len(differences)
    if count < 2:
        return None
    mean, deviation = statistics.fmean(differences), statistics.stdev(differences)
    reach = float(stdtrit(count - 1, 0.975)) * deviation / math.sqrt(count)
    return PairedDifference(mean, mean - reach, mean + reach, deviation)
