"""One simulated experiment: a sampler, and the decision rule at every look."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from splitjudge.schemas.config.policies import JudgingPolicy
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.guardrails import Scale
from splitjudge.stats.moments import Moments

from ..rule import Rule
from .samplers import TOKENS_A_JUDGMENT, ByUser, turns_by
from .traffic import DAY, DAYS, Scenario, Traffic

DESIGN = Design("rubric", Scale(1, 4))

LEAVING = Scenario("unhappy users leave", unhappy_leave=True)
BUDGET = Scenario(
    "a budget that binds", rate=0.3, unhappy_leave=True, morning_lift=0.15, budget=600
)
NO_BETTER = (
    LEAVING,
    Scenario("unhappy users leave, at a rate of 0.3", rate=0.3, unhappy_leave=True),
    BUDGET,
)
LIFTS = (
    Scenario("one conversation", lift=0.1),
    Scenario("two conversations", lift=0.1, conversations=2),
    Scenario("turns spread over days", lift=0.1, conversations=None),
)
LATER_HARM = Scenario("0.5 worse from the third turn on", later_harm=0.5)


@dataclass(frozen=True)
class Run:
    """At the first decision, or else at the end."""

    decision: str
    users: int
    judged: int
    # As a multiple of what the rate pays for.
    spend: float


def policy_of(scenario):
    budget = scenario.budget and scenario.budget * TOKENS_A_JUDGMENT
    return JudgingPolicy(agent="agent", sample_rate=scenario.rate, daily_tokens=budget)


def run_once(scenario, traffic):
    ends = np.arange(1, scenario.looks + 1) * DAYS * DAY / scenario.looks
    sampler = ByUser(traffic, policy_of(scenario), ends)
    challengers_among = np.append(0, np.cumsum(traffic.variant))
    # A row with a lift is set beside a forecast, which has no horizon.
    rule = Rule(DESIGN, None if scenario.lift else scenario.users)
    for look, users in enumerate(np.searchsorted(traffic.arrival, ends).tolist()):
        sampler.advance(look)
        challengers = int(challengers_among[users])
        arms = _arms(traffic, sampler.counted(), (users - challengers, challengers))
        if (decision := rule.look(*arms)) != "wait":
            break
    judged = len(sampler.judged)
    return Run(decision, users, judged, judged / scenario.rate / turns_by(traffic, ends)[look])


def simulate(scenario, runs):
    rng = np.random.default_rng(crc32(scenario.name.encode()))
    return [run_once(scenario, Traffic(scenario, rng)) for _ in range(runs)]


def _arms(traffic, turns, users):
    user = traffic.user[turns]
    counts = np.bincount(user)
    having = np.flatnonzero(counts)
    means = np.bincount(user, traffic.score[turns])[having] / counts[having]
    variant = traffic.variant[having]
    for index, everyone in enumerate(users):
        values = means[variant == index]
        mean = float(values.sum()) / max(len(values), 1)
        moments = Moments(len(values), mean, float(((values - mean) ** 2).sum()))
        yield Arm(str(index), everyone, {"rubric": {1: moments}}, users_by_epoch={1: everyone})
