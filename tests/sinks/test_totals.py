"""What the totals take in, and what they leave out."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.admin.erasure import erase_user
from splitjudge.events.notices import LEFT_OUT, NAME_LIMITS, Cause
from splitjudge.schemas.agents import Agents
from splitjudge.schemas.events import FeedbackSubmitted, OutcomeRecorded, ScoreReported
from splitjudge.schemas.topics import FEEDBACK
from splitjudge.sinks.database import Lock
from splitjudge.sinks.events import retention
from splitjudge.sinks.events.feedback import MOST_RUNS_OF_A_MESSAGE
from splitjudge.sinks.notices import fold_notices, notices
from splitjudge.sinks.totals.buckets import compare_variants
from splitjudge.sinks.totals.sums import settle_buckets

NOW = datetime.now(UTC)


def at(seconds):
    return NOW + timedelta(seconds=seconds)


async def totals(trial, agent="bot"):
    return {each.variant: each for each in await trial.call(compare_variants, agent, None, NOW)}


@pytest.mark.parametrize("wild", [1e15, -9e14])
async def test_a_corrected_huge_score_leaves_no_trace(trial, wild):
    turns = [trial.turn("a", "one-user") for _ in range(3)]
    await trial.store(turns)
    for second, (run, value) in enumerate([(0, 0.01), (1, wild), (2, 0.02), (1, 0.03)]):
        score = ScoreReported(run_id=turns[run].run_id, metric="m", value=value, time=at(second))
        await trial.store([score], FEEDBACK)
    assert (await totals(trial))["a"].scores["m"].mean == pytest.approx(0.02, rel=1e-12)
    [user] = await trial.sql("SELECT total FROM user_scores")
    assert user["total"] == pytest.approx(0.06, rel=1e-12)


async def test_a_batch_waits_for_no_other_at_the_buckets(trial):
    await trial.store([trial.turn("a", 0, latency_ms=100)])
    async with trial.database.transaction() as other:
        await other.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.BUCKETS.value])
        await other.execute("SELECT FROM buckets FOR UPDATE")
        await asyncio.wait_for(trial.store([trial.turn("a", 1, latency_ms=300)]), 30)
    waiting = await totals(trial)
    assert (waiting["a"].runs, waiting["a"].mean_latency_ms) == (2, 200)
    await settle_buckets(trial.database)
    assert await trial.sql("SELECT FROM bucket_additions") == []
    assert await totals(trial) == waiting


def left_out(trial):
    return trial.call(notices, Agents.of(["bot"]), LEFT_OUT)


async def test_names_past_a_limit_are_stored_and_said_to_be_left_out(trial):
    await trial.launch()
    limit = NAME_LIMITS[Cause.METRICS]
    careless = {f"m{n}": 1 for n in range(limit + 5)}
    await trial.store(trial.turn("a", 0, metrics={name: 1}) for name in careless)
    await trial.store(trial.turn(f"v{n}", n) for n in range(NAME_LIMITS[Cause.VARIANTS] + 5))
    await trial.store(trial.turn("a", 0, agent=f"x{n}") for n in range(NAME_LIMITS[Cause.AGENTS]))
    places = range(NAME_LIMITS[Cause.ENVIRONMENTS] + 5)
    await trial.store(trial.turn("a", 0, environment=f"review-{n}") for n in places)
    await trial.store([trial.turn("b", 0, metrics={"quality": 3})])
    found = await totals(trial)
    assert len(found["a"].scores) == limit
    assert len(found) == NAME_LIMITS[Cause.VARIANTS] + 1
    assert found["b"].scores["quality"].mean == 3
    [stored] = await trial.sql("SELECT count(*) FROM runs")
    assert stored["count"] == sum(NAME_LIMITS.values()) + 16
    await trial.call(fold_notices)
    told = " ".join(await left_out(trial))
    assert all(f"more than {most} {cause}" in told for cause, most in NAME_LIMITS.items())


async def test_batches_at_once_share_one_limit(trial, monkeypatch):
    monkeypatch.setitem(NAME_LIMITS, Cause.AGENTS, 5)
    batches = [[trial.turn("a", k, agent=f"x{k + n}") for n in range(5)] for k in range(4)]
    await asyncio.gather(*map(trial.store, batches))
    counted = await trial.sql(
        "SELECT agent, sum(count) AS count FROM bucket_parts"
        " WHERE width = 0 AND metric = 'error_rate' GROUP BY 1"
    )
    stored = await trial.sql("SELECT agent, count(*) FROM runs GROUP BY 1")
    assert len(counted) == 5 and all(each in stored for each in counted)


async def sums_of(trial, metric):
    """The count and total of the buckets of all time, and of the users."""
    query = f"SELECT sum(count)::int AS n, sum(total) FROM {{}} metric = '{metric}'".format
    tables = "bucket_parts WHERE width = 0 AND", "user_scores WHERE"
    return [tuple((await trial.sql(query(each)))[0].values()) for each in tables]


@pytest.mark.parametrize(
    "plan", [{"environment": ["production", "staging"]}, {}], ids=["plain", "scoped"]
)
@pytest.mark.parametrize("cause", ["agents", "variants", "metrics"])
async def test_a_score_that_was_left_out_is_corrected_once_its_name_is_declared(
    trial, monkeypatch, cause, plan
):
    async def report(turn, value, second):
        score = ScoreReported(run_id=turn.run_id, metric="quality", value=value, time=at(second))
        await trial.store([score], FEEDBACK)

    monkeypatch.setitem(NAME_LIMITS, cause, 0)
    own = trial.turn("a", 0, time=NOW, metrics={"quality": 50})
    bare, staged = trial.turn("a", 1, time=at(-90)), trial.turn("a", 2, environment="staging")
    await trial.store([own, bare, staged])
    await report(bare, 70, 1)
    await report(bare, 90, 2)
    assert await sums_of(trial, "quality") == [(None, None)] * 2

    await trial.launch(starts_at=at(-3600), **plan)
    await report(own, 1, 3)
    await trial.store([trial.turn("a", 0, time=NOW, metrics={"quality": 2})])
    for second, value in ((4, 8), (5, 4)):
        await report(bare, value, second)
    assert await sums_of(trial, "quality") == [(3, 7)] * 2
    assert await trial.sql("SELECT FROM left_out_sums") == []


async def test_an_erasure_reaches_the_scores_that_were_left_out(trial, monkeypatch):
    monkeypatch.setitem(NAME_LIMITS, Cause.METRICS, 0)
    await trial.store(trial.turn("a", n, metrics={"m": 1}) for n in range(2))
    await erase_user(trial.database, "test", "a0")
    named = await trial.sql("SELECT user_id FROM left_out_sums WHERE user_id IS NOT NULL")
    assert named == [{"user_id": "a1"}]


async def test_retention_takes_a_left_out_sum_with_the_last_of_its_runs(trial, monkeypatch):
    monkeypatch.setitem(NAME_LIMITS, Cause.METRICS, 0)
    old = [trial.turn("a", n, time=at(-7200), metrics={"quality": 50}) for n in range(2)]
    await trial.store(old)
    new = trial.turn("a", 1, time=NOW, metrics={"quality": 70})
    await trial.store([new])
    await trial.call(retention.close_before, at(-3600))
    assert not await trial.call(retention.purge_rows)
    left = await trial.sql("SELECT user_id, sum(total) FROM left_out_sums GROUP BY 1 ORDER BY 1")
    assert [tuple(each.values()) for each in left] == [("a1", 120), (None, 70)]

    await trial.launch(starts_at=at(-86_400))
    score = ScoreReported(run_id=new.run_id, metric="quality", value=1, time=at(1))
    await trial.store([score], FEEDBACK)
    assert await sums_of(trial, "quality") == [(1, 1), (2, 51)]


async def test_a_repeat_that_says_more_changes_nothing_and_is_told(trial):
    start = trial.turn("a", 0, input="When do you open?")
    await trial.store([start, start])
    assert await left_out(trial) == []
    await trial.store([start.model_copy(update={"output": "At nine."})])
    assert await trial.sql("SELECT output FROM analytics.runs") == [{"output": None}]
    [told] = await left_out(trial)
    assert told.startswith(f"bot: 1 turns, such as '{start.run_id}', were sent without an output")


async def test_a_message_id_that_is_a_constant_rates_a_bounded_number_of_runs(trial):
    await trial.store(trial.turn("a", 0, message_id="m") for _ in range(MOST_RUNS_OF_A_MESSAGE + 9))
    await trial.store(
        [FeedbackSubmitted(message_id="m", user_id="a0", rating=1, time=NOW)], FEEDBACK
    )
    assert (await totals(trial))["a"].ratings == MOST_RUNS_OF_A_MESSAGE


async def test_a_rating_of_none_takes_one_back_in_any_order(trial):
    for seed in range(6):
        turn, chance = trial.turn(f"v{seed}", 0), random.Random(seed)
        said = [(turn.user_id, 2), ("other", 5), (turn.user_id, "none")]
        steps = [
            (
                [FeedbackSubmitted(run_id=turn.run_id, user_id=by, rating=rating, time=at(n))],
                FEEDBACK,
            )
            for n, (by, rating) in enumerate(said)
        ]
        for step in chance.sample([*steps, *steps, ([turn],)], 7):
            await trial.store(*step)
    assert {(each.ratings, each.mean_rating) for each in (await totals(trial)).values()} == {(1, 5)}


async def test_the_first_outcome_with_an_id_stands(trial):
    def outcome(id, **fields):
        return OutcomeRecorded(outcome_id=id, user_id="u", metric="revenue", time=NOW, **fields)

    await trial.store([outcome("b", value=5), outcome("a"), outcome("b", value=2)], FEEDBACK)
    await trial.store([outcome("a", value=9)], FEEDBACK)
    found = await trial.sql("SELECT outcome_id, value FROM analytics.outcomes ORDER BY 1")
    assert [tuple(each.values()) for each in found] == [("a", 1), ("b", 5)]


@pytest.mark.parametrize("launched_first", [True, False])
async def test_other_environments_and_earlier_turns_do_not_count(trial, launched_first):
    async def launch():
        await trial.launch(environment="production", starts_at=at(-60))

    counted = [
        trial.turn("a", 0, environment="production", metrics={"quality": 1}),
        trial.turn("b", "returns", metrics={"quality": 1}),
    ]
    others = [
        trial.turn("a", 0, environment="staging", metrics={"quality": 9}),
        trial.turn("a", "tester", environment="staging", status="error"),
        trial.turn("a", "returns", time=at(-90), metrics={"quality": 9}),
    ]
    if launched_first:
        await launch()
    await trial.store(others)
    await trial.store(counted)
    if not launched_first:
        await launch()
    late = ScoreReported(run_id=others[0].run_id, metric="quality", value=7, time=NOW)
    await trial.store([late], FEEDBACK)
    for table, columns, expected in [
        ("assignments", "first_variant", [("a0", "a"), ("returns", "b")]),
        ("user_turns", "variant, turns", [("a0", "a", 1), ("returns", "b", 1)]),
        ("user_scores", "count, total", [("a0", 1, 1), ("returns", 1, 1)]),
    ]:
        found = await trial.sql(f"SELECT user_id, {columns} FROM {table} ORDER BY 1")
        assert [tuple(each.values()) for each in found] == expected
    assert (await totals(trial))["a"].runs == 2
