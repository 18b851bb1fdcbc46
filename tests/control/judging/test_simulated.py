"""The simulation of the sampler: its rows in brief, and that it picks what the worker does."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import median

import numpy as np
import pytest

from benchmarks.sampling.forecasts import forecast
from benchmarks.sampling.runs import (
    BUDGET,
    LATER_HARM,
    LEAVING,
    LIFTS,
    policy_of,
    simulate,
)
from benchmarks.sampling.samplers import ByUser
from benchmarks.sampling.traffic import DAY, Scenario, Traffic
from splitjudge.policy.sample import priority_of, priority_of_user

from .conftest import said


@pytest.mark.parametrize("scenario", [LEAVING, BUDGET], ids=lambda each: each.name)
def test_a_variant_that_is_no_better_fools_nobody(scenario):
    assert sum(run.decision != "wait" for run in simulate(replace(scenario, looks=20), 15)) <= 1


@pytest.mark.slow
def test_a_lift_takes_as_many_users_as_forecast():
    scenario = replace(LIFTS[0], users=12_000, looks=30)
    by_user = simulate(scenario, 60)
    users = median(run.users for run in by_user)
    assert all(0.7 <= run.spend <= 1.25 for run in by_user)
    assert forecast(scenario).users == pytest.approx(users, rel=0.3)


def test_harm_in_later_turns_is_found():
    runs = simulate(replace(LATER_HARM, users=8000, looks=20), 10)
    assert {run.decision for run in runs} == {"roll_back"}


@pytest.mark.parametrize("rate", [0.1, 0.5])
async def test_the_arrays_pick_the_turns_that_the_tables_do(panel, rate):
    """Each user has a conversation of one moment on two days running, and a step is a day."""
    traffic = Traffic(Scenario("", users=150), np.random.default_rng(1))
    count, second_half = len(traffic.user), np.roll(traffic.user, 2) == traffic.user
    traffic.arrival = traffic.arrival // (3 * DAY) * DAY + 1
    traffic.time = traffic.arrival[traffic.user] + DAY * second_half
    traffic.priority = np.array([priority_of(f"run-{traffic.user[n]}-{n}") for n in range(count)])
    traffic.user_priority = np.array(
        [priority_of_user("support", f"user-{user}") for user in range(150)]
    )
    arrays = ByUser(traffic, policy_of(Scenario("", rate)), np.arange(1, 6) * DAY)
    await panel.launch(rate)
    for day in range(5):
        arrays.advance(day)
        time = datetime.now(UTC) - timedelta(days=9 - day)
        numbers = np.flatnonzero(traffic.time // DAY == day).tolist()
        await panel.ingest(said(int(traffic.user[n]), n, time=time) for n in numbers)
        await panel.sample()
    await panel.settle()

    counted = await panel.rig.rows("SELECT run_id FROM analytics.scores WHERE NOT superseded")
    for of_tables, of_arrays in (
        (await panel.judged(), arrays.judged),
        ({run_id for (run_id,) in counted}, arrays.counted()),
    ):
        assert {int(run_id.rpartition("-")[2]) for run_id in of_tables} == set(of_arrays.tolist())
