"""Whether a variant does more harm than a margin allows, or passes a hard limit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import copysign, sqrt
from typing import Literal, NamedTuple

from .effects import ByEpoch, Effect, Unknown, compare
from .forecast import growth_until
from .moments import Moments, total
from .sequences import Confidence

# A hard limit needs this many distinct users in each arm, and a gap of this many standard errors.
LIMIT_USERS = 10
LIMIT_ERRORS = 2.5
# Up to this many wild values widen that error by more than they add to the gap.
LIMIT_EXTREMES = 6

State = Literal["safe", "breached", "unknown"]


@dataclass(frozen=True)
class Scale:
    """Which way a metric is better, 1 or -1, and the width of its range if it has one."""

    sign: int = 1
    span: float | None = None


@dataclass(frozen=True)
class Margin:
    scale: Scale
    size: float
    relative: bool = False


class Limit(NamedTuple):
    value: float
    scale: Scale


@dataclass(frozen=True)
class Reading:
    state: State
    unknown: Unknown | None = None
    # How many times today's users would settle it, if the difference stayed as it is.
    growth: float | None = None


@dataclass(frozen=True)
class Recent:
    """One arm's users in a hard limit's window."""

    middle: Moments = field(default_factory=Moments)
    # In order: the LIMIT_EXTREMES + 1 lowest and highest values, or all if there are no more.
    ends: Sequence[float] = ()

    def pulled_in(self, count: int) -> Moments:
        """With the `count` most extreme values at either end set to the next one."""
        if len(self.ends) <= 2 * count:
            return self.middle + Moments.of(self.ends)
        low, high = self.ends[count], self.ends[-count - 1]
        return self.middle + Moments.of(min(max(each, low), high) for each in self.ends)


def read_guardrail(
    control: ByEpoch, variant: ByEpoch, margin: Margin, safe: Confidence, breach: Confidence
) -> Reading:
    sign, level = margin.scale.sign, total(control.values()).mean
    factor = 1 - sign * copysign(margin.size, level) if margin.relative else 1
    effect = compare(control, variant, factor)
    if isinstance(effect, Unknown):
        return Reading("unknown", effect)
    excess = -sign * effect.difference - (0 if margin.relative else margin.size)
    span = _span(margin.scale, effect, level)
    confidence = breach if excess > 0 else safe
    if abs(excess) > _reach(effect, span, confidence):
        return Reading("breached" if excess > 0 else "safe")
    growth = growth_until(lambda times: abs(excess) > _reach(effect, span, confidence, times))
    return Reading("unknown", growth=growth)


def is_worse(effect: Effect | Unknown, level: float, scale: Scale, confidence: Confidence) -> bool:
    """Also where each arm has one value for all its users, which gives no interval."""
    if isinstance(effect, Unknown):
        return False
    harm = -scale.sign * effect.difference
    if effect.variance:
        return harm > effect.radius(confidence)
    return harm > _reach(effect, _span(scale, effect, level), confidence.shared_by(2))


def differs(
    control: ByEpoch, variant: ByEpoch, tolerance: float, span: float, confidence: Confidence
) -> bool:
    """Whether the arms are shown to be further apart than `tolerance`, either way."""
    effect = compare(control, variant)
    if isinstance(effect, Unknown):
        return False
    return abs(effect.difference) - tolerance > _reach(effect, span, confidence.shared_by(2))


def _span(scale: Scale, effect: Effect, level: float) -> float:
    """With no range and no variance, a user who differs is taken to differ by about the value."""
    return scale.span or (0 if effect.variance else max(abs(level), 1))


def _reach(effect: Effect, span: float, confidence: Confidence, growth: float = 1) -> float:
    """How far the truth may lie to one side: by the variance, or by events not seen yet."""
    seen = confidence.one_sided(effect.users * growth) * sqrt(effect.variance / growth)
    fewest = min(effect.control_users, effect.variant_users)
    return max(seen, span * confidence.unseen_share(fewest * growth))


def is_past(value: float, limit: float, scale: Scale) -> bool:
    return scale.sign * (limit - value) > 0


def passes_limit(control: Moments, variant: Moments, limit: float, scale: Scale) -> bool:
    """Whether the variant alone is past the limit."""
    if min(control.n, variant.n) < LIMIT_USERS:
        return False
    if is_past(control.mean, limit, scale) or not is_past(variant.mean, limit, scale):
        return False
    # In an outage of both arms, one of them crosses the limit first. That is not its fault.
    noise = sqrt(control.variance / control.n + variant.variance / variant.n)
    return abs(variant.mean - control.mean) > LIMIT_ERRORS * noise


def means_past_limit(
    control: Recent, variant: Recent, limit: float, scale: Scale
) -> tuple[float, float] | None:
    """Both arms' means, if the variant passes the limit whatever its most extreme users did."""

    def passed(counts: tuple[int, int]) -> tuple[float, float] | None:
        arms = control.pulled_in(counts[0]), variant.pulled_in(counts[1])
        return (arms[0].mean, arms[1].mean) if passes_limit(*arms, limit, scale) else None

    def most(arm: Recent) -> int:
        return min(max((arm.middle.n + len(arm.ends)) // 10, 2), LIMIT_EXTREMES)

    plain = passed((0, 0))
    if scale.span:
        return plain
    if not is_past(variant.pulled_in(1).mean, limit, scale):
        return None
    robust = passed((1, 1)) or passed((most(control), most(variant)))
    return robust and (plain or robust)


def leans_past_limit(control: Recent, variant: Recent, limit: float, scale: Scale) -> bool:
    """Whether more users might show a limit passed: here it is, if only by chance."""
    controls, variants = control.pulled_in(0), variant.pulled_in(0)
    return bool(means_past_limit(control, variant, limit, scale)) or (
        min(controls.n, variants.n) >= LIMIT_USERS
        and is_past(variants.mean, limit, scale)
        and not is_past(controls.mean, limit, scale)
    )
