"""Takes out of each unit's value what its past predicts: a regression with one slope for all."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .effects import MIN_EPOCH_USERS, ByEpoch
from .guardrails import differs
from .moments import Moments, total
from .sequences import Confidence

# Earlier values that differ between the variants were touched by the draw, and would bias them.
_BALANCE = Confidence(0.01)


class Returning(NamedTuple):
    """Those of one arm and epoch who have both a value and an earlier one."""

    earlier: Moments
    value: Moments
    # The value minus the earlier one.
    change: Moments


class _Stratum(NamedTuple):
    """One arm in one epoch. `d` is 1 for a unit with a past, and `x` its earlier value, or 0."""

    y: Moments
    d: Moments
    x: Moments
    # Summed products of the distances from the means.
    dx: float
    dy: float
    xy: float


def adjusted(arms: Sequence[ByEpoch], pasts: Sequence[Mapping[int, Returning]]) -> list[ByEpoch]:
    """Each arm's values, as if all arms had had the same past. The first arm is the control.

    They come back as they are where too few have a past, or where the arms' pasts differ.
    """
    earlier = [{epoch: each.earlier for epoch, each in past.items()} for past in pasts]
    everyone = total(each for arm in earlier for each in arm.values())
    is_uneven = any(differs(earlier[0], arm, 0, 0, _BALANCE) for arm in earlier[1:])
    if everyone.n < 2 * MIN_EPOCH_USERS or is_uneven:
        return list(arms)
    strata = [
        {epoch: _stratum(y, past.get(epoch), everyone.mean) for epoch, y in arm.items() if y.n}
        for arm, past in zip(arms, pasts, strict=True)
    ]
    step, slope = _coefficients([stratum for arm in strata for stratum in arm.values()])

    def without_the_past(stratum: _Stratum, epoch: int) -> Moments:
        d, x = (total(getattr(a[epoch], name) for a in strata if epoch in a) for name in "dx")
        mean = stratum.y.mean - step * (stratum.d.mean - d.mean) - slope * (stratum.x.mean - x.mean)
        explained = 2 * (step * stratum.dy + slope * stratum.xy - step * slope * stratum.dx)
        squares = (
            stratum.y.squares
            - explained
            + step**2 * stratum.d.squares
            + slope**2 * stratum.x.squares
        )
        return Moments(stratum.y.n, mean, max(squares, 0.0))

    return [
        {epoch: without_the_past(stratum, epoch) for epoch, stratum in a.items()} for a in strata
    ]


def _stratum(y: Moments, past: Returning | None, centre: float) -> _Stratum:
    if past is None:
        return _Stratum(y, Moments(y.n), Moments(y.n), 0, 0, 0)
    n, new, x = past.value.n, Moments(y.n - past.value.n), past.earlier.mean - centre
    within = (past.earlier.squares + past.value.squares - past.change.squares) / 2
    dy = n * (past.value.mean - y.mean)
    d, earlier = Moments(n, 1) + new, Moments(n, x, past.earlier.squares) + new
    return _Stratum(y, d, earlier, x * d.squares, dy, within + x * dy)


def _coefficients(strata: list[_Stratum]) -> tuple[float, float]:
    """Least squares within the strata: for having a past, and for its value."""
    dd, xx = sum(each.d.squares for each in strata), sum(each.x.squares for each in strata)
    dx, dy, xy = (sum(getattr(each, name) for each in strata) for name in ("dx", "dy", "xy"))
    shared = dx / dd if dd else 0.0
    spread = xx - shared * dx
    # Earlier values that differ only by rounding predict nothing.
    slope = (xy - shared * dy) / spread if spread > 1e-12 * xx else 0.0
    return (dy - slope * dx) / dd if dd else 0.0, slope
