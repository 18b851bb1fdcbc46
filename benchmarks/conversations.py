"""Wrong actions where variants differ only in the length or pace of their conversations.

python -m benchmarks.conversations [--runs 400]
"""

import argparse
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from splitjudge.schemas.config.policies import IDLE
from splitjudge.stats.conversations import Conversations, settled_age
from splitjudge.stats.design import Arm, Design, Settled
from splitjudge.stats.guardrails import Scale

from .decisions import moments
from .rule import Rule

METRIC = "conversation"
DESIGN = Design(METRIC, Scale(1, 4), per_conversation=[METRIC])
HOUR, LOOKS = 3600, 48
# What a thread scores before its last turn, as nothing is solved yet.
UNFINISHED = 2


@dataclass(frozen=True)
class Scenario:
    """The control takes three turns, 30 s apart on average, and solves 60% of problems."""

    name: str
    # The challenger's.
    turns_if_solved: int = 3
    turns_if_not: int = 3
    seconds_apart: float = 30
    solves: float = 0.6
    users: int = 4000
    hours: float = 12


ALIKE = (
    Scenario("alike"),
    Scenario("four times as long", 12, 12),
    Scenario("ten minutes between turns", seconds_apart=600),
    Scenario("40 minutes between turns, often past `idle`", seconds_apart=2400),
    Scenario("three hours between turns", seconds_apart=3 * HOUR, hours=48),
    Scenario("a day between turns", seconds_apart=24 * HOUR, hours=21 * 24),
    Scenario("solving takes 20 slow turns", 20, 2, seconds_apart=300),
    Scenario("failing takes 20 slow turns", 2, 20, seconds_apart=300),
)
BETTER = Scenario("asks two questions first, and solves 80%", 5, 5, solves=0.8)


class Traffic:
    """One conversation for each user. `times` has a row for each, infinite past its last turn."""

    def __init__(self, scenario, rng):
        users = scenario.users
        self.challenger = rng.random(users) < 0.5
        solved = rng.random(users) < np.where(self.challenger, scenario.solves, 0.6)
        own = np.where(solved, scenario.turns_if_solved, scenario.turns_if_not)
        self.turns = np.where(self.challenger, own, 3)
        apart = np.where(self.challenger, scenario.seconds_apart, 30)
        gaps = rng.exponential(apart[:, None], (users, self.turns.max() + 1))
        gaps[:, 0] = rng.random(users) * scenario.hours * HOUR
        gaps[np.arange(gaps.shape[1]) >= self.turns[:, None]] = np.inf
        self.times, self.pauses = gaps.cumsum(axis=1), gaps[:, 1:]
        self.score = np.where(solved, 4, 1) + rng.integers(2, size=users)

    def at(self, now, idle):
        """The users so far: their arms, their latest scores or NaN, and their conversations."""
        entered = self.times[:, 0] <= now
        times, pauses = self.times[entered], self.pauses[entered]
        went_quiet = (times[:, :-1] + idle <= now) & (pauses > idle)
        is_whole = went_quiet[np.arange(len(times)), self.turns[entered] - 1]
        unfinished = np.where(went_quiet.any(axis=1), UNFINISHED, np.nan)
        seen = Conversations(
            is_challengers=self.challenger[entered],
            age=now - times[:, 0],
            silence=now - np.where(times <= now, times, 0).max(axis=1),
            longest_pause=np.where(times[:, 1:] <= now, pauses, 0).max(axis=1),
            is_waiting=np.zeros(len(times), bool),
        )
        return self.challenger[entered], np.where(is_whole, self.score[entered], unfinished), seen


def run_once(scenario, traffic, checked):
    """The first decision, and the users by then."""
    rule, idle = Rule(DESIGN, scenario.users), IDLE.total_seconds()
    for now in np.arange(1, LOOKS + 1) * scenario.hours * HOUR / LOOKS:
        challenger, scores, seen = traffic.at(now, idle)
        age = settled_age(seen, idle) if checked else None
        earlier = None if age is None else np.where(seen.age > age, scores, np.nan)
        settled = None if earlier is None else Settled(*_values(challenger, earlier))
        users = [int((challenger == arm).sum()) for arm in (False, True)]
        arms = (
            Arm(str(number), users[number], {METRIC: values}, users_by_epoch={1: users[number]})
            for number, values in enumerate(_values(challenger, scores))
        )
        if (decision := rule.look(*arms, 0, {METRIC: settled}.get)) != "wait":
            break
    return decision, len(scores)


def _values(challenger, scores):
    chosen = (scores[(challenger == arm) & ~np.isnan(scores)] for arm in (False, True))
    return [{1: moments(len(each), float(each.sum()), float(each @ each))} for each in chosen]


def simulate(scenario, runs, checked=True):
    rng = np.random.default_rng(crc32(scenario.name.encode()))
    return [run_once(scenario, Traffic(scenario, rng), checked) for _ in range(runs)]


def share(runs, *decisions):
    return sum(decision in decisions for decision, _ in runs) / len(runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    print("| the challenger | wrong actions | without the check |\n|---|---|---|")
    for each in ALIKE:
        wrong = (share(simulate(each, runs, c), "ship", "roll_back") for c in (True, False))
        print(f"| {each.name} | {' | '.join(f'{part:.1%}' for part in wrong)} |", flush=True)
    for checked in (True, False):
        found = simulate(BETTER, runs, checked)
        users = np.median([count for _, count in found])
        print(
            f"{BETTER.name}, {'with' if checked else 'without'} the check: ships in"
            f" {share(found, 'ship'):.1%}, at a median of {users:,.0f} users"
        )


if __name__ == "__main__":
    main()
