import json
import random

import pytest

from splitjudge.events.traces.assembly import GRACE_SECONDS, LONG_WAIT_SECONDS, StoredRun
from tests.events.traces.exports import AGENT, CALL, CHAT, TRACE, Worker, export, span, turns_of
from tests.events.traces.frameworks.capture import CAPTURES
from tests.events.traces.frameworks.test_cases import CASES

USER = {"user.id": "u1"}
TEXT = {"input.value": "Open?", "output.value": "Yes."}
WORKFLOW = {"gen_ai.operation.name": "invoke_workflow"}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"}
FLAG = {"feature_flag.key": "tone", "feature_flag.result.variant": "b"}
HELPER = AGENT | {"gen_ai.agent.name": "helper"}
FAILED = {"code": 2, "message": "boom"}


def tokens(given, produced):
    return {"gen_ai.usage.input_tokens": given, "gen_ai.usage.output_tokens": produced}


def on(model):
    return CALL | {"gen_ai.request.model": model}


def heads(turns):
    return {int(turn.span_id): turn.input_tokens for turn in turns}


SHAPES = {
    "own counts win": ([span(1, AGENT | tokens(700, 10)), span(2, CALL, 1)], {1: 700}),
    "two spans of one call": ([span(1, AGENT), span(2, CALL, 1), span(3, CALL, 2)], {1: 100}),
    "two spans of one call, side by side": (
        [span(1, AGENT), span(2, CALL, 1), span(3, CALL, 1, ms=(1, 999))],
        {1: 100},
    ),
    "two calls at once": (
        [span(1, AGENT), span(2, CALL, 1, name="c"), span(3, CALL, 1, ms=(1, 999), name="c")],
        {1: 200},
    ),
    "two models at once": (
        [span(1, AGENT), span(2, on("gpt-4o"), 1), span(3, on("gpt-4o-mini"), 1, ms=(1, 999))],
        {1: 200},
    ),
    "a call without usage": ([span(1, AGENT), span(2, CALL, 1), span(3, CHAT, 1)], {1: None}),
    "a failed try": ([span(1, AGENT), span(2, CHAT, 1, status=FAILED), span(3, CALL, 1)], {1: 100}),
    "a call in a tool in a stream": (
        [span(1, AGENT), span(2, CALL, 1), span(3, TOOL, 2), span(4, CALL, 3)],
        {1: 200},
    ),
    "a wrapper": ([span(1, AGENT), span(2, HELPER, 1), span(3, CALL, 2)], {2: 100}),
    "a wrapper that repeats": (
        [span(1, AGENT | TEXT), span(2, HELPER, 1), span(3, CALL | TEXT, 2)],
        {2: 100},
    ),
    "a workflow around an agent": (
        [span(1, WORKFLOW | TEXT | tokens(100, 10)), span(2, AGENT, 1)],
        {2: 100},
    ),
    "a workflow in an agent": ([span(1, AGENT), span(2, WORKFLOW, 1), span(3, CALL, 2)], {1: 100}),
    "a handoff": (
        [span(1, AGENT), span(2, AGENT, 1), span(3, HELPER, 1), span(4, CALL, 2), span(5, CALL, 3)],
        {2: 100, 3: 100},
    ),
    "an agent as a tool, rolled up": (
        [span(1, AGENT | tokens(200, 20)), span(2, CALL, 1), span(3, HELPER, 1), span(4, CALL, 3)],
        {1: 100, 3: 100},
    ),
    "no agent span": (
        [span(1, {}), span(2, USER, 1), span(3, USER, 2), span(4, CALL, 3), span(5, CALL, 2)],
        {2: 200},
    ),
    "the user on each call": (
        [span(1, {}), span(2, CALL | USER, 1), span(3, CALL | USER, 1)],
        {1: 200},
    ),
    "a batch of users": (
        [span(1, {}), span(2, CALL | USER, 1), span(3, CALL | {"user.id": "u2"}, 1)],
        {2: 100, 3: 100},
    ),
    "a call beside an agent": ([span(1, USER), span(2, CALL, 1), span(3, AGENT, 1)], {3: None}),
    "a parent that is not sent": ([span(1, USER, 9), span(2, CALL, 1)], {1: 100}),
    "a bare call": ([span(1, CALL)], {1: 100}),
    "a circle": ([span(1, AGENT, 2), span(2, {}, 3), span(3, {}, 2)], {1: None}),
}


@pytest.mark.parametrize(("spans", "expected"), SHAPES.values(), ids=SHAPES)
def test_which_spans_are_turns_and_what_they_used(spans, expected):
    assert heads(turns_of(*spans)) == expected


def _captured(file):
    exports = map(json.loads, file.read_text().splitlines())
    return [
        {"resourceSpans": [resource | {"scopeSpans": [scope | {"spans": [each]}]}]}
        for resource in (each for one in exports for each in one["resourceSpans"])
        for scope in resource["scopeSpans"]
        for each in scope["spans"]
    ]


TRACES = {file.stem: _captured(file) for file in sorted([*CAPTURES.iterdir(), *CASES.iterdir()])}
TRACES |= {name: [json.loads(export(s)) for s in spans] for name, (spans, _) in SHAPES.items()}


@pytest.mark.parametrize("name", TRACES)
def test_any_split_order_and_repetition_within_the_grace_gives_the_same_runs(name):
    def runs(exports):
        worker = Worker()
        for each in exports:
            body = {"resourceSpans": [one["resourceSpans"][0] for one in each]}
            worker.take(json.dumps(body).encode()).wait(GRACE_SECONDS / (len(exports) + 1))
        return sorted(worker.wait(3600).turns, key=lambda turn: turn.run_id), worker.notices

    spans, rng = TRACES[name], random.Random(name)
    expected = runs([spans])
    assert expected[0]
    for _ in range(12):
        sent = spans + rng.choices(spans, k=rng.randrange(4))
        exports = [[] for _ in range(rng.randint(1, len(sent)))]
        for each in rng.sample(sent, len(sent)):
            rng.choice(exports).append(each)
        assert runs(exports) == expected


def test_labels_come_from_above_but_not_another_agents_variant():
    request = span(1, USER | {"session.id": "t"})
    agent = {"gen_ai.operation.name": "invoke_agent"}
    outer, inner = turns_of(
        request, span(2, agent | FLAG, 1), span(3, CALL, 2), span(4, agent, 2, ms=(1, 2))
    )
    assert [(t.user_id, t.thread_id, t.variant) for t in (outer, inner)] == [
        ("u1", "t", "b"),
        ("u1", "t", None),
    ]


def test_usage_that_is_rolled_up_is_priced_by_call():
    whole = AGENT | TEXT | tokens(200, 20) | {"gen_ai.request.model": "gpt-4o"}
    worker = Worker().take(export(span(2, on("gpt-4o"), 1), span(1, whole)))
    assert worker.turns == []
    [turn] = worker.take(export(span(3, on("gpt-4o-mini"), 1))).turns
    assert (turn.model, turn.cost_usd) == (None, pytest.approx(0.000371))


def test_a_span_that_says_all_waits_only_for_a_variant_that_is_expected():
    child = export(span(2, AGENT | TEXT | tokens(1, 1), 1))
    assert len(Worker().take(child).turns) == 1
    worker = Worker(experimenting={"support"}).take(child)
    assert worker.turns == []
    assert worker.take(export(span(1, FLAG))).turns[0].variant == "b"


def test_a_slow_tool_makes_no_turn_of_the_call_before_it():
    worker = Worker().take(export(span(2, USER, 1), span(3, CALL | USER, 2)))
    assert worker.wait(LONG_WAIT_SECONDS - 1).turns == []
    assert heads(worker.take(export(span(4, CALL, 1), span(1, AGENT))).wait().turns) == {1: 200}
    assert len(worker.wait(3600).turns) == 1


@pytest.mark.parametrize("late", [[span(1, AGENT)], [span(1, {}, 5), span(5, AGENT)]])
def test_calls_whose_parent_never_came_make_one_turn_once(late):
    worker = Worker().take(export(span(2, CALL | USER, 1), span(3, CALL | USER | TEXT, 1)))
    [turn] = worker.wait(LONG_WAIT_SECONDS).turns
    assert (heads([turn]), turn.user_id, turn.output) == ({1: 200}, "u1", "Yes.")
    assert worker.take(export(*late)).wait(3600).turns == [turn]


@pytest.mark.parametrize("late", [[span(3, CALL, 2)], [span(4, CALL, 9)]])
def test_a_late_span_is_counted_and_changes_nothing(late):
    worker = Worker().take(export(span(1, AGENT | TEXT), span(2, {}, 1))).wait()
    for _ in range(2):
        worker.take(export(*late)).wait(LONG_WAIT_SECONDS)
    assert (heads(worker.turns), worker.notices) == ({1: None}, ["late_span"])


def test_a_wrapper_and_its_agent_are_one_turn_however_far_apart():
    inner, outer = export(span(2, HELPER, 1), span(3, CALL, 2)), export(span(1, AGENT))
    for first, second in ((inner, outer), (outer, inner)):
        assert len(Worker().take(first).wait().take(second).wait(3600).turns) == 1


@pytest.mark.parametrize(("head", "made"), [(USER, 0), (WORKFLOW, 0), (AGENT, 1)])
def test_a_reported_turn_leaves_only_declared_agents_to_make_one(head, made):
    worker = Worker().take(export(span(1, head), span(2, CALL, 1), span(3, CALL, 9)))
    worker.runs[TRACE.lower()].append(StoredRun("mine", None, {}, None))
    assert len(worker.wait(3600).turns) == made


@pytest.mark.parametrize(
    ("spans", "causes"),
    [
        ([span(1, {}), span(2, TOOL, 1)], ["no_turn"]),
        ([span(1, WORKFLOW | FLAG | TEXT)], ["no_user"]),
        ([span(1, AGENT), span(2, CALL, 1)], ["no_text"]),
    ],
)
def test_what_is_missing_is_counted_once(spans, causes):
    worker = Worker().take(export(*spans)).wait().take(export(*spans)).wait(3600)
    assert (worker.notices, [t.experiment for t in worker.turns if t.experiment]) == (causes, [])


SHADOW = {"splitjudge.shadow_of": "r1", "splitjudge.variant": "b"}


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([span(1, AGENT | SHADOW), span(2, CALL, 1)], {1: ("r1", 100)}),
        ([span(1, USER), span(2, CALL | SHADOW, 1)], {1: ("r1", 100)}),
        ([span(1, SHADOW), span(2, AGENT, 1), span(3, CALL, 2)], {2: ("r1", 100)}),
        (
            [span(1, AGENT | TEXT), span(2, AGENT | SHADOW, 1), span(3, CALL, 2)],
            {1: (None, None), 2: ("r1", 100)},
        ),
        (
            [span(1, AGENT), span(2, CALL, 1), span(3, CALL | SHADOW, 1, ms=(2000, 3000))],
            {1: (None, 100), 3: ("r1", 100)},
        ),
        (
            [span(1, USER), span(2, CALL, 1), span(3, SHADOW, 1), span(4, CALL, 3)],
            {1: (None, 100), 3: ("r1", 100)},
        ),
    ],
    ids=["alone", "on its call", "above", "in an agent", "a call in an agent", "in a request"],
)
def test_a_shadow_is_never_a_part_of_a_live_turn(spans, expected):
    turns = turns_of(*spans)
    assert {int(each.span_id): (each.shadow_of, each.input_tokens) for each in turns} == expected
    assert {each.user_id for each in turns} == {"u1"}
