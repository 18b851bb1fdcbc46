"""What is usual for a metric at each hour of the week, and what a value tells against that.

A value's evidence is how far it is past a line about half a standard deviation worse than usual,
times a factor. That is the largest at which exp(evidence) averaged at most 1 in the agent's own
past. Then a sum of evidence reaches h by chance at most once in e^h values (Lorden's bound), also
where values are skewed, or alike for one user.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, log, sqrt
from typing import NamedTuple

from ..durations import DAY, HOUR, WEEK
from .past import Hour

FEWEST_VALUES = 30
FEWEST_USERS = 4

# Thinner traffic earns no lower threshold.
_THIN_YEAR = 365 * 30
_HOURS_A_WEEK = WEEK // HOUR
# The kinds of rhythm, by the hour of the week.
_RHYTHMS = (lambda hour: hour % 24, lambda hour: hour // 24, lambda hour: hour)
# These three are in standard deviations. A neighbouring hour's level is allowed, but for the
# second, because habits move and clocks are changed. The third allows for a weekend not yet seen,
# times the logarithm of the traffic: the more values, the smaller the rhythm that would show.
_LINE, _NEIGHBOUR, _UNSEEN_WEEK = 0.45, 0.2, 0.06
# However steady it was, the spread is taken as this share of the scale.
_LEAST_SPREAD = 0.05


class Scale(NamedTuple):
    # 1 where higher values are worse, and -1 where they are better.
    worse: int
    ends: tuple[float, float] | None = None
    # The size of a change that matters in any case, where there are no ends. By default the mean.
    size: float | None = None


@dataclass(frozen=True)
class Baseline:
    # By the hour of the week: the usual value, and the line and factor of the evidence.
    means: list[float]
    lines: list[float]
    factors: list[float]
    # The evidence that makes an alert.
    threshold: float

    def usual(self, time: float) -> float:
        return self.means[_hour_of_week(time)]

    def evidence(self, time: float, value: float) -> float:
        hour = _hour_of_week(time)
        return (value - self.lines[hour]) * self.factors[hour]

    def of_one_user(self, evidence: float) -> float:
        return _capped(evidence, self.threshold)


def baseline_of(hours: Sequence[Hour], scale: Scale, values_a_year: float) -> Baseline | None:
    """None with too little past."""
    count = sum(each.weight for each in hours)
    users = [(each.start, *example) for each in hours for example in each.examples]
    if count < FEWEST_VALUES or len(users) < FEWEST_USERS:
        return None
    mean = sum(each.total for each in hours) / count
    singles = [(weight, value) for _, weight, values in users for value in values]
    size = scale.ends[1] - scale.ends[0] if scale.ends else scale.size or abs(mean) or 1
    weight = sum(w for w, _ in singles)
    variance = sum(w * (value - mean) ** 2 for w, value in singles) / weight
    spread = max(sqrt(variance), _LEAST_SPREAD * size)
    # What each value adds to the variance of a sum, in which one user's values may be alike.
    noise = sum(w * (sum(values) - mean * len(values)) ** 2 for _, w, values in users) / weight
    means, step = _rhythm(hours, mean, max(noise, spread**2)), scale.worse * spread
    # The past's own mean is unsure too.
    distance = _LINE + sqrt(noise / count) / spread
    values_a_year = max(values_a_year, _THIN_YEAR)
    if hours[-1].start - hours[0].start < WEEK - DAY:
        distance += _UNSEEN_WEEK * log(values_a_year / _THIN_YEAR)
    lines, factors = [], []
    for hour, own in enumerate(means):
        beside = (means[(hour + side) % _HOURS_A_WEEK] - _NEIGHBOUR * step for side in (-1, 1))
        worst = max(own, *beside, key=lambda level: level * scale.worse)
        wider = _widening(worst, mean, spread, scale)
        lines.append(worst + distance * step * wider)
        factors.append(1 / step / wider)
    # The bound is about six times too careful, so this gives a false alert in three years.
    threshold = log(values_a_year / 2)
    unscaled = Baseline(means, lines, factors, threshold)
    examples = [
        (weight, [unscaled.evidence(start, value) for value in values])
        for start, weight, values in users
    ]
    if scale.ends and all(value in scale.ends for _, value in singles):
        # Of yes and no, the worse may be rare enough not to have come yet.
        examples.append((1, [unscaled.evidence(hours[-1].start, scale.ends[scale.worse > 0])]))
    factor = _largest_factor(examples, threshold)
    return Baseline(means, lines, [factor * each for each in factors], threshold)


def _hour_of_week(time: float) -> int:
    return int(time // HOUR) % _HOURS_A_WEEK


def _rhythm(hours: Sequence[Hour], mean: float, noise: float) -> list[float]:
    """Each kind of rhythm takes what the earlier kinds left, shrunk as James and Stein do."""
    weights, totals = [0.0] * _HOURS_A_WEEK, [0.0] * _HOURS_A_WEEK
    for each in hours:
        weights[_hour_of_week(each.start)] += each.weight
        totals[_hour_of_week(each.start)] += each.total
    means = [mean] * _HOURS_A_WEEK
    for group_of in _RHYTHMS:
        weight, left = [0.0] * _HOURS_A_WEEK, [0.0] * _HOURS_A_WEEK
        groups = list(map(group_of, range(_HOURS_A_WEEK)))
        for hour, group in enumerate(groups):
            weight[group] += weights[hour]
            left[group] += totals[hour] - weights[hour] * means[hour]
        scatter = [each**2 / w / noise for each, w in zip(left, weight, strict=True) if w]
        # Chance alone gives about 1 for each group.
        beyond_chance = sum(scatter) - len(scatter) - sqrt(2 * len(scatter))
        if beyond_chance > 0:
            doubt = sum(weight) / beyond_chance
            means = [m + left[g] / (weight[g] + doubt) for m, g in zip(means, groups, strict=True)]
    return means


def _widening(level: float, mean: float, spread: float, scale: Scale) -> float:
    """A share that is larger at some hour also scatters more then."""
    if not scale.ends:
        return 1
    low, high = scale.ends
    usual = max((mean - low) * (high - mean), spread**2)
    return sqrt(max((level - low) * (high - level) / usual, 1))


def _largest_factor(examples: Sequence[tuple[float, list[float]]], threshold: float) -> float:
    singles = _tally((weight, each) for weight, evidence in examples for each in evidence)
    users = _tally((weight, sum(evidence)) for weight, evidence in examples)
    # It is right for normal values, and a sample that happens to look milder earns no more.
    factor = 2 * _LINE
    while factor > 0.01 and (
        sum(weight * (exp(min(factor * each, 100)) - 1) for each, weight in singles) > 0
        or sum(weight * (exp(_capped(factor * each, threshold)) - 1) for each, weight in users) > 0
    ):
        factor *= 0.96
    return factor


def _tally(weighted: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    weights = defaultdict[float, float](float)
    for weight, evidence in weighted:
        weights[round(evidence * 20) / 20] += weight
    return list(weights.items())


def _capped(evidence: float, threshold: float) -> float:
    most = threshold / (FEWEST_USERS - 0.5)
    return min(max(evidence, -most), most)
