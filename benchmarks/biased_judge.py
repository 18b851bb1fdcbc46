"""What audits do about a judge that favours one variant, on seeded simulated traffic.

python -m benchmarks.biased_judge [--runs 1000]
"""

import argparse
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.decisions import LOOKS, RAMP, SCORES, USERS, Traffic, by_epoch
from benchmarks.rule import Rule
from splitjudge.stats.correction import Audited
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.moments import Moments, Pairs

AUDITS_PER_LOOK_AND_VARIANT = 4
# With this much noise of its own, the judge's scores correlate 0.85 with people's.
JUDGE_NOISE = 0.6

TRUSTING = Design("score", SCORES, opinions=["score"])
STRICT = replace(TRUSTING, must_audit=["score"])
METHODS = ("judge alone", "audits not required", "corrected", "audits alone")


@dataclass(frozen=True)
class Scenario:
    name: str
    epochs: tuple[tuple[int, ...], ...] = ((50, 50),)
    bias: float = 0.18
    lift: float = 0
    trend: float = 0


SCENARIOS = (
    Scenario("no difference"),
    Scenario("no difference, a ramp with a trend", RAMP, trend=0.3),
    Scenario("a lift of 0.20", lift=0.2),
    Scenario("a lift of 0.20, a ramp with a trend", RAMP, lift=0.2, trend=0.3),
)


class Auditor:
    """Draws as the product does: a user not audited yet, then one of their turns so far."""

    def __init__(self, rng, traffic, variant, human, judge):
        self.rng, self.traffic, self.human, self.judge = rng, traffic, human, judge
        self.means = traffic.running_means(judge)
        self.members = np.flatnonzero(traffic.variant == variant)
        self.waiting, self.arrived, self.audited = [], 0, []
        self.pairs = {}

    def audit(self, turns, everyone):
        traffic = self.traffic
        arrived = np.count_nonzero(turns[self.members])
        self.waiting += self.members[self.arrived : arrived].tolist()
        self.arrived = arrived
        for _ in range(min(AUDITS_PER_LOOK_AND_VARIANT, len(self.waiting))):
            user = self.waiting.pop(self.rng.integers(len(self.waiting)))
            turn = traffic.first[user] + self.rng.integers(turns[user])
            pair = Pairs.of([(float(self.human[turn]), float(self.judge[turn]))])
            epoch = int(traffic.epoch[user])
            self.pairs[epoch] = self.pairs.get(epoch, Pairs()) + pair
            self.audited.append(user)
        users = np.array(self.audited, int)
        means = self.means[traffic.first[users] + turns[users] - 1]
        return {
            epoch: Audited(pairs, everyone[epoch] - _moments(means[traffic.epoch[users] == epoch]))
            for epoch, pairs in self.pairs.items()
        }


def _moments(values):
    mean = values.mean()
    return Moments(len(values), float(mean), float(((values - mean) ** 2).sum()))


def _without_the_judge(arm):
    audits = {epoch: Audited(each.pairs, Moments()) for epoch, each in arm.audits["score"].items()}
    return Arm(arm.label, arm.users, arm.metrics, audits={"score": audits})


def run_once(scenario, rng):
    """The methods under which either variant is ever named the winner."""
    traffic = Traffic(rng, scenario.epochs)
    challenger = traffic.variant[traffic.user]
    human = 3.5 + traffic.noise(rng) + scenario.lift * challenger + scenario.trend * traffic.time
    judge = human + rng.normal(0, JUDGE_NOISE, len(human)) + scenario.bias * challenger
    sums = traffic.user_sums(judge).tolist()
    auditors = [Auditor(rng, traffic, variant, human, judge) for variant in (0, 1)]
    order = np.argsort(traffic.look, kind="stable")
    new_turns = np.split(
        traffic.user[order], np.searchsorted(traffic.look[order], range(1, LOOKS + 1))
    )
    turns, decided = np.zeros(USERS, int), set()
    rules = [Rule(design, USERS) for design in (TRUSTING, TRUSTING, STRICT, STRICT)]
    for look in range(LOOKS):
        turns += np.bincount(new_turns[look], minlength=USERS)
        arms = []
        for variant, auditor in enumerate(auditors):
            everyone = by_epoch(sums[look][variant])
            users = sum(each.n for each in everyone.values())
            audits = auditor.audit(turns, everyone)
            arms.append(Arm(str(variant), users, {"score": everyone}, audits={"score": audits}))
        unaudited = [Arm(arm.label, arm.users, arm.metrics) for arm in arms]
        shown = unaudited, arms, arms, map(_without_the_judge, arms)
        last = {
            method
            for method, rule, both in zip(METHODS, rules, shown, strict=True)
            if rule.look(*both) != "wait"
        }
        decided |= last
    return decided | {f"{method}, at the end" for method in last}


def simulate(scenario, runs):
    """For each method, the share of runs in which it named a winner."""
    rng = np.random.default_rng([2, SCENARIOS.index(scenario)])
    counts = Counter(method for _ in range(runs) for method in run_once(scenario, rng))
    return Counter({method: count / runs for method, count in counts.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    columns = (*METHODS, "audits not required, at the end")
    print(f"| truth | {' | '.join(columns)} |")
    for scenario in SCENARIOS:
        shares = simulate(scenario, runs)
        cells = " | ".join(f"{shares[column]:.1%}" for column in columns)
        print(f"| {scenario.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
