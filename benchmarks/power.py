"""The users for 80% power at a lift of 0.1 standard deviations, beside GrowthBook's test.

python -m benchmarks.power [--runs 1000]

That test is the same confidence sequence, tuned to 5,000 users and unadjusted. Each run is looked
at after every 50 users. With no lift, the same runs give the share of wrong actions.
"""

import argparse
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from splitjudge.stats.adjustment import Returning, adjusted
from splitjudge.stats.decision import Circumstances, decide, standing_claims
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.effects import compare
from splitjudge.stats.evidence import weigh
from splitjudge.stats.sequences import Confidence

from .decisions import SCORES, moments

LIFT, USERS, STEP = 0.1, 12_000, 50
GROWTHBOOK = Confidence(0.05, 5000)


@dataclass(frozen=True)
class Row:
    name: str
    horizon: int
    # Between a user's earlier value and their value. None where all users are new.
    correlation: float | None = None


ROWS = (
    Row("new users only", 3700),
    Row("returning users, whose past correlates 0.6", 2400, 0.6),
    Row("a horizon four times too large", 4 * 3700),
    Row("a horizon four times too small", 3700 // 4),
)


def looks(rng, lift, correlation):
    """At each, the users so far, and both arms' values and pasts."""
    shape = 2, USERS // STEP, STEP // 2
    earlier, shared = rng.normal(size=shape), correlation or 0
    values = shared * earlier + rng.normal(0, (1 - shared**2) ** 0.5, shape)
    values[1] += lift
    series = np.stack([earlier, values, values - earlier])
    sums = np.stack([(series**power).sum(axis=-1).cumsum(axis=-1) for power in range(3)], axis=-1)
    for look in range(shape[1]):
        pasts = [Returning(*(moments(*e) for e in sums[:, arm, look].tolist())) for arm in (0, 1)]
        yield (look + 1) * STEP, [{1: each.value} for each in pasts], [{1: each} for each in pasts]


def ours(row, rng, lift):
    """The first action, and the users by then."""
    design = Design("score", SCORES, horizon=row.horizon)
    for users, values, pasts in looks(rng, lift, row.correlation):
        without_the_past = adjusted(values, pasts) if row.correlation else values
        arms = (
            Arm("", users // 2, {"score": plain}, adjusted={"score": each})
            for plain, each in zip(values, without_the_past, strict=True)
        )
        evidence = weigh(design, *arms)
        if (decision := decide(design, evidence, Circumstances()).decision) != "wait":
            return decision, users
        design = replace(design, standing=standing_claims(design, evidence, Circumstances()))
    return "wait", inf


def theirs(rng):
    for users, values, _ in looks(rng, LIFT, None):
        effect = compare(*values)
        if effect.difference > effect.radius(GROWTHBOOK):
            return users
    return inf


def for_most(users):
    return sorted(users)[int(0.8 * len(users))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, rng = range(parser.parse_args().runs), np.random.default_rng(5)
    peer = for_most([theirs(rng) for _ in runs])
    print(f"GrowthBook's test takes {peer:,} users.\n| row | users | ratio | wrong with no lift |")
    for row in ROWS:
        actions = [ours(row, rng, LIFT) for _ in runs]
        needed = for_most([users if each == "ship" else inf for each, users in actions])
        wrong = sum(ours(row, rng, 0)[0] != "wait" for _ in runs) / len(runs)
        print(f"| {row.name} | {needed:,} | {needed / peer:.2f} | {wrong:.1%} |", flush=True)


if __name__ == "__main__":
    main()
