"""Rounds of analysis: the sums that they keep, their turns, and the last of them."""

import asyncio
import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from statistics import fmean

import pytest

from splitjudge.control.admin.erasure import erase_user
from splitjudge.control.experiments import changes
from splitjudge.control.verdicts import records, rounds
from splitjudge.schemas.config.experiments import VariantSpec
from splitjudge.schemas.events import AssignmentMade, ScoreReported
from splitjudge.schemas.settings import Settings
from splitjudge.schemas.topics import ASSIGNMENTS, FEEDBACK
from splitjudge.sinks.analysis import contributions, schedule
from splitjudge.sinks.analysis.checkpoints import note_ending
from splitjudge.sinks.analysis.reduction import MOST_METRICS
from splitjudge.sinks.database import value
from splitjudge.sinks.events.offsets import Position, note_offsets
from splitjudge.streams.analysis import Rounds, keep_analysing
from splitjudge.telemetry.clock import REAL_TIME
from tests.clocks import Stepped
from tests.control.verdicts.test_keeping import harm
from tests.control.verdicts.test_measures import SUMMED, exported


class Happenings:
    """All that can change a user's contribution, at random."""

    def __init__(self, trial, rng):
        self.trial, self.rng, self.sent, self.erased = trial, rng, [], set()

    def user(self):
        return self.rng.choice(sorted({f"u{n}" for n in range(40)} - self.erased))

    def time(self):
        return datetime.now(UTC) + timedelta(seconds=self.rng.uniform(-5, 5))

    def value(self):
        return self.rng.choice([0, 5e-324, -3, 1e15, *(self.rng.random() * 50 for _ in range(30))])

    async def turns(self):
        rng = self.rng
        new = [
            self.trial.turn(
                rng.choice("aaabbbc"),
                self.user(),
                time=self.time(),
                epoch=rng.choice([None, 1, 2, 3]),
                fallback=rng.random() < 0.1,
                status=rng.choice(["ok", "ok", "error"]),
                cost_usd=abs(self.value()),
                output="an answer",
                metrics={rng.choice(["quality", "revenue"]): self.value()},
                tags=rng.choice([{}, {"language": "de"}, {"language": "en"}]),
            )
            for _ in range(15)
        ]
        self.sent = [each for each in self.sent + new if each.user_id not in self.erased]
        await self.trial.store(new + self.rng.sample(self.sent, 5))

    async def scores(self):
        await self.trial.store(
            (
                ScoreReported(run_id=e.run_id, metric="waste", value=self.value(), time=self.time())
                for e in self.rng.sample(self.sent, 8)
            ),
            FEEDBACK,
        )

    async def outcomes(self):
        more = ({"time": self.time(), "outcome_id": f"o{self.rng.randrange(40)}"} for _ in range(6))
        await self.trial.outcomes(*((self.user(), self.value(), each) for each in more))

    async def judgments(self):
        await self.trial.judge(lambda _: self.rng.choice([0.2, 0.9, "failed", "pending"]))

    async def assignment(self):
        made = {"experiment": "e", "variant": self.rng.choice("ab"), "time": self.time()}
        event = AssignmentMade(**made, user_id=self.user(), override=self.rng.random() < 0.5)
        await self.trial.store([event], ASSIGNMENTS)

    async def erasure(self):
        self.erased.add(user := self.user())
        await erase_user(self.trial.database, "test", user)

    async def weights(self):
        has_c = len((await self.trial.call(changes.get_experiment, "e")).variants) == 3
        added = [] if has_c else [VariantSpec(label="c")]
        await self.trial.call(changes.reweigh, "test", "e", {"b": self.rng.random()}, added)

    async def killed_round(self):
        with suppress(InterruptedError):
            async with self.trial.database.transaction() as db:
                await contributions.pass_on_outcomes(db)
                await contributions.catch_up(db, await changes.get_experiment(db, "e"))
                raise InterruptedError


@pytest.mark.parametrize("seed", range(2))
async def test_the_kept_sums_equal_a_reading_of_everyone(trial, seed):
    rng = random.Random(seed)
    await trial.launch(
        primary="context_overlap",
        guardrails=[{"metric": "revenue", "margin": 1}, {"metric": "quality", "margin": 1}],
        metrics=[SUMMED | {"cap": 60}],
        segments=["language"],
    )
    world = Happenings(trial, rng)
    await world.turns()
    steps = [world.turns, world.scores, world.outcomes, world.judgments, world.assignment]
    steps = 4 * [*steps, world.erasure, world.weights, world.killed_round]
    rng.shuffle(steps)
    for step in steps:
        await step()
        if rng.random() < 0.4:
            assert await rounds.stray_sums(trial.database, "e") == []
    assert await rounds.stray_sums(trial.database, "e") == []

    _, users = await exported(trial)
    assert not users.keys() & world.erased
    for variant in (await trial.results()).variants:
        own = [each["values"] for each in users.values() if each["variant"] == variant.label]
        assert variant.users == len(own)
        for metric, summary in variant.metrics.items():
            values = [each[metric] for each in own if each[metric] is not None]
            assert (summary.users, summary.mean) == (len(values), pytest.approx(fmean(values)))

    await trial.sql("UPDATE experiment_sums SET total = total + 1 WHERE series = 'value:turns'")
    assert await rounds.stray_sums(trial.database, "e")


async def test_an_erased_user_leaves_an_ended_experiment_too(trial):
    await trial.launch()
    await trial.users("a", 3, 3)
    await trial.call(changes.end, "test", "e")
    final = await trial.results()
    await erase_user(trial.database, "test", "a1")
    assert not await trial.sql("SELECT FROM changes WHERE 'a1' = ANY(users)")
    await trial.call(contributions.sweep)
    assert len(await trial.sql("SELECT FROM contributions")) == 2
    assert await trial.results() == final


async def test_many_readers_share_a_few_analyses(trial):
    await trial.launch()
    await harm(trial)
    all_results = await asyncio.gather(*(trial.results() for _ in range(60)))
    assert {each.verdict.decision for each in all_results} == {"roll_back"}
    assert len({each.analysed_at for each in all_results}) <= 4


async def test_a_broken_or_busy_experiment_holds_up_no_other(trial):
    for other in ("broken", "busy"):
        await trial.launch(id=other, agent=other)
    await trial.launch(auto_rollback=True)
    await trial.sql("""UPDATE experiments SET body = '{"agent": 1}' WHERE id = 'broken'""")
    async with trial.database.transaction() as db:
        await contributions.lock_analysis(db, "busy")
        await Rounds(Stepped()).run(trial.database)
    assert await trial.sql("SELECT experiment FROM results") == [{"experiment": "e"}]


@pytest.mark.parametrize(("took", "due_after"), [(0.01, 0.5), (1, 2), (60, 62)])
async def test_an_experiment_rests_for_as_long_as_its_round_took(trial, took, due_after):
    async def due(began_ago, only_quick=False):
        async with trial.database.transaction() as db:
            query = "UPDATE results SET seconds = %s, analysed_at = now() - %s"
            await db.execute(query, [took, timedelta(seconds=began_ago)])
            return await schedule.due(db, only_quick)

    await trial.launch()
    await trial.results()
    await trial.users("a", 1, 3)
    assert await due(due_after - 0.01) == []
    assert await due(due_after) == ["e"]
    assert await due(due_after, only_quick=True) == (["e"] if took < 0.5 else [])


async def test_a_round_that_hangs_delays_no_quick_one(trial):
    async def is_rolled_back():
        return (await trial.call(rounds.stored_results, "e")).variants[1].disabled

    await trial.launch()
    await trial.results()
    await trial.launch(id="new", agent="new")
    async with trial.database.transaction() as db:
        await db.execute("INSERT INTO results VALUES ('new', '{}', '', '', false, now(), 0)")
        settings = Settings().model_copy(update={"database_connections": 2})
        analysing = asyncio.create_task(keep_analysing(trial.database, settings))
        waiting = "SELECT FROM pg_locks WHERE transactionid = '%s' AND NOT granted"
        waiting %= await value(db, "SELECT pg_current_xact_id()::text")
        assert await REAL_TIME.until(lambda: trial.sql(waiting), 10)
        await harm(trial)
        assert await REAL_TIME.until(is_rolled_back, 10)
        await db.rollback()
    analysing.cancel()
    await asyncio.wait([analysing])


async def test_very_many_metric_names_leave_the_record_small(trial, monkeypatch):
    monkeypatch.setattr(records, "MOST_RECORD_BYTES", 10_000)
    await trial.launch(auto_rollback=True)
    await harm(trial)
    await trial.store(
        trial.turn("b", n, metrics={f"m{n}-{k}": 1 for k in range(50)}) for n in range(3)
    )
    results = await trial.results()
    assert len(results.variants[1].metrics) == MOST_METRICS + 3
    assert "only the 100 with the most users" in results.health.warnings[0]
    (sent,) = await trial.sql("SELECT value FROM outbox WHERE topic = 'verdicts'")
    record = json.loads(sent["value"])
    assert record["verdict"] == results.verdict.model_dump()
    assert [each["metric"] for each in record["comparisons"]] == ["quality"]


@pytest.mark.parametrize("marks", [[("t", 0, 9), ("t", 1, 1)], None])
async def test_results_are_fixed_only_once_all_before_the_end_is_stored(trial, marks):
    before = datetime.now(UTC)
    await trial.launch()
    await trial.users("a", 10, 3)
    await trial.call(note_offsets, "g", "t", [Position(0, 1, before - timedelta(minutes=1))])
    await trial.call(changes.ship, "test", "e", "b")
    await trial.call(note_ending, "e", marks)
    early = await trial.results()
    assert early.status == "shipped" and "not final" in early.health.warnings[0]

    await trial.users("a", 50, 3, start=10, time=before)
    await trial.users("b", 60, 4, time=before)
    await trial.users("b", 60, -50, start=60)
    await trial.sql("DELETE FROM offsets")
    await trial.call(note_offsets, "g", "t", [Position(0, 9, None), Position(1, 1, None)])
    await trial.sql("UPDATE offsets SET record_time = stored_at")
    final = await trial.results()
    assert (final.verdict.decision, [each.users for each in final.variants]) == ("ship", [60, 60])
    await trial.users("b", 9, -50, start=200, time=before)
    assert await trial.results() == final


async def test_one_stalled_partition_is_not_fresh(trial):
    await trial.launch()
    await trial.users("a", 100, 3)
    await trial.users("b", 100, 4)
    await trial.call(note_offsets, "g", "t", [Position(0, 1, None), Position(1, 1, None)])
    await trial.sql("UPDATE offsets SET seen_at = now() - interval '1 hour' WHERE partition = 1")
    assert (await trial.results()).variants[1].checks == ["freshness"]


async def test_results_wait_for_the_right_log_and_for_traces_in_their_grace(trial):
    async def is_final():
        return not (await trial.results()).health.warnings

    await trial.launch()
    await trial.call(note_offsets, "g", "t", [Position(0, 50_000, None, "old")])
    await trial.call(changes.ship, "test", "e", "b")
    await trial.call(note_ending, "e", [("t", 0, 9, "new")])
    assert not await is_final()
    await trial.sql(
        "INSERT INTO traces VALUES ('t', now() + '10 s', now(), now() - '1 h'::interval, '{}', 0,"
        " false); UPDATE offsets SET topic_id = 'new', next_offset = 9"
    )
    assert not await is_final()
    await trial.sql("UPDATE traces SET due_at = now() + '15 min'")
    assert await is_final()


class Logs:
    """Two partitions as Kafka would tell of them, and how far the workers have stored each."""

    def __init__(self, trial):
        self.trial, self.ends = trial, [0, 0]

    async def marks(self):
        return [("t", number, end, None) for number, end in enumerate(self.ends)]

    async def results(self, *, sent, stored):
        self.ends = sent
        positions = [Position(number, end, None) for number, end in enumerate(stored)]
        await self.trial.call(note_offsets, "g", "t", positions)
        return await rounds.refresh(self.trial.database, "e", self.marks)


@pytest.mark.parametrize(("unread", "decision"), [(4, "ship"), (-1, "roll_back")])
async def test_nothing_ships_before_all_that_was_sent_by_then_is_read(trial, unread, decision):
    logs = Logs(trial)
    await trial.launch(auto_ship=True)
    await trial.users("a", 100, 3)
    await trial.users("b", 100, 4)
    for stored in ([5, 0], [9, 4]):
        held = await logs.results(sent=[5, 5], stored=stored)
        assert (held.status, held.variants[1].checks) == ("running", ["unread_events"])
    await trial.users("a", 100, 3, start=100)
    await trial.users("b", 100, unread, start=100)
    # The workers are as far behind as before.
    results = await logs.results(sent=[20, 10], stored=[9, 5])
    assert (results.verdict.decision, results.status == "shipped") == (decision, decision == "ship")


async def test_a_decision_stands_under_traffic_and_each_move_of_a_ramp_waits_anew(trial):
    logs = Logs(trial)
    await trial.launch(ramp=[{"exposure": 10, "hold": 0}, {"exposure": 100}], auto_ship=True)
    await trial.users("a", 100, 3)
    await trial.users("b", 100, 4)
    steps = [([1, 1], [1, 0]), ([2, 2], [1, 1]), ([3, 3], [2, 2]), ([4, 4], [3, 3])]
    found = [await logs.results(sent=sent, stored=stored) for sent, stored in steps]
    assert [(each.verdict.decision, each.rollout.exposure, each.status) for each in found] == [
        ("wait", 10, "running"),
        ("ship", 100, "running"),
        ("ship", 100, "running"),
        ("ship", 100, "shipped"),
    ]


async def test_a_rollback_waits_for_no_backlog_and_a_deadline_does(trial):
    logs = Logs(trial)
    await trial.launch(labels="abc", max_duration=0.001)
    await harm(trial)
    await trial.users("c", 60, 4)
    for stored, decision in (([1, 0], "wait"), ([1, 1], "keep_control")):
        _, harmful, alike = (await logs.results(sent=[1, 1], stored=stored)).variants
        assert (harmful.disabled, alike.decision) == (True, decision)


async def test_behind_a_backlog_only_a_passed_limit_cuts_a_rest_short(trial):
    async def has_a_round(began_ago):
        await trial.sql(
            f"UPDATE results SET seconds = 60, analysed_at = now() - '{began_ago}'::interval"
        )
        await trial.sql("UPDATE offsets SET stored_at = now() + '1 hour'")
        return await rounds.refresh_if_free(trial.database, "e")

    await trial.launch(guardrails=[{"metric": "error_rate", "limit": 0.2}])
    await trial.results()
    await trial.call(note_offsets, "g", "t", [Position(0, 1, None, behind_seconds=30)])
    await trial.users("a", 20, 3)
    assert not await has_a_round("62 s")
    assert await has_a_round("70 s")
    await trial.users("b", 20, 3, status="error")
    assert await has_a_round("62 s")
    assert (await trial.call(rounds.stored_results, "e")).variants[1].disabled
