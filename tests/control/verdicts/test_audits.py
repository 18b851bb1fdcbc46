"""The review queue, and what it does to the verdict."""

import asyncio
import random
from dataclasses import replace
from itertools import pairwise

import pytest

from splitjudge.api.console.phrases import tone
from splitjudge.control.admin.callers import Caller
from splitjudge.control.experiments import changes
from splitjudge.control.judging.audits import next_audit, order_of_draws, review, take_back
from splitjudge.control.verdicts.segments import results_by
from splitjudge.schemas.errors import Conflict, NotFound, Refusal
from splitjudge.schemas.metrics import JUDGED_METRICS
from splitjudge.schemas.results.audits import AuditAnswer
from tests.control.verdicts.test_analysis import drawn

ME, OTHER = Caller("me", "admin"), Caller("other", "admin")


async def judged(trial, users, lift=0, bias=0, turns=1, **plan):
    """Each answer is the score that a person would give it."""
    rng = random.Random(5)
    await trial.launch(**{"primary": "context_overlap"} | plan)
    await trial.store(
        trial.turn(
            variant,
            n,
            output=f"{max(rng.uniform(0.1, 0.6) + lift * (variant == 'b'), 0):.3f}",
            metrics={"quality": n % 2 + (variant == "b")},
        )
        for variant in "ab"
        for n in range(users)
        for _ in range(turns)
    )
    await trial.judge(
        lambda run: float(run["output"]) + rng.uniform(0, 0.05) + bias * (run["variant"] == "b")
    )


async def audit(trial, count):
    for _ in range(count):
        task = await trial.call(next_audit, "e", ME)
        await trial.call(review, AuditAnswer(audit_id=task.audit_id, value=task.output), ME)


async def test_audits_undo_a_judges_favour_and_outlive_their_runs(trial):
    await judged(trial, 200, bias=0.2)
    before = await trial.results()
    assert before.verdict.decision == "ship"
    assert (before.comparisons[0].corrected, before.comparisons[0].audits_needed) == (None, 100)

    await audit(trial, 100)
    await trial.sql("DELETE FROM runs; DELETE FROM scores; DELETE FROM judgments")
    results = await trial.results()
    primary, (a, b) = results.comparisons[0], (each.audits for each in results.variants)
    assert results.verdict.decision == "wait"
    assert "the judge favours one variant" in results.verdict.reason
    assert primary.judge_biased
    (segment,) = (await results_by(trial.database, "e", "language")).segments
    assert tone(segment.comparisons[0], segment.comparisons[0].interval) == "unsure"
    assert primary.corrected.difference == pytest.approx(primary.difference - 0.2, abs=0.05)
    assert (a.count, b.count, a.agreement, a.mean_answer_length) == (50, 50, 1, 5)
    assert a.bias_interval[1] < 0.05 < 0.2 < b.bias_interval[0]
    assert b.corrected_mean == pytest.approx(0.35, abs=0.05)
    assert await trial.call(next_audit, "e", ME) is None
    shown = " ".join(drawn(results).split())
    assert f"off by +{b.bias:.3g} (+{b.bias_interval[0]:.3g} to " in shown
    assert "answers average 5 characters" in shown


async def test_with_require_audits_only_the_corrected_effect_ships(trial):
    await judged(trial, 100, lift=0.3, require_audits=True)
    assert "50 audits" in (await trial.results()).verdict.reason
    await audit(trial, 100)
    results = await trial.results()
    assert (results.verdict.decision, results.comparisons[0].audits_needed) == ("ship", 0)
    assert "corrected by audits" in results.verdict.reason


async def test_each_user_is_drawn_once_evenly_and_skipped_turns_come_back(trial):
    await judged(trial, 10, turns=3)
    first = await asyncio.gather(*(trial.call(next_audit, "e", ME) for _ in range(6)))
    drawn = await trial.sql("SELECT variant, user_id FROM audits")
    assert len({each["user_id"] for each in drawn}) == 6
    assert not {"variant", "judge_score", "run_id", "user_id"} & dict(first[0]).keys()
    await trial.sql("UPDATE audits SET offered_at = now() - interval '1 hour'")
    assert (await trial.call(next_audit, "e", ME)).audit_id in {each.audit_id for each in first}
    await audit(trial, 20)
    assert await trial.call(next_audit, "e", ME) is None
    assert [each.audits.count for each in (await trial.results()).variants] == [10, 10]


async def test_refusals(trial):
    await judged(trial, 2)
    task = await trial.call(next_audit, "e", ME)
    with pytest.raises(Refusal, match="from 0 to 1"):
        await trial.call(review, AuditAnswer(audit_id=task.audit_id, value=4), ME)
    with pytest.raises(NotFound):
        await trial.call(review, AuditAnswer(audit_id="made-up", value=1), ME)
    await trial.call(changes.end, "test", "e")
    with pytest.raises(Conflict, match="has ended"):
        await trial.call(next_audit, "e", ME)
    await trial.launch(id="other", primary="rating")
    with pytest.raises(Conflict, match="no judge scores rating"):
        await trial.call(next_audit, "other", ME)


def test_the_variants_stay_level_and_one_draw_does_not_tell_the_next():
    rng, drawn, order = random.Random(1), {"a": 0, "b": 0}, []
    for count in range(1, 2001):
        order.append(order_of_draws(drawn, rng)[0])
        drawn[order[-1]] += 1
        assert count % 20 or drawn["a"] == drawn["b"]
    for pairs in (list(pairwise(order)), list(zip(order[::2], order[1::2], strict=True))):
        assert 0.45 < sum(a != b for a, b in pairs) / len(pairs) < 0.58


async def test_a_turn_is_with_one_reviewer_and_only_they_can_change_their_score(trial):
    await judged(trial, 1)
    mine, theirs = [await trial.call(next_audit, "e", each) for each in (ME, OTHER)]
    assert await trial.call(next_audit, "e", Caller("me", "admin", "a session")) is None
    assert await trial.call(next_audit, "e", OTHER) == theirs != mine

    async def stored(value, reviewer):
        await trial.call(review, AuditAnswer(audit_id=mine.audit_id, value=value), reviewer)
        return [each["value"] for each in await trial.sql("SELECT * FROM audits WHERE value >= 0")]

    assert await stored(1, ME) == [1]
    with pytest.raises(Conflict, match="me has already scored"):
        await stored(0, OTHER)
    with pytest.raises(Conflict, match="only whoever gave"):
        await trial.call(take_back, mine.audit_id, OTHER)
    assert await stored(0.5, ME) == [0.5]
    await trial.call(take_back, mine.audit_id, ME)
    assert [each.audits for each in (await trial.results()).variants] == [None, None]
    assert await trial.call(next_audit, "e", ME) == mine


@pytest.fixture
def by_a_model(monkeypatch):
    """The lexical judge stands in for a model."""
    judged = JUDGED_METRICS["context_overlap"]
    monkeypatch.setitem(JUDGED_METRICS, judged.name, replace(judged, needs_model=True))


async def test_a_models_word_alone_ships_nothing(trial, by_a_model):
    await judged(trial, 200, lift=0.2)
    verdict = (await trial.results()).verdict
    assert (verdict.decision, verdict.evidence) == ("wait", "judge")
    assert "the judge finds context_overlap better by 0.176" in verdict.reason
    assert "about 100 more audits" in verdict.reason
    await audit(trial, 100)
    verdict = (await trial.results()).verdict
    assert (verdict.decision, verdict.evidence) == ("ship", "audited")


@pytest.mark.parametrize(("lift", "decision"), [(0, "ship"), (-0.3, "roll_back")])
async def test_a_models_guardrail_is_audited_too(trial, by_a_model, lift, decision):
    guardrails = [{"metric": "context_overlap", "margin": 0.1}]
    await judged(trial, 200, lift=lift, bias=-lift, primary="quality", guardrails=guardrails)
    results = await trial.results()
    assert (results.verdict.decision, results.verdict.evidence) == ("wait", "judge")
    assert results.variants[1].checks == ["judged_safe", "too_few_audits", "audits_needed"]
    await audit(trial, 100)
    verdict = (await trial.results()).verdict
    assert (verdict.decision, verdict.evidence) == (decision, "audited")


async def test_harm_on_a_models_word_is_advice_until_the_audits_confirm_it(trial, by_a_model):
    await judged(trial, 200, lift=-0.1)
    results = await trial.results()
    assert (results.verdict.decision, results.verdict.evidence) == ("roll_back", "judge")
    assert results.variants[1].checks == ["worse", "advice", "audits_needed"]
    assert not results.variants[1].disabled
    await audit(trial, 120)
    for results in (await trial.results(), await trial.results()):
        assert results.verdict.evidence == "audited" and results.variants[1].disabled


async def test_audits_confirm_a_limit_on_a_models_word(trial, by_a_model):
    limit = {"metric": "context_overlap", "limit": 0.25}
    await judged(trial, 100, lift=-0.3, primary="quality", guardrails=[limit])
    assert (await trial.results()).variants[1].checks == ["hard_limit", "advice", "audits_needed"]
    await audit(trial, 100)
    results = await trial.results()
    assert results.verdict.evidence == "audited" and results.variants[1].disabled


async def test_a_team_can_have_a_models_word_acted_on(trial, by_a_model):
    await judged(trial, 200, lift=-0.1, auto_rollback=True)
    results = await trial.results()
    assert results.verdict.evidence == "judge" and results.variants[1].disabled
