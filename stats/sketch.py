"""A mergeable quantile sketch: DDSketch's logarithmic bins, accurate to 1%.

A sketch is a count per bin, so sketches merge by addition, also in SQL.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import ceil, log

_GAMMA = 1.01 / 0.99
_BINS_PER_LOG = 1 / log(_GAMMA)
# Smaller values share one bin, which reads as 0.
_SMALLEST = 1e-3
_ZERO_BIN = -1000


def sketch(values: Iterable[float]) -> Counter[int]:
    return Counter(
        [ceil(log(value) * _BINS_PER_LOG) if value >= _SMALLEST else _ZERO_BIN for value in values]
    )


def quantile(bins: Mapping[int, int], share: float) -> float | None:
    rank = share * (sum(bins.values()) - 1)
    seen = 0
    for index in sorted(bins):
        seen += bins[index]
        if seen > rank:
            return 0.0 if index == _ZERO_BIN else 2 * _GAMMA**index / (_GAMMA + 1)
    return None
