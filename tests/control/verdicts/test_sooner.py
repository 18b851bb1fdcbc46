"""What makes a verdict come sooner: a horizon, earlier values, and decisions that stand."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from splitjudge.control.experiments.changes import get_experiment
from splitjudge.control.verdicts.rounds import stray_sums
from tests.control.verdicts.test_measures import SUMMED, exported


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


def outside(trial, user, **fields):
    return trial.turn(None, user, experiment=None, **fields)


@pytest.mark.parametrize(
    ("days", "plan", "horizon"),
    [
        (4, {}, 1400),
        (4, {"exposure": 50, "max_duration": "P2D"}, 100),
        (4, {"planned_users": 7000}, 7000),
        (4, {"environment": "staging"}, None),
        (0.5, {}, None),
    ],
)
async def test_a_launch_pins_the_users_that_past_traffic_predicts(trial, days, plan, horizon):
    await trial.store(outside(trial, f"u{n}", time=ago(days=days * n / 400)) for n in range(400))
    await trial.launch(**plan)
    assert (await trial.results()).horizon == (horizon and pytest.approx(horizon, rel=0.02))


async def returning(trial, rng, past_fields=lambda variant: {}, rehearsal=0):
    """A third are new. The others have a past that says much of their value."""
    pasts = {f"{variant}{n}": rng.gauss(3, 1) for variant in "ab" for n in range(150)}
    await trial.store(
        trial.turn(
            **{"variant": None, "user": user, "experiment": None, "time": ago(days=3)}
            | {"metrics": {"quality": past + rehearsal * (user[0] == "b")}}
            | past_fields(user[0])
        )
        for user, past in pasts.items()
        if int(user[1:]) % 3
    )
    return [
        trial.turn(user[0], user, metrics={"quality": past + rng.gauss(0, 0.4)}, time=ago(days=-1))
        for user, past in pasts.items()
    ]


async def test_the_adjusted_effect_is_a_regressions_on_the_exported_users(trial):
    turns = await returning(trial, random.Random(1))
    await trial.launch()
    await trial.store(turns)
    (found, *_) = (await trial.results()).comparisons
    _, users = await exported(trial)
    rows = [
        (1, each["variant"] == "b", past is not None, past or 0, each["values"]["quality"])
        for each in users.values()
        for past in [each["values"]["earlier.quality"]]
    ]
    x, y = np.array(rows, float)[:, :4], np.array(rows, float)[:, 4]
    coefficients, (residual,), *_ = np.linalg.lstsq(x, y)
    assert found.difference == pytest.approx(coefficients[1])
    unadjusted = np.linalg.lstsq(x[:, :2], y)[1][0]
    assert found.variance_removed == pytest.approx(1 - residual / unadjusted) and residual > 0
    assert found.variance_removed > 0.45
    await trial.sql("DELETE FROM runs WHERE experiment IS NULL")
    assert await stray_sums(trial.database, "e") == []


@pytest.mark.parametrize(
    ("past_fields", "plan"),
    [
        (lambda variant: {"experiment": "e", "variant": variant}, {}),
        (lambda variant: {"experiment": "e-draft", "variant": variant}, {}),
        (lambda variant: {}, {"adjust": False}),
    ],
    ids=["a rehearsal", "a rehearsal under another name", "turned off"],
)
async def test_no_past_that_the_draw_has_touched_adjusts_anything(trial, past_fields, plan):
    turns = await returning(trial, random.Random(2), past_fields, rehearsal=-1.5 * (not plan))
    await trial.launch(**plan)
    await trial.store(turns)
    results = await trial.results()
    assert (results.verdict.decision, results.comparisons[0].variance_removed) == ("wait", 0)


async def test_earlier_outcomes_adjust_a_total(trial):
    users = [f"{variant}{n}" for variant in "ab" for n in range(60)]
    await trial.store(outside(trial, user, time=ago(days=2)) for user in users)
    buyers = users[::3]
    await trial.outcomes(*((user, 10, {"time": ago(days=1)}) for user in buyers))
    await trial.launch(primary="revenue", metrics=[SUMMED])
    await trial.store(trial.turn(user[0], user) for user in users)
    await trial.outcomes(*((user, 20 + n % 2) for n, user in enumerate(buyers)))
    assert (await trial.results()).comparisons[0].variance_removed > 0.99


async def test_a_decision_stands_until_the_evidence_turns_or_a_check_fails(trial):
    async def after(count, quality, start):
        await trial.users("a", count, 3, start=start)
        await trial.users("b", count, quality, start=start)
        return (await trial.results()).variants[1].checks

    await trial.launch()
    assert await after(100, 3.3, 0) == ["better"]
    assert await after(200, 3, 100) == ["better", "stands"]
    await trial.users("a", 40, 3, start=0, fallback=True)
    await trial.users("a", 100, 3, start=40, fallback=True)
    assert (await trial.results()).variants[1].checks == ["fallbacks"]
    assert await after(2, 3, 300) == ["no_difference", "fallbacks"]


@pytest.mark.parametrize(("margin", "most"), [(0.3, 0.131), (0.128, 0.128)])
async def test_no_worse_but_cheaper_is_one_sentence(trial, margin, most):
    guardrails = [{"metric": "quality", "margin": margin}]
    await trial.launch(primary="cost_usd", guardrails=guardrails, hypothesis="Small will do.")
    for variant, cost in (("a", 0.1), ("b", 0.006)):
        for start, noise in ((0, 0.9), (150, 1.1)):
            await trial.users(variant, 150, 3, start=start, cost_usd=cost * noise)
    results = await trial.results()
    assert results.verdict.reason == (
        "Ship b: 94% cheaper, which saves about $56.4 a day at today's traffic,"
        f" and quality is at most {most} worse."
    )
    assert results.hypothesis == (await trial.call(get_experiment, "e")).hypothesis
    assert results.comparisons[0].relative == pytest.approx(-0.94)
