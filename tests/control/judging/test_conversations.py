"""Threads that are judged whole, with the sampler and the judge role in this process."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.admin.callers import Caller
from splitjudge.control.judging.audits import next_audit
from splitjudge.control.judging.backfill import BackfillRequest, backfill
from splitjudge.control.judging.calibrations import calibrate, read_calibration
from splitjudge.control.judging.judgments import judgments_of_conversations
from splitjudge.control.verdicts.rounds import refresh_if_free
from splitjudge.schemas.results.calibrations import CalibrationRequest
from splitjudge.sinks.analysis import verdicts
from splitjudge.sinks.judgments.history import worst_judgments
from tests.judges.rig import turn
from tests.model_server import valid

MINUTE = timedelta(minutes=1)
NOW = datetime.now(UTC)
OUTSIDE = {"experiment": None, "variant": None}


def thread(user, *outputs, name="t", ago=300, pause=1, first=0, **fields):
    """Its last turn was so many minutes ago. Even users are in the variant a."""
    defaults = {"user_id": f"user-{user}", "experiment": "e", "variant": "ab"[user % 2]}
    return [
        turn(
            f"run-{user}-{name}-{first + number}",
            input=f"Question {first + number}",
            output=output,
            time=NOW - MINUTE * (ago + pause * (len(outputs) - 1 - number)),
            **defaults | {"thread_id": name} | fields,
        )
        for number, output in enumerate(outputs)
    ]


def shown(request):
    return json.loads(request.body["messages"][1]["content"])["conversation"]


@pytest.fixture
def talks(panel, server):
    """A conversation scores 5 if it was solved, and else 1."""
    server.script = lambda request: valid(request, score=5 if "Solved" in request.text else 1)

    async def settle(minutes=1):
        panel.clock.time = datetime.now(UTC) + minutes * MINUTE
        await panel.settle()

    panel.quiet = settle
    return panel


async def counted(talks):
    return await talks.rig.rows(
        "SELECT run_id, value FROM analytics.scores"
        " WHERE metric = 'conversation' AND NOT superseded ORDER BY 1"
    )


@pytest.mark.parametrize("rate", [1, None])
async def test_a_thread_is_judged_whole_and_once_when_it_is_quiet(talks, server, rate):
    await talks.policy(rate, "conversation")
    await talks.launch(primary="conversation")
    turns = thread(0, "Which order?", "Since when?", "Solved.", ago=5)
    turns[1].tool_calls = turn("x", tool_calls=[{"name": "track", "result": "lost"}]).tool_calls
    await talks.ingest(turns)
    await talks.quiet()
    assert server.requests == []
    assert await talks.reason(turns[0]) == (
        "pending: waiting: its conversation is sampled once it has been quiet for 30 min"
    )

    await talks.quiet(minutes=30)
    (request,) = server.requests
    assert [each.get("content") or each["result"] for each in shown(request)] == [
        *("Question 0", "Which order?", "Question 1", "lost", "Since when?"),
        *("Question 2", "Solved."),
    ]
    assert await talks.sums("conversation") == {"user-0": (1, 5)}
    assert await talks.sums("conversation.effort") == {"user-0": (1, 5)}
    assert "under its last turn, run-0-t-2" in await talks.reason(turns[0])
    assert await talks.rig.rows("TABLE open_conversations") == []


@pytest.mark.parametrize(("rate", "fields"), [(1, {}), (None, {}), (1, OUTSIDE)])
async def test_one_that_goes_on_is_judged_again_in_place_of_the_old(talks, server, rate, fields):
    await talks.policy(rate, "conversation")
    await talks.launch(primary="conversation")
    await talks.ingest(thread(0, "Which order?", **fields))
    await talks.quiet()
    assert await counted(talks) == [("run-0-t-0", 1)]

    await talks.ingest(thread(0, "Solved.", first=1, ago=100, **fields))
    [(_, old), (_, new)] = await talks.rig.call(judgments_of_conversations, ["run-0-t-0"])
    assert (old.status, new.status) == ("scored", "pending")
    await talks.quiet()
    assert await counted(talks) == [("run-0-t-1", 5)]
    assert list((await talks.rig.totals("conversation")).values()) == [(1, 5)]
    assert await talks.sums("conversation") == ({} if fields else {"user-0": (1, 5)})
    assert [each.superseded for each in await talks.rig.shown("run-0-t-0")] == [True]
    worst = await talks.rig.call(worst_judgments, "e", "a", "conversation", 5)
    assert [each["score"] for each in worst] == ([] if fields else [5])
    told = [
        json.loads(each) for (each,) in await talks.rig.rows("SELECT value FROM outbox ORDER BY id")
    ]
    latest = {e["run_id"]: e["superseded"] for e in told if e.get("metric") == "conversation"}
    assert latest == {"run-0-t-0": True, "run-0-t-1": False}
    assert len(server.requests) == 2


async def test_a_turn_from_its_middle_that_comes_late_is_taken_in(talks):
    await talks.launch(1, "conversation")
    first, middle, last = thread(0, "Which order?", "Solved.", "Goodbye.")
    await talks.ingest([last, first])
    await talks.quiet()
    await talks.ingest([middle])
    await talks.quiet()
    assert await counted(talks) == [(last.run_id, 5)]
    assert await talks.rig.totals("conversation") == {"a": (1, 5)}
    assert await talks.sums("conversation") == {"user-0": (1, 5)}


async def test_a_backlog_in_several_batches_costs_one_call(talks, server):
    await talks.launch(1, "conversation")
    for each in thread(0, "Which order?", "Since when?", "Solved.", pause=45):
        await talks.ingest([each])
        talks.clock.time = NOW
        await talks.settle()
    await talks.quiet()
    assert (len(server.requests), await counted(talks)) == (1, [("run-0-t-2", 5)])


async def test_what_belongs_to_a_conversation(talks, server):
    await talks.launch(1, "conversation", policy={"tags": {"plan": "pro"}})
    pro = {"tags": {"plan": "pro"}}
    await talks.ingest(
        [
            *thread(0, "As a guest.", user_id="cookie", ago=310, **pro),
            *thread(0, "Handed on.", first=1, ago=305, guest_id="cookie"),
            *thread(0, "Solved by billing.", first=2, agent="billing", **OUTSIDE),
            *thread(2, "Another user, with the same thread id.", **pro),
            *thread(4, "One.", "Two.", thread_id=None, **pro),
            *thread(6, "Not tagged."),
            turn("no-text", input=None, output=None, status="error", **pro),
            *thread(8, None, status="error", error="Timed out.", **pro),
        ]
    )
    await talks.quiet()
    assert (await talks.rig.shown("no-text"))[0].status == "not_applicable"
    answers = [
        [e.get("content") or e["error"] for e in shown(request) if e["role"] == "assistant"]
        for request in server.requests
    ]
    assert sorted(answers) == [
        ["Another user, with the same thread id."],
        ["As a guest.", "Handed on.", "Solved by billing."],
        ["One."],
        ["Timed out."],
        ["Two."],
    ]


@pytest.mark.parametrize("outputs", [["Filler."] * 300, ["Filler. " * 900] * 30])
async def test_a_long_one_is_cut_in_the_middle(talks, server, outputs):
    await talks.launch(1, "conversation")
    turns = thread(0, "Opening.", *outputs, "Solved.")
    await talks.ingest(turns)
    await talks.quiet()
    said = shown(server.requests[0])
    assert (said[1]["content"], said[-1]["content"]) == ("Opening.", "Solved.")
    assert [each["role"] for each in said].count("note") == 1
    assert len(server.requests[0].text) < 70_000
    assert "cut in the middle" in await talks.reason(turns[-1])


async def test_the_rate_is_a_share_of_conversations_whatever_their_length(talks):
    await talks.rig.policy(sample_rate=0.5, evaluators=["context_overlap", "conversation"])
    await talks.launch(primary="conversation")
    turns = [
        each
        for user in range(60)
        for each in thread(user, "Solved.", name="short") + thread(user, *["No."] * 7, name="long")
    ]
    await talks.ingest(turns)
    await talks.quiet()
    sums = await talks.sums("conversation")
    assert len(sums) == 60
    assert {count for count, _ in sums.values()} == {1}
    assert 20 <= sum(total == 5 for _, total in sums.values()) <= 40
    paid = await talks.rig.rows("SELECT evaluator, count(*) FROM judgments GROUP BY 1 ORDER BY 1")
    assert paid[0][1] > 200
    assert paid[1] == ("conversation", 60)
    reasons = [(await talks.rig.shown(id))[-1].reason for id in ("run-0-short-0", "run-0-long-6")]
    assert any("other conversations of this user stand for them" in each for each in reasons)


async def test_a_budget_holds(talks, server):
    await talks.launch(1, "conversation", policy={"daily_tokens": 1500})
    await talks.ingest([each for user in range(40) for each in thread(user, "Hm.", "Solved.")])
    await talks.quiet()
    assert 1 <= len(server.requests) <= 13


async def test_a_backfill_judges_past_conversations_once(talks, server):
    await talks.launch(primary="conversation")
    await talks.ingest(
        [
            *thread(0, "Hm.", "Solved."),
            *thread(1, "Hm.", "No."),
            *thread(2, "Hm.", "No.", **OUTSIDE),
        ]
    )
    await talks.policy(1, "conversation")
    assert "`splitjudge backfill` would" in (await talks.rig.shown("run-0-t-1"))[0].reason
    request = BackfillRequest(agent="support", start=True)
    for expected in (3, 0):
        done = await talks.rig.call(backfill, talks.rig.settings, request, "test")
        assert (done.judgments, done.tokens > 0) == (expected, expected > 0)
        await talks.quiet()
    assert await counted(talks) == [("run-0-t-1", 5), ("run-1-t-1", 1), ("run-2-t-1", 1)]
    assert await talks.sums("conversation") == {"user-0": (1, 5), "user-1": (1, 1)}
    assert len(server.requests) == 3


async def test_people_and_other_judges_are_shown_what_the_judge_saw(talks, server):
    criteria = [{"key": "kind", "description": "It is kind."}]
    await talks.rig.apply(rubrics=[{"id": "conversation_support", "criteria": criteria}])
    await talks.launch(1, "conversation")
    edited = [{"key": "brief", "description": "It is brief."}]
    await talks.rig.apply(rubrics=[{"id": "conversation_support", "criteria": edited}])
    failed = thread(0, None, first=1, ago=290, status="error", error="Timed out.")
    await talks.ingest([*thread(0, "Solved."), *failed])
    await talks.quiet()
    task = await talks.rig.call(next_audit, "e", Caller("test", "admin"))
    assert [each.key for each in task.criteria] == ["kind"]
    assert task.conversation == shown(server.requests[0])

    await talks.rig.audit(lambda task: 5, "e")
    request = CalibrationRequest(models=["other"], start=True)
    await talks.rig.call(calibrate, talks.rig.settings, "e", request, "test")
    async with talks.rig.judging():
        await talks.rig.until("SELECT bool_and(status = 'scored') FROM candidate_scores")
    assert server.requests[1].body["messages"] == server.requests[0].body["messages"]
    ranked = (await talks.rig.call(read_calibration, "e")).candidates
    assert {(e.evaluator, e.rubric_id, e.scored) for e in ranked} == {
        ("conversation", "conversation_support", 1)
    }


async def verdict(talks):
    await talks.rig.execute("DELETE FROM results")
    await refresh_if_free(talks.rig.database, "e")
    return (await talks.rig.call(verdicts.stored, "e")).results.verdict


@pytest.mark.parametrize("primary", ["conversation", "conversation.resolved"])
async def test_open_conversations_decide_nothing(talks, primary):
    """Half are solved in each variant. In b those take longer, and are still going on."""
    await talks.policy(1, "conversation")
    await talks.launch(primary=primary, min_users=20, require_audits=False)
    turns = []
    for user in range(200):
        if user % 4 == 1:
            turns += thread(user, *["Hm."] * 5, "Solved.", ago=0, pause=20)
        else:
            turns += thread(user, "Solved." if user % 4 == 0 else "No.", ago=90 + user / 10)
    await talks.ingest(turns)
    await talks.quiet()
    found = await verdict(talks)
    assert found.decision == "wait"
    assert "may still go on" in found.reason


async def test_a_few_open_ones_hold_up_nothing(talks):
    await talks.launch(1, "conversation", min_users=20, require_audits=False)
    turns = thread(1000, *["Hm."] * 30, ago=0, pause=20)
    for user in range(120):
        is_solved = user % 10 in (0, 1, 3, 5, 7)
        turns += thread(user, "Solved." if is_solved else "No.", ago=5 * user)
    await talks.ingest(turns)
    await talks.quiet()
    assert (await verdict(talks)).decision == "ship"
