"""Hard limits, on what has arrived lately."""

from splitjudge.sinks.totals import slices

ERRORS = [{"metric": "error_rate", "limit": 0.2}]


async def checks(trial):
    return (await trial.results()).variants[1].checks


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
    assert await checks(trial) == ["min_users"]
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


async def test_hung_turns_of_the_control_let_nothing_ship_past_a_limit_in_thin_traffic(trial):
    await trial.launch(guardrails=[{"metric": "latency_ms", "limit": 1000}])
    await trial.users("a", 100, 3, latency_ms=500)
    await trial.users("a", 8, 3, latency_ms=6 * 3600e3)
    await trial.users("b", 100, 4, latency_ms=10_000)
    await trial.sql("DELETE FROM slices")
    assert await checks(trial) == ["over_limit"]
