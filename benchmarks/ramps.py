"""What a ramp does by itself, in seeded simulations of the product's own rule and ramp.

    python -m benchmarks.ramps [RUNS]

20,000 users come back at uneven rates, 500 visits an hour for 100 hours, while every score
drifts up by one standard deviation. The experiment is analysed each hour.
"""

import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from splitjudge.control.experiments.ramps import rollout_of
from splitjudge.schemas.config.experiments import Experiment
from splitjudge.schemas.config.rollouts import ExposureChange
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.guardrails import Scale
from splitjudge.stats.moments import Moments

from .rule import Rule

USERS, VISITS, HOURS = 20_000, 500, 100
START = datetime(2030, 1, 1, tzinfo=UTC)
RAMP = [{"exposure": 5, "hold": "PT24H"}, {"exposure": 25, "hold": "PT24H"}, {"exposure": 100}]
DESIGN = Design("score", Scale(1, None))


class Ending(NamedTuple):
    decision: str
    exposure: float
    # The share of the users so far who were served the challenger.
    reached: float


def run(seed: int, lift: float) -> Ending:
    rng, experiment = np.random.default_rng(seed), _experiment()
    position, is_challenged = rng.random(USERS), rng.random(USERS) < 0.5
    own_level, activity = rng.normal(0, 0.55, USERS), rng.lognormal(0, 1, USERS)
    visits = rng.choice(USERS, (HOURS, VISITS), p=activity / activity.sum())
    totals, counts, seen = np.zeros(USERS), np.zeros(USERS), np.zeros(USERS, bool)
    rule, decision = Rule(DESIGN, len(np.unique(visits))), "wait"
    for hour, users in enumerate(visits, 1):
        seen[users] = True
        inside = users[position[users] < experiment.exposure / 100]
        level = own_level[inside] + hour / HOURS + lift * is_challenged[inside]
        np.add.at(totals, inside, rng.normal(level, 0.83))
        np.add.at(counts, inside, 1)
        entered = np.flatnonzero(counts)
        means, sides = totals[entered] / counts[entered], is_challenged[entered]
        arms = _arm("a", means[~sides]), _arm("b", means[sides])
        advice = rule.look(*arms)
        now = START + timedelta(hours=hour)
        rollout = rollout_of(experiment, _results(now, arms, advice))
        assert rollout
        if advice == "roll_back" or (rollout.is_due and rollout.next == "ship"):
            decision = advice
            break
        if rollout.is_due and rollout.next_exposure:
            step = ExposureChange(exposure=rollout.next_exposure, started_at=now, actor="ramp")
            experiment.exposures.append(step)
    return Ending(
        decision, experiment.exposure, counts[is_challenged].astype(bool).sum() / seen.sum()
    )


def _experiment() -> Experiment:
    return Experiment.model_validate(
        {
            **{"id": "e", "agent": "a", "agents": ["a"], "plan": {"primary": "score"}},
            **{"better": {}, "variants": [], "defaults": {}, "epochs": [], "judges": {}},
            **{"started_at": START, "auto_rollback": True, "auto_ship": True, "ramp": RAMP},
            "exposures": [{"exposure": 5, "started_at": START, "actor": "launch"}],
        }
    )


def _arm(label: str, means: np.ndarray) -> Arm:
    n = len(means)
    moments = {1: Moments(n, float(means.mean()), float(n * means.var()))} if n else {}
    return Arm(label, n, {"score": moments})


def _results(now: datetime, arms: tuple[Arm, Arm], advice: str) -> Any:
    """As much of the results as a ramp reads."""
    variants = [
        SimpleNamespace(label=arm.label, disabled=False, decision=decision, metrics={"score": arm})
        for arm, decision in zip(arms, (None, advice), strict=True)
    ]
    return SimpleNamespace(
        analysed_at=now,
        primary="score",
        variants=variants,
        verdict=SimpleNamespace(decision=advice, evidence="measured"),
        health=SimpleNamespace(problems=[]),
    )


def main(runs: int = 1000) -> None:
    print("| the challenger | shipped | rolled back | of those, in the first step |")
    print("|---|---|---|---|")
    for name, lift in (("identical", 0), ("0.1 better", 0.1), ("0.5 worse", -0.5)):
        endings = [run(seed, lift) for seed in range(runs)]
        shipped = sum(each.decision == "ship" for each in endings)
        stopped = [each for each in endings if each.decision == "roll_back"]
        early = [each.reached for each in stopped if each.exposure == 5]
        reach = f", reaching at most {max(early):.1%} of users" if early else ""
        shares = f"{shipped / runs:.1%} | {len(stopped) / runs:.1%}"
        print(f"| {name} | {shares} | {len(early)} of {len(stopped)}{reach} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
