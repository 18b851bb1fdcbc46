"""Whether a variant alone is past a hard limit, whatever a few of either arm's users met with."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

from .guardrails import Scale
from .moments import Moments, total

# A hard limit needs this many distinct users in each arm. So many may also be set aside as wild.
LIMIT_USERS = 10
# The gap between the arms, in standard errors. It must be clearer where both are past the limit.
_GAP, _GAP_IF_SHARED = 2.5, 3.5


class Limit(NamedTuple):
    value: float
    scale: Scale

    def is_past(self, value: float) -> bool:
        return self.scale.sign * (self.value - value) > 0

    def share_past(self, groups: Iterable[Moments]) -> Moments:
        """Each user as 1 or 0, from groups of users whose values are alike."""
        return total(Moments(each.n, float(self.is_past(each.mean))) for each in groups)


def passes_limit(control: Sequence[float], variant: Sequence[float], limit: Limit) -> bool:
    """From the value of each user who was there lately."""
    if min(len(control), len(variant)) < LIMIT_USERS:
        return False
    theirs, ours = _without_wild(control, limit), _without_wild(variant, limit)
    if not limit.is_past(ours.mean):
        return False
    # In an outage of both arms, one of them crosses the limit first. That is not its fault.
    if not limit.is_past(theirs.mean) and _are_apart(theirs, ours, _GAP):
        return True
    return far_more_are_past(*(Moments.of(map(limit.is_past, arm)) for arm in (control, variant)))


def far_more_are_past(control: Moments, variant: Moments) -> bool:
    """From each user as 1 if they are past the limit. How far past they are changes nothing."""
    return variant.mean > 2 * control.mean and _are_apart(control, variant, _GAP_IF_SHARED)


def _without_wild(values: Sequence[float], limit: Limit) -> Moments:
    """With the few most extreme at either end set to the next, unless the scale bounds them."""
    if limit.scale.span:
        return Moments.of(values)
    ordered, few = sorted(values), min(len(values) // 5, LIMIT_USERS)
    low, high = ordered[few], ordered[-few - 1]
    return Moments.of(min(max(each, low), high) for each in ordered)


def _are_apart(control: Moments, variant: Moments, errors: float) -> bool:
    noise = sqrt(control.variance / control.n + variant.variance / variant.n)
    return abs(variant.mean - control.mean) > errors * noise
