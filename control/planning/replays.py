"""Past traffic, cut into equal periods, each of which stands for an experiment of that length."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import StatisticsError, correlation, fmean

from ...policy.sample import LONGEST_HOLD, QUIET, priority_of
from ...schemas.config.plans import Measure
from ...sinks.runs.past_users import Past, PastTurn, PastUser
from ...stats.caps import bin_of, capped, wild_bound
from ...stats.moments import Moments


@dataclass(frozen=True)
class Spread:
    """What a metric brings to a comparison."""

    # The share of all units that have a value, and the variance of their values.
    share: float
    variance: float


def visits(past: Past, periods: int) -> list[PastUser]:
    """One for each user in each period, whose groups are its own too.

    An outcome counts from their first turn in it.
    """

    def period(time: float) -> int:
        return min(int(time / past.seconds * periods), periods - 1) if periods > 1 else 0

    found: list[PastUser] = []
    for user in past.read:
        own = defaultdict[int, PastUser](PastUser)
        for turn in user.turns:
            own[period(turn.time)].turns.append(turn)
        for time, value in user.outcomes:
            if (visit := own.get(period(time))) and time >= visit.turns[0].time:
                visit.outcomes.append((time, value))
        for number, visit in own.items():
            visit.group_id = user.group_id and f"{number}/{user.group_id}"
        found += own.values()
    return found


def count_units(users: Sequence[PastUser]) -> int:
    return len({user.group_id for user in users} - {None}) or len(users)


def measured_spread(users: Sequence[PastUser], measure: Measure, fixed_scale: bool) -> Spread:
    units = defaultdict[object, list[float]](list)
    for user in users:
        if (value := _value(user, measure)) is not None:
            units[user.group_id or id(user)].append(value)
    bins = defaultdict[int, list[float]](list)
    for value in map(fmean, units.values()):
        bins[bin_of(value)].append(value)
    binned = {number: Moments.of(values) for number, values in bins.items()}
    moments, _ = capped(binned, None if fixed_scale or measure.cap else wild_bound([[binned]]))
    return Spread(moments.n / count_units(users), moments.variance)


def explained_by_the_past(past: Past, measure: Measure) -> float:
    """The share of the variance in the past's second half that its first half predicts."""
    if past.groups is not None:
        return 0
    pairs, later_values = [], []
    for user in past.read:
        halves = visits(replace(past, read=[user]), 2)
        if halves[-1].turns[0].time >= past.seconds / 2 > 0:
            *earlier, later = (_value(each, measure) for each in halves)
            later_values += [later] * (later is not None)
            pairs += [(each, later) for each in earlier if None not in (each, later)]
    try:
        fit = correlation(*zip(*pairs, strict=True)) ** 2 if len(pairs) > 2 else 0
    except StatisticsError:
        return 0
    # Chance alone explains one part in as many as there are pairs.
    return max(fit * len(pairs) - 1, 0) / len(later_values) if fit else 0


def _value(user: PastUser, measure: Measure) -> float | None:
    values = _values(user) + [value for _, value in user.outcomes]
    if measure.counts_everyone:
        value = sum(values) if measure.per_user == "sum" else float(any(values))
    elif values:
        value = fmean(values)
    else:
        return None
    return max(-measure.cap, min(value, measure.cap)) if measure.cap else value


def picks_of(users: Iterable[PastUser]) -> set[float]:
    """The priorities of the turns that judging each of them by one turn would take."""
    tagged = ([turn for turn in user.turns if turn.tagged] for user in users)
    return {priority for turns in tagged for priority in _held_picks(turns)}


def judged_spread(past: Past, users: Sequence[PastUser], paid: float) -> Spread:
    """If these users are judged by user, and so many of their turns are paid for."""
    spread = _judged_users(past, users, paid)
    if past.groups is None or not spread.share:
        return spread
    # Groups take turns, so the small ones are judged whole and the others alike.
    sizes, left, judged = (
        sorted(Counter(u.group_id for u in users).values()),
        spread.share * len(users),
        [],
    )
    for place, size in enumerate(sizes):
        judged.append(min(size, left / (len(sizes) - place)))
        left -= judged[-1]
    between = min(_between_groups(past), spread.variance)
    averaged = fmean(1 / max(each, 1) for each in judged)
    share = fmean(min(each, 1) for each in judged)
    return Spread(share, between + (spread.variance - between) * averaged)


def _between_groups(past: Past) -> float:
    """The variance of the groups' true means."""
    groups = defaultdict[str | None, list[float]](list)
    for user in past.read:
        if values := _values(user):
            groups[user.group_id].append(fmean(values))
    scored = list(map(Moments.of, groups.values()))
    noise = _within(scored) * fmean(1 / each.n for each in scored)
    return max(Moments.of(each.mean for each in scored).variance - noise, 0)


def _within(groups: Sequence[Moments]) -> float:
    return sum(each.squares for each in groups) / max(sum(each.n - 1 for each in groups), 1)


def _judged_users(past: Past, users: Sequence[PastUser], paid: float) -> Spread:
    one_turn, within = _variances(past)
    tagged = [turns for user in users if (turns := [each for each in user.turns if each.tagged])]
    turns = [turn for user in past.read for turn in user.turns]
    scored = sum(turn.value is not None for turn in turns)
    applies = scored / max(scored + sum(turn.not_applicable for turn in turns), 1)
    share = applies * len(tagged) / len(users)
    priorities = [[priority_of(turn.run_id) for turn in turns] for turns in tagged]
    picks = picks_of(users)
    if paid <= len(picks):
        return Spread(share * paid / max(len(picks), 1), one_turn)
    spares = sorted(priority for own in priorities for priority in own if priority not in picks)
    threshold = [*spares, 1][min(int(paid) - len(picks), len(spares))]
    averaged = fmean(
        1 / max(sum(priority < threshold for priority in own), 1) for own in priorities
    )
    return Spread(share, one_turn - min(within, one_turn) * (1 - averaged))


def _values(user: PastUser) -> list[float]:
    return [turn.value for turn in user.turns if turn.value is not None]


def _variances(past: Past) -> tuple[float, float]:
    """Of one turn's score: over all users, and within one."""
    scored = [Moments.of(values) for user in past.read if (values := _values(user))]
    if not scored:
        return 0, 0
    within = _within(scored)
    averaged_away = within * (1 - fmean(1 / each.n for each in scored))
    return Moments.of(each.mean for each in scored).variance + averaged_away, within


def _held_picks(turns: Sequence[PastTurn]) -> Iterator[float]:
    """The priorities that a user with these turns is judged for, as each is their lowest."""
    lowest, waiting_since, due = inf, None, inf
    for turn in turns:
        priority = priority_of(turn.run_id)
        if turn.time > due:
            yield lowest
            waiting_since, due = None, inf
        if priority < lowest:
            lowest, waiting_since = priority, turn.time if waiting_since is None else waiting_since
        if waiting_since is not None:
            due = min(
                turn.time + QUIET.total_seconds(), waiting_since + LONGEST_HOLD.total_seconds()
            )
    if waiting_since is not None:
        yield lowest
