import gzip
import io
import json
import random
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest

from splitjudge.events.traces.conventions import _FIELD_OF, _GROUPS
from splitjudge.events.traces.otlp import (
    Malformed,
    TooLarge,
    from_json,
    from_protobuf,
    in_pieces,
    unzipped_size,
)
from splitjudge.events.traces.spans import map_export
from tests.events.traces.exports import (
    AGENT,
    CALL,
    TRACE,
    Worker,
    attributes_of,
    events_of,
    export,
    span,
    turns_of,
)

INPUTS = Path(__file__).parent / "inputs"


def mapped(*spans):
    return map_export(from_json(export(*spans)), datetime.now(UTC))


def event(name, attributes):
    return {"name": name, "attributes": attributes_of(attributes)}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pydantic-ai", {"input": "When will it arrive?", "output": "It arrives on Friday."}),
        ("text-on-child", {"input": "When do you open?", "output": "At nine."}),
        ("no-agent-span", {"span_id": "574ff12bf527fcbb", "user_id": "u-otel-plain"}),
        ("slow-turn-?", {"input_tokens": 200, "output_tokens": 20}),
        ("interrupt", {"status": "interrupted", "error": None}),
        ("escaped-json", {"output": '{"answer": "아홉 시에 엽니다"}'}),
        ("two-models", {"cost_usd": pytest.approx(0.00371), "model": None}),
        ("tier-summed", {"cost_usd": pytest.approx(0.915)}),
        ("cache-underscore", {"cost_usd": pytest.approx(0.0342)}),
        ("reasoning", {"cost_usd": pytest.approx(0.01305), "output_tokens": 5100}),
    ],
)
def test_small_exports_give_their_right_values(name, expected):
    bodies = [each.read_bytes() for each in INPUTS.glob(f"otlp-{name}.json")]
    [turn] = Worker().take(*bodies).wait().turns
    assert turn.model_dump(include=set(expected)) == expected


def test_an_agent_span_is_a_turn_and_the_others_are_spans():
    asked = [
        {"role": "user", "parts": [{"type": "text", "content": "earlier"}]},
        {"role": "user", "parts": [{"type": "text", "content": "half \ud83d"}, {"type": "blob"}]},
    ]
    attributes = AGENT | {
        "gen_ai.input.messages": asked,
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "content": "yes"}]),
        "gen_ai.conversation.id": 7,
    }
    documents = {"gen_ai.retrieval.documents": '[{"id": 1, "content": "doc"}]'}
    spans = span(1, attributes), span(2, CALL, 1), span(3, documents, 1), span(4, CALL, 3)
    [turn], (*steps, _) = turns_of(*spans), mapped(*spans).events
    assert turn.model_dump(exclude_defaults=True, exclude={"model_calls"}) == {
        "run_id": f"{TRACE.lower()}-0000000000000001",
        **{"trace_id": TRACE.lower(), "span_id": "0000000000000001", "thread_id": "7"},
        **{"time": datetime.fromtimestamp(1_700_000_000, UTC), "latency_ms": 1000},
        **{"agent": "support", "user_id": "u1", "input": "half \ufffd", "output": "yes"},
        **{"model": "m", "input_tokens": 200, "output_tokens": 20, "contexts": ["doc"]},
        "history": [{"role": "user", "content": "earlier"}],
    }
    assert [(each.name, int(each.parent_span_id)) for each in steps] == [
        ("step 2", 1),
        ("step 3", 1),
        ("step 4", 3),
    ]


def test_openinference_and_old_names_are_read():
    agent = {"openinference.span.kind": "AGENT", "input.value": "[q]", "output.value": '{"a": 1}'}
    [turn] = turns_of(
        span(1, agent, status={"code": 2, "message": "boom"}),
        span(2, {"llm.token_count.prompt": 5, "llm.token_count.completion": 1}, 1),
        span(3, {"gen_ai.usage.prompt_tokens": 7, "gen_ai.usage.completion_tokens": 2}, 1),
        span(4, {"retrieval.documents.0.document.content": "doc"}, 1),
        span(5, {"openinference.span.kind": "EMBEDDING", "llm.token_count.prompt": 900}, 4),
        resource={"user.id": 42},
    )
    assert (turn.agent, turn.user_id, turn.input, turn.output) == (
        "step 1",
        "42",
        "[q]",
        '{"a": 1}',
    )
    assert (turn.input_tokens, turn.output_tokens, turn.contexts) == (12, 3, ["doc"])
    assert (turn.status, turn.error) == ("error", "boom")


def test_our_own_attributes_beat_conventions_and_a_span_beats_its_resource():
    own = {
        "splitjudge.agent": "mine",
        "splitjudge.run_id": "r1",
        "splitjudge.variant": "b",
        "splitjudge.contexts": ["one", "two"],
        "splitjudge.metrics.resolved": 1.0,
        "splitjudge.tags.plan": "pro",
        "splitjudge.fallback": True,
    }
    resource = {"feature_flag.key": "tone", "splitjudge.variant": "a", "splitjudge.message_id": "m"}
    resource["deployment.environment.name"] = "staging"
    [turn] = turns_of(span(1, own | AGENT), resource=resource)
    assert (turn.agent, turn.run_id, turn.experiment, turn.variant) == ("mine", "r1", "tone", "b")
    assert (turn.contexts, turn.message_id, turn.fallback) == (["one", "two"], "m", True)
    assert (turn.metrics, turn.tags) == ({"resolved": 1}, {"plan": "pro"})
    assert turn.environment == "staging"


def flag(key, variant, **more):
    said = {"key": key, "result.variant": variant} | {k.replace("_", "."): more[k] for k in more}
    return event("feature_flag.evaluation", {f"feature_flag.{k}": v for k, v in said.items()})


BOTH = {"tone": "b", "model": "s"}
OURS = flag("support", "b", set_id="tone", version="tone/b model/s")


@pytest.mark.parametrize(
    "spans",
    [
        [span(1, AGENT | {"splitjudge.experiments": json.dumps(BOTH)})],
        [span(1, AGENT | {f"splitjudge.experiments.{id}": BOTH[id] for id in BOTH})],
        [span(1, AGENT | {"metadata": json.dumps({"experiments": BOTH})})],
        [span(1, AGENT | {"metadata.experiments": json.dumps(BOTH)})],
        [span(1, AGENT, events=[flag("tone", "b"), flag("model", "s"), flag("tone", "b")])],
        [span(1, AGENT, events=[flag("tone", "b"), flag("model", "s"), flag("x", "y" * 300)])],
        [span(1, AGENT, events=[flag(*each) for each in (*BOTH.items(), ("x", "1"), ("x", "2"))])],
        [span(1, AGENT, events=[flag("support", "b", set_id="tone"), flag("model", "s")])],
        [span(1, AGENT, events=[OURS])],
        [span(1, AGENT, 2), span(2, {}, events=[OURS])],
        [span(1, AGENT, 2, events=[flag("tone", "b")]), span(2, {}, events=[flag("model", "s")])],
        [
            span(1, AGENT),
            *(span(n, {}, 1, events=[flag(*e)]) for n, e in enumerate(BOTH.items(), 2)),
        ],
    ],
)
def test_a_turn_names_all_of_its_experiments(spans):
    [turn] = turns_of(*spans)
    assert turn.experiments == BOTH and BOTH[turn.experiment] == turn.variant


@pytest.mark.parametrize(
    "ids",
    [
        {"splitjudge.group_id": "acme", "splitjudge.guest_id": "g"},
        {"metadata": '{"groupId": "acme", "guest_id": "g"}'},
    ],
)
def test_a_group_and_a_guest_are_handed_down_only_to_their_own_user(ids):
    other = span(3, AGENT | {"user.id": "u2"}, 1)
    turns = turns_of(span(1, ids | {"user.id": "u1"}), span(2, AGENT, 1), other)
    found = {turn.user_id: (turn.group_id, turn.guest_id) for turn in turns}
    assert found == {"u1": ("acme", "g"), "u2": (None, None)}


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ({"key": "tone", "result.value": True}, ("tone", "true")),
        ({"key": "tone", "result.value": "x", "result.variant": "b"}, ("tone", "b")),
        ({"key": "support", "result.variant": "b", "set.id": "tone"}, ("tone", "b")),
        ({"key": "tone", "result.variant": "b", "set.id": "all-flags"}, ("tone", "b")),
    ],
)
def test_a_flag_names_the_experiment_and_variant(flag, expected):
    flag = {f"feature_flag.{name}": each for name, each in flag.items()}
    for spans in (
        [span(1, AGENT | flag)],
        [span(1, AGENT, 2), span(2, {}, events=[event("feature_flag.evaluation", flag)])],
    ):
        assert [(turn.experiment, turn.variant) for turn in turns_of(*spans)] == [expected]


@pytest.mark.parametrize(
    "attributes",
    [
        {"metadata": '{"userId": 7, "sessionId": "t", "experiment": "e", "variant": "b"}'},
        {f"metadata.{k}": v for k, v in {"user_id": 7, "session_id": "t"}.items()}
        | {"metadata": {"experiment": "e", "variant": "b"}},
    ],
)
def test_metadata_names_the_user_thread_and_variant(attributes):
    [turn] = turns_of(span(1, {"gen_ai.operation.name": "invoke_workflow"} | attributes))
    assert (turn.user_id, turn.thread_id, turn.experiment, turn.variant) == ("7", "t", "e", "b")


def test_a_variant_in_metadata_beats_a_flag_that_was_evaluated_on_the_way():
    flag = event("feature_flag", {"feature_flag.key": "menu", "feature_flag.variant": "on"})
    labels = {"metadata": {"experiment": "tone", "variant": "b"}}
    [turn] = turns_of(span(1, AGENT | labels, events=[flag]))
    assert (turn.experiment, turn.variant) == ("tone", "b")


def test_a_stream_that_ends_with_an_error_is_one():
    ended = {"ai.operationId": "ai.streamText", "ai.response.finishReason": "error"}
    assert turns_of(span(1, ended | {"ai.response.text": "It arr"}))[0].status == "error"


ASKED = {"role": "user", "content": "Open?"}
SEARCH = {"name": "search", "arguments": '{"q": 1}'}


@pytest.mark.parametrize(
    "call",
    [
        {
            "events": [
                event("gen_ai.user.message", {"content": '[{"text": "Open?"}]'}),
                event(
                    "gen_ai.assistant.message", {"tool_calls": json.dumps([{"id": "c"} | SEARCH])}
                ),
                event("gen_ai.tool.message", {"id": "c", "content": "found"}),
                event("gen_ai.choice", {"message": '[{"text": "Yes."}]'}),
            ]
        },
        {
            "attributes": {
                **{"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Open?"},
                **{
                    f"gen_ai.prompt.1.tool_calls.0.{k}": v
                    for k, v in (SEARCH | {"id": "c"}).items()
                },
                **{"gen_ai.prompt.1.role": "assistant", "gen_ai.prompt.10.role": "tool"},
                **{"gen_ai.prompt.10.tool_call_id": "c", "gen_ai.prompt.10.content": "found"},
                "gen_ai.completion.0.content": "Yes.",
            }
        },
        {
            "events": [
                event(
                    "gen_ai.client.inference.operation.details",
                    {
                        "gen_ai.input.messages": [
                            ASKED,
                            {"type": "function_call", "call_id": "c"} | SEARCH,
                            {"type": "function_call_output", "call_id": "c", "output": "found"},
                        ],
                        "gen_ai.output.messages": {"role": "assistant", "content": "Yes."},
                    },
                )
            ]
        },
        {
            "attributes": {
                "input.value": json.dumps({"messages": [["user", "Open?"]]}),
                "output.value": json.dumps(
                    {
                        "messages": [
                            {"type": "human", "data": {"content": "Open?"}},
                            {"type": "ai", "content": "", "tool_calls": [{"id": "c"} | SEARCH]},
                            {"type": "tool", "content": "found", "tool_call_id": "c"},
                            {"lc": 1, "kwargs": {"type": "ai", "content": "Yes."}},
                        ]
                    }
                ),
            }
        },
    ],
    ids=["message events", "numbered", "details event", "langchain"],
)
def test_messages_are_read_in_each_shape(call):
    step = span(2, CALL | call.get("attributes", {}), 1, events=call.get("events", []))
    [turn] = turns_of(span(1, AGENT), step)
    assert (turn.input, turn.output) == ("Open?", "Yes.")
    assert [(c.name, c.arguments, c.result) for c in turn.tool_calls] == [
        ("search", {"q": 1}, "found")
    ]


def test_json_that_only_looks_like_messages_stays_whole():
    staff = '[{"role": "cook", "content": "Ada"}]'
    assert turns_of(span(1, AGENT | {"output.value": staff}))[0].output == staff


def test_a_prompts_variables_come_from_the_call_that_rendered_it():
    call = CALL | {"llm.prompt_template.variables": '{"customer": "Ada"}'}
    [turn] = turns_of(span(1, AGENT | {"splitjudge.variables.n": 2}), span(2, call, 1))
    assert turn.variables == {"customer": "Ada", "n": 2}


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("GraphInterrupt((Interrupt(value='ok?'),))", "interrupted"),
        ("asyncio.exceptions.CancelledError: ", "cancelled"),
        ("ParentCommand: Command(graph='')", "ok"),
        ("ValueError: GraphInterrupt is no tool", "error"),
    ],
)
def test_steering_by_exception_is_no_error(message, status):
    assert turns_of(span(1, AGENT, status={"code": 2, "message": message}))[0].status == status


@pytest.mark.parametrize("file", sorted(INPUTS.glob("paused-*")), ids=lambda file: file.stem)
def test_a_real_pause_for_approval_is_interrupted(file):
    worker = Worker().take(file.read_bytes()).wait()
    assert [(turn.status, turn.output) for turn in worker.turns] == [("interrupted", None)]
    assert worker.notices == []


def test_a_tool_that_waits_for_approval_pauses_its_turn():
    tool = {"gen_ai.operation.name": "execute_tool", "pydantic_ai.tool.deferral.name": "Approval"}
    spans = span(1, AGENT), span(2, CALL, 1, ms=(0, 5)), span(3, tool, 1, ms=(6, 7))
    assert turns_of(*spans)[0].status == "interrupted"
    assert turns_of(*spans, span(4, CALL, 1, ms=(8, 9)))[0].status == "ok"


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"cache_read_input_tokens": 900, "cache_creation_input_tokens": 50}, (1050, 10)),
        ({"cache_read_input_tokens": 60, "total_tokens": 170}, (160, 10)),
        ({"cache_read_input_tokens": 60, "reasoning_tokens": 4, "total_tokens": 110}, (100, 10)),
        ({"reasoning_tokens": 4, "total_tokens": 114}, (100, 14)),
        ({"input_tokens": "100", "cache_read_input_tokens": 900.0}, (1000, 10)),
    ],
)
def test_tokens_that_were_counted_apart_are_added(counts, expected):
    [turn] = turns_of(span(1, CALL | AGENT | {f"gen_ai.usage.{k}": v for k, v in counts.items()}))
    assert (turn.input_tokens, turn.output_tokens) == expected


def test_a_bad_span_or_value_costs_only_itself():
    result = mapped(
        span(1, AGENT | {"splitjudge.cost_usd": "free"}),
        span(2, AGENT, traceId="W47/95gDgQPSabYzgT/GDA=="),
        span(0, AGENT),
        span(3, AGENT, startTimeUnixNano=2**63),
    )
    assert ([each.part.get("cost_usd") for each in result.events], result.rejected) == ([None], 3)
    assert "hex" in result.message


def test_no_value_of_any_attribute_stops_an_export():
    rng = random.Random(1)
    keys = [*_FIELD_OF, *(prefix + end for prefix in _GROUPS for end in ("0.role", "0", "x"))]
    keys.remove("splitjudge.time")
    values = [
        *("", "x" * 300, -1, 7, 1.5, True, [], [1, [2]], {"a": {}}, "[", "{}", '"\\ud83d"'),
        *("invoke_agent", "chat", "execute_tool", "TOOL", "workflow", "ai.generateText"),
        *([ASKED], [{"role": ["user"], "parts": 1}], [{"role": "tool", "parts": [{"type": []}]}]),
        '[{"role": "assistant", "tool_calls": [{"function": 1}, 2], "content": {"text": 1}}]',
    ]
    for _ in range(30):
        told = [{key: rng.choice(values) for key in rng.sample(keys, 25)} for _ in range(9)]
        names = "exception", "feature_flag", "gen_ai.choice", "gen_ai.content.prompt"
        spans = [
            span(
                n + 1,
                told[n],
                rng.randrange(6),
                events=[event(rng.choice(names), told[n + 4])],
                status={"code": n % 3},
            )
            for n in range(4)
        ]
        body = export(*spans, resource=told[8])
        assert len(events_of(body)) == 4
        Worker().take(body).wait(3600)


@pytest.mark.parametrize(
    ("read", "body"),
    [
        (from_protobuf, b"\x0a\x85\xe1\xeb\x03\x12\x80\xe1\xeb\x03" + b"\x12\x00" * 4_028_480),
        (from_protobuf, b"\x0a\x00" * 7_000_000),
        (
            from_json,
            b'{"resourceSpans": [{"scopeSpans": [{"spans": [%s{}]}]}]}' % (b"{}," * 60_000),
        ),
        (from_json, b'{"resourceSpans": [%s{}]}' % (b"{}," * 5_000_000)),
    ],
    ids=["spans", "resources", "spans as JSON", "resources as JSON"],
)
def test_very_many_empty_parts_are_refused(read, body):
    with pytest.raises(TooLarge, match="50,000 spans"):
        read(body)


def test_a_large_export_of_real_spans_is_counted_and_taken():
    small = from_json(export(span(1, CALL | {"input.value": '"' * 4000}))).SerializeToString()
    assert len(from_protobuf(small * 3000).resource_spans) == 3000


def inflate(body):
    return unzipped_size(io.BytesIO(body), 16_000_000)


@pytest.mark.parametrize(
    ("read", "body"),
    [
        (from_json, b"[]"),
        (from_json, b"{"),
        (from_json, b'{"resourceSpans": [1]}'),
        (from_json, b'{"resourceSpans": [{"resource": 1}]}'),
        (from_json, export(span(1, {}, name=5))),
        (from_json, export(span(1, {}, status=[None]))),
        (from_json, export(span(1, {}, kind=float("inf")))),
        (from_protobuf, b"\xff\xff"),
        (inflate, b"plain"),
        (inflate, gzip.compress(b"cut short", mtime=0)[:-3]),
    ],
)
def test_a_malformed_body_is_refused(read, body):
    with pytest.raises(Malformed):
        read(body)


def test_gzip_is_unpacked_only_up_to_the_limit():
    member = gzip.compress(bytes(8_000_000))
    assert inflate(member * 2) == 16_000_000
    tracemalloc.start()
    with pytest.raises(TooLarge):
        inflate(member * 1000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16_000_000


def test_pieces_keep_every_span_with_its_resource_and_cut_only_a_huge_one():
    huge = span(1, AGENT | {"input.value": "x" * 40_000_000, "output.value": "Yes."})
    steps = [span(n, CALL | {"input.value": "y" * 5000}, 1) for n in (2, 3, 4)]
    whole = from_json(export(huge, *steps, resource={"service.name": "shop"}))
    pieces = [map_export(each, datetime.now(UTC)).events for each in in_pieces(whole, 10_000)]
    assert [[int(each.span_id) for each in piece] for piece in pieces] == [[2, 3], [4, 1]]
    assert {each.source for piece in pieces for each in piece} == {"shop"}
    step, root = pieces[1]
    assert (len(step.input), root.part["output"]) == (5000, "Yes.")
    assert 15_000_000 < len(root.part["input"]) <= 16_000_000
