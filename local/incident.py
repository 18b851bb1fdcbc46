"""The demo's agent that is in no experiment, and whose model was swapped ten minutes ago."""

import random
import time
from typing import Any

from ..schemas.durations import DAY
from ..schemas.errors import Refusal
from ..schemas.results.alerts import Alert
from .demo import MOST_SECONDS
from .stack import Stack

AGENT = "hours"

# How many turns, from and to how many seconds ago, their model, and its chance of quoting.
_PHASES = ((200, 2 * DAY, 600, "gpt-4o-mini", 0.85), (40, 600, 0, "gpt-4.1-nano", 0.25))
_FACTS_AND_INVENTIONS = (
    ("The shop opens at nine.", "We never sleep."),
    ("On Saturdays it closes at four.", "Knock whenever you like."),
    ("It is closed on Sundays.", "Someone probably lives upstairs."),
)


def send_incident(stack: Stack) -> None:
    judging = {"agent": AGENT, "evaluators": ["context_overlap"], "sample_rate": 1}
    with stack.open_api() as api:
        api.post("/config", json={"judging": [judging]})
        api.post("/events", json=_turns())


def await_alert(stack: Stack) -> Alert:
    deadline = time.monotonic() + MOST_SECONDS
    with stack.open_api() as api:
        while not (alerts := api.get("/alerts", params={"agent": AGENT}).json()["alerts"]):
            if time.monotonic() > deadline:
                raise Refusal(f"no alert after {MOST_SECONDS} s; is this machine overloaded?")
            time.sleep(0.5)
    return Alert(**alerts[0])


def _turns() -> list[dict[str, Any]]:
    chance, now, turns = random.Random(AGENT), time.time(), []
    for count, start, end, model, quoting in _PHASES:
        for number in range(count):
            said = (pair[chance.random() > quoting] for pair in _FACTS_AND_INVENTIONS)
            turns.append(
                {
                    "run_id": f"{AGENT}-{len(turns)}",
                    "user_id": f"user-{len(turns)}",
                    "agent": AGENT,
                    "time": now - start + (start - end) * number / count,
                    "input": "When are you open?",
                    "contexts": [" ".join(fact for fact, _ in _FACTS_AND_INVENTIONS)],
                    "output": " ".join(said),
                    "model": model,
                    "latency_ms": chance.lognormvariate(6.7, 0.35),
                    "tags": {"traffic": "simulated"},
                }
            )
    return turns
