"""Verdicts while the workers have much else to store."""

import json

import pytest

from benchmarks.messy_traffic import produce
from splitjudge.events.notices import NAME_LIMITS, Cause
from splitjudge.sinks.events.feedback import MOST_RUNS_OF_A_MESSAGE
from tests.stack import eventually
from tests.streams.faults.test_sizes import peak_mb

pytestmark = pytest.mark.usefixtures("real_kafka")

CONFIG = {
    "prompts": [{"agent": "bot", "name": name, "content": name} for name in "ab"],
    "experiments": [
        {
            "id": "e",
            "primary": "latency_ms",
            "auto_rollback": True,
            "guardrails": [{"metric": "error_rate", "margin": 0.01, "limit": 0.2}],
            "variants": [{"label": name, "prompts": {"bot": name}} for name in "ab"],
        }
    ],
}


def send(stack, numbers, fields=lambda number: {}):
    """For each number a turn of a user of its own: the even in `a`, and the odd in `b`."""
    turns = (
        {"run_id": n, "user_id": n, "agent": "bot", "experiment": "e", "variant": "ab"[n % 2]}
        | fields(n)
        for n in numbers
    )
    produce(stack, [("turns", str(each["user_id"]), json.dumps(each).encode()) for each in turns])


@pytest.mark.slow
def test_a_ship_behind_a_backlog_serves_at_once_and_counts_every_turn_before_it(new_stack):
    def results():
        return stack.get("/experiments/e/results")

    def is_whole():
        final = results()
        assert sum(each["turns"] for each in final["variants"]) == 6600
        return "not final" not in str(final["health"]["warnings"])

    with new_stack("serve", "worker") as stack:
        stack.apply(CONFIG)
        send(stack, range(600))
        stack.drain()
        stack.roles["worker"].stop()
        send(stack, range(600, 6600))
        stack.post("/experiments/e", {"action": "ship", "variant": "b"})
        served = stack.post("/assignments/resolve", {"user_id": "0", "agent": "bot"})
        assert served["prompt"]["content"] == "b"
        early = results()

        send(stack, range(6600, 6700))
        stack.roles["worker"].start()
        stack.drain()
        eventually(is_whole)
        assert "not final" in str(early["health"]["warnings"])


@pytest.mark.slow
def test_nothing_ships_while_kafka_holds_the_turns_that_speak_against_it(new_stack):
    def verdict():
        return stack.get("/experiments/e/results")["verdict"]

    with new_stack("serve", "worker") as stack:
        stack.apply(CONFIG | {"experiments": [CONFIG["experiments"][0] | {"guardrails": []}]})
        send(stack, range(600), lambda n: {"latency_ms": (200, 100)[n % 2] + n % 7})
        stack.drain()
        assert "minimum duration" in verdict()["reason"]
        stack.roles["worker"].stop()
        send(stack, range(600, 3000), lambda n: {"latency_ms": (100, 200)[n % 2] + n % 7})
        # As if its week had passed.
        stack.sql(
            "UPDATE experiments SET body = jsonb_set(body::jsonb, '{plan,min_duration}', '0')"
        )
        assert "still storing" in verdict()["reason"]

        stack.roles["worker"].start()
        eventually(lambda: verdict()["decision"] == "roll_back")
        assert not stack.sql("SELECT FROM analytics.verdicts WHERE decision = 'ship'")


def await_rollback(stack):
    send(stack, range(100), lambda n: {"status": ("ok", "error")[n % 2]})

    def is_announced():
        record = stack.latest("verdicts").get("e")
        return record and record["verdict"]["decision"] == "roll_back"

    eventually(is_announced, 120)
    stack.drain()


def distinct(stack, column, agent="%"):
    query = f"SELECT count(DISTINCT {column}) FROM bucket_parts WHERE agent LIKE %s"
    return stack.sql(query, agent)[0]["count"]


@pytest.mark.long
@pytest.mark.parametrize("names", [10_000, 50_000])
def test_a_rollback_is_announced_among_very_many_metric_names(new_stack, names):
    def careless(number):
        return {"user_id": number % 100, "metrics": {f"m{number // 2}-{k}": k for k in range(100)}}

    with new_stack("serve", "worker") as stack:
        stack.apply(CONFIG)
        send(stack, range(1000, 1000 + names // 50), careless)
        stack.drain()
        send(stack, range(5000, 6000), lambda n: {"status": ("ok", "error")[n % 2]})
        await_rollback(stack)
        assert distinct(stack, "metric") < 2 * NAME_LIMITS[Cause.METRICS]
        assert "300 metrics" in str(stack.get("/runs/compare", agent="bot")["warnings"])


@pytest.mark.long
def test_a_rollback_is_announced_beside_10_000_agents(new_stack):
    with new_stack("serve", "worker") as stack:
        stack.apply(CONFIG)
        send(stack, range(1000, 11_000), lambda n: {"agent": f"x{n}", "experiment": None})
        await_rollback(stack)
        assert stack.sql("SELECT count(*) FROM runs") == [{"count": 10_100}]
        # Each agent that has totals costs the worker a record a minute.
        assert distinct(stack, "agent", "x%") <= NAME_LIMITS[Cause.AGENTS]
        assert len(stack.get("/runs/compare", agent="bot")["variants"]) == 2


@pytest.mark.long
def test_a_rollback_is_announced_beside_50_000_variants_of_one_message(new_stack):
    def careless(number):
        return {"agent": "x", "experiment": "x", "variant": number, "user_id": 1, "message_id": 1}

    with new_stack("serve", "worker") as stack:
        stack.apply(CONFIG)
        send(stack, range(1000, 51_000), careless)
        stack.drain()
        stack.produce("feedback", {"message_id": 1, "user_id": 1, "rating": 5})
        await_rollback(stack)
        found = {
            "runs": stack.sql("SELECT count(*) FROM runs")[0]["count"],
            "ratings": stack.sql("SELECT count(*) FROM scores")[0]["count"],
            "variants": distinct(stack, "variant", "x"),
        }
        assert peak_mb(stack.roles["worker"]) < 600, found
        assert list(found.values()) == [50_100, MOST_RUNS_OF_A_MESSAGE, NAME_LIMITS[Cause.VARIANTS]]
