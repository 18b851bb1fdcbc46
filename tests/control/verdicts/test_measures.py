"""How a user's values become one number, and who has one."""

from datetime import UTC, datetime, timedelta
from statistics import fmean

import pytest

from splitjudge.control.experiments import changes
from splitjudge.control.verdicts.segments import results_by
from splitjudge.control.verdicts.users import user_values
from splitjudge.schemas.events import AssignmentMade, FeedbackSubmitted
from splitjudge.schemas.topics import ASSIGNMENTS, FEEDBACK
from tests.control.verdicts.test_analysis import comparison, drawn

SUMMED = {"name": "revenue", "per_user": "sum"}


async def exported(trial):
    async with user_values(trial.database, "e") as (metrics, _, users):
        return metrics, {user["user_id"]: user async for user in users}


async def test_outcomes_count_from_entry_in_their_environment_and_once(trial):
    plan = {"primary": "revenue", "environment": "production"}
    await trial.launch(metrics=[SUMMED | {"cap": 500}], **plan)
    now = datetime.now(UTC)
    await trial.outcomes(
        ("a0", 40, {"outcome_id": "order", "time": now + timedelta(seconds=30)}),
        ("a0", 99, {"time": now - timedelta(seconds=1)}),
        ("stranger", 99),
    )
    await trial.results()
    await trial.store(trial.turn("a", n) for n in range(4))
    await trial.outcomes(
        ("a0", 99, {"outcome_id": "order"}),
        ("a0", -10, {"environment": "production"}),
        ("a1", 99, {"environment": "staging"}),
        ("a2", 400),
        ("a2", 400),
    )
    revenue = (await trial.results()).variants[0].metrics["revenue"]
    assert (revenue.users, revenue.count, revenue.mean, revenue.capped) == (4, 4, 132.5, 1)
    metrics, users = await exported(trial)
    assert metrics == ["revenue", "error_rate", "turns"]
    assert [each["values"]["revenue"] for each in users.values()] == [30, 0, 500, 0]
    assert users["a0"] == {
        "group_id": None,
        "users": 1,
        "user_id": "a0",
        "variant": "a",
        "epoch": 1,
        "values": {"revenue": 30, "error_rate": 0, "turns": 1},
    }

    await trial.call(changes.end, "test", "e")
    await trial.results()
    await trial.outcomes(("a3", 99))
    assert (await exported(trial))[1] == users


async def test_any_is_one_for_values_that_cancel_out(trial):
    await trial.launch(primary="revenue", metrics=[{"name": "revenue", "per_user": "any"}])
    values = {0: (5, -5), 1: (0, 0), 2: (), 3: ()}
    await trial.store(
        trial.turn("a", n, metrics={"revenue": value}) for n in values for value in values[n]
    )
    await trial.store(trial.turn("a", n) for n in values)
    await trial.outcomes(("a2", 7), ("a2", -7))
    _, users = await exported(trial)
    assert [each["values"]["revenue"] for each in users.values()] == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("measure", "decision"), [({}, "wait"), ({"per_user": "mean"}, "roll_back")]
)
async def test_a_guardrail_whose_total_points_the_other_way_waits_to_be_told(
    trial, measure, decision
):
    guardrails = [{"metric": "revenue", "margin": 1}]
    await trial.launch(guardrails=guardrails, metrics=[{"name": "revenue"} | measure])
    await trial.users("a", 100, 3)
    await trial.users("b", 100, 4)
    await trial.outcomes(
        *((f"a{n}", 30 + n % 3) for n in range(25)), *((f"b{n}", 18 + n % 3) for n in range(75))
    )
    verdict = (await trial.results()).verdict
    assert verdict.decision == decision
    assert ("`per_user`" in verdict.reason) == (decision == "wait")


async def test_an_outcome_can_have_a_hard_limit(trial):
    refunds = {"name": "revenue", "per_user": "any", "better": "lower"}
    await trial.launch(
        guardrails=[{"metric": "revenue", "limit": 0.2}], metrics=[refunds], auto_rollback=False
    )
    await trial.store(trial.turn(variant, n) for variant in "ab" for n in range(15))
    await trial.outcomes(*(("b0", 1) for _ in range(30)))
    assert (await trial.results()).verdict.decision == "wait"
    await trial.outcomes(*((f"b{n}", 1) for n in range(9)))
    results = await trial.results()
    assert "its revenue was 0.6, past the limit of 0.2" in results.verdict.reason
    assert "A hard limit goes by the last minutes" in drawn(results)


async def test_users_without_a_turn_withhold_ship_and_users_without_a_rating_only_warn(trial):
    await trial.launch(guardrails=[{"metric": "rating", "margin": 2}], assignment="external")
    turns = [
        trial.turn(variant, n, metrics={"quality": quality + n % 2})
        for variant, quality in (("a", 3), ("b", 4))
        for n in range(200)
    ]
    await trial.store(turns)
    now = datetime.now(UTC)
    await trial.store(
        (
            FeedbackSubmitted(run_id=turn.run_id, user_id=turn.user_id, rating=4 + n % 2, time=now)
            for n, turn in enumerate(turns[:280])
        ),
        FEEDBACK,
    )
    results = await trial.results()
    assert (results.verdict.decision, results.verdict.evidence) == ("ship", "measured")
    assert results.health.warnings == ["the share of users who have a value of rating differs in b"]

    made = {"experiment": "e", "variant": "b", "time": now}
    await trial.store((AssignmentMade(**made, user_id=f"gone{n}") for n in range(99)), ASSIGNMENTS)
    results = await trial.results()
    assert results.verdict.decision == "wait"
    assert "the share of users who have a turn differs in b" in results.health.problems


async def test_a_wild_value_is_capped_in_the_verdict_and_the_export_alike(trial):
    await trial.launch(primary="cost_usd")
    costs = {
        (variant, n): cost + n % 5 / 1000
        for variant, cost in (("a", 0.02), ("b", 0.01))
        for n in range(100)
    }
    await trial.store(trial.turn(*user, cost_usd=cost) for user, cost in costs.items())
    before = (await trial.results()).variants[1].metrics["cost_usd"]
    assert (before.mean, before.capped) == (pytest.approx(0.012, rel=1e-14), 0)

    await trial.store([trial.turn("b", 0, cost_usd=10_000)])
    results = await trial.results()
    after = results.variants[1].metrics["cost_usd"]
    assert (results.verdict.decision, after.capped) == ("ship", 1)
    assert "cost_usd was capped for 1 of 100 users in b." in drawn(results)
    _, users = await exported(trial)
    assert fmean(users[f"b{n}"]["values"]["cost_usd"] for n in range(100)) == pytest.approx(
        after.mean
    )


async def test_a_horizon_narrows_ship_and_leaves_harm_alone(trial):
    async def width(experiment, quality, **plan):
        await trial.launch(id=experiment, agent=experiment, **plan)
        for variant, mean in (("a", 3), ("b", quality)):
            await trial.users(variant, 100, mean, experiment=experiment, agent=experiment)
        low, high = comparison(await trial.results(experiment), "quality").interval
        return high - low

    plain = await width("plain", 4)
    assert await width("near", 4, planned_users=200) < plain
    assert await width("far", 4, planned_users=200_000) < 1.3 * plain
    assert await width("harm", 2, planned_users=200_000) == pytest.approx(plain)


async def test_the_smallest_numbers_break_nothing(trial):
    guardrails = [
        {"metric": metric, "margin": 5e-324, "limit": 5e-324} for metric in ("revenue", "waste")
    ]
    await trial.launch(
        guardrails=guardrails, metrics=[SUMMED | {"cap": 5e-324}], min_lift=5e-324, segments=["tag"]
    )
    await trial.store(
        trial.turn(variant, n, metrics={"quality": 5e-324 * (n % 3), "waste": 1e-99 * n})
        for variant in "ab"
        for n in range(30)
    )
    await trial.outcomes(("a0", 1e-323), ("a0", -5e-324), ("a0", -5e-324), ("b0", 1))
    results = await results_by(trial.database, "e", "other")
    assert results.variants[0].metrics["revenue"].mean == 0
    assert "Wait on b" in drawn(results)


async def test_a_total_that_agrees_only_by_its_sign_decides_nothing(trial):
    await trial.launch(primary="revenue", metrics=[{"name": "revenue"}])
    await trial.store(trial.turn(variant, n) for variant in "ab" for n in range(200))
    await trial.outcomes(
        *((f"a{n}", 29 + n % 3) for n in range(50)), *((f"b{n}", 19 + n % 3) for n in range(70))
    )
    results = await trial.results()
    assert results.comparisons[0].interval[1] < 0
    assert results.variants[1].checks[0] == "total_opposed"


async def test_a_limit_holds_on_traffic_too_thin_for_its_window(trial):
    await trial.launch(guardrails=[{"metric": "latency_ms", "limit": 1000}])
    await trial.users("a", 100, 3, latency_ms=500)
    await trial.users("b", 100, 4, latency_ms=10_000)
    await trial.sql("UPDATE slices SET arrived_at = now() - interval '1 hour'")
    results = await trial.results()
    problem = "over the whole experiment latency_ms is 10,000 in b, past its limit of 1000"
    assert results.verdict.reason == f"Roll back b: {problem}."
    assert results.variants[1].guardrails[0].state == "breached"


@pytest.mark.parametrize(("quality", "decision"), [(0, "roll_back"), (0.999, "wait"), (1, "wait")])
async def test_a_variant_that_fails_every_user_alike_is_rolled_back(trial, quality, decision):
    await trial.launch()
    await trial.store(
        trial.turn(variant, n, metrics={"quality": value})
        for variant, value in (("a", 1), ("b", quality))
        for n in range(30)
    )
    assert (await trial.results()).verdict.decision == decision
