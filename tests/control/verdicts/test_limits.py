"""Hard limits, on what has arrived lately."""

import pytest

from splitjudge.sinks.totals import slices

ERRORS = [{"metric": "error_rate", "limit": 0.2}]


async def checks(trial):
    return (await trial.results()).variants[1].checks


async def in_thin_traffic(trial):
    await trial.sql("DELETE FROM slices")
    return (await trial.results()).verdict.decision


async def test_a_bots_turns_hide_nobody_from_a_hard_limit(trial):
    await trial.launch(guardrails=ERRORS, min_users=1000, auto_rollback=False)
    await trial.users("a", 90, 3)
    await trial.users("b", 90, 3, status="error")
    await trial.store(trial.turn("b", "bot") for _ in range(5_000))
    assert await checks(trial) == ["hard_limit"]


async def test_slices_are_kept_only_for_a_limit_and_only_for_its_window(trial):
    await trial.launch(guardrails=ERRORS, min_users=1000, auto_rollback=False)
    await trial.launch(id="free", agent="other")
    await trial.users("a", 20, 3, agent="other", experiment="free")
    await trial.users("a", 20, 3)
    await trial.users("b", 20, 3, status="error")
    await trial.call(slices.drop_old_slices)
    assert len(await trial.sql("SELECT FROM slices")) == 40
    assert await checks(trial) == ["hard_limit"]
    await trial.sql("UPDATE slices SET arrived_at = now() - interval '301 s'")
    assert await checks(trial) == ["over_limit"]
    await trial.call(slices.drop_old_slices)
    assert await trial.sql("SELECT FROM slices") == []


async def test_some_users_stand_for_all_where_there_are_many(trial):
    await trial.launch(guardrails=ERRORS, min_users=10_000, auto_rollback=False)
    await trial.users("a", 1500, 3)
    await trial.users("b", 1500, 3)
    assert len(await trial.sql("SELECT FROM slices")) == 2 * slices.MOST_USERS
    await trial.users("b", 200, 3, start=1500, status="error")
    assert await checks(trial) == ["min_users"]
    await trial.users("b", 400, 3, start=1700, status="error")
    assert await checks(trial) == ["hard_limit"]


async def test_hung_turns_of_the_control_hide_no_limit_in_thin_traffic(trial):
    await trial.launch(guardrails=[{"metric": "latency_ms", "limit": 1000}])
    await trial.users("a", 100, 3, latency_ms=500)
    await trial.users("a", 8, 3, latency_ms=6 * 3600e3)
    await trial.users("b", 100, 4, latency_ms=10_000)
    assert await in_thin_traffic(trial) == "roll_back"


async def test_a_limit_rolls_back_in_thin_traffic(trial):
    await trial.launch(guardrails=ERRORS, min_users=1000)
    await trial.users("a", 40, 3)
    await trial.users("b", 20, 3)
    await trial.users("b", 20, 3, start=20, status="error")
    assert await in_thin_traffic(trial) == "roll_back"
    variant = (await trial.results()).variants[1]
    assert variant.disabled and variant.guardrails[0].limit_passed


async def test_variants_just_either_side_of_a_limit_only_wait(trial):
    await trial.launch(guardrails=[{"metric": "latency_ms", "limit": 1500}])
    for variant, quality, mean in (("a", 3, 1490), ("b", 4, 1510)):
        await trial.users(variant, 50, quality, latency_ms=mean - 300)
        await trial.users(variant, 50, quality, start=50, latency_ms=mean + 300)
    assert await in_thin_traffic(trial) == "wait"


@pytest.mark.parametrize(("hung", "decision"), [(4, "ship"), (9, "wait")])
async def test_a_few_hung_turns_of_the_challenger_withhold_nothing(trial, hung, decision):
    await trial.launch(guardrails=[{"metric": "latency_ms", "limit": 1000}])
    await trial.users("a", 150, 3, latency_ms=500)
    await trial.users("b", 150, 4, latency_ms=500)
    await trial.users("b", hung, 4, latency_ms=6 * 3600e3)
    assert (await trial.results()).verdict.decision == decision
