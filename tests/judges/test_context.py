"""What the judge, and a person who audits, are shown of a conversation."""

import json
from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from splitjudge.control.judging.audits import context_of
from splitjudge.evals import evaluate
from splitjudge.policy.history import MOST_CHARACTERS, MOST_MESSAGES, shown_history
from splitjudge.schemas.config.evaluators import FIRST_RUBRIC
from splitjudge.schemas.results.judgments import Sample

from .rig import EXPERIMENT, turn

TRACKED = [{"name": "track", "arguments": {"order": 17}, "result": {"arrives": "Friday"}}]
SAID = ["Hello", "How can I help?", "Has order 17 shipped?", "It has."]


def messages(texts):
    return [
        {"role": ("user", "assistant")[number % 2], "content": text}
        for number, text in enumerate(texts)
    ]


def conversation(**fields):
    """Three turns of Ada's, the last with a tool, among turns that are no part of it."""
    start = datetime.now(UTC) - timedelta(minutes=1)

    def at(second, run_id, input, output, **own):
        shared = {"user_id": "ada", "thread_id": "t", "time": start + timedelta(seconds=second)}
        return turn(run_id, input=input, output=output, **shared | fields | own)

    return [
        at(9, "later", "Thanks", "Goodbye."),
        at(5, "third", "When will it arrive?", "On Friday.", tool_calls=TRACKED, message_id="m"),
        at(4, "router", "When will it arrive?", "shipping", agent="router", message_id="m"),
        at(3, "second", *SAID[2:]),
        at(2, "stranger", "Bob's secret", "Bob's answer", user_id="bob"),
        at(2, "elsewhere", "Another thread", "Another answer", thread_id="u"),
        at(1, "first", *SAID[:2]),
    ]


def shown(server, output):
    [request] = [each for each in server.requests if f'"output": "{output}"' in each.text]
    return request, json.loads(request.body["messages"][1]["content"])


async def test_the_judge_sees_the_earlier_turns_and_the_tool_and_nothing_else(rig, server):
    await rig.policy()
    await rig.apply(experiments=[EXPERIMENT | {"variants": [{"label": "terse"}, {"label": "b"}]}])
    await rig.ingest(conversation(experiment="tone", variant="terse", variables={"x": "hidden"}))
    await rig.judge_all()

    request, sample = shown(server, "On Friday.")
    assert sample == {
        "history": messages(SAID),
        "input": "When will it arrive?",
        "tool_calls": TRACKED,
        "output": "On Friday.",
    }
    for word in ("Bob", "terse", "tone", "hidden", "Goodbye", "Another thread", "shipping"):
        assert word not in json.dumps(request.body)
    assert "history" not in shown(server, "How can I help?")[0].text
    audited = {"history": messages(SAID), "history_cut": False, "tool_calls": TRACKED}
    assert await rig.call(context_of, "third") == audited


async def test_no_other_agents_part_in_an_answer_is_taken_for_a_message(rig):
    start = datetime.now(UTC) - timedelta(minutes=1)
    parts = [("q1", "The prompt"), ("q1", "An answer"), ("q2", "The prompt"), ("q2", "Another")]
    await rig.ingest(
        [
            turn(f"r{n}", input=asked, output=said, parent_message_id=asked, **shared)
            for n, (asked, said) in enumerate(parts)
            if (shared := {"user_id": "u", "thread_id": "t", "time": start + timedelta(seconds=n)})
        ]
    )
    assert (await rig.call(context_of, "r3"))["history"] == messages(["q1", "An answer"])


async def test_a_turns_own_history_wins_loses_its_prompt_and_is_cut_from_the_oldest(rig, server):
    await rig.policy()
    long = messages(f"{number} " + "x" * 5000 for number in range(10))
    history = [{"role": "system", "content": "Be terse."}, *long]
    await rig.ingest(
        [*conversation(agent="other"), turn("own", user_id="ada", thread_id="t", history=history)]
    )
    await rig.judge_all()
    request, sample = shown(server, "The answer of own.")
    assert (sample["history"], sample["history_cut"]) == (long[-4:], True)
    assert "terse" not in request.text
    assert "oldest of its history was left out" in (await rig.shown("own"))[0].reason


async def test_an_experiment_that_pinned_the_first_evaluator_keeps_it(rig, server):
    await rig.policy()
    await rig.apply(experiments=[EXPERIMENT])
    first = """jsonb_set(body::jsonb, '{evaluator_pins,rubric,version}', '"1"')"""
    await rig.execute(f"UPDATE experiments SET body = {first}::json")
    await rig.ingest(conversation(experiment="tone", variant="a"))
    await rig.judge_all()
    assert shown(server, "On Friday.")[1].keys() == {"input", "output"}
    versions = await rig.rows("SELECT DISTINCT evaluator_version FROM scores")
    assert versions == [("rubric_default@1",)]


def test_a_gate_keeps_its_baselines_evaluator(server, monkeypatch, tmp_path):
    for name, value in server.env().items():
        monkeypatch.setenv(name, value)
    rows = [
        {"question": f"When {n}?", "answer": "Friday.", "history": messages(SAID)} for n in range(3)
    ]

    def run(baseline):
        server.requests.clear()
        report = evaluate(rows, metrics=["rubric"], baseline=baseline, cache=tmp_path)
        return report, ["order 17" in each.text for each in server.requests]

    first, saw_history = run(None)
    assert (first.evaluator_versions, saw_history) == (
        {"rubric": "rubric_default@1+context"},
        [True] * 3,
    )
    older = first.model_copy(update={"evaluator_versions": {"rubric": "rubric_default@1"}})
    second, saw_history = run(older)
    assert (second.evaluator_versions, saw_history) == (older.evaluator_versions, [False] * 3)
    assert second.checks[0].difference == 0


async def test_a_turn_with_no_context_is_asked_alike_by_both_versions(server, judge):
    for pin in (FIRST_RUBRIC, None):
        await judge.evaluate("rubric", Sample("Where?", "Here."), pin=pin)
    assert server.requests[0].body == server.requests[1].body


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from([1, 300, 9000, 30_000]), min_size=1, max_size=130))
def test_what_is_shown_is_the_end_of_the_history_and_a_cut_is_told(sizes):
    history = messages(chr(0x4E00 + number) * size for number, size in enumerate(sizes))
    kept, is_cut = shown_history(history)
    whole, text = ("".join(each["content"] for each in some) for some in (history, kept))
    assert 0 < len(text) <= MOST_CHARACTERS
    assert len(kept) <= MOST_MESSAGES
    assert whole.endswith(text)
    assert is_cut == (text != whole)
