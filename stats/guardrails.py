"""Whether a variant does more harm than a margin allows."""

from dataclasses import dataclass
from math import copysign, sqrt
from typing import Literal

from .effects import ByEpoch, Effect, Unknown, compare
from .forecast import growth_until
from .moments import total
from .sequences import Confidence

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


@dataclass(frozen=True)
class Reading:
    state: State
    # How many times today's users would settle it, if the difference stayed as it is.
    growth: float | None = None
    # It is of the metric as corrected by audits.
    audited: bool = False


def read_guardrail(
    control: ByEpoch, variant: ByEpoch, margin: Margin, safe: Confidence, breach: Confidence
) -> Reading:
    sign, level = margin.scale.sign, total(control.values()).mean
    factor = 1 - sign * copysign(margin.size, level) if margin.relative else 1
    effect = compare(control, variant, factor)
    if isinstance(effect, Unknown):
        return Reading("unknown")
    excess = -sign * effect.difference - (0 if margin.relative else margin.size)
    span = _span(margin.scale, effect, level)
    confidence = breach if excess > 0 else safe
    if abs(excess) > _reach(effect, span, confidence):
        return Reading("breached" if excess > 0 else "safe")
    growth = growth_until(
        lambda times: abs(excess) > _reach(effect, span, confidence, times),
        effect.users,
        confidence,
    )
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
