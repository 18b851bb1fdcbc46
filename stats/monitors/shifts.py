"""Finds a fall, a recovery or a silence among the latest values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean, median_low, pstdev
from typing import NamedTuple

from ..durations import DAY, WEEK
from .baselines import FEWEST_USERS, Baseline
from .past import KEPT, VALUES_A_USER, Value

LOOKED_AT = 500
# The share of an alert's evidence that ends it.
_RECOVERY = 2 / 3

SHORTEST_SILENCE = 900
# A visit is one user's turns in so many seconds.
VISIT = 600
_MISSED_VISITS = 15
# This share of a silence is not compared at either end, because habits move.
_MARGIN = 0.1

Span = tuple[float, float]


class Shift(NamedTuple):
    since: float
    usual: float
    mean: float
    users: int


def fall(latest: Iterable[Value], baseline: Baseline) -> Shift | None:
    """Page's CUSUM, summed from the newest value back, which must come first."""
    return _strongest(latest, baseline, 1, baseline.threshold)


def recovery(latest: Iterable[Value], baseline: Baseline) -> Shift | None:
    return _strongest(latest, baseline, -1, _RECOVERY * baseline.threshold)


def _strongest(
    latest: Iterable[Value], baseline: Baseline, sign: int, enough: float
) -> Shift | None:
    values, of_user = counted(latest), defaultdict[Hashable, float](float)
    total, most, length = 0.0, enough, 0
    for number, (time, user, value) in enumerate(values, 1):
        total -= baseline.of_one_user(of_user[user])
        of_user[user] += sign * baseline.evidence(time, value)
        total += baseline.of_one_user(of_user[user])
        if total > most:
            most, length = total, number
    return _shift(values[:length], baseline) if length else None


def counted(latest: Iterable[Value]) -> list[Value]:
    """One user's few latest values of a day. A new day makes another user of them."""
    seen, values, newest = Counter[Hashable](), [], None
    for time, user, value in latest:
        newest = newest or time
        user = user, (newest - time) // DAY
        seen[user] += 1
        if seen[user] <= VALUES_A_USER:
            values.append(Value(time, user, value))
            if len(values) == LOOKED_AT:
                break
    return values


def _shift(values: Sequence[Value], baseline: Baseline) -> Shift:
    usual, mean = fmean(baseline.usual(v.time) for v in values), fmean(v.value for v in values)
    return Shift(values[-1].time, usual, mean, len({each.user for each in values}))


def fair_mean(mean: float, window: Sequence[Value]) -> float:
    """That of all turns, unless a few users have most of them and would hide all the others."""
    users = _by_user(window)
    most = VALUES_A_USER * median_low([len(each) for each in users] or [0])
    weights = [min(len(each), most) for each in users]
    return fmean(map(fmean, users), weights) if 2 * sum(weights) < len(window) else mean


def _by_user(values: Iterable[Value]) -> list[list[float]]:
    by_user = defaultdict[Hashable, list[float]](list)
    for each in values:
        by_user[each.user].append(each.value)
    return list(by_user.values())


def is_past(mean: float, window: Sequence[Value], excess: Callable[[float], float]) -> bool | None:
    """Whether a window is past a bound, with its turns and with its users weighed alike.

    None where it is too thin to say, or within a standard error of the bound.
    """
    if len(window) < FEWEST_USERS:
        return None
    means = list(map(fmean, _by_user(window)))
    least = min(excess(mean), excess(fmean(means)))
    if least > 0:
        return True
    return False if -least >= pstdev(means) / len(means) ** 0.5 else None


def onset(window: Sequence[Value], excess: Callable[[float], float]) -> float:
    """The time from which on the values, newest first, are furthest past a bound in sum."""
    total, most, since = 0.0, 0.0, window[-1].time
    for each in window:
        if (total := total + excess(each.value)) > most:
            most, since = total, each.time
    return since


def like_spans(silence: Span, first: float) -> list[Span]:
    """The same time in earlier weeks or, of an agent that is younger, on earlier days."""
    length = silence[1] - silence[0]
    if not SHORTEST_SILENCE <= length <= WEEK:
        return []
    start, end = silence[0] + _MARGIN * length, silence[1] - _MARGIN * length
    weeks = [back for back in range(WEEK, KEPT + 1, WEEK) if start - back >= first]
    days = [back for back in range(DAY, WEEK, DAY) if start - back >= first]
    return [(start - back, end - back) for back in weeks or days]


def missed_visits(earlier: Sequence[float]) -> float | None:
    """How many a silence usually holds, if those are too many to be missing by chance."""
    usual = median_low(earlier) if earlier else 0
    return usual if usual >= _MISSED_VISITS else None
