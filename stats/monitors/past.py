"""One metric's past, as a summary of each hour that names nobody and that no user outweighs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import inf
from typing import NamedTuple

from ..durations import DAY, HOUR, WEEK

KEPT = 5 * WEEK

# Only so many of a user's latest values count.
VALUES_A_USER = 5
# One user's hours together weigh at most this share of a day, or as much as one of them.
_SHARE_OF_A_DAY = 0.02
_EXAMPLES_AN_HOUR = 8
# So many of the latest values may be part of a fall that is not yet certain.
_IN_DOUBT = 60


class Value(NamedTuple):
    # In seconds since 1970, as all times here are.
    time: float
    user: Hashable
    value: float


class Hour(NamedTuple):
    start: int
    weight: float
    total: float
    # Some users' weight and values, which show how the values scatter.
    examples: list[tuple[float, list[float]]]


class Episode(NamedTuple):
    """The time that an alert was about."""

    since: float
    until: float = inf
    # It lasted so long that it became the usual level.
    accepted: bool = False


def hours_of(day: Iterable[Value]) -> list[Hour]:
    """From one day's values, newest first."""
    visits = defaultdict[tuple[int, Hashable], list[float]](list)
    for time, user, value in day:
        values = visits[int(time // HOUR * HOUR), user]
        if len(values) < VALUES_A_USER:
            values.append(value)
    hours_seen, most = Counter(user for _, user in visits), max(len(visits) * _SHARE_OF_A_DAY, 1)
    by_hour = defaultdict[int, list[tuple[float, list[float]]]](list)
    for (start, user), values in visits.items():
        by_hour[start].append((min(most / hours_seen[user], 1), values))
    return [
        Hour(
            start,
            sum(weight * len(values) for weight, values in users),
            sum(weight * sum(values) for weight, values in users),
            users[:: -(-len(users) // _EXAMPLES_AN_HOUR)],
        )
        for start, users in sorted(by_hour.items())
    ]


def ordinary_hours(hours: Sequence[Hour], episodes: Sequence[Episode], now: float) -> list[Hour]:
    """Those that say what is usual. `hours` are oldest first."""

    def had_alert(start: float) -> bool:
        return any(
            each.since - HOUR < start <= each.until for each in episodes if not each.accepted
        )

    def is_rhythm(start: float) -> bool:
        return had_alert(start - DAY) or had_alert(start - WEEK)

    end = min([now - HOUR / 2, *(each.since for each in episodes if each.until == inf)]) - HOUR
    begin = max([now - KEPT, *(each.since for each in episodes if each.accepted)])
    kept = [
        each
        for each in hours
        if begin < each.start <= end and (not had_alert(each.start) or is_rhythm(each.start))
    ]
    # The last day is left out, or more where traffic is thin, but at most a third of all.
    spare, left_out = sum(each.weight for each in kept) / 3, 0.0
    while kept and (kept[-1].start > end - DAY or left_out < _IN_DOUBT):
        if (left_out := left_out + kept[-1].weight) > spare:
            break
        kept.pop()
    return kept
