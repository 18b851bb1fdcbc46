"""Verdicts through real Kafka, the worker, the judge and the API."""

import json
import random
import re
import time
from datetime import datetime
from statistics import fmean

import pytest

from tests.control.verdicts import recomputing
from tests.stack import eventually, unique

TOPICS = {
    "turn.completed": "turns",
    "assignment.made": "assignments",
    "feedback.submitted": "feedback",
    "score.reported": "feedback",
}
KNOWN = ["apple", "brick", "cloud", "delta", "eagle"]
INVENTED = ["fjord", "grape", "hotel", "igloo", "jelly"]


def overlap(turn):
    words = turn["output"].split()
    return sum(word in KNOWN for word in words) / len(words) if words else None


def traffic(rng, users, weights):
    """New users of now, with their later turns, ratings and scores."""
    events = []
    for user in users:
        (variant,) = rng.choices(list(weights), list(weights.values()))
        start, named = time.time(), {"user_id": user, "experiment": "live", "variant": variant}
        if rng.random() < 0.5:
            events.append(named | {"type": "assignment.made", "time": start - 1e-4})
        if rng.random() < 0.02:
            events.append(named | {"type": "assignment.made", "time": start + 9, "override": True})
        for number in range(rng.randrange(5)):
            run = {"run_id": f"{user}-{number}", "time": start + 20 * number}
            known = rng.randint(0, 5)
            turn = {
                "type": "turn.completed",
                "agent": "bot",
                "status": rng.choice(["ok"] * 8 + ["error", "cancelled"]),
                "latency_ms": rng.choice([None, rng.uniform(100, 900)]),
                "cost_usd": rng.random() / 100,
                "input_tokens": rng.randrange(900),
                "output_tokens": rng.randrange(90),
                "input": "a question",
                "output": " ".join(KNOWN[:known] + INVENTED[known:]),
                "contexts": [" ".join(KNOWN)],
                "fallback": rng.random() < 0.03,
            }
            if turn["status"] != "ok":
                turn["output"] = ""
            stray = {"variant": rng.choice(list(weights))} if number and rng.random() < 0.05 else {}
            events.append(named | run | turn | stray)
            for later in range(rng.choice([0, 1, 1, 3])):
                after = run | {"time": run["time"] + later}
                rating = {"type": "feedback.submitted", "rating": rng.randint(1, 5)}
                events.append(after | rating | {"user_id": user})
                events.append(after | rating | {"user_id": "boss", "source": "admin_manual"})
                score = {"type": "score.reported", "metric": "resolved", "value": rng.random()}
                events.append(after | score)
    return events


def produce(stack, events):
    for topic in set(TOPICS.values()):
        stack.produce(topic, *(each for each in events if TOPICS[each["type"]] == topic))


@pytest.mark.slow
def test_results_equal_a_recomputation_from_the_raw_events(new_stack):
    rng = random.Random(7)
    before, after = {"a": 70, "b": 15, "c": 15}, {"a": 30, "b": 40, "c": 30}
    with new_stack("serve") as stack:
        variants = [{"label": label, "weight": weight} for label, weight in before.items()]
        stack.apply(
            {
                "judging": [{"agent": "bot", "evaluators": ["context_overlap"], "sample_rate": 1}],
                "experiments": [
                    {"id": "live", "agent": "bot", "primary": "rating", "variants": variants}
                ],
            }
        )
        events = traffic(rng, [f"early-{n}" for n in range(250)], before)
        weights = {f"live/{label}": weight for label, weight in after.items()}
        stack.post("/prompts", {"action": "batch_update_weights", "weights": weights})
        events += traffic(rng, [f"late-{n}" for n in range(200)], after)
        sent = events + rng.sample(events, len(events) // 4)
        rng.shuffle(sent)

        # Half is a backlog from before any worker ran. The rest comes after that is stored.
        produce(stack, sent[::2])
        stack.start("worker", "judge")
        stack.drain()
        produce(stack, sent[1::2])
        stack.drain()
        eventually(lambda: not stack.sql("SELECT 1 FROM judgments WHERE status = 'pending'"), 120)
        results = stack.get("/experiments/live/results")
        (experiment,) = stack.get("/experiments")["experiments"]

    starts = [datetime.fromisoformat(e["started_at"]).timestamp() for e in experiment["epochs"]]
    membership = recomputing.members(events, starts)
    values, mixed = recomputing.user_values(events, membership, overlap)
    assert {epoch for _, epoch in membership.values()} == {1, 2}
    assert results["health"]["mixed_users"] == len(mixed) > 0
    for variant in results["variants"]:
        own = {user for user, (label, _) in membership.items() if label == variant["label"]}
        assert variant["users"] == len(own)
        assert variant["turns"] == sum(values["turns"][user][0] for user in own)
        assert variant["metrics"].keys() == values.keys()
        for metric, by_user in values.items():
            lists = [each for user, each in by_user.items() if user in own]
            assert variant["metrics"][metric] == {
                "users": len(lists),
                "capped": 0,
                "count": variant["turns"] if metric == "turns" else sum(map(len, lists)),
                "mean": pytest.approx(fmean(map(fmean, lists)), abs=1e-9, rel=0),
            }
    assert len(results["comparisons"]) == 2 * len(values) == 16
    for each in results["comparisons"]:
        wanted = recomputing.sequence(
            values[each["metric"]], membership, "a", each["variant"], 0.025
        )
        assert (each["difference"], *each["interval"]) == pytest.approx(wanted, abs=1e-9, rel=0)


def test_the_worker_rolls_back_and_displaced_users_stay_out_of_the_control(stack):
    agent, experiment = unique("agent"), unique("experiment")
    stack.apply(
        {
            "prompts": [{"agent": agent, "name": name, "content": name} for name in ("old", "new")],
            "experiments": [
                {
                    "id": experiment,
                    "primary": "latency_ms",
                    "auto_rollback": True,
                    "guardrails": [{"metric": "error_rate", "margin": 0.01, "limit": 0.2}],
                    "variants": [{"label": n, "prompts": {agent: n}} for n in ("old", "new")],
                }
            ],
        }
    )

    def serve_everyone(latency_ms):
        turns = []
        for user in (f"{agent}-{n}" for n in range(50)):
            served = stack.post("/assignments/resolve", {"user_id": user, "agent": agent})
            turns.append(
                {key: served[key] for key in ("experiment", "variant", "epoch")}
                | {"run_id": unique("run"), "user_id": user, "agent": agent}
                | {"status": "error" if served["prompt"]["name"] == "new" else "ok"}
                | {"latency_ms": latency_ms}
            )
        stack.send(*turns)
        stack.run(turns[-1]["run_id"])
        return turns

    def announced():
        record = stack.latest("verdicts").get(experiment)
        return record and record["verdict"]["decision"] == "roll_back" and record

    controls = sum(turn["variant"] == "old" for turn in serve_everyone(100))
    record = eventually(announced)
    eventually(
        lambda: all(
            stack.post("/assignments/resolve", {"user_id": f"{agent}-{n}", "agent": agent})[
                "variant"
            ]
            != "new"
            for n in range(10)
        )
    )
    assert {turn["variant"] for turn in serve_everyone(300)} == {"old", None}
    stack.drain()

    results = json.loads(stack.cli("results", experiment, "--json").stdout)
    old, new = results["variants"]
    assert (old["users"], old["turns"], new["turns"]) == (controls, 2 * controls, 50 - controls)
    assert old["metrics"]["latency_ms"]["mean"] == 200
    assert results["verdict"] == record["verdict"]


def test_a_read_key_is_shown_a_turn_to_audit_and_reserves_none(stack):
    agent, experiment = unique("agent"), unique("experiment")
    plan = {"primary": "context_overlap", "variants": [{"label": "a"}, {"label": "b"}]}
    stack.apply(
        {
            "judging": [{"agent": agent, "evaluators": ["context_overlap"], "sample_rate": 1}],
            "experiments": [plan | {"id": experiment, "agent": agent}],
        }
    )
    turn = {"run_id": unique("run"), "user_id": "u", "output": "Yes.", "contexts": ["Yes."]}
    stack.send(turn | {"agent": agent, "experiment": experiment, "variant": "a"})
    made = stack.cli("keys", "create", unique("key"), "--role", "read")
    reader = stack.client(re.findall(r"sj_\S+", made.stdout)[0])

    def shown():
        return reader.get("/audits/next", params={"experiment": experiment}).json().get("output")

    def reserved():
        return len(stack.sql("SELECT FROM audits WHERE experiment = %s", experiment))

    eventually(shown)
    assert (reserved(), shown()) == (0, "Yes.")
    assert (stack.get("/audits/next", experiment=experiment)["output"], reserved()) == ("Yes.", 1)


def test_routes_refuse_what_does_not_exist(stack):
    assert stack.api.get("/experiments/none/results").status_code == 404
    assert stack.api.get("/audits/next", params={"experiment": "none"}).status_code == 404
    assert stack.api.post("/audits", json={"audit_id": "none", "value": 1}).status_code == 404
    assert stack.api.post("/audits", json={"audit_id": "none", "value": "x"}).status_code == 422
