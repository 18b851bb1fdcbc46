"""What enters a verdict, and what withholds one."""

import io
from datetime import UTC, datetime, timedelta
from statistics import fmean

import pytest
from rich.console import Console

from splitjudge.cli.results import draw_results
from splitjudge.control.experiments import changes
from splitjudge.control.experiments.changes import disable_variant
from splitjudge.schemas.config.experiments import VariantSpec
from splitjudge.schemas.errors import NotFound
from splitjudge.schemas.events import AssignmentMade
from splitjudge.schemas.topics import ASSIGNMENTS
from splitjudge.sinks.events.offsets import Position, note_offsets

LIMIT = [{"metric": "error_rate", "limit": 0.2}]


def comparison(results, metric, variant="b"):
    (found,) = (e for e in results.comparisons if (e.variant, e.metric) == (variant, metric))
    return found


def drawn(results):
    console = Console(file=io.StringIO(), width=80)
    console.print(draw_results(results))
    return console.file.getvalue()


async def test_an_experiment_without_data_waits_and_guesses_nothing(trial):
    with pytest.raises(NotFound):
        await trial.results()
    await trial.launch(guardrails=[{"metric": "latency_ms", "margin": 5, "limit": 9}])
    results = await trial.results()
    assert (results.verdict.decision, results.verdict.variant) == ("wait", None)
    assert [(e.metric, e.difference, e.interval, e.unknown) for e in results.comparisons] == [
        ("quality", None, None, "no_data"),
        ("latency_ms", None, None, "no_data"),
    ]
    assert "Guardrail on latency_ms: not yet known" in drawn(results)


async def test_only_members_own_live_turns_count(trial):
    await trial.launch(labels=("a", "b", "c"))
    now, turn = datetime.now(UTC), trial.turn
    ignored = {"latency_ms": 999, "metrics": {"quality": 999}, "time": now + timedelta(seconds=9)}
    await trial.store(
        [
            *(turn("a", 1, latency_ms=ms) for ms in (10, 20, 30)),
            turn("a", 2, latency_ms=40, status="error", metrics={"waste": 1}),
            turn("b", "a1", **ignored),
            turn("c", "a1", **ignored),
            turn("a", 1, fallback=True, **ignored),
            turn("a", 1, agent="other", **ignored),
            turn("a", 1, kind="eval-judge", **ignored),
            turn("a", "moved", **ignored),
            turn("typo", 1, **ignored),
        ]
    )
    made = {"experiment": "e", "variant": "a", "time": now}
    await trial.store(
        [
            AssignmentMade(**made, user_id="silent", epoch=99),
            AssignmentMade(**made, user_id="moved", override=True),
        ],
        ASSIGNMENTS,
    )
    results = await trial.results()
    a, b, _ = results.variants
    assert (a.users, a.turns, a.fallbacks, b.users, b.metrics) == (3, 4, 1, 0, {})
    assert {name: (each.users, each.count, each.mean) for name, each in a.metrics.items()} == {
        "latency_ms": (2, 4, 30),
        "error_rate": (2, 4, 0.5),
        "turns": (3, 4, pytest.approx(4 / 3)),
        "waste": (1, 1, 1),
    }
    assert (results.health.mixed_users, results.health.unknown_variant_users) == (1, 1)
    assert comparison(results, "waste").better == "lower"


async def test_extreme_numbers_neither_crash_nor_invent_a_difference(trial):
    await trial.launch()
    await trial.store(
        trial.turn(
            variant,
            n,
            cost_usd=5e-324 * (repeat == 0),
            metrics={"quality": 0.1, "large": 1e12 + n % 3 / 4, "tiny": 5e-324 * (repeat == 0)},
        )
        for variant, users in (("a", 300), ("b", 210))
        for n in range(users)
        for repeat in range(3 if variant == "a" else 2)
    )
    await trial.store(
        trial.turn(variant, n, metrics={"small": n * 1e-160, "both": (-1) ** n * 1e15})
        for variant in "ab"
        for n in range(200)
    )
    results = await trial.results()
    assert comparison(results, "quality").unknown == "no_variance"
    # 3.257 standard errors of 0.0184, as for the same values without the 1e12.
    low, high = comparison(results, "large").interval
    assert (low, high) == pytest.approx((-0.0599, 0.0599), abs=1e-4)
    assert results.variants[0].metrics["large"].mean == fmean([1e12, 1e12 + 0.25, 1e12 + 0.5])


async def test_a_late_variant_is_compared_only_in_the_epochs_that_it_shares(trial):
    await trial.launch(assignment="external")
    await trial.users("a", 200, 1)
    await trial.users("b", 200, 1)
    await trial.call(changes.reweigh, "test", "e", {}, [VariantSpec(label="c")])
    for variant in "abc":
        await trial.users(variant, 50, 4, start=200)
    results = await trial.results()
    assert comparison(results, "quality", "c").difference == pytest.approx(0)
    assert (results.verdict.decision, results.health.sample_ratio_alarm) == ("wait", None)


async def test_the_best_of_two_winners_is_shipped(trial):
    await trial.launch(labels=("a", "[red]b\x1b", "c"))
    for variant, quality in (("a", 3), ("[red]b\x1b", 4), ("c", 3.5)):
        await trial.users(variant, 100, quality)
    results = await trial.results()
    assert [each.decision for each in results.variants] == [None, "ship", "ship"]
    assert results.verdict.variant == "[red]b\x1b"
    assert "Ship [red]b\\x1b: quality is better by 1 " in drawn(results)
    assert "│   ──●─" in drawn(results)


async def test_a_missing_arm_makes_the_experiment_invalid(trial):
    await trial.launch(labels=("a", "b", "c"))
    await trial.users("a", 100, 3)
    await trial.users("b", 100, 4)
    results = await trial.results()
    assert (results.verdict.decision, results.health.sample_ratio_alarm) == ("invalid", True)


async def test_time_and_unhealthy_data_withhold_ship(trial):
    await trial.launch(min_duration="P7D")
    await trial.users("a", 100, 3)
    await trial.users("b", 100, 4)
    await trial.store(trial.turn("b", f"a{n}") for n in range(20))
    await trial.store(trial.turn("b", n, fallback=True) for n in range(100))
    await trial.sql("INSERT INTO offsets VALUES ('g', 't', 0, 1, now() - interval '1 hour', now())")
    results = await trial.results()
    assert results.verdict.decision == "wait"
    for cause in ("fallbacks", "20 users were served more", "catching up", "minimum duration"):
        assert cause in results.verdict.reason
    forecast = results.variants[1].forecast
    assert (forecast.users, forecast.days) == (0, pytest.approx(7, abs=0.01))


async def test_a_variant_whose_worst_answers_break_the_judge_is_not_shipped(trial):
    await trial.launch(primary="context_overlap")
    await trial.store(
        trial.turn(variant, n, output=str(score))
        for variant in "ab"
        for n in range(100)
        for score in (0.1, 0.7 + n % 2 / 10)
    )
    await trial.judge(
        lambda run: (
            "failed" if (run["variant"], run["output"]) == ("b", "0.1") else float(run["output"])
        )
    )
    results = await trial.results()
    assert comparison(results, "context_overlap").interval[0] > 0
    assert results.verdict.decision == "wait"
    assert "judgments that failed differs" in results.verdict.reason
    assert "200 of 200 scored in a, 100 of 200 scored in b" in drawn(results)


async def test_the_forecast_scales_users_and_spend_alike(trial):
    await trial.launch(primary="context_overlap")
    await trial.store(trial.turn(v, n, output=str(n % 2 / 2)) for v in "ab" for n in range(50))
    await trial.judge(lambda run: float(run["output"]) + 0.05 * (run["variant"] == "b"))
    forecast = (await trial.results()).variants[1].forecast
    assert 500 < forecast.users < 1200
    assert forecast.judge_tokens == pytest.approx(100 * forecast.users, abs=100)
    assert forecast.judge_usd is None


async def test_one_turn_at_time_0_does_not_stretch_the_forecast(trial):
    await trial.launch()
    await trial.users("a", 50, 3)
    await trial.users("b", 50, 3.05)
    await trial.store([trial.turn("a", "no clock", time=0, metrics={"quality": 3})])
    assert (await trial.results()).variants[1].forecast.days < 30


async def test_a_hard_limit_needs_recent_harm_to_many_users_of_one_variant(trial):
    await trial.launch(guardrails=LIMIT, min_users=1000, auto_rollback=False)

    async def decision():
        return (await trial.results()).verdict.decision

    await trial.users("a", 15, 3)
    await trial.users("b", 15, 3)
    await trial.store(trial.turn("b", 0, status="error") for _ in range(100))
    assert await decision() == "wait"
    await trial.users("b", 15, 3, status="error")
    assert await decision() == "roll_back"
    await trial.users("a", 15, 3, status="error")
    assert await decision() == "wait"


@pytest.mark.parametrize(
    ("guardrail", "fields"),
    [
        ({"metric": "waste", "limit": 5}, lambda bad: {"metrics": {"waste": 9 * bad}}),
        (
            {"metric": "tokens", "limit": 5},
            lambda bad: {"input_tokens": 9 * bad, "output_tokens": 0},
        ),
    ],
)
async def test_any_metric_can_have_a_hard_limit(trial, guardrail, fields):
    await trial.launch(guardrails=[guardrail, {"metric": "turns", "limit": 1}])
    await trial.store(trial.turn(v, n, **fields(v == "b")) for v in "ab" for n in range(10))
    results = await trial.results()
    assert f"its {guardrail['metric']} was 9, past the limit of 5" in results.verdict.reason
    assert [each.state for each in results.variants[1].guardrails] == ["breached", "safe"]


async def test_one_busy_user_hides_no_breach_and_disabling_makes_it_final(trial):
    await trial.launch(guardrails=LIMIT, min_users=1000)
    await trial.users("a", 20, 3)
    await trial.users("b", 20, 3, status="error")
    await trial.store(trial.turn("b", "busy") for _ in range(200))
    advised = (await trial.results()).verdict
    await trial.call(disable_variant, "test", "e", "b")
    results = await trial.results()
    assert results.verdict == advised and advised.decision == "roll_back"
    assert results.variants[1].guardrails[0].state == "breached"


async def test_stopped_workers_withhold_ship(trial):
    await trial.launch()
    await trial.users("a", 100, 3)
    await trial.users("b", 100, 4)
    await trial.call(note_offsets, "g", "t", [Position(0, 1, None)])
    await trial.sql("UPDATE offsets SET seen_at = now() - interval '1 hour'")
    assert "stopped" in (await trial.results()).verdict.reason
    # With no word from Kafka, the workers must vouch for a time after "ship" was reached.
    for decision in ("wait", "ship"):
        await trial.call(note_offsets, "g", "t", [Position(0, 1, None)])
        assert (await trial.results()).verdict.decision == decision


async def test_fallbacks_are_in_no_coverage(trial):
    await trial.launch(primary="context_overlap")
    await trial.store(trial.turn("b", n, fallback=is_one) for n in range(5) for is_one in (0, 1))
    await trial.judge(lambda run: "not_applicable" if run["fallback"] else 1)
    coverage = (await trial.results()).variants[1].judging["context_overlap"]
    assert (coverage.sampled, coverage.scored) == (5, 5)


async def test_an_own_metric_may_start_like_a_built_in_one(trial):
    await trial.launch()
    await trial.store([trial.turn("a", 1, metrics={"tokens.reasoning": 5, "rubric.tone": 1})])
    metrics = (await trial.results()).variants[0].metrics
    assert metrics["tokens.reasoning"].mean == 5 and "rubric.tone" not in metrics


async def test_the_command_cuts_no_interval_and_says_why_signs_differ(trial):
    labels, metric = ("the-prompt-of-last-year", "the-prompt-of-this-year"), "m" * 60
    await trial.launch(labels=labels, assignment="external")
    for counts, level in (((90, 10), 1e6), ((10, 90), 9e6)):
        await trial.store(
            trial.turn(label, f"{label}{level}{n}", metrics={metric: level - lower + n % 2 * 1e5})
            for label, count, lower in zip(labels, counts, (0, 500_000), strict=True)
            for n in range(count)
        )
        await trial.call(changes.reweigh, "test", "e", {labels[1]: level / 1e6})
    results = await trial.results()
    low, high = comparison(results, metric, labels[1]).interval
    assert f"{low:,.0f} to {high:,.0f}" in drawn(results)
    assert "100 users" in drawn(results) and "…" not in drawn(results)
    assert "its difference point opposite ways" in " ".join(drawn(results).split())
