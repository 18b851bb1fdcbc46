"""Wrong actions where groups are the unit, and where several experiments share an agent.

python -m benchmarks.units [--runs 1000] [--only WORD]
"""

import argparse
from collections import Counter
from dataclasses import dataclass

import numpy as np

from splitjudge.schemas.config.plans import MIN_GROUPS
from splitjudge.stats.decision import Circumstances, decide
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.evidence import weigh
from splitjudge.stats.groups import were_assigned_whole
from splitjudge.stats.guardrails import Margin
from splitjudge.stats.interactions import interaction_of

from .decisions import ERRORS, LOOKS, SCORES, moments
from .rule import Rule

# The share of the variance of a user's value that their group explains.
WITHIN_GROUP_CORRELATION = 0.2
PLAIN = Design("score", SCORES)


def summed(values):
    return moments(len(values), values.sum(), values @ values)


@dataclass(frozen=True)
class Groups:
    name: str
    groups: int
    # In standard deviations of a user's value.
    lift: float = 0
    is_planned: bool = True
    error_margin: float | None = None
    users: int = 3000

    def first_action(self, rng):
        """Users come in random order from groups whose sizes have a Pareto tail."""
        shares = rng.pareto(1.2, self.groups) + 1
        group = rng.choice(self.groups, self.users, p=shares / shares.sum())
        variant = rng.integers(2, size=self.groups)
        own = rng.normal(0, WITHIN_GROUP_CORRELATION**0.5, self.groups) + self.lift * variant
        values = 3.5 + own[group] + rng.normal(0, (1 - WITHIN_GROUP_CORRELATION) ** 0.5, self.users)
        margins = {"errors": Margin(ERRORS, self.error_margin)} if self.error_margin else {}
        for users in np.linspace(0, self.users, LOOKS + 1, dtype=int)[1:].tolist():
            design = Design("score", SCORES, margins)
            sizes = np.bincount(group[:users], minlength=self.groups)
            come = sizes > 0
            sample = [[variant[each]] * min(sizes[each], 20) for each in np.flatnonzero(come)]
            if self.is_planned or were_assigned_whole(sample):
                design = design.of_groups(come.sum(), users, MIN_GROUPS)
                means = np.bincount(group[:users], values[:users], self.groups)[come] / sizes[come]
                arms = [means[variant[come] == arm] for arm in (0, 1)]
            else:
                arms = [values[:users][variant[group[:users]] == arm] for arm in (0, 1)]
            control, challenger = (
                Arm("", len(each), {"score": {1: summed(each)}, "errors": {1: summed(0 * each)}})
                for each in arms
            )
            ruling = decide(design, weigh(design, control, challenger), Circumstances())
            if ruling.decision != "wait":
                return ruling.decision
        return "wait"


@dataclass(frozen=True)
class Beside:
    """Three experiments on one agent. The first is watched, and has no effect of its own."""

    name: str
    # The second's effect, and the variant that everyone gets from halfway on.
    lift: float = 0
    settled_on: int | None = None
    interaction: float = 0
    users: int = 6000

    def first_action(self, rng):
        variants = rng.integers(2, size=(3, self.users))
        epoch = (np.arange(self.users) >= self.users // 2) & (self.settled_on is not None)
        served = np.where(epoch, self.settled_on or 0, variants[1])
        values = rng.normal(3.5 + served * (self.lift + self.interaction * variants[0]))
        # It is in the second experiment no longer.
        variants[1, epoch] = 2
        look = np.arange(self.users) * LOOKS // self.users
        shape = LOOKS, 2, 3, 2, 2
        cell = np.ravel_multi_index((look, *variants, epoch.astype(int)), shape)
        sums = np.stack(
            [np.bincount(cell, values**power, np.prod(shape)) for power in range(3)], -1
        )
        rule, action, is_named = Rule(PLAIN, self.users), "wait", False
        for now in sums.reshape(*shape, 3).cumsum(axis=0):
            arms = [_by_epoch(each.sum(axis=(0, 1))) for each in now]
            both = (Arm("", sum(e.n for e in each.values()), {"score": each}) for each in arms)
            if action == "wait":
                action = rule.look(*both)
            for other in (now.sum(axis=2), now.sum(axis=1)):
                pairs = (tuple(_by_epoch(arm[theirs]) for arm in other) for theirs in (0, 1))
                is_named |= bool(interaction_of(*pairs, SCORES, PLAIN.confidence.shared_by(2)))
        return f"{action}, and named" if is_named else action


def _by_epoch(sums):
    return {epoch: moments(*each) for epoch, each in enumerate(sums.tolist())}


CASES = (
    *(Groups(f"{count} groups, no difference", count) for count in (40, 150)),
    *(Groups(f"{count} groups, assigned outside", count, is_planned=False) for count in (40, 150)),
    Groups("40 groups, harm of one standard deviation", 40, -1),
    Groups("150 groups, a lift of 0.5 and an error margin of 0.01", 150, 0.5, error_margin=0.01),
    Beside("three experiments, no difference"),
    Beside("another of them is better, and ships midway", 0.5, 1),
    Beside("another of them is worse, and is rolled back midway", -0.5, 0),
    Beside("an interaction of half a standard deviation", interaction=-0.5),
)


def shares(case, runs):
    """Of each first action, and of the runs in which an interaction is ever named."""
    rng, counts = np.random.default_rng([4, *case.name.encode()]), Counter()
    for _ in range(runs):
        counts.update(case.first_action(rng).split(", and "))
    return {name: counts[name] / runs for name in ("ship", "roll_back", "named")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="the cases with this in their names")
    options = parser.parse_args()
    print("| traffic | shipped | rolled back | an interaction is named |")
    for case in (each for each in CASES if options.only in each.name):
        found = (f"{share:.1%}" for share in shares(case, options.runs).values())
        print(f"| {case.name} | {' | '.join(found)} |", flush=True)


if __name__ == "__main__":
    main()
