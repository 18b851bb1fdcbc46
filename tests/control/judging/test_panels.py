import asyncio
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from splitjudge.control.experiments.changes import end
from splitjudge.control.judging import panels
from splitjudge.control.judging.backfill import BackfillRequest, backfill
from splitjudge.control.verdicts.rounds import refresh
from splitjudge.policy.sample import is_sampled, priority_of, priority_of_user

from .conftest import said


def conversations(users, rng, mean=5):
    return [
        said(user, number, good=rng.randint(0, 4))
        for user in range(users)
        for number in range(1 + int(rng.expovariate(1 / mean)))
    ]


def by_priority(user, count, **fields):
    """A user's turns, lowest priority first."""
    return sorted(
        (said(user, n, **fields) for n in range(count)), key=lambda t: priority_of(t.run_id)
    )


def changed(turn, *, good=2, **fields):
    return said(int(turn.user_id[5:]), turn.run_id.rpartition("-")[2], good=good, **fields)


async def announced(panel):
    """The runs whose score is superseded by its latest record for the topic."""
    found = await panel.rig.rows("SELECT value FROM outbox WHERE topic = 'scores'")
    records = sorted((json.loads(each) for (each,) in found), key=lambda each: each["revision"])
    return {e["run_id"] for e in {e["id"]: e for e in records}.values() if e["superseded"]}


async def fill(panel, **request):
    request = BackfillRequest(agent="support", **request)
    return await panel.rig.call(backfill, panel.rig.settings, request, "test")


async def test_the_manuals_example_pays_for_a_tenth_of_the_turns_by_user(panel):
    page = (Path(__file__).parents[3] / "docs/sampling.md").read_text()
    await panel.rig.apply(**yaml.safe_load(page.split("```")[1].removeprefix("yaml")))
    arms = "control", "terse"
    await panel.ingest(
        said(user, n, experiment="support-tone", variant=arms[user % 2])
        for user in range(20)
        for n in range(5)
    )
    await panel.settle()
    assert [count for count, _ in (await panel.sums("rubric", "support-tone")).values()] == [1] * 10


async def test_a_backlog_buys_one_turn_each_of_the_users_with_the_lowest_priorities(panel):
    await panel.launch(0.1)
    turns = conversations(200, random.Random(1))
    await panel.ingest(turns)
    await panel.settle()

    assert panel.faults() == []
    places = sorted(
        (f"user-{n}" for n in range(200)), key=lambda user: priority_of_user("support", user)
    )
    assert (await panel.sums()).keys() == set(places[: len(turns) // 10])
    assert len(await panel.judged()) == len(turns) // 10


async def test_a_backlog_that_is_read_in_pieces_costs_what_the_rate_pays_for(panel):
    await panel.launch(0.1)
    rng = random.Random(7)
    turns = [changed(t, ago=timedelta(days=rng.uniform(1, 9))) for t in conversations(150, rng)]
    turns.sort(key=lambda turn: turn.time)
    for start in range(0, len(turns), 30):
        await panel.ingest(turns[start : start + 30])
        await panel.sampler.sample()
    await panel.settle()
    assert panel.faults(spend=(0.9, 1.1)) == []


@pytest.mark.parametrize("rate", [0.1, 0.4, 0.9])
async def test_the_sums_hold_the_counted_turns_in_any_order_and_with_repeats(panel, rate):
    rng = random.Random(rate)
    await panel.launch(rate)
    turns = conversations(60, rng, mean=8)
    rng.shuffle(turns)
    async with panel.rig.judging():
        for start in range(0, len(turns), 60):
            await panel.ingest(turns[max(start - 10, 0) : start + 60])
            await asyncio.gather(panel.sample(), panel.sample())
    await panel.settle()

    assert panel.faults() == []
    superseded = await panel.rig.rows("SELECT run_id FROM analytics.scores WHERE superseded")
    assert superseded and {run_id for (run_id,) in superseded} == await announced(panel)
    counted = sum(count for count, _ in (await panel.sums()).values())
    results = await refresh(panel.rig.database, "e")
    coverage = [each.judging["context_overlap"] for each in results.variants]
    assert sum(each.scored for each in coverage) == sum(e.sampled for e in coverage) == counted


async def test_the_old_score_counts_until_a_lower_priority_is_answered(panel):
    await panel.launch(0.1)
    lowest, lower, *others = [t for t in by_priority(0, 40) if priority_of(t.run_id) > 0.1][:12]
    await panel.ingest(changed(each, good=1) for each in others)
    await panel.settle()
    assert await panel.sums() == {"user-0": (1, 0.25)}

    await panel.ingest([changed(lower, good=3)])
    await panel.sample()
    assert await panel.sums() == {"user-0": (1, 0.25)}
    await panel.settle()
    assert await panel.sums() == {"user-0": (1, 0.75)}
    assert await panel.rig.totals("context_overlap") == {"a": (2, 1.0)}
    assert (await panel.rig.shown(others[0].run_id))[0].superseded

    await panel.ingest([changed(lowest, contexts=None)])
    await panel.settle()
    assert await panel.sums() == {}


async def test_a_pick_waits_for_a_pause_but_no_longer_than_four_minutes(panel):
    await panel.launch(0.5)
    start = datetime.now(UTC) - timedelta(minutes=30)
    pausing, talking = (
        [t for t in by_priority(u, 20) if priority_of(t.run_id) > 0.5][:2] for u in (0, 1)
    )

    async def judged_after(seconds):
        panel.clock.time = start + timedelta(seconds=seconds)
        await panel.sample()
        return await panel.judged()

    for (second, first), gap in ((pausing, 30), (talking, 200)):
        later = start + timedelta(seconds=gap)
        await panel.ingest([changed(first, time=start), changed(second, time=later)])
    assert await judged_after(149) == set()
    assert (await panel.reason(pausing[0])).startswith("pending: waiting: it is its user's pick")
    assert await judged_after(151) == {pausing[0].run_id}
    assert await judged_after(241) == {pausing[0].run_id, talking[0].run_id}
    assert "other turns of this user stand for them" in await panel.reason(pausing[1])


async def test_a_rate_of_1_judges_every_turn_at_once_and_may_be_lowered(panel):
    await panel.launch(1)
    turns = [said(user, n, ago=timedelta(0)) for user in range(10) for n in range(20)]
    await panel.ingest(turns)
    assert len(await panel.judged()) == 200
    await panel.settle()
    assert set((await panel.sums()).values()) == {(20, 10)}

    await panel.policy(0.2)
    await panel.ingest(said(user, n, good=4) for user in range(10) for n in range(20, 60))
    panel.clock.time = datetime.now(UTC) + timedelta(minutes=5)
    await panel.settle()
    assert 0.7 * 80 <= len(await panel.judged()) - 200 <= 1.25 * 80
    # Two thirds of the turns are later ones, and so must their weight be.
    count, total = map(sum, zip(*(await panel.sums()).values(), strict=True))
    assert total / count == pytest.approx(5 / 6, abs=0.06)
    assert [each for each in panel.faults() if "turns earned" not in each] == []


async def test_turns_that_no_verdict_counts_are_sampled_one_by_one(panel):
    await panel.launch(0.5)
    others = [
        said(user, fallback=user < 20, experiment="e" if user < 20 else None) for user in range(40)
    ]
    await panel.ingest(others)
    assert await panel.judged() == {t.run_id for t in others if is_sampled(t.run_id, 0.5)}
    await panel.settle()
    assert await panel.sums() == {}


async def test_turns_judged_before_the_launch_are_drawn_again_by_user(panel, monkeypatch):
    monkeypatch.setattr(panels, "ROWS_AT_ONCE", 50)
    await panel.policy(0.1)
    await panel.ingest(conversations(80, random.Random(3)))
    await panel.settle()
    early = await panel.judged()
    await panel.launch()
    await panel.settle()
    assert panel.faults() == []
    picked = {run_id for (run_id,) in await panel.rig.rows("SELECT run_id FROM picks")}
    assert picked & early
    assert await panel.rig.statuses() == {"scored": len(picked | early)}
    superseded = await panel.rig.rows("SELECT run_id FROM analytics.scores WHERE superseded")
    assert {run_id for (run_id,) in superseded} == early - picked == await announced(panel)


async def test_a_backfill_pays_the_rate_for_a_whole_panel_once(panel):
    await panel.launch()
    turns = conversations(100, random.Random(4))
    await panel.ingest(turns[1::2])
    await panel.policy(0.1)
    await panel.ingest(turns[::2])
    await panel.settle()
    for rate in (0.1, 0.6):
        await panel.policy(rate)
        before = len(await panel.judged())
        estimate = await fill(panel, start=True)
        await panel.settle()
        assert len(await panel.judged()) - before == pytest.approx(estimate.judgments, rel=0.2)
        assert panel.faults() == []
        assert (await fill(panel)).judgments == 0


async def test_an_ended_experiment_is_judged_further_only_by_a_backfill(panel):
    await panel.launch(0.1)
    turns = conversations(100, random.Random(6))
    await panel.ingest(turns[::3])
    await panel.settle()
    await panel.ingest(turns[1::3])
    await panel.sample()
    await panel.rig.call(end, "test", "e")
    paid = await panel.judged()
    await panel.ingest(turns[2::3])
    await panel.settle()
    assert await panel.judged() == paid
    assert {count for count, _ in (await panel.sums()).values()} == {1}

    await panel.policy(0.5)
    estimate = await fill(panel, start=True)
    await panel.settle()
    assert len(await panel.judged() - paid) == pytest.approx(estimate.judgments, rel=0.2)
    assert panel.faults() == []
    assert (await fill(panel)).judgments == 0
    assert not await panel.rig.rows("SELECT FROM spare_turns")


async def test_a_backfill_takes_up_the_picks_that_were_skipped(panel):
    await panel.launch(0.1, "rubric")
    await panel.ingest(conversations(30, random.Random(5)))
    await panel.sample()
    await panel.rig.judge_all(judge_model=None, judge_base_url=None, judge_api_key=None)
    skipped = (await panel.rig.statuses())["skipped"]
    assert (await fill(panel, start=True)).judgments == skipped
    await panel.settle()
    assert len(await panel.sums("rubric")) == skipped
    assert panel.faults() == []


@pytest.mark.parametrize("rate", [0.5, 1])
async def test_a_budget_is_paced_over_the_day_and_skips_nothing(panel, rate):
    await panel.launch(rate, "rubric", {"daily_tokens": 48 * 120})
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    spent = []
    for hour in (5, 11, 17, 23):
        panel.clock.time = midnight + timedelta(hours=hour, seconds=1)
        time = midnight - timedelta(days=1) + timedelta(hours=hour)
        turns = [said(hour * 100 + user, n, time=time) for user in range(50) for n in range(2)]
        await panel.ingest(turns)
        await panel.settle()
        spent.append(len(await panel.judged()))
    assert spent == pytest.approx([12, 24, 36, 48], abs=1)
    assert await panel.rig.statuses() == {"scored": spent[-1]}
    assert {int(user[5:]) // 100 for user in await panel.sums("rubric")} == {5, 11, 17, 23}
    left_out = next(t for t in turns if t.user_id not in admitted_users(panel))
    assert "paced over the day" in await panel.reason(left_out)


def admitted_users(panel):
    return {
        each["user_id"] for each in panel.watcher.sql("SELECT * FROM panel_users WHERE admitted")
    }


async def test_a_hard_limit_sees_harm_to_users_who_have_long_had_a_score(panel):
    await panel.launch(0.1, guardrails=[{"metric": "context_overlap", "limit": 0.4}])
    old = timedelta(hours=3)
    await panel.ingest(said(user, n, good=3, ago=old) for user in range(100) for n in range(30))
    await panel.settle()
    await panel.rig.execute("UPDATE slices SET arrived_at = now() - interval '3 hours'")
    await panel.ingest(
        said(user, n, good=1 if user % 2 else 3, ago=timedelta(0))
        for user in range(100)
        for n in range(30, 35)
    )
    await panel.settle()
    verdict = (await refresh(panel.rig.database, "e")).verdict
    assert verdict.decision == "roll_back"
    assert "past the limit" in verdict.reason


async def test_a_hard_limit_sees_harm_to_new_users_whose_picks_were_held_longest(panel):
    await panel.launch(0.1, guardrails=[{"metric": "context_overlap", "limit": 0.4}])
    await panel.ingest(
        said(user, n, good=1 if user % 2 else 3, ago=timedelta(minutes=6))
        for user in range(100)
        for n in range(5)
    )
    await panel.settle()
    assert "past the limit" in (await refresh(panel.rig.database, "e")).verdict.reason


async def test_the_backlog_of_an_ended_experiment_is_not_paid_for(panel):
    await panel.launch(1, primary="rubric")
    await panel.rig.call(end, "test", "e")
    await panel.ingest(said(user) for user in range(20))
    await panel.sample()
    assert not await panel.rig.rows("SELECT FROM judgments")
