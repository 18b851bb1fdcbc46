"""Other options and versions of the frameworks. Each file in cases/ is one trace that was really
exported, without the attributes that are not read. Every call used 100 and 10 tokens, but Claude's.
"""

from pathlib import Path

import pytest

from tests.events.traces.exports import Worker

CASES = Path(__file__).parent / "cases"
FOUND = [("find_order", {"order_id": "A17"}, "status: shipped")]
FIRST = {"input": "Where is my order?", "output": "Order A17 has shipped.", "input_tokens": 200}
SECOND = {"input": "When will it arrive?", "output": "It arrives on Friday.", "input_tokens": 100}
RUNS = {
    "agents-streamed-chat": [FIRST | {"cached_tokens": 80}],
    "agents-handoff": [
        {"agent": "triage", "tool_calls": [("transfer_to_support", None, None)]},
        {"agent": "support", "output": FIRST["output"]},
    ],
    "agents-0.4-failed-call": [{"status": "error"}],
    "pydantic-ai-retry": [{"input": SECOND["input"], "history": None, "input_tokens": 200}],
    "pydantic-ai-1.0-delegation": [
        FIRST | {"agent": "support"},
        {"agent": "sub", "input": "Sub question?", "input_tokens": 100},
    ],
    "llamaindex-chat-engine": [SECOND | {"input_tokens": 200, "contexts": ["Friday is the day."]}],
    "llamaindex-streamed-chat-engine": [SECOND],
    "vercel-5-two-steps": [FIRST],
    "vercel-6-aborted": [{"status": "cancelled"}],
    "vercel-7-aborted": [{"status": "cancelled"}],
    "langgraph-openinference": [FIRST | {"tool_calls": FOUND}],
    "langgraph-openinference-paused": [{"status": "interrupted"}],
    "langgraph-openinference-state": [SECOND],
    "langgraph-openllmetry": [FIRST | {"tool_calls": FOUND}],
    "anthropic-two-spans": [{"input_tokens": 1500, "cost_usd": pytest.approx(0.00399)}],
    "google-adk-1": [FIRST | {"tool_calls": FOUND, "output_tokens": 20, "cached_tokens": 80}],
    "litellm-on-the-callers-span": [FIRST | {"agent": "support", "tool_calls": FOUND}],
    "strands-first-turn": [{"tool_calls": FOUND, "history": None}],
    "strands-second-turn": [{"input_tokens": 100}],
}


@pytest.mark.parametrize("name", RUNS)
def test_a_real_trace_gives_its_runs(name):
    turns = Worker().take((CASES / f"{name}.json").read_bytes()).wait(3600).turns
    for turn, expected in zip(turns, RUNS[name], strict=True):
        calls = [(each.name, each.arguments, each.result) for each in turn.tool_calls or ()]
        found, expected = turn.model_dump() | {"tool_calls": calls}, {"status": "ok"} | expected
        assert {field: found[field] for field in expected} == expected
