"""How often the decision rule is wrong, on seeded simulated traffic that is looked at 100 times.

python -m benchmarks.decisions [--runs 1000]
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.special import stdtr

from splitjudge.stats.decision import Circumstances
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.guardrails import Margin, Scale
from splitjudge.stats.moments import Moments
from splitjudge.stats.ratio import ratio_alarm

from .rule import Rule

USERS = 10_000
LOOKS = 100
SCORE_DEVIATION = 0.97
WITHIN_USER_CORRELATION = 0.3
ERROR_RATE = 0.01
# The mean wait between a user's first turn and each later one, as a share of the experiment.
LINGER = 0.1

SCORES = Scale(1, 4)
ERRORS = Scale(-1, 1)
RAMP = ((90, 10), (75, 25), (50, 50))


@dataclass(frozen=True)
class Scenario:
    name: str
    # The weights of each epoch. Epochs are equally long.
    epochs: tuple[tuple[int, ...], ...] = ((50, 50),)
    lift: float = 0
    # How far everybody's scores rise over the experiment.
    trend: float = 0
    primary: str = "score"
    error_margin: float | None = None


SCENARIOS = (
    Scenario("50/50"),
    Scenario("90/10, 1% errors as a guardrail", ((90, 10),), error_margin=0.01),
    Scenario("90/10, 1% errors as the primary metric", ((90, 10),), primary="errors"),
    Scenario("a ramp from 10% to 50%, with a trend", RAMP, trend=0.3),
    Scenario("three variants", ((1, 1, 1),)),
    Scenario("a lift of 0.10", lift=0.1),
    Scenario("a lift of 0.10, with the error guardrail", lift=0.1, error_margin=0.01),
)


class Traffic:
    """Users who arrive at a steady rate and keep adding turns. Turns are in order within a user."""

    def __init__(self, rng, epochs):
        self.epochs, self.variants = len(epochs), len(epochs[0])
        self.arrival = np.sort(rng.random(USERS))
        self.epoch = (self.arrival * self.epochs).astype(int)
        shares = np.cumsum(epochs, axis=1) / np.sum(epochs, axis=1, keepdims=True)
        self.variant = (rng.random(USERS)[:, None] > shares[self.epoch]).sum(axis=1)
        turns = np.ceil(rng.lognormal(1, 1.2, USERS)).astype(int)
        self.user = np.repeat(np.arange(USERS), turns)
        self.first = np.cumsum(turns) - turns
        self.number = np.arange(len(self.user)) - self.first[self.user] + 1
        waits = np.minimum(rng.exponential(LINGER, len(self.user)), 1) * (self.number > 1)
        self.time = self.arrival[self.user] + np.sort(waits + 2 * self.user) - 2 * self.user
        # Turns after the end fall into an extra look, which is never taken.
        self.look = np.minimum((self.time * LOOKS).astype(int), LOOKS)

    def noise(self, rng):
        own = rng.normal(0, WITHIN_USER_CORRELATION**0.5, USERS)[self.user]
        rest = rng.normal(0, (1 - WITHIN_USER_CORRELATION) ** 0.5, len(self.user))
        return SCORE_DEVIATION * (own + rest)

    def running_means(self, values):
        """The user's mean after each of their turns."""
        sums = np.cumsum(values)
        return (sums - (sums - values)[self.first][self.user]) / self.number

    def user_sums(self, values):
        """The count, sum and sum of squares of users' means: [look, variant, epoch, 3]."""
        after = self.running_means(values)
        before = np.roll(after, 1) * (self.number > 1)
        return self._accumulate(self.number == 1, after - before, after**2 - before**2)

    def turn_sums(self, values):
        return self._accumulate(np.ones(len(values)), values, values**2)

    def _accumulate(self, *steps):
        shape = (LOOKS + 1, self.variants, self.epochs)
        cell = np.ravel_multi_index(
            (self.look, self.variant[self.user], self.epoch[self.user]), shape
        )
        sums = [np.bincount(cell, step, np.prod(shape)).reshape(shape) for step in steps]
        return np.stack(sums, axis=-1).cumsum(axis=0)[:LOOKS]


def moments(n, total, squares):
    return Moments(round(n), total / n, max(squares - total**2 / n, 0)) if n else Moments()


def by_epoch(sums):
    return {epoch: moments(*each) for epoch, each in enumerate(sums)}


def t_test_calls(sums, min_count):
    """Whether Welch's test, with epochs pooled, is significant at any look for any challenger."""
    n, total, squares = np.moveaxis(sums.sum(axis=2), -1, 0)
    with np.errstate(all="ignore"):
        mean = total / n
        noise = (squares - n * mean**2) / (n - 1) / n
        variance = noise[:, :1] + noise[:, 1:]
        freedom = variance**2 / (
            noise[:, :1] ** 2 / (n[:, :1] - 1) + noise[:, 1:] ** 2 / (n[:, 1:] - 1)
        )
        p = 2 * stdtr(freedom, -abs(mean[:, 1:] - mean[:, :1]) / np.sqrt(variance))
    return bool(((p < 0.05) & (np.minimum(n[:, :1], n[:, 1:]) >= min_count)).any())


def run_once(scenario, rng):
    """The first decision and its number of users, and whether each t-test ever called a winner."""
    traffic = Traffic(rng, scenario.epochs)
    lift = scenario.lift * (traffic.variant[traffic.user] > 0)
    values = {
        "score": 3.5 + traffic.noise(rng) + lift + scenario.trend * traffic.time,
        "errors": (rng.random(len(traffic.user)) < ERROR_RATE).astype(float),
    }
    margins = {"errors": Margin(ERRORS, scenario.error_margin)} if scenario.error_margin else {}
    scale = SCORES if scenario.primary == "score" else ERRORS
    design = Design(scenario.primary, scale, margins, challengers=traffic.variants - 1)
    sums = {metric: traffic.user_sums(values[metric]) for metric in {scenario.primary, *margins}}
    naive = (
        t_test_calls(traffic.turn_sums(values[scenario.primary]), design.min_users),
        t_test_calls(sums[scenario.primary], design.min_users),
    )
    rules = [Rule(design, USERS) for _ in range(design.challengers)]
    for look in range(LOOKS):
        users = sums[scenario.primary][look, :, :, 0].round().astype(int)
        control, *challengers = (
            Arm(
                str(index),
                int(users[index].sum()),
                {metric: by_epoch(each[look, index].tolist()) for metric, each in sums.items()},
            )
            for index in range(traffic.variants)
        )
        alarm = ratio_alarm(
            list(zip(weights, counts, strict=True))
            for weights, counts in zip(scenario.epochs, users.T.tolist(), strict=True)
        )
        now = Circumstances(ratio_alarm=alarm)
        for rule, challenger in zip(rules, challengers, strict=True):
            decision = rule.look(control, challenger, int(users.sum()), now=now)
            if decision != "wait":
                return decision, int(users.sum()), naive
    return "wait", USERS, naive


def simulate(scenario, runs):
    """The share of runs for each first decision and each t-test, and the median users to ship."""
    rng = np.random.default_rng([1, SCENARIOS.index(scenario)])
    counts, shipped_at = Counter(), []
    for _ in range(runs):
        decision, users, (over_turns, over_users) = run_once(scenario, rng)
        counts.update({decision: 1, "t over turns": over_turns, "t over users": over_users})
        if decision == "ship":
            shipped_at.append(users)
    shares = Counter({name: count / runs for name, count in counts.items()})
    return shares, median(shipped_at) if shipped_at else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print("| traffic | any decision | ship | t-test over users | t-test over turns |")
    for scenario in SCENARIOS:
        shares, users = simulate(scenario, runs)
        when = f", at a median of {users:,.0f} users" if scenario.lift else ""
        print(
            f"| {scenario.name} | {1 - shares['wait']:.1%} | {shares['ship']:.1%}{when}"
            f" | {shares['t over users']:.1%} | {shares['t over turns']:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
