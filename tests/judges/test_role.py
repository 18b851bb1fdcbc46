"""The judge role on real Postgres."""

import asyncio
import json

import pytest

from splitjudge.cli.remote import open_api
from splitjudge.control.judging.judgments import request_judgments
from splitjudge.policy.budget import ASSUMED_USD_PER_TOKEN
from splitjudge.schemas.agents import EVERY_AGENT
from splitjudge.schemas.results.judgments import Judgment
from splitjudge.sinks.config.configuration import read_experiment
from splitjudge.sinks.judgments import leases, queue
from splitjudge.sinks.judgments.history import bound_backlog, recent_judgments, worst_judgments
from splitjudge.sinks.judgments.spend import spend_today
from splitjudge.sinks.processes import judge_state
from splitjudge.sinks.runs.details import read_run, spans_of
from splitjudge.streams.judge import lanes
from tests.model_server import MODEL, completion, error, hang, valid
from tests.stack import wide

from .rig import EXPERIMENT, turn, turns, until


def rubric(key):
    return {"id": "rubric_support", "criteria": [{"key": key, "description": "Is good."}]}


async def until_asked(server, requests=1):
    async def asked():
        return len(server.requests) >= requests

    await until(asked)


async def test_a_judgment_is_stored_with_its_scores_and_its_own_run(rig, server):
    await rig.policy(evaluators=["rubric", "context_overlap"], model="gpt-4o-mini")
    await rig.policy("judgeByLLM")
    fields = {"experiment": "tone", "variant": "secret-variant", "contexts": ["The answer."]}
    await rig.ingest([turn("one", trimmed=True, **fields)])
    await rig.judge_all()

    graded, overlap = await rig.shown("one")
    assert graded.scores == {"rubric": 4, "rubric.relevance": 4, "rubric.accuracy": 4}
    assert (graded.rubric_id, graded.rubric_version) == ("rubric_default", 1)
    assert (graded.model, graded.tokens) == ("gpt-4o-mini", 120)
    assert "text was cut" in graded.reason
    assert (overlap.scores, overlap.judge_run_id) == ({"context_overlap": 0.5}, None)
    assert "secret-variant" not in json.dumps(server.requests[0].body)
    assert await rig.totals() == {"secret-variant": (1, 4)}
    assert await rig.rows("SELECT count(*) FROM outbox WHERE topic = 'scores'") == [(4,)]

    own = await rig.call(read_run, graded.judge_run_id)
    assert (own["agent"], own["kind"], own["user_id"]) == ("judgeByLLM", "eval-judge", "user-one")
    assert "The answer of one." in own["input"]
    assert json.loads(own["output"])["accuracy"]["score"] == 4
    assert own["cost_usd"] == graded.cost_usd == (await rig.call(spend_today))["support"].usd > 0

    # The judge's calls, stored or echoed back as turns, are judged only on request.
    await rig.ingest([turn("echo", agent="judgeByLLM", kind="eval-judge")])
    assert await rig.statuses() == {"scored": 2}
    await rig.call(request_judgments, own["run_id"])
    await rig.judge_all()
    assert "rubric.calibration" in (await rig.shown(own["run_id"]))[0].scores


async def test_failures_are_counted_beside_the_scores(rig, server):
    await rig.apply(experiments=[EXPERIMENT])
    await rig.policy()
    server.script = lambda request: valid(request, score=9 if "Awful" in request.text else 5)
    fields = {"experiment": "tone", "variant": "a"}
    await rig.ingest(
        turns(5, **fields) + [turn(f"x{n}", output="Awful.", **fields) for n in range(5)]
    )
    await rig.judge_all()
    assert await rig.statuses() == {"scored": 5, "failed": 5}
    assert await rig.totals() == {"a": (5, 25)}
    [failed] = await rig.shown("x0")
    own = await rig.call(read_run, failed.judge_run_id)
    assert (own["status"], failed.tokens) == ("error", 240)
    assert len(await rig.call(spans_of, own, EVERY_AGENT)) == 2
    assert len(await rig.call(recent_judgments, "support", 50)) == 10
    worst = await rig.call(worst_judgments, "tone", "a", "rubric", 50)
    assert [(each["score"], each["input"]) for each in worst] == [(5, "Where is it?")] * 5


async def test_a_request_is_shown_and_never_counted(rig, server):
    await rig.policy()
    await rig.ingest([turn("one")])
    await rig.judge_all()
    server.script = lambda request: valid(request, score=1)
    for _ in range(2):
        await rig.call(request_judgments, "one")
    await rig.judge_all()
    shown = await rig.shown("one")
    assert [(each.requested, each.scores["rubric"]) for each in shown] == [(False, 4), (True, 1)]
    assert await rig.totals() == {"": (1, 4)}


async def test_an_experiment_keeps_its_rubric_and_its_first_model(rig, server):
    await rig.apply(rubrics=[rubric("old")], experiments=[EXPERIMENT])
    await rig.policy()
    await rig.ingest([turn("early"), turn("first", experiment="tone", variant="a")])
    await rig.judge_all()
    assert (await rig.call(read_experiment, "tone")).judges["support"].model == MODEL

    await rig.apply(rubrics=[rubric("new")])
    await rig.ingest([turn("late"), turn("second", experiment="tone", variant="a")])
    await rig.judge_all(judge_model="newer")
    assert await rig.rows(
        "SELECT run_id, rubric_version, model, scores ? 'rubric.old' FROM judgments ORDER BY 1"
    ) == [
        ("early", 1, MODEL, True),
        ("first", 1, MODEL, True),
        ("late", 2, "newer", False),
        ("second", 1, MODEL, True),
    ]


async def test_a_pause_is_visible_holds_up_nothing_else_and_ends_by_itself(rig, server):
    await rig.policy(evaluators=["rubric", "context_overlap"])
    await rig.policy("sales", model="other")
    empty = error(429, code="insufficient_quota")
    server.script = lambda request: empty if request.body["model"] == MODEL else None
    await rig.ingest([*turns(30, contexts=["The."]), turn("sale", agent="sales")])
    async with rig.judging(judge_concurrency=4):
        await rig.until_pending(30)
        await rig.until("SELECT models->'pauses' <> '{}' FROM processes")
        waiting, overlap = await rig.shown("run-0")
        assert (waiting.status, overlap.status) == ("pending", "scored")
        assert "paused" in waiting.reason
        assert "no credit" in waiting.reason
        server.script = None
        await rig.until_pending(0)
        await rig.until("SELECT models->'pauses' = '{}' FROM processes")
    assert await rig.rows("SELECT DISTINCT status, attempts FROM judgments") == [("scored", 1)]
    assert (await rig.call(judge_state)).processes == 0


async def test_correcting_a_model_name_frees_what_waited_for_it(rig, server):
    await rig.policy(model="misspelt")
    server.script = lambda request: error(404) if request.body["model"] == "misspelt" else None
    await rig.ingest(turns(3))
    async with rig.judging():
        await rig.until("SELECT models->'pauses' ? 'misspelt' FROM processes")
        await rig.policy(model="spelt")
        await rig.until_pending(0)
    assert await rig.rows("SELECT DISTINCT status, model FROM judgments") == [("scored", "spelt")]


@pytest.mark.parametrize(
    "budget", [{"daily_tokens": 20 * 120}, {"daily_usd": 19.5 * 120 * ASSUMED_USD_PER_TOKEN}]
)
async def test_a_budget_holds_across_processes(rig, server, budget):
    await rig.policy(evaluators=["rubric", "context_overlap"], **budget)
    await rig.ingest(turns(100, contexts=["The."]))
    async with rig.judging(judge_concurrency=3), rig.judging(judge_concurrency=3):
        await rig.until_pending(0)
    assert 20 <= len(server.requests) < 20 + 2 * 3
    scored = len(server.requests)
    assert await rig.statuses() == {"scored": 100 + scored, "skipped": 100 - scored}
    assert "over budget" in (await rig.shown("run-99"))[0].reason
    assert (await rig.call(spend_today))["support"].usd == 0

    await rig.execute("UPDATE judge_spend SET day = day - 1")
    await rig.ingest([turn("tomorrow")])
    await rig.judge_all()
    assert (await rig.shown("tomorrow"))[0].status == "scored"


async def test_it_leases_ahead_but_keeps_to_its_limit_and_starts_none_of_those_as_it_stops(
    rig, server, monkeypatch
):
    monkeypatch.setattr(lanes, "IDLE_SECONDS", 60)
    monkeypatch.setattr(leases, "HEARTBEAT_SECONDS", 60)
    await rig.policy()
    await rig.ingest(turns(40))
    server.script = lambda request: hang() if len(server.requests) > 12 else None
    async with rig.judging(judge_concurrency=4, drain_seconds=0.1):
        await until_asked(server, 12 + 4)
        await rig.until("SELECT count(leased_until) = 4 + 2 FROM judgments")
    assert len(server.requests) == 12 + 4
    held = "SELECT DISTINCT attempts, leased_until FROM judgments WHERE status = 'pending'"
    assert (await rig.statuses(), await rig.rows(held)) == (
        {"scored": 12, "pending": 28},
        [(0, None)],
    )


async def test_nothing_is_leased_ahead_of_a_budget(rig, server, monkeypatch):
    monkeypatch.setattr(lanes.Lane, "_ahead", 20)
    await rig.policy(daily_tokens=1)
    await rig.ingest(turns(30))
    await rig.judge_all(judge_concurrency=4)
    assert await rig.statuses() == {"scored": 4, "skipped": 26}


async def test_unknown_usage_is_estimated_for_the_budget_only(rig, server):
    await rig.policy(daily_tokens=1)
    server.script = lambda request: completion(valid(request), usage=None)
    await rig.ingest(turns(2))
    await rig.judge_all(judge_concurrency=1)
    assert await rig.rows("SELECT status, tokens, cost_usd FROM judgments ORDER BY id") == [
        ("scored", None, None),
        ("skipped", None, None),
    ]


async def test_a_judgment_delivered_twice_counts_once(rig):
    await rig.policy()
    await rig.ingest([turn("one")])
    [first] = await rig.call(queue.lease, True, 10)
    assert await rig.call(queue.lease, True, 10) == []
    await rig.execute("UPDATE judgments SET leased_until = now()")
    [second] = await rig.call(queue.lease, True, 10)
    finishes = [
        rig.call(queue.finish, [queue.Finished(job, Judgment("scored", "", scores))])
        for job, scores in ((first, {"rubric": 2}), (second, {"rubric": 5}))
    ]
    [counted] = [each for finished in await asyncio.gather(*finishes) for each in finished]
    assert await rig.totals() == {"": (1, counted.judgment.scores["rubric"])}


async def test_a_judgment_that_keeps_killing_its_process_fails(rig, server):
    await rig.policy()
    await rig.ingest([turn("one")])
    await rig.execute("UPDATE judgments SET attempts = 5, leased_until = now()")
    await rig.judge_all()
    assert (await rig.statuses(), server.requests) == ({"failed": 1}, [])


async def test_a_slow_call_keeps_its_lease_and_a_stop_hands_it_back(rig, server):
    await rig.policy()
    server.replies.append(hang())
    await rig.ingest([turn("one")])
    async with rig.judging(drain_seconds=0.1):
        await until_asked(server)
        await rig.execute("UPDATE judgments SET leased_until = now() + interval '5 s'")
        await rig.until("SELECT leased_until > now() + interval '6 s' FROM judgments")
    found = await rig.rows("SELECT status, attempts, leased_until FROM judgments")
    assert found == [("pending", 0, None)]


async def test_a_stop_stores_the_calls_in_flight(rig, server):
    await rig.policy()
    server.delay = 0.3
    await rig.ingest(turns(2))
    async with rig.judging():
        await until_asked(server, 2)
    assert await rig.statuses() == {"scored": 2}


async def test_nothing_is_stored_for_a_run_that_vanishes_meanwhile(rig):
    await rig.policy()
    await rig.ingest(turns(2))
    [job] = await rig.call(queue.lease, True, 1)
    await rig.execute("DELETE FROM runs")
    finished = queue.Finished(job, Judgment("scored", "", {"rubric": 5}), MODEL, turn("own"))
    assert await rig.call(queue.finish, [finished]) == []
    await rig.judge_all()
    for table in ("runs", "scores", "judgments", "outbox"):
        assert await rig.rows(f"SELECT * FROM {table}") == []


async def test_the_backlog_drops_the_oldest_and_keeps_requests(rig):
    await rig.ingest([turn("asked")])
    await rig.call(request_judgments, "asked")
    await rig.policy()
    await rig.ingest(turns(10))
    await rig.call(bound_backlog, 3)
    kept = await rig.rows("SELECT run_id FROM judgments WHERE status = 'pending' ORDER BY 1")
    assert kept == [("asked",), ("run-8",), ("run-9",)]
    assert "backlog" in (await rig.shown("run-0"))[0].reason


async def test_a_turn_with_the_longest_ids_is_scored(rig, server):
    ids = {"user_id": wide(1000), "experiment": wide(2000), "variant": wide(3000)[:156]}
    await rig.policy()
    await rig.ingest([turn("long", **ids), *turns(3)])
    await rig.judge_all()
    assert await rig.statuses() == {"scored": 4}


async def test_a_lapsed_holder_cannot_hand_back_or_renew_anothers_lease(rig):
    await rig.policy()
    await rig.ingest([turn("one")])
    lapsed = await rig.call(queue.lease, True, 1)
    await rig.execute("UPDATE judgments SET leased_until = now()")
    await rig.call(queue.lease, True, 1)
    await rig.execute("UPDATE judgments SET leased_until = now() + interval '9 s'")
    held = await rig.rows("SELECT leased_until, attempts FROM judgments")
    await rig.call(leases.renew, "judgments", lapsed)
    await rig.call(leases.hand_back, "judgments", lapsed)
    assert await rig.rows("SELECT leased_until, attempts FROM judgments") == held


@pytest.mark.parametrize("broken", ["evaluators.rubric.read_judgment", "own_runs.TurnCompleted"])
async def test_a_call_is_charged_whatever_goes_wrong_after_it(rig, monkeypatch, broken):
    monkeypatch.setattr(f"splitjudge.judges.{broken}", lambda *_, **__: 1 / 0)
    await rig.policy()
    await rig.ingest([turn("one")])
    await rig.judge_all()
    assert await rig.statuses() == {"failed": 1}
    assert (await rig.call(spend_today))["support"].tokens == 120


async def test_an_ended_experiment_pays_only_for_what_a_person_asks(rig, server):
    await rig.policy(evaluators=["rubric", "context_overlap"])
    await rig.apply(experiments=[EXPERIMENT])
    await rig.ingest(turns(3, experiment="tone", variant="a", contexts=["The."]))
    await rig.call(request_judgments, "run-0", ["rubric"])
    async with open_api(rig.settings) as api:
        assert (await api.post("/experiments/tone", json={"action": "end"})).is_success
    await rig.judge_all()
    assert (await rig.statuses(), len(server.requests)) == ({"scored": 4, "skipped": 3}, 1)
    assert "experiment ended" in (await rig.shown("run-1"))[0].reason


async def test_the_configurations_price_is_the_judges_too(rig):
    await rig.apply(prices=[{"model": MODEL, "input": 1, "output": 10}])
    await rig.policy()
    await rig.ingest([turn("one")])
    await rig.judge_all()
    assert (await rig.call(spend_today))["support"].charged_usd == pytest.approx(300e-6)


async def test_a_lease_is_bounded_by_the_size_of_its_texts(rig, monkeypatch):
    monkeypatch.setattr(queue, "_LEASE_BYTES", 250_000)
    await rig.policy(evaluators=["context_overlap"])
    await rig.ingest(turns(5, output="word " * 20_000))
    leases = [await rig.call(queue.lease, False, 500) for _ in range(2)]
    assert [(len(each), each[0]["was_full"]) for each in leases] == [(3, True), (2, False)]
