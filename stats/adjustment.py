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


class _Cell(NamedTuple):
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
    cells = [
        {epoch: _cell(y, past.get(epoch), everyone.mean) for epoch, y in arm.items() if y.n}
        for arm, past in zip(arms, pasts, strict=True)
    ]
    step, slope = _coefficients([cell for arm in cells for cell in arm.values()])

    def without_the_past(cell: _Cell, epoch: int) -> Moments:
        d, x = (total(getattr(a[epoch], name) for a in cells if epoch in a) for name in "dx")
        mean = cell.y.mean - step * (cell.d.mean - d.mean) - slope * (cell.x.mean - x.mean)
        explained = 2 * (step * cell.dy + slope * cell.xy - step * slope * cell.dx)
        squares = cell.y.squares - explained + step**2 * cell.d.squares + slope**2 * cell.x.squares
        return Moments(cell.y.n, mean, max(squares, 0.0))

    return [{epoch: without_the_past(cell, epoch) for epoch, cell in a.items()} for a in cells]


def _cell(y: Moments, past: Returning | None, centre: float) -> _Cell:
    if past is None:
        return _Cell(y, Moments(y.n), Moments(y.n), 0, 0, 0)
    n, new, x = past.value.n, Moments(y.n - past.value.n), past.earlier.mean - centre
    within = (past.earlier.squares + past.value.squares - past.change.squares) / 2
    dy = n * (past.value.mean - y.mean)
    d, earlier = Moments(n, 1) + new, Moments(n, x, past.earlier.squares) + new
    return _Cell(y, d, earlier, x * d.squares, dy, within + x * dy)


def _coefficients(cells: list[_Cell]) -> tuple[float, float]:
    """Least squares within the cells: for having a past, and for its value."""
    dd, xx = sum(each.d.squares for each in cells), sum(each.x.squares for each in cells)
    dx, dy, xy = (sum(getattr(each, name) for each in cells) for name in ("dx", "dy", "xy"))
    shared = dx / dd if dd else 0.0
    spread = xx - shared * dx
    # Earlier values that differ only by rounding predict nothing.
    slope = (xy - shared * dy) / spread if spread > 1e-12 * xx else 0.0
    return (dy - slope * dx) / dd if dd else 0.0, slope
