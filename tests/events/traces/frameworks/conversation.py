"""The runs that every example must give."""

from operator import mul

import pytest

from tests.events.traces.frameworks.servers import CLAUDE, GEMINI, MODEL

# Dollars for a million fresh, cached and output tokens.
RATES = {MODEL: (0.15, 0.075, 0.6), CLAUDE: (3, 0.3, 15), GEMINI: (0.3, 0.03, 2.5)}


def check_turns(
    turns, cached=40, experiment="support-tone", variant="terse", model=MODEL, remembers=True
):
    first, second = (turn.model_dump() for turn in sorted(turns, key=lambda turn: turn.time))
    labels = {"agent": "support", "user_id": "u1", "thread_id": "t1", "status": "ok"}
    labels |= {"experiment": experiment, "variant": variant}
    dollars = sum(map(mul, (100 - cached, cached, 10), RATES[model])) / 1e6
    call = {"name": "find_order", "arguments": {"order_id": "A17"}, "result": "status: shipped"}
    said = ["Where is my order?", "Order A17 has shipped."]
    history = [{"role": "user", "content": said[0]}, {"role": "assistant", "content": said[1]}]
    remembered = history if remembers else None
    for turn, calls, texts in (
        (first, 2, [*said, None, [call | {"error": None}]]),
        (second, 1, ["When will it arrive?", "It arrives on Friday.", remembered, None]),
    ):
        expected = labels | dict(
            zip(("input", "output", "history", "tool_calls"), texts, strict=True)
        )
        expected |= {"input_tokens": 100 * calls, "output_tokens": 10 * calls}
        expected["cached_tokens"] = cached * calls or None
        expected["cost_usd"] = pytest.approx(dollars * calls)
        assert {name: turn[name] for name in expected} == expected
        assert model.startswith(turn["model"])
        assert len(turn["model_calls"]) == calls
