"""Whether a variant alone is past a hard limit, whatever a few of either arm's users met with."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

from .caps import Bins, bin_of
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
    worse = -limit.scale.sign
    shares = Moments.of(map(limit.is_past, control)), Moments.of(map(limit.is_past, variant))
    # In an outage of both arms, one of them crosses the limit first. That is not its fault.
    is_alone = not limit.is_past(theirs.mean) and _leads(theirs, ours, _GAP, worse)
    # Nor is having one wild user more than are set aside, where the control has one fewer.
    plain = Moments.of(control), Moments.of(variant)
    is_real = _leads(*shares, _GAP) or _leads(*plain, _GAP, worse)
    return (is_alone and is_real) or far_more_are_past(*shares)


def far_more_are_past(control: Moments, variant: Moments) -> bool:
    """From each user as 1 if they are past the limit. How far past they are changes nothing."""
    return variant.mean > 2 * control.mean and _leads(control, variant, _GAP_IF_SHARED)


def only_a_few_are_past(control: Moments, variant: Moments) -> bool:
    """Likewise: whether the variant has no more than chance could give it of a rare hang."""
    return round(variant.n * variant.mean) <= LIMIT_USERS and not _leads(control, variant, _GAP)


def is_clearly_past(control: Moments, variant: Moments, limit: Limit) -> bool:
    """By their means: the control is within the limit, and the variant beyond doubt past it."""
    at_the_limit = Moments(variant.n, limit.value)
    return (
        min(control.n, variant.n) >= LIMIT_USERS
        and not limit.is_past(control.mean)
        and _leads(at_the_limit, variant, _GAP_IF_SHARED, -limit.scale.sign)
    )


def far_more_are_surely_past(control: Bins, variant: Bins, limit: Limit) -> bool:
    """Users in the limit's own bin may be on either side of it, so they speak for the variant."""

    def share(bins: Bins, if_unsure: bool) -> Moments:
        return total(
            Moments(each.n, if_unsure if at == bin_of(limit.value) else limit.is_past(each.mean))
            for at, each in bins.items()
        )

    theirs, ours = share(control, True), share(variant, False)
    return min(theirs.n, ours.n) >= LIMIT_USERS and far_more_are_past(theirs, ours)


def _without_wild(values: Sequence[float], limit: Limit) -> Moments:
    """With the few most extreme at either end set to the next, unless the scale bounds them."""
    if limit.scale.span:
        return Moments.of(values)
    ordered, few = sorted(values), min(len(values) // 5, LIMIT_USERS)
    low, high = ordered[few], ordered[-few - 1]
    return Moments.of(min(max(each, low), high) for each in ordered)


def _leads(control: Moments, variant: Moments, errors: float, sign: int = 1) -> bool:
    noise = sqrt(control.variance / control.n + variant.variance / variant.n)
    return sign * (variant.mean - control.mean) > errors * noise
