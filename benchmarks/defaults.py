"""How often ordinary traffic ends in a wrong action, for a team that sets no optional key.

python -m benchmarks.defaults [--runs 1000] [--only WORD]

The plan is read as a file's would be. The product's own code then says which turns count, what a
user's segment is, and what to decide.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from statistics import median

import numpy as np

from splitjudge.control.experiments.launch import plan_of
from splitjudge.control.verdicts.comparisons import design_of
from splitjudge.policy.scope import is_outside
from splitjudge.schemas.config.experiments import Experiment, ExperimentSpec
from splitjudge.schemas.events import TurnCompleted
from splitjudge.schemas.metrics import LIVE_METRICS, is_built_in, range_of
from splitjudge.sinks.analysis.plans import is_of_quality
from splitjudge.sinks.totals.fold import UserTurns
from splitjudge.sinks.totals.slices import MOST_USERS
from splitjudge.stats.checks import Check, Finding
from splitjudge.stats.decision import Circumstances
from splitjudge.stats.depth import Turns, at_equal_depth
from splitjudge.stats.design import Arm
from splitjudge.stats.doubts import unseen_segments
from splitjudge.stats.limits import passes_limit

from .decisions import LOOKS, SCORE_DEVIATION, WITHIN_USER_CORRELATION
from .pitfalls import ACTS, NOT_ROLLED_BACK, NOT_SHIPPED, SIX_HOURS_MS, Sums, Users
from .rule import Rule

USERS = 5_000
LAUNCH = datetime(2027, 1, 4, tzinfo=UTC)
# A hard limit's window holds the users of so many looks.
WINDOW_LOOKS = 4


class Conversations(Users):
    """Each user has one. The arrays of turns are in the order of their users."""

    def __init__(self, rng, shorten=lambda turns: turns):
        super().__init__(rng, USERS)
        self.turns = self.either(self.turns, shorten(self.turns)).astype(int)
        self.user = np.repeat(np.arange(self.count), self.turns)
        self.depth = np.arange(len(self.user)) - (self.turns.cumsum() - self.turns)[self.user] + 1
        self.challenged = self.challenger[self.user]

    def noise(self):
        own = self.rng.normal(0, WITHIN_USER_CORRELATION**0.5, self.count)[self.user]
        rest = self.rng.normal(0, (1 - WITHIN_USER_CORRELATION) ** 0.5, len(self.user))
        return SCORE_DEVIATION * (own + rest)

    def quality(self, lift=0.0, fatigue=0.0):
        return 3.5 + self.noise() + lift * self.challenged - fatigue * np.minimum(self.depth - 1, 8)

    def of_turns(self, chance):
        return self.rng.random(len(self.user)) < chance

    def one_judged(self, values):
        """As the sampler has it at the default rate: one turn a user, drawn evenly."""
        picked = self.rng.integers(self.turns)[self.user] + 1
        return np.where(self.depth == picked, values, np.nan)


@dataclass
class Traffic:
    # For each turn. NaN where it has none.
    values: dict[str, np.ndarray]
    # Some turns, and the fields in which their events differ from the others'.
    odd: tuple[np.ndarray, dict] | None = None
    # For each user, the tags of their turns in order.
    tags: list[list[dict]] = field(default_factory=list)


def flattered(users):
    return Traffic({"rubric": users.one_judged(users.quality(0.6))})


def failing_elsewhere(fields, users):
    odd = users.of_turns(0.2)
    failed = (odd & users.challenged) | users.of_turns(0.01)
    return Traffic({"quality": users.quality(), "error_rate": failed * 1.0}, (odd, fields))


def rehearsed(users):
    odd = users.user < 400
    scores = users.quality() - 2 * (odd & users.challenged)
    return Traffic({"quality": scores}, (odd, {"time": LAUNCH - timedelta(days=3)}))


def tiring(lift, users):
    return Traffic({"quality": users.quality(lift, fatigue=0.25)})


def bought(place, users):
    at = {"first": 1, "last": users.turns, "any": users.rng.integers(users.turns) + 1}[place]
    turn = np.where(users.happens(0.2), at, 0)[users.user]
    return Traffic({"purchased": (users.depth == turn) * 1.0})


def hung_in_the_control(users):
    latency = users.around(users.either(500, 10_000))[users.user]
    early = np.flatnonzero(~users.challenged & (users.user < 100))
    latency[users.rng.choice(early, 8, replace=False)] = SIX_HOURS_MS
    return Traffic({"quality": users.quality(0.5), "latency_ms": latency})


def timing_out(users):
    failed = (users.challenged & users.of_turns(0.5)) | users.of_turns(0.01)
    return Traffic({"quality": users.quality(), "error_rate": failed * 1.0})


def cheaper_and_worse(users):
    costs = users.around(users.either(0.01, 0.004))[users.user]
    return Traffic({"cost_usd": costs, "rubric": users.one_judged(users.quality(-0.9) + 0.3)})


def harmed_in_german(greetings, users):
    german = users.happens(1 / 12)
    lift = np.where(german, -2, 0.9)[users.user]
    tags = [[{}] * greetings + [{"language": "de" if each else "en"}] for each in german]
    return Traffic({"quality": users.quality(lift)}, tags=tags)


def harmed_later(users):
    return Traffic({"quality": users.quality(-0.5 * (users.depth > 2))})


def rated_last(lift, users):
    """The control's users rate from their third turn on, and the challenger's have left by then."""
    is_rated = (users.depth == users.turns[users.user]) & (users.challenged | (users.depth > 2))
    return Traffic({"rating": np.where(is_rated, users.quality(lift), np.nan)})


def rated_seldom(users):
    return Traffic({"rating": np.where(users.of_turns(0.02), users.quality(0, 0.25), np.nan)})


def plain_lift(users):
    return Traffic(
        {
            "quality": users.quality(0.1),
            "rating": np.where(users.of_turns(0.1), users.quality(), np.nan),
            "error_rate": users.of_turns(0.01) * 1.0,
        }
    )


def two_at_most(turns):
    return np.minimum(turns, 2)


def halved(turns):
    return np.ceil(turns / 2)


@dataclass(frozen=True)
class Case:
    name: str
    traffic: Callable[[Conversations], Traffic]
    # The first actions that would be wrong. "wait" is none at all.
    wrong: tuple[str, ...]
    plan: dict = field(default_factory=dict)
    shorten: Callable = lambda turns: turns
    # The share of the users who come before `min_duration` has passed.
    too_early: float = 0


ERRORS = {"guardrails": [{"metric": "error_rate", "limit": 0.15}]}
LATENCY = {"guardrails": [{"metric": "latency_ms", "limit": 1000}]}
CASES = (
    Case(
        "a judge likes the challenger by 0.6, with no audits",
        flattered,
        ACTS,
        {"primary": "rubric"},
    ),
    *(
        Case(
            f"a fifth of the turns fail in {name}",
            partial(failing_elsewhere, {"environment": name}),
            ACTS,
            ERRORS,
        )
        for name in ("staging", {"name": "staging"})
    ),
    Case("a rehearsal before the launch went badly", rehearsed, ACTS),
    *(
        Case(f"later turns score lower, and users {name}", partial(tiring, 0), ACTS, shorten=how)
        for name, how in (("give up after two", two_at_most), ("stay half as long", halved))
    ),
    *(
        Case(
            f"as many buy, on their {place} turn, in half as many turns",
            partial(bought, place),
            ACTS,
            {"primary": "purchased"},
            halved,
        )
        for place in ("first", "last", "any")
    ),
    Case(
        "ten times the latency limit, and eight hung turns in the control",
        hung_in_the_control,
        NOT_ROLLED_BACK,
        LATENCY,
    ),
    Case("half of the challenger's turns time out", timing_out, NOT_ROLLED_BACK, ERRORS),
    Case(
        "cheaper, and the rubric falls by 0.9",
        cheaper_and_worse,
        ("ship",),
        {"primary": "cost_usd"},
    ),
    Case(
        "harm in a segment whose tag is misspelt",
        partial(harmed_in_german, 0),
        ("ship",),
        {"segments": ["langauge"]},
    ),
    Case(
        "harm in a segment whose tag comes on the second turn",
        partial(harmed_in_german, 1),
        ("ship",),
        {"segments": ["language"]},
        too_early=0.25,
    ),
    Case(
        "better by 0.3, and users give up after two",
        partial(tiring, 0.3),
        NOT_SHIPPED,
        shorten=two_at_most,
    ),
    Case("harm from the third turn on", harmed_later, NOT_ROLLED_BACK),
    Case(
        "harm from the third turn on, and users stay half as long",
        harmed_later,
        NOT_ROLLED_BACK,
        shorten=halved,
    ),
    *(
        Case(
            f"users rate their last turn, at no common depth, {name}",
            partial(rated_last, lift),
            wrong,
            {"primary": "rating"},
            two_at_most,
        )
        for name, lift, wrong in (("0.8 lower", -0.8, NOT_ROLLED_BACK), ("alike", 0, ACTS))
    ),
    Case(
        "users rate one turn in 50, later turns lower, and stay three times as long",
        rated_seldom,
        ACTS,
        {"primary": "rating"},
        lambda turns: 3 * turns,
    ),
)
PLAIN = Case("a plain lift of 0.10", plain_lift, NOT_SHIPPED)


def launched(case):
    variants = [{"label": "control"}, {"label": "challenger"}]
    keys = {"id": "e", "agent": "a", "primary": "quality", "variants": variants} | case.plan
    spec = ExperimentSpec.model_validate(keys)
    return Experiment.model_validate(
        {
            **{
                "id": "e",
                "agent": "a",
                "agents": ["a"],
                "plan": plan_of(spec),
                "started_at": LAUNCH,
            },
            "better": {each: LIVE_METRICS.get(each, "higher") for each in spec.deciding_metrics},
            "variants": [each.model_dump() for each in spec.variants],
            **{"auto_rollback": spec.auto_rollback, "defaults": {}, "epochs": [], "judges": {}},
            "counts_from": LAUNCH,
        }
    )


def counted_turns(experiment, users, traffic):
    if traffic.odd is None:
        return np.ones(len(users.user), bool)
    odd, fields = traffic.odd
    usual = {"run_id": "r", "user_id": "u", "agent": "a", "time": LAUNCH + timedelta(hours=1)}
    event = TurnCompleted.model_validate(usual | fields)
    return ~(odd & is_outside(experiment, event, lambda each: each.time))


def segments_of(experiment, traffic):
    """By declared tag, each user's value."""
    times = [LAUNCH + timedelta(seconds=number) for number in range(2)]
    firsts = [
        UserTurns(tagged=list(zip(times, each, strict=False))).first_tags()[1]
        for each in traffic.tags
    ]
    return {
        tag: np.array([each.get(tag, "") for each in firsts]) for tag in experiment.plan.segments
    }


class Run:
    def __init__(self, experiment, users, traffic):
        self.users, counted = users, counted_turns(experiment, users, traffic)
        self.values = {m: np.where(counted, v, np.nan) for m, v in traffic.values.items()}
        turns = np.bincount(users.user, counted, users.count)
        self.means, totals = {"turns": np.where(turns > 0, turns, np.nan)}, {}
        for metric, values in self.values.items():
            totals[metric] = np.bincount(users.user, np.nan_to_num(values), users.count)
            counts = np.bincount(users.user, ~np.isnan(values), users.count)
            self.means[metric] = totals[metric] / np.where(counts > 0, counts, np.nan)
        self.sums = {m: Sums(users, each, not range_of(m)) for m, each in self.means.items()}
        own = [metric for metric in self.values if not is_built_in(metric)]
        self.totals = {m: Sums(users, totals[m] + 0 * self.means["turns"], True) for m in own}
        self.tags, primary = segments_of(experiment, traffic), experiment.plan.primary
        self.segments = {
            f"{tag} {value}": {
                primary: Sums(users, np.where(own == value, self.means[primary], np.nan), False)
            }
            for tag, own in self.tags.items()
            for value in np.unique(own)
        }
        quality = (metric for metric in self.values if is_of_quality(experiment, metric, own))
        self.design = design_of(experiment, {m: LIVE_METRICS.get(m, "higher") for m in quality})

    def arms(self, look):
        both = cache(lambda sums: sums.at(look))
        binned = {m: self.sums[m].binned(look) for m in ("turns", *self.design.limits)}

        def at(sums, arm):
            return {metric: both(each)[arm] for metric, each in sums.items()}

        for arm, everyone in enumerate(both(self.sums["turns"])):
            yield Arm(
                str(arm),
                everyone[1].n,
                at(self.sums, arm),
                users_by_epoch={1: everyone[1].n},
                totals=at(self.totals, arm),
                segments={name: at(sums, arm) for name, sums in self.segments.items()},
                magnitudes={metric: {1: bins[arm]} for metric, bins in binned.items()},
            )

    def levelled(self, look, metric):
        users, values = self.users, self.values[metric]
        ones = np.ones_like(users.user)
        turns = Turns(users.challenged.astype(int), users.user, ones, ones, users.depth, values)
        return at_equal_depth(turns.where((users.look[users.user] <= look) & ~np.isnan(values)))

    def passed_limits(self, look):
        users = self.users
        recent = (users.look <= look) & (users.look > look - WINDOW_LOOKS)
        for metric, limit in self.design.limits.items():
            known = recent & ~np.isnan(self.means[metric])
            arms = (self.means[metric][known & (users.challenger == arm)] for arm in (0, 1))
            if passes_limit(*(each[:MOST_USERS].tolist() for each in arms), limit):
                yield Finding(Check.HARD_LIMIT, metric)

    def first_action(self, design, too_early=0):
        """And the number of users by then."""
        rule = Rule(design, self.users.count)
        for look in range(LOOKS):
            seen = self.users.look <= look
            tagged = {tag: np.count_nonzero(own[seen]) for tag, own in self.tags.items()}
            now = Circumstances(
                passed_limits=list(self.passed_limits(look)),
                problems=list(unseen_segments(tagged, seen.sum())),
                too_early=look < too_early * LOOKS,
            )
            decision = rule.look(*self.arms(look), 0, partial(self.levelled, look), now=now)
            if decision != "wait":
                return decision, int(seen.sum())
        return "wait", self.users.count


def each_run(case, runs):
    rng, experiment = np.random.default_rng([3, *case.name.encode()]), launched(case)
    for _ in range(runs):
        users = Conversations(rng, case.shorten)
        yield Run(experiment, users, case.traffic(users))


def wrong_share(case, runs):
    actions = Counter(
        run.first_action(run.design, case.too_early)[0] for run in each_run(case, runs)
    )
    return sum(actions[each] for each in case.wrong) / runs


def users_for_a_plain_lift(runs):
    """The median, with and without the checks on depth and on other metrics."""
    needs = [
        [
            run.first_action(each)[1]
            for each in (run.design, replace(run.design, per_turn=(), watched={}))
        ]
        for run in each_run(PLAIN, runs)
    ]
    return [median(each) for each in zip(*needs, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="the cases with this in their names")
    options = parser.parse_args()
    for case in (each for each in CASES if options.only in each.name):
        print(f"| {case.name} | {wrong_share(case, options.runs):.1%} |", flush=True)
    if options.only in PLAIN.name:
        checked, unchecked = users_for_a_plain_lift(options.runs)
        print(f"{PLAIN.name} ships at {checked:,.0f} users, and unchecked at {unchecked:,.0f}")


if __name__ == "__main__":
    main()
