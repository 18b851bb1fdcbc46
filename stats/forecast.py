"""How much more data would settle a question, if the estimates stayed as they are."""

from collections.abc import Callable
from math import sqrt

from .effects import Effect
from .sequences import Confidence

_MOST_GROWTH = 10_000.0
_HALVINGS = 16


def growth_until(
    settled: Callable[[float], bool], users: int, confidence: Confidence
) -> float | None:
    """The least multiple of today's data that settles it; None if that is out of reach."""
    low, high = 1.0, _MOST_GROWTH
    if settled(low):
        return low
    # Past a horizon, the test is wider again.
    if (edge := (confidence.horizon or 0) / users) > 1 and settled(edge):
        high = edge
    elif not settled(high):
        return None
    for _ in range(_HALVINGS):
        middle = sqrt(low * high)
        low, high = (low, middle) if settled(middle) else (middle, high)
    return high


def growth_to_decide(
    effect: Effect, sign: int, min_lift: float | None, confidence: Confidence
) -> float | None:
    """Until the interval leaves out 0, or the smallest lift worth shipping."""
    lift = sign * effect.difference
    distance = max(abs(lift), (min_lift or 0) - lift)
    return growth_until(
        lambda times: effect.radius(confidence, times) < distance, effect.users, confidence
    )
