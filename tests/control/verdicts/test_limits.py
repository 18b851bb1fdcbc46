"""Hard limits under traffic too heavy to read their window in every round."""

from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

import pytest

from splitjudge.control.verdicts import limits
from splitjudge.sinks.analysis import schedule


async def turns(trial, name, seconds_ago, failing, users=30):
    """One for each of so many new users in both arms. `failing` of the challenger's fail."""
    time = datetime.now(UTC) - timedelta(seconds=seconds_ago)
    await trial.store(
        trial.turn(
            arm, f"{name}{n}", time=time, status="error" if arm == "b" and n < failing else "ok"
        )
        for n in range(users)
        for arm in "ab"
    )


async def checks_while_put_off(trial):
    await trial.sql("UPDATE tallies SET limits_due_at = now() + interval '1 hour'")
    return (await trial.results()).variants[1].checks


async def launch_with_short_glances(trial, monkeypatch, limit):
    monkeypatch.setattr(limits, "_RUNS_AT_A_GLANCE", 50)
    await trial.launch(guardrails=[{"metric": "error_rate", "limit": limit}], min_users=1000)
    await trial.results()


async def test_a_window_that_is_put_off_is_read_once_the_latest_runs_pass_a_limit(
    trial, monkeypatch
):
    await launch_with_short_glances(trial, monkeypatch, limit=0.4)
    await turns(trial, "well", 60, failing=0)
    await turns(trial, "still", 50, failing=0)
    await turns(trial, "ill", 40, failing=30)
    # The glance alone decides nothing: a third of the window has failed.
    assert "hard_limit" not in await checks_while_put_off(trial)
    await turns(trial, "worse", 30, failing=30)
    assert await checks_while_put_off(trial) == ["hard_limit"]


async def test_a_breach_too_slight_for_a_glance_to_prove_is_not_put_off(trial, monkeypatch):
    await launch_with_short_glances(trial, monkeypatch, limit=0.08)
    await turns(trial, "earlier", 60, failing=30, users=300)
    await turns(trial, "latest", 30, failing=3)
    assert await checks_while_put_off(trial) == ["hard_limit"]


@pytest.mark.parametrize(("takes", "rests"), [(0.01, 0), (0.75, 15), (60, 30)])
async def test_a_slow_window_is_left_for_a_while_and_foreseen_when_it_is_due(
    trial, monkeypatch, takes, rests
):
    async def foreseen():
        await trial.sql("UPDATE tallies SET rested_at = 'epoch'")
        async with trial.database.transaction() as db:
            ((_, seconds),) = await schedule.due(db)
        return seconds

    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=count(0, takes).__next__))
    await trial.launch(guardrails=[{"metric": "error_rate", "limit": 0.5}])
    await trial.results()
    (rest,) = await trial.sql("SELECT limits_due_at - now() AS left FROM tallies")
    assert rest["left"].total_seconds() == pytest.approx(rests, abs=7)

    await trial.users("a", 1, 3)
    await trial.sql("UPDATE tallies SET limits_due_at = now() + interval '1 hour'")
    without = await foreseen()
    await trial.sql("UPDATE tallies SET limits_due_at = now()")
    assert await foreseen() - without == pytest.approx(takes)


async def test_a_bots_turns_hide_nobody_from_a_hard_limit(trial):
    await trial.launch(guardrails=[{"metric": "error_rate", "limit": 0.2}], min_users=1000)
    await trial.users("a", 90, 3)
    await trial.users("b", 90, 3, status="error")
    await trial.store(trial.turn("b", "bot") for _ in range(21_000))
    assert (await trial.results()).variants[1].checks == ["hard_limit"]
