"""The default monitors on simulated years: their false alerts, and how soon they see a fall.

python -m benchmarks.monitors [--years N] [--falls N] [--turns-a-day 100 100000]

The summaries, baselines and tests are the product's. Only the reading of Postgres is replaced.
"""

import argparse
from functools import cache
from math import inf
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from splitjudge.schemas.durations import DAY, HOUR
from splitjudge.sinks.monitors.values import LATEST_RUNS, RUNS_A_SLOT, SLOT
from splitjudge.stats.monitors import shifts
from splitjudge.stats.monitors.baselines import Scale, baseline_of
from splitjudge.stats.monitors.past import KEPT, Episode, Value, hours_of, ordinary_hours

SCALES = {
    "rubric": Scale(-1, (1, 5)),
    "faithfulness": Scale(-1, (0, 1)),
    "rating": Scale(-1, (1, 5)),
    "error_rate": Scale(1, (0, 1)),
}
# The share of the turns that have a value.
SHARES = {"rubric": 0.1, "faithfulness": 0.1, "rating": 0.05, "error_rate": 1}
RUBRIC_SD = 0.8
_HEAVY_USER = -1


class Series(NamedTuple):
    """Oldest first. `turns` numbers the turn that each value is of."""

    times: np.ndarray
    users: np.ndarray
    values: np.ndarray
    turns: np.ndarray

    def part(self, chosen):
        return Series(*(each[chosen] for each in self))

    def plus(self, later):
        return Series(*map(np.concatenate, zip(self, later, strict=True)))

    def newest_first(self):
        return map(Value, *(each[::-1].tolist() for each in self[:3]))


class Agent:
    """Nights have a fifth of the noon's traffic and weekends half, and both score worse.

    A user has three turns on average, and a fifth of the scores' variance is the user's. On one
    day in ten, one user sends a third of a day's turns within an hour, and all of them go badly.
    """

    def __init__(self, turns_a_day, seed):
        self.turns_a_day, self.random = turns_a_day, np.random.default_rng(seed)
        self.turns = self.users = 0

    def day(self, number, fall_at=inf):
        """By metric. From `fall_at` on, the rubric is a standard deviation lower, and 20% fail."""
        random, is_weekend = self.random, number % 7 >= 5
        busy = self.turns_a_day * (0.5 if is_weekend else 1) * 7 / 6 / 3
        starts = random.uniform(0, DAY, random.poisson(busy * 5 / 3))
        starts = starts[random.uniform(0, 5 / 3, len(starts)) < 1 + 2 / 3 * _noon(starts)]
        lengths = random.geometric(1 / 3, len(starts))
        users = np.repeat(np.arange(len(starts)), lengths)
        place = np.arange(len(users)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        times = (starts[users] + 30 * place) % DAY
        own, users = random.normal(size=len(starts))[users], users + self.users
        if random.random() < 0.1:
            heavy = random.uniform(0, DAY - HOUR) + random.uniform(0, HOUR, self.turns_a_day // 3)
            times, own = np.append(times, heavy), np.append(own, np.full(len(heavy), -8))
            users = np.append(users, np.full(len(heavy), _HEAVY_USER))
        order = np.argsort(times)
        times, own, users = times[order] + number * DAY, own[order], users[order]
        turns = self.turns + np.arange(len(times))
        self.turns, self.users = self.turns + len(times), self.users + len(starts)

        def series(metric):
            has = random.random(len(times)) < SHARES[metric]
            when, has_fallen = times[has], times[has] >= fall_at
            rhythm = 0.25 * _noon(when) - 0.3 * is_weekend
            if metric == "error_rate":
                chance = np.where(has_fallen, 0.2, 0.01 * (1 - 1.5 * rhythm))
                values = (random.random(len(when)) < chance) | (users[has] == _HEAVY_USER)
                return Series(when, users[has], values.astype(float), turns[has])
            noise = 0.2**0.5 * own[has] + 0.8**0.5 * random.normal(size=len(when))
            return Series(when, users[has], _scored(metric, rhythm + noise, has_fallen), turns[has])

        return {metric: series(metric) for metric in SCALES}


def _noon(times):
    return -np.cos(2 * np.pi * times / DAY)


def _scored(metric, quality, has_fallen):
    if metric == "rating":
        return np.where(quality > NormalDist().inv_cdf(0.2), 5.0, 1.0)
    if metric == "faithfulness":
        # Most answers are wholly faithful, and a few not at all.
        return np.clip(np.round((1.25 + 0.45 * quality) * 4) / 4, 0, 1)
    return np.clip(np.round((3.9 + 0.88 * quality - 1.06 * RUBRIC_SD * has_fallen) * 3) / 3, 1, 5)


class Monitor:
    """Its baseline is made once a day, where the product's is made each hour."""

    def __init__(self, metric):
        self.metric, self.hours, self.counts, self.episodes = metric, [], [], []
        self.before = Series(*[np.array([], int)] * 4)

    def baseline(self, now):
        hours = ordinary_hours(self.hours, self.episodes, now)
        return baseline_of(hours, SCALES[self.metric], 365 * np.mean(self.counts[-35:] or [0]))

    def watch(self, day, now):
        """Fires and resolves as if it looked after every value."""
        baseline, series = self.baseline(now), self.before.plus(day)
        if baseline is None:
            return
        looked = len(self.before.times)
        while True:
            last = self.episodes[-1] if self.episodes else Episode(-inf, -inf)
            is_firing = last.until == inf
            after = last.since if is_firing else last.until
            if not (found := first_shift(series, baseline, looked, after, is_firing)):
                return
            looked, shift = found
            if is_firing:
                self.episodes[-1] = last._replace(until=shift.since)
            else:
                self.episodes.append(Episode(shift.since))

    def remember(self, day, all_turns):
        ends = np.searchsorted(all_turns.times, (day.times // SLOT + 1) * SLOT) - 1
        sample = day.part(all_turns.turns[ends] - day.turns < RUNS_A_SLOT)
        self.hours = self.hours[-KEPT // HOUR :] + hours_of(sample.newest_first())
        self.counts.append(len(day.times))
        self.before = self.before.plus(day).part(slice(-LATEST_RUNS, None))


def first_shift(series, baseline, start, after=-inf, of_recovery=False):
    """The number of values that had come when the product first saw it, and what it saw.

    For speed it is asked only where a plain CUSUM of the users' first values is nearly there.
    """
    hours, sign = (series.times // HOUR).astype(int) % 168, -1 if of_recovery else 1
    evidence = (series.values - np.take(baseline.lines, hours)) * np.take(baseline.factors, hours)
    is_heavy = series.users == _HEAVY_USER
    counts = (series.times > after) & (~is_heavy | (np.cumsum(is_heavy) <= 5))
    sums = np.cumsum(sign * evidence * counts)
    height = sums - np.minimum.accumulate(np.minimum(sums, 0))
    is_near = (height > baseline.threshold * 2 / 3) & (sign * evidence * counts > 0)
    for place in np.flatnonzero(is_near[start:]) + start:
        window = series.part(slice(max(place - LATEST_RUNS, 0), place + 1))
        window = window.part(
            (window.times > after) & (window.turns > window.turns[-1] - LATEST_RUNS)
        )
        find = shifts.recovery if of_recovery else shifts.fall
        if shift := find(window.newest_first(), baseline):
            return place + 1, shift
    return None


def false_silences(visits, of_turns=None):
    """`visits` holds the time of each. Of scores, the spans are scaled by their turns."""

    def count(times, span):
        return np.searchsorted(times, span[1]) - np.searchsorted(times, span[0])

    found = 0
    for place in np.flatnonzero(np.diff(visits) >= shifts.SHORTEST_SILENCE):
        silence = visits[place], visits[place + 1]
        earlier = []
        for span in shifts.like_spans(silence, visits[0]):
            share = (
                1 if of_turns is None else count(of_turns, silence) / (count(of_turns, span) or 1)
            )
            earlier.append(count(visits, span) * min(share, 1))
        found += bool(shifts.missed_visits(earlier))
    return found


def false_alerts(turns_a_day, seed, days=365):
    """By monitor, from the agent's first day on."""
    agent, monitors = Agent(turns_a_day, seed), {metric: Monitor(metric) for metric in SCALES}
    visits = {metric: [] for metric in SCALES}
    for number in range(days):
        day = agent.day(number)
        for metric, monitor in monitors.items():
            monitor.watch(day[metric], number * DAY)
            monitor.remember(day[metric], day["error_rate"])
            keys = day[metric].users * 1000 + day[metric].times % DAY // shifts.VISIT
            visits[metric].append(day[metric].times[np.sort(np.unique(keys, return_index=True)[1])])
    turns = np.concatenate(visits.pop("error_rate"))
    silences = (false_silences(np.concatenate(each), turns) for each in visits.values())
    found = {metric: len(monitor.episodes) for metric, monitor in monitors.items()}
    return found | {"silences": false_silences(turns) + sum(silences)}


def delays(turns_a_day, metric, falls, seed):
    """For each fall at a random time of the week, how many values came before its alert."""

    @cache
    def with_a_past(number):
        agent, monitor = Agent(turns_a_day, [seed, number]), Monitor(metric)
        for past in range(35 + number % 7):
            day = agent.day(past)
            monitor.remember(day[metric], day["error_rate"])
        return agent, monitor

    found = []
    for run in range(falls):
        # Heavy traffic is slow to make, and its pasts are all alike.
        number = run % (7 if turns_a_day > 1000 else 105)
        (agent, known), today = with_a_past(number), 35 + number % 7
        fall_at = today * DAY + agent.random.uniform(0, DAY)
        monitor = Monitor(metric)
        monitor.hours, monitor.counts, monitor.before = known.hours, [*known.counts], known.before
        fallen = 0
        while True:
            day = agent.day(today, fall_at)
            series, baseline = monitor.before.plus(day[metric]), monitor.baseline(today * DAY)
            start = max(len(monitor.before.times), np.searchsorted(series.times, fall_at))
            alert = first_shift(series, baseline, start)
            fallen += (series.users[start : alert and alert[0]] != _HEAVY_USER).sum()
            if alert or fallen > 200:
                break
            monitor.remember(day[metric], day["error_rate"])
            today += 1
        found.append(fallen if alert else inf)
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=5)
    parser.add_argument("--falls", type=int, default=200)
    parser.add_argument("--turns-a-day", type=int, nargs="+", default=[100, 100_000])
    options = parser.parse_args()
    for turns in options.turns_a_day:
        print(f"{turns:,} turns a day", flush=True)
        for seed in range(options.years):
            found = false_alerts(turns, seed)
            print(f"  year {seed}: {sum(found.values())} false alerts {found}", flush=True)
        for metric, within in (("rubric", 60), ("error_rate", 100)) if options.falls else ():
            found = delays(turns, metric, options.falls, 0)
            print(
                f"  {metric}: {np.mean(found <= within):.1%} of {len(found)} falls within {within}"
                f" values; the median took {np.median(found):.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
