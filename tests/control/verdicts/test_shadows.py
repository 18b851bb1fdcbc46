"""Shadows: the challengers answer some users' turns again, unseen."""

import asyncio
import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from statistics import fmean, variance

import pytest
from pydantic import ValidationError

from splitjudge.control.experiments import changes, rollouts
from splitjudge.control.experiments.restarts import restart
from splitjudge.control.judging.audits import next_audit, review
from splitjudge.control.judging.panels import Sampler
from splitjudge.control.verdicts import webhooks
from splitjudge.control.verdicts.rounds import stray_sums
from splitjudge.control.verdicts.segments import results_by
from splitjudge.control.verdicts.users import user_values
from splitjudge.policy.variants import shadows_for
from splitjudge.schemas.config.experiments import VariantSpec
from splitjudge.schemas.config.policies import JudgingPolicy
from splitjudge.schemas.errors import Conflict, Refusal
from splitjudge.schemas.events import FeedbackSubmitted, ScoreReported
from splitjudge.schemas.results.audits import AuditAnswer
from splitjudge.schemas.topics import FEEDBACK
from splitjudge.sinks.config.audit_log import milestones_of
from splitjudge.sinks.config.configuration import begin_change, note_applied
from splitjudge.sinks.judgments.context import read_samples
from splitjudge.stats.sequences import Confidence
from splitjudge.telemetry.clock import Clock
from tests.control.verdicts.test_audits import ME


def shadow(trial, live, variant="b", **fields):
    return trial.turn(variant, live.user_id, shadow_of=live.run_id, **fields)


def pairs(trial, users, lift, seed=1, turns=1, **fields):
    """Each turn's two answers. The question explains most of their quality."""
    rng = random.Random(seed)
    for number in range(users * turns):
        ease, user = rng.gauss(3, 1), f"u{number % users}"
        theirs, ours = (ease + rng.gauss(gain, 0.3) for gain in (0, lift))
        said = {"metrics": {"quality": theirs}, "output": str(theirs / 10), "cost_usd": 0.01}
        live = trial.turn("a", user, **said, **fields)
        said = {"metrics": {"quality": ours}, "output": str(ours / 10), "cost_usd": 0.002}
        yield live, shadow(trial, live, **said)


def both(listed):
    return [turn for pair in listed for turn in pair]


def gap(listed):
    return fmean(ours.metrics["quality"] - live.metrics["quality"] for live, ours in listed)


@pytest.mark.parametrize("plan", [{}, {"shadow": 100}])
async def test_a_shadow_enters_nothing_that_is_live(trial, plan):
    await trial.launch(**plan)
    said = {"thread_id": "t", "input": "Open?", "cost_usd": 1, "metrics": {"quality": 1}}
    live = trial.turn("a", "u", output="Yes.", message_id="m", **said)
    unseen = shadow(trial, live, output="No.", message_id="m", **said)
    later = trial.turn("a", "u", **said)
    last = shadow(trial, later, **said)
    await trial.store([live, unseen, later, last])
    rated = {"user_id": "u", "rating": 5, "time": live.time}
    ratings = [{"message_id": "m"}, {"run_id": unseen.run_id}]
    await trial.store([FeedbackSubmitted(**rated, **each) for each in ratings], FEEDBACK)
    totals = await trial.sql("SELECT metric, sum(total) FROM analytics.minutes GROUP BY 1")
    assert {each["metric"]: each["sum"] for each in totals} == {
        "cost_usd": 2,
        "quality": 2,
        "error_rate": 0,
        "rating": 5,
    }
    samples = await trial.call(read_samples, [later.run_id, unseen.run_id, last.run_id])
    assert [each["content"] for each in samples[later.run_id].history] == ["Open?", "Yes."]
    assert samples[last.run_id].history == samples[later.run_id].history
    assert not samples[unseen.run_id].history
    results = await trial.results()
    assert [each.turns for each in results.variants] == [2, 2 * bool(plan)]
    assert not results.health.mixed_users and "rating" not in results.variants[1].metrics


async def test_the_verdict_is_a_paired_test_of_the_exported_users_in_any_order(trial):
    await trial.launch(shadow=100)
    listed = list(pairs(trial, 80, 0.2, turns=2))
    turns = random.Random(2).sample(both(listed), 320)
    for start in range(0, 320, 80):
        await trial.store(turns[start : start + 80])
        results = await trial.results()
    async with user_values(trial.database, "e") as (_, _, rows):
        users = defaultdict(dict)
        async for row in rows:
            users[row["user_id"]][row["variant"]] = row["values"]
    gaps = [each["b"]["quality"] - each["a"]["quality"] for each in users.values()]
    assert gaps == pytest.approx([each["b"]["paired.quality"] for each in users.values()])
    found, reach = (
        results.comparisons[0],
        Confidence(0.05, 400).two_sided(80) * (variance(gaps) / 80) ** 0.5,
    )
    assert found.interval == pytest.approx((gap(listed) - reach, gap(listed) + reach))
    assert found.variance_removed > 0.8 and results.shadow == 100
    assert results.verdict.decision == "ship" and "No user saw b" in results.verdict.reason
    assert results.status == "running" and not results.health.warnings
    control, challenger = results.variants
    assert (control.users, challenger.users, challenger.shadow_turns) == (80, 80, 160)
    assert challenger.shadow_cost_usd == pytest.approx(0.32)
    assert await stray_sums(trial.database, "e") == []


async def test_only_the_users_who_were_to_have_shadows_are_compared(trial):
    await trial.launch(shadow=30, segments=["plan"])
    split = (await trial.call(changes.get_experiment, "e")).split()
    listed = list(pairs(trial, 200, 0.4, tags={"plan": "pro"}))
    chosen = [pair for pair in listed if shadows_for(split, pair[0].user_id)]
    await trial.store([live for live, _ in listed] + [ours for _, ours in chosen])
    results = await trial.results()
    assert results.verdict.decision == "ship" and 40 < len(chosen) < 80
    assert [each.users for each in results.variants] == [len(chosen)] * 2
    for (segment,) in (results.segments, (await results_by(trial.database, "e", "plan")).segments):
        assert (segment.value, segment.users) == ("pro", len(chosen))
        assert segment.comparisons[0].difference == pytest.approx(gap(chosen))


@pytest.mark.parametrize("lift", [0, 0.5])
@pytest.mark.parametrize("sign", [1, -1], ids=["the hard ones", "the easy ones"])
async def test_missing_shadows_lead_to_no_action(trial, lift, sign):
    await trial.launch(shadow=100)
    listed = list(pairs(trial, 150, lift, turns=2))
    ranked = sorted(listed, key=lambda pair: sign * sum(e.metrics["quality"] for e in pair))
    await trial.store([live for live, _ in listed] + [ours for _, ours in ranked[90:]])
    results = await trial.results()
    assert results.verdict.decision == "wait" and "unanswered" in results.variants[1].checks
    assert results.comparisons[0].difference == pytest.approx(lift, abs=0.1)


async def test_an_agent_that_runs_no_shadow_after_a_failure_is_not_taken_for_flawless(trial):
    await trial.launch(shadow=100, guardrails=[{"metric": "error_rate", "margin": 0.01}])
    listed = list(pairs(trial, 500, 0))
    for number, (live, ours) in enumerate(listed):
        live.status = "error" if number % 5 == 0 else "ok"
        ours.status = "error" if number % 25 > 20 else "ok"
    await trial.store(both(pair if pair[0].status == "ok" else pair[:1] for pair in listed))
    results = await trial.results()
    assert results.verdict.decision == "wait"
    assert [each.metrics["error_rate"].mean for each in results.variants] == pytest.approx(
        [0.2] * 2
    )


async def test_cheaper_and_no_worse_is_shown_where_every_pair_differs_alike(trial):
    guardrails = [{"metric": "quality", "margin": 0.2}]
    await trial.launch(shadow=100, primary="cost_usd", guardrails=guardrails)
    listed = list(pairs(trial, 150, 0))
    for live, ours in listed:
        ours.metrics = live.metrics
    await trial.store(both(listed))
    reason = (await trial.results()).verdict.reason
    assert reason == (
        "Ship b: 80% cheaper, which saves about $1.2 a day at today's traffic, and quality is at"
        " most 0.2 worse. No user saw b: it answered as a shadow."
    )


async def test_a_reported_score_is_paired_like_any_other(trial):
    await trial.launch(shadow=100)
    listed = list(pairs(trial, 30, 0))
    await trial.store(both(listed))
    await trial.results()
    late = {"metric": "quality", "time": datetime.now(UTC)}
    scores = (
        ScoreReported(run_id=ours.run_id, value=live.metrics["quality"] - 1, **late)
        for live, ours in listed
    )
    await trial.store(scores, FEEDBACK)
    results = await trial.results()
    assert results.comparisons[0].difference == pytest.approx(-1)
    assert results.verdict.decision == "roll_back" and results.variants[1].disabled
    assert results.verdict.reason.count("No user saw b") == 1
    assert "b has been disabled." in webhooks._message(results)


async def test_a_later_challenger_has_missed_no_earlier_turn(trial):
    await trial.launch(shadow=100)
    await trial.store(both(pairs(trial, 60, 0)))
    await trial.results()
    await trial.call(changes.reweigh, "test", "e", {}, [VariantSpec(label="c")])
    listed = list(pairs(trial, 60, 0, seed=2))
    better = [
        shadow(trial, a, "c", metrics={"quality": b.metrics["quality"] + 1}) for a, b in listed
    ]
    await trial.store(both(listed) + better)
    results = await trial.results()
    assert (results.verdict.decision, results.verdict.variant) == ("ship", "c")
    assert not results.health.problems and await stray_sums(trial.database, "e") == []


async def test_the_results_tell_of_turns_that_make_no_pair(trial):
    await trial.launch(shadow=100)
    await trial.store([trial.turn("b", "u1", shadow_of="unknown"), trial.turn("b", "u2")])
    results = await trial.results()
    seen, unpaired = results.health.warnings
    assert seen.startswith("1 users have a live turn of a challenger")
    assert "shadows of b are not compared" in unpaired
    assert "No user saw" not in results.verdict.reason


class Later(Clock):
    def now(self):
        return datetime.now(UTC) + timedelta(minutes=10)


@pytest.mark.parametrize("rate", [None, 1])
async def test_both_answers_of_a_pair_are_judged_or_neither(trial, rate):
    await trial.launch(shadow=100, primary="context_overlap")
    async with trial.database.transaction() as db:
        await begin_change(db)
        rated = {"sample_rate": rate} if rate else {}
        await note_applied(
            db,
            "judging",
            "bot",
            JudgingPolicy(agent="bot", evaluators=["context_overlap"], **rated),
        )
    listed = list(pairs(trial, 40, 1, turns=3))
    lonely = shadow(trial, trial.turn("a", "u0"), output="0")
    for some in (listed[start::6] for start in range(6)):
        await asyncio.gather(*(trial.store(half) for half in zip(*some, strict=True)))
    await trial.store([lonely])
    sampler = Sampler(trial.database, 10_000, Later())
    for _ in range(3):
        await sampler.sample()
    picked = {each["run_id"] for each in await trial.sql("SELECT run_id FROM picks")}
    judged = [(live, ours) for live, ours in listed if ours.run_id in picked]
    assert picked == {each.run_id for each in both(judged)}
    assert len(judged) == (120 if rate else 40)
    await trial.judge(lambda run: float(by_id(listed)[run["run_id"]].output))
    results = await trial.results()
    assert results.comparisons[0].difference == pytest.approx(gap(judged) / 10)
    assert results.verdict.decision == "ship"
    for _ in range(30):
        task = await trial.call(next_audit, "e", ME)
        await trial.call(review, AuditAnswer(audit_id=task.audit_id, value=float(task.output)), ME)
    audited = Counter(each["variant"] for each in await trial.sql("SELECT variant FROM audits"))
    assert {each.label: each.audits.count for each in (await trial.results()).variants} == audited


def by_id(listed):
    return {each.run_id: each for each in both(listed)}


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ({"primary": "rating"}, "rating needs a user's reaction"),
        ({"primary": "conversation.resolved"}, "resolved needs a user's reaction"),
        ({"guardrails": [{"metric": "turns", "margin": 1}]}, "turns needs a user's reaction"),
        ({"primary": "paid", "metrics": [{"name": "paid", "per_user": "any"}]}, "paid needs"),
        ({"primary": "revenue", "metrics": [{"name": "revenue"}]}, "revenue needs"),
        ({"auto_ship": True}, "auto_ship cannot"),
        ({"exposure": 50}, "exposure, ramp"),
    ],
)
async def test_a_launch_refuses_what_no_shadow_can_do(trial, plan, words):
    await trial.outcomes(("u", 5))
    with pytest.raises((Refusal, ValidationError), match=words):
        await trial.launch(shadow=20, **plan)


async def test_going_live_serves_the_challengers_that_are_left(trial):
    await trial.launch("abc", shadow=20, planned_users=500, hypothesis="As good.")
    with pytest.raises(Conflict, match="auto_ship cannot"):
        await trial.call(rollouts.set_auto_ship, "test", "e", True)
    await trial.call(changes.disable_variant, "test", "e", "b")
    live = await trial.call(restart, "test", "e", "f", None, live=True)
    for id in "ef":
        assert "go_live" in [each["action"] for each in await trial.call(milestones_of, id)]
    assert [each.label for each in live.variants] == ["a", "c"] and live.hypothesis == "As good."
    assert (live.plan.shadow, live.plan.planned_users, live.exposure) == (None, None, 100)
    assert (await trial.results()).status == "ended"
    with pytest.raises(Conflict, match="no shadow experiment"):
        await trial.call(restart, "test", "f", "g", None, live=True)
