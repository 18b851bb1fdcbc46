"""Traffic that fools a plain mean, through real Kafka, the worker and the API."""

import json
from pathlib import Path

import pytest
import yaml

from tests.stack import unique

INPUTS = Path(__file__).parent / "inputs"


class Live:
    """An experiment of the shared stack. Its primary is a metric of its own."""

    def __init__(self, stack, measure=(), **plan):
        self.stack, self.id, self.metric = stack, unique("experiment"), unique("metric")
        spec = {"id": self.id, "agent": self.id, "assignment": "external", "primary": self.metric}
        spec |= {"min_duration": 0, "variants": [{"label": "a"}, {"label": "b"}]}
        metric = {"name": self.metric, **dict(measure)}
        stack.apply({"metrics": [metric], "experiments": [spec | plan]})

    def turn(self, variant, user, value=None, **fields):
        named = {"agent": self.id, "experiment": self.id, "variant": variant}
        metrics = {} if value is None else {"metrics": {self.metric: value}}
        user_id = f"{self.id}-{variant}{user}"
        return named | metrics | fields | {"run_id": unique("run"), "user_id": user_id}

    def results(self, events):
        self.stack.send(*events)
        self.stack.drain()
        return self.stack.get(f"/experiments/{self.id}/results")


@pytest.mark.parametrize(("measure", "decision"), [({}, "wait"), ({"per_user": "sum"}, "ship")])
def test_more_and_smaller_purchases(stack, measure, decision):
    live = Live(stack, measure)
    turns = [live.turn(variant, n) for variant in "ab" for n in range(200)]
    outcome = {"type": "outcome.recorded", "metric": live.metric}
    outcomes = [
        outcome | {"outcome_id": turn["run_id"], "user_id": turn["user_id"], "value": value + n % 3}
        for buyers, value in ((turns[:50], 29), (turns[200:350], 17))
        for n, turn in enumerate(buyers)
    ]
    verdict = live.results(turns + outcomes + outcomes)["verdict"]
    assert verdict["decision"] == decision
    assert ("`per_user`" in verdict["reason"]) == (decision == "wait")


def test_shorter_conversations_with_equal_conversion(stack):
    live = Live(stack, {"per_user": "any"})
    results = live.results(
        live.turn(variant, n, int(number == 0 and n % 2 == 0))
        for variant, turns in (("a", 4), ("b", 1))
        for n in range(100)
        for number in range(turns)
    )
    assert (results["verdict"]["decision"], results["comparisons"][0]["difference"]) == ("wait", 0)


def test_silent_crashes(stack):
    live = Live(stack)
    results = live.results(
        live.turn(variant, n, None if variant == "b" and n % 5 < 2 else 1 + n % 5)
        for variant in "ab"
        for n in range(200)
    )
    assert results["comparisons"][0]["interval"][0] > 0
    assert results["variants"][1]["checks"] == ["total_opposed", "users_with_a_value"]


@pytest.mark.parametrize("arm", "ab")
def test_one_wild_turn_hides_no_hard_limit_and_erases_no_difference(stack, arm):
    live = Live(stack, primary="cost_usd", guardrails=[{"metric": "latency_ms", "limit": 1000}])
    turns = [
        live.turn(variant, n, latency_ms=latency + n, cost_usd=cost + n / 1e5)
        for variant, latency, cost in (("a", 500, 0.02), ("b", 10_000, 0.01))
        for n in range(100)
    ]
    results = live.results([*turns, live.turn(arm, 0, latency_ms=6 * 3600e3, cost_usd=10_000)])
    assert results["variants"][1]["checks"] == ["hard_limit"]
    assert results["comparisons"][0]["interval"][1] < 0


def sent(stack, name):
    """The results of a pair of input files, under names of their own."""
    id = unique(name)
    config, events = (
        (INPUTS / f"{name}.{suffix}").read_text().replace(name, id) for suffix in ("yaml", "jsonl")
    )
    stack.apply(yaml.safe_load(config))
    stack.send(*map(json.loads, events.splitlines()))
    stack.drain()
    return stack.get(f"/experiments/{id}/results")


def test_buyers_only(stack):
    verdict = sent(stack, "buyers-only")["verdict"]
    assert verdict["decision"] == "wait" and "`per_user`" in verdict["reason"]
