"""The users for 80% power at a lift of 0.1 standard deviations, beside GrowthBook's test.

python -m benchmarks.power [--runs 1000]

That test is the same confidence sequence, tuned to 5,000 users and unadjusted. Each run is looked
at after every 50 users. With no lift, the same runs give the share of wrong actions. The median
stands beside what `plan` forecasts from such users' past traffic.
"""

import argparse
from dataclasses import dataclass, replace
from math import inf
from statistics import median

import numpy as np

from splitjudge.control.planning.needs import Question, need_of
from splitjudge.schemas.config.experiments import ExperimentSpec
from splitjudge.schemas.config.plans import Measure
from splitjudge.schemas.durations import DAY
from splitjudge.sinks.runs.past_users import Past, PastTurn, PastUser
from splitjudge.stats.adjustment import Returning, adjusted
from splitjudge.stats.decision import Circumstances, decide, standing_claims
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.effects import compare
from splitjudge.stats.evidence import weigh
from splitjudge.stats.paired import Paired
from splitjudge.stats.sequences import Confidence

from .decisions import SCORES, moments

LIFT, USERS, STEP = 0.1, 12_000, 50
GROWTHBOOK = Confidence(0.05, 5000)


@dataclass(frozen=True)
class Row:
    name: str
    horizon: int
    # Between a user's value and their earlier one, or their shadow's. None where all are new.
    correlation: float | None = None
    is_shadow: bool = False


ROWS = (
    Row("new users only", 4000),
    Row("returning users, whose past correlates 0.6", 2600, 0.6),
    Row("shadows, whose scores correlate 0.6", 800, 0.6, is_shadow=True),
    Row("a horizon four times too large", 4 * 4000),
    Row("a horizon four times too small", 4000 // 4),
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


def arms_at_each_look(row, rng, lift):
    for users, values, pasts in looks(rng, lift, row.correlation):
        each_arm = users // 2
        if row.is_shadow:
            # One arm's users are all that there are, and their earlier values are the live ones.
            users, pairs = each_arm, pasts[1][1]
            values = {1: pairs.earlier}, {1: pairs.value}
            compared = values[0], {1: Paired.beside(*pairs)}
        else:
            compared = adjusted(values, pasts) if row.correlation else values
        both = zip(values, compared, strict=True)
        yield users, [Arm("", each_arm, {"score": a}, adjusted={"score": b}) for a, b in both]


def ours(row, rng, lift):
    """The first action, and the users by then."""
    design = Design("score", SCORES, horizon=row.horizon)
    design = design.of_pairs() if row.is_shadow else design
    for users, arms in arms_at_each_look(row, rng, lift):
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


def planned(row, rng):
    """From four weeks in which each user has one turn, or one in each half if they come back."""
    weeks, shared = 28 * DAY, row.correlation or 0
    visits = 2 if row.correlation and not row.is_shadow else 1
    users = []
    for user in range(USERS):
        values = rng.normal(0, shared**0.5) + rng.normal(0, (1 - shared) ** 0.5, visits)
        times = (np.arange(visits) + user / USERS) * weeks / visits
        turns = zip(times.tolist(), values.tolist(), strict=True)
        users.append(PastUser([PastTurn(f"{user}-{t}", t, v, True, False) for t, v in turns]))
    spec = ExperimentSpec(
        id="e",
        agent="agent",
        primary="score",
        planned_users=row.horizon,
        shadow=100 if row.is_shadow else None,
        variants=[{"label": "a"}, {"label": "b"}],
    )
    return need_of(Question(spec, LIFT, Measure(), False, 0), Past(weeks, USERS, users)).users


def for_most(users):
    return sorted(users)[int(0.8 * len(users))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, rng = range(parser.parse_args().runs), np.random.default_rng(5)
    peer = for_most([theirs(rng) for _ in runs])
    print(f"GrowthBook's test takes {peer:,} users.")
    print("| row | users | ratio | wrong with no lift | median | plan |")
    for row in ROWS:
        actions = [ours(row, rng, LIFT) for _ in runs]
        until_shipped = [users if each == "ship" else inf for each, users in actions]
        needed, middle = for_most(until_shipped), median(until_shipped)
        wrong = sum(ours(row, rng, 0)[0] != "wait" for _ in runs) / len(runs)
        print(
            f"| {row.name} | {needed:,} | {needed / peer:.2f} | {wrong:.1%} | {middle:,.0f}"
            f" | {planned(row, rng):,} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
