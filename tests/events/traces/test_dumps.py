"""A dump of an object, a system prompt or a model's thinking is no question or answer."""

import json
from pathlib import Path

import pytest

from splitjudge.events.notices import Cause
from tests.events.traces.exports import AGENT, CALL, Worker, export, span, turns_of

INPUTS = Path(__file__).parent / "inputs"
ASKED, SAID = "Where is order 17?", "Order 17 ships today."
MESSAGES = {
    "gen_ai.input.messages": [
        {"role": "system", "content": "Be"},
        {"role": "user", "content": ASKED},
    ],
    "gen_ai.output.messages": [{"role": "assistant", "content": SAID}],
}
DUMPS = [
    "<shop.Reply object at 0x7f2c09ef6110>",
    "Reply(id=3, parts=[Part(kind=<Kind.TEXT: 1>), Pa...",
    "{'agent': 'support', 'steps': 3}",
    "[object Object]",
    '{"agent": {"system_prompt": "Be terse."}}',
    '{"messages": [{"role": "system", "content": "Be terse."}, {"role": "user", "cont',
]


def scoped(name, *spans):
    body = json.loads(export(*spans))
    body["resourceSpans"][0]["scopeSpans"][0]["scope"] = {"name": name}
    return Worker().take(json.dumps(body).encode()).wait().turns


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("openai-audio", {"output": SAID, "cost_usd": pytest.approx(0.05835)}),
        ("node-long-chat", {"output": None}),
        ("thinking-role", {"output": SAID}),
    ],
)
def test_audio_cut_attributes_and_thinking(name, expected):
    [turn] = Worker().take((INPUTS / f"{name}.json").read_bytes()).wait().turns
    assert turn.model_dump(include={"input", *expected}) == {"input": ASKED} | expected


@pytest.mark.parametrize(("first", "question"), [(0, None), (5, "Old")])
def test_a_list_that_may_have_lost_its_end_gives_no_question(first, question):
    prefix = f"llm.input_messages.{first}.message"
    call = CALL | {f"{prefix}.role": "user", f"{prefix}.content": "Old"}
    [turn] = turns_of(span(1, AGENT), span(2, call, 1, droppedAttributesCount=9))
    assert turn.input == question


@pytest.mark.parametrize("dump", DUMPS)
def test_a_dump_gives_way_to_the_calls_or_is_said_to_be_unread(dump):
    agent = span(1, AGENT | {"input.value": dump, "output.value": dump})
    [turn] = turns_of(agent, span(2, CALL | MESSAGES, 1))
    assert (turn.input, turn.output) == (ASKED, SAID)
    alone = Worker().take(export(agent)).wait()
    assert [(turn.input, turn.output) for turn in alone.turns] == [(None, None)]
    assert alone.notices == [Cause.NO_TEXT]


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        ({"task": ASKED, "stream": False}, f"Prediction(\n    reasoning='Hm.', answer={SAID!r}\n)"),
        (repr(MESSAGES["gen_ai.input.messages"]), f"<think>Hm.</think>\n{SAID}"),
        (ASKED, {"content": {"role": "model", "parts": [{"text": "Hm.", "thought": True}, SAID]}}),
    ],
)
def test_the_text_inside_a_dump_is_read(given, returned):
    [turn] = turns_of(span(1, AGENT | {"input.value": given, "output.value": returned}))
    assert (turn.input, turn.output) == (ASKED, SAID)


def test_an_unknown_object_around_the_calls_text_gives_way_to_it():
    around = {"input.value": {"to": "Be terse.", "q": ASKED}, "output.value": {"n": 1, "a": SAID}}
    [turn] = turns_of(span(1, AGENT | around), span(2, CALL | MESSAGES, 1))
    assert (turn.input, turn.output) == (ASKED, SAID)


def test_structured_text_and_what_the_sender_names_as_such_stay():
    texts = {"input.value": '{"order": 17}', "splitjudge.output": "Point(x=1)"}
    [turn] = turns_of(span(1, AGENT | texts), span(2, CALL | MESSAGES, 1))
    assert (turn.input, turn.output) == ('{"order": 17}', "Point(x=1)")


def test_the_calls_win_over_an_agent_span_that_states_fewer_tokens():
    stated = {"gen_ai.usage.input_tokens": 150, "gen_ai.usage.output_tokens": 0}
    [turn] = turns_of(span(1, AGENT | stated), span(2, CALL, 1, (0, 5)), span(3, CALL, 1, (6, 9)))
    assert (turn.input_tokens, turn.output_tokens) == (200, 20)


def test_a_dspy_module_that_prints_its_prediction():
    module = {"openinference.span.kind": "CHAIN", "input.value": json.dumps({"ticket": ASKED})}
    module["output.value"] = f"Prediction(\n    reasoning='Hm.',\n    reply={SAID!r}\n)"
    [turn] = scoped(
        "openinference.instrumentation.dspy",
        span(1, {"user.id": "u1"}, name="support"),
        span(2, module, 1, name="ChainOfThought.forward"),
        span(3, CALL | {"output.value": "[[ ## reasoning ## ]]\nHm."}, 2),
    )
    assert (turn.agent, turn.input, turn.output) == ("support", ASKED, SAID)


def test_spring_ai_as_its_source_names_its_attributes():
    def chat(calls, completion):
        usage = {
            "gen_ai.usage.input_tokens": f"{calls}00",
            "gen_ai.usage.output_tokens": f"{calls}0",
        }
        texts = {"gen_ai.prompt": f'["Say "hi".", "{ASKED}"]', "gen_ai.completion": completion}
        return CALL | usage | texts

    tool = {"spring.ai.kind": "tool_call", "spring.ai.tool.definition.name": "find_order"}
    tool |= {"spring.ai.tool.call.arguments": '{"id": 17}', "spring.ai.tool.call.result": '"sent"'}
    client = {"spring.ai.kind": "chat_client", "spring.ai.chat.client.conversation.id": "t1"}
    [turn] = scoped(
        "org.springframework.boot",
        span(1, {"user.id": "u1"}),
        span(2, client, 1),
        span(3, {"spring.ai.kind": "advisor"}, 2),
        span(4, chat(1, "[]"), 3, (1, 2)),
        span(5, tool, 3, (3, 4)),
        span(6, chat(2, f'["{SAID}"]'), 3, (5, 6)),
    )
    assert (turn.input, turn.output, turn.thread_id, turn.input_tokens) == (ASKED, SAID, "t1", 200)
    assert [(c.name, c.arguments, c.result) for c in turn.tool_calls] == [
        ("find_order", {"id": 17}, "sent")
    ]
