"""How often ordinary traffic fools the decision rule, with and without the check for each case.

python -m benchmarks.pitfalls [--runs 1000] [--only WORD]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from splitjudge.stats.caps import EDGES, capped, wild_bound
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.evidence import weigh
from splitjudge.stats.guardrails import Scale
from splitjudge.stats.limits import Limit, passes_limit

from .decisions import LOOKS, SCORE_DEVIATION, SCORES, moments
from .rule import Rule

USERS = 10_000
SEGMENTS = 10
LOWER = Scale(-1)
SIX_HOURS_MS = 6 * 3600 * 1000


class Users:
    """In order of arrival, each with all their turns. A missing value is NaN."""

    def __init__(self, rng, count):
        self.rng, self.count = rng, count
        self.challenger = rng.random(count) < 0.5
        self.turns = np.ceil(rng.lognormal(1, 1.2, count))
        self.look = np.arange(count) * LOOKS // count

    def either(self, control, challenger):
        return np.where(self.challenger, challenger, control)

    def happens(self, chance):
        return self.rng.random(self.count) < chance

    def around(self, mean, spread=0.5):
        return mean * self.rng.lognormal(-(spread**2) / 2, spread, self.count)

    def scores(self, lift=0.0):
        return self.rng.normal(3.5, SCORE_DEVIATION, self.count) + lift * self.challenger

    def with_a_wild_turn(self, values, wild, in_challenger):
        """It befalls one of the first hundred users of that arm."""
        user = self.rng.choice(np.flatnonzero(self.challenger == in_challenger)[:100])
        values[user] += (wild - values[user]) / self.turns[user]
        return values


@dataclass
class Traffic:
    values: dict[str, np.ndarray]
    # Each user's total, where `per_user` is left out.
    totals: dict[str, np.ndarray] = field(default_factory=dict)
    segment: np.ndarray | None = None
    # What the rule would be fed without `per_user`, where that differs.
    means: dict[str, np.ndarray] | None = None


def purchases(users, buying=0.75, price=18):
    """The control earns $7.50 a user, and by default the challenger $13.50."""
    spent = users.around(users.either(30, price))
    return np.where(users.happens(users.either(0.25, buying)), spent, np.nan)


def purchases_unsaid(*challenger):
    def make(users):
        spent = purchases(users, *challenger)
        return Traffic({"revenue": spent}, totals={"revenue": np.nan_to_num(spent)})

    return make


def purchases_summed(users):
    spent = purchases(users)
    return Traffic({"revenue": np.nan_to_num(spent)}, means={"revenue": spent})


def shorter_conversations(users):
    bought = users.happens(0.2).astype(float)
    turns = np.ceil(users.turns * users.either(1, 0.5))
    return Traffic({"purchased": bought}, means={"purchased": bought / turns})


def silent_crashes(users):
    """It crashes on the hardest questions, for 39% of its users."""
    scores = users.scores()
    crashed = users.challenger & (scores + users.rng.normal(0, 1, users.count) < 3.11)
    return Traffic({"score": np.where(crashed, np.nan, scores)})


def wild_cost(in_challenger, dearer):
    def make(users):
        costs = users.around(users.either(0.01, 0.01 * dearer))
        return Traffic({"cost": users.with_a_wild_turn(costs, 10_000, in_challenger)})

    return make


def wild_latency(in_challenger):
    def make(users):
        latencies = users.around(users.either(500, 10_000))
        latencies = users.with_a_wild_turn(latencies, SIX_HOURS_MS, in_challenger)
        return Traffic({"score": users.scores(0.2), "latency": latencies})

    return make


def segments(lift, harm=0.0):
    def make(users):
        shares = [1 / 12] + [11 / 12 / (SEGMENTS - 1)] * (SEGMENTS - 1)
        segment = users.rng.choice(SEGMENTS, users.count, p=shares)
        return Traffic(
            {"score": users.scores(np.where((segment == 0) & bool(harm), -harm, lift))},
            segment=segment,
        )

    return make


@dataclass(frozen=True)
class Case:
    name: str
    design: Design
    traffic: Callable[[Users], Traffic]
    # The first decisions that would be wrong. "wait" is none at all.
    wrong: tuple[str, ...]
    latency_limit: float | None = None
    users: int = USERS


SCORE, COST, REVENUE = Design("score", SCORES), Design("cost", LOWER), Design("revenue")
ACTS, NOT_ROLLED_BACK, NOT_SHIPPED = ("ship", "roll_back"), ("ship", "wait"), ("roll_back", "wait")
ARMS = {"control": False, "challenger": True}
CASES = (
    *(
        Case(f"{name}, `per_user` left out", REVENUE, purchases_unsaid(*challenger), wrong)
        for name, challenger, wrong in (
            ("more and smaller purchases", (), ("roll_back",)),
            ("more and smaller purchases that earn the same", (0.4, 18.75), ACTS),
            ("fewer and larger purchases that earn the same", (0.15, 50), ACTS),
            ("as many and larger purchases", (0.25, 36), NOT_SHIPPED),
        )
    ),
    Case("more and smaller purchases, `per_user: sum`", REVENUE, purchases_summed, NOT_SHIPPED),
    Case(
        "shorter conversations, `per_user: any`",
        Design("purchased", Scale(1, 1)),
        shorter_conversations,
        ACTS,
    ),
    Case("silent crashes", SCORE, silent_crashes, ("ship",)),
    *(
        Case(f"a wild cost in the {arm}, equal costs", COST, wild_cost(side, 1), ACTS)
        for arm, side in ARMS.items()
    ),
    *(
        Case(f"a wild cost in the {arm}, a fifth cheaper", COST, wild_cost(side, 0.8), NOT_SHIPPED)
        for arm, side in ARMS.items()
    ),
    *(
        Case(
            f"a wild latency in the {arm}, ten times the limit",
            SCORE,
            wild_latency(side),
            NOT_ROLLED_BACK,
            1000,
        )
        for arm, side in ARMS.items()
    ),
)
SEGMENT_CASES = (
    Case("no difference", SCORE, segments(0), ()),
    Case(
        "harm of one standard deviation in a twelfth",
        SCORE,
        segments(0.2, SCORE_DEVIATION),
        (),
        users=6000,
    ),
)


class Sums:
    """The users' values as the product keeps them: by look, arm and order of magnitude."""

    def __init__(self, users, values, may_cap):
        known = ~np.isnan(values)
        values = values[known]
        numbers = np.sign(values) * np.searchsorted(EDGES, abs(values)) * may_cap
        self.bins, place = np.unique(numbers.astype(int), return_inverse=True)
        shape = LOOKS, 2, len(self.bins)
        cell = np.ravel_multi_index((users.look[known], users.challenger[known], place), shape)
        sums = [np.bincount(cell, values**power, np.prod(shape)) for power in range(3)]
        self.sums = np.stack(sums, axis=-1).reshape(*shape, 3).cumsum(axis=0)
        self.pooled = self.sums.sum(axis=2).tolist()
        # Where the magnitudes leave no gap, there is nothing to cap, and no need to ask.
        taken = self.sums[..., 0].any(axis=1)[:, self.bins != 0]
        self.has_gap = (
            [bool((np.diff(self.bins[self.bins != 0][each]) > 2).any()) for each in taken]
            if may_cap
            else [False] * LOOKS
        )

    def at(self, look):
        if not self.has_gap[look]:
            return [{1: moments(*each)} for each in self.pooled[look]]
        arms = self.binned(look)
        bound = wild_bound([bins] for bins in arms)
        return [{1: capped(bins, bound)[0]} for bins in arms]

    def binned(self, look):
        return [
            {
                number: moments(*each)
                for number, each in zip(self.bins.tolist(), arm, strict=True)
                if each[0]
            }
            for arm in self.sums[look].tolist()
        ]


def looks(case, users, traffic, checked):
    """The control and the challenger at each look."""
    values = traffic.values if checked else traffic.means or traffic.values

    def summed(named):
        has_scale = case.design.scale.span
        return {
            metric: Sums(users, each, checked and not (has_scale and metric == case.design.primary))
            for metric, each in named.items()
        }

    def at(look, named):
        both = {metric: sums.at(look) for metric, sums in named.items()}
        return [{metric: each[arm] for metric, each in both.items()} for arm in (0, 1)]

    everyone = Sums(users, np.zeros(users.count), False)
    metrics = summed({case.design.primary: values[case.design.primary]})
    totals = summed(traffic.totals if checked else {})
    parts = {
        str(number): summed({"score": np.where(traffic.segment == number, values["score"], np.nan)})
        for number in range(SEGMENTS if traffic.segment is not None else 0)
    }
    for look in range(LOOKS):
        own, their_totals = at(look, metrics), at(look, totals)
        in_parts = {name: at(look, each) for name, each in parts.items()}
        yield [
            Arm(
                str(arm),
                all_users[1].n,
                own[arm],
                users_by_epoch={1: all_users[1].n} if checked else {},
                totals=their_totals[arm],
                segments={name: each[arm] for name, each in in_parts.items()},
            )
            for arm, all_users in enumerate(everyone.at(look))
        ]


def passes(case, users, traffic, look, checked):
    """The wild turn never leaves the limit's window, which is the hardest case."""
    seen = users.look <= look
    arms = [traffic.values["latency"][seen & (users.challenger == arm)] for arm in (0, 1)]
    if not checked:
        return arms[0].mean() <= case.latency_limit < arms[1].mean() and (
            arms[1].mean() - arms[0].mean()
            > 2.5 * sum(each.var() / len(each) for each in arms) ** 0.5
        )
    return passes_limit(*(each.tolist() for each in arms), Limit(case.latency_limit, LOWER))


def first_decision(case, users, traffic, checked):
    rule = Rule(case.design, case.users)
    for look, arms in enumerate(looks(case, users, traffic, checked)):
        if case.latency_limit and passes(case, users, traffic, look, checked):
            return "roll_back"
        if (decision := rule.look(*arms)) != "wait":
            return decision
    return "wait"


def each_run(case, runs):
    rng = np.random.default_rng([2, *case.name.encode()])
    for _ in range(runs):
        users = Users(rng, case.users)
        yield users, case.traffic(users)


def wrong_share(case, runs, checked=True):
    decisions = (first_decision(case, *each, checked) for each in each_run(case, runs))
    return sum(decision in case.wrong for decision in decisions) / runs


def harm_named(case, runs):
    """By run in which a segment is ever named as harmed, how many users there then were."""
    found = []
    for users, traffic in each_run(case, runs):
        for control, challenger in looks(case, users, traffic, True):
            if weigh(case.design, control, challenger).harmed_segments:
                found.append(control.users + challenger.users)
                break
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="the cases with this in their names")
    options = parser.parse_args()
    print("| traffic | wrong | wrong without the check |")
    for case in (each for each in CASES if options.only in each.name):
        shares = (f"{wrong_share(case, options.runs, checked):.1%}" for checked in (True, False))
        print(f"| {case.name} | {' | '.join(shares)} |", flush=True)
    print("| ten segments | a segment is named | at a median of |")
    for case in (each for each in SEGMENT_CASES if options.only in f"segments: {each.name}"):
        found = harm_named(case, options.runs)
        when = f"{median(found):,.0f} users" if found else ""
        print(f"| {case.name} | {len(found) / options.runs:.1%} | {when} |", flush=True)


if __name__ == "__main__":
    main()
