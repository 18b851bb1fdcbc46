"""Writes stored/1e76279/, once: pytest tests/upgrade/record_1e76279.py"""

import random
import re
import time
from datetime import UTC, datetime, timedelta

import httpx

from splitjudge.local.roles import ROLES
from tests.model_server import ModelServer, valid
from tests.released import unpack
from tests.stack import eventually
from tests.upgrade.recordings import save, settle

COMMIT = "1e76279"
CHAT = [{"role": "system", "content": "Help."}, {"role": "user", "content": "{{question}}"}]
# Each has one experiment of its own name.
AGENTS = ("plain", "written", "shipped", "support", "limited")
WHOLE_TRACE, WAITING_TRACE = "1" * 32, "2" * 32


def compared(agent):
    # In jsonb's order of keys, "b" would come first.
    return [{"label": "zebra", "weight": 30}, {"label": "b", "prompts": {agent: "chat"}}]


def config(default):
    prompts = [{"name": "usual", "content": default, "default": True}]
    prompts += [{"name": "chat", "messages": CHAT}]
    limit = {"metric": "latency_ms", "margin": 5000, "limit": 2000}
    return {
        "prompts": [each | {"agent": agent} for agent in AGENTS for each in prompts],
        "checks": [{"name": "polite", "regex": "please"}],
        "judging": [
            {"agent": "plain", "evaluators": ["check.polite", "context_overlap"], "sample_rate": 1}
            | {"benchmark_daily_tokens": 7},
            {"agent": "support", "evaluators": ["rubric"], "sample_rate": 0.8},
        ],
        "metrics": [
            {"name": "bought", "per_user": "any"},
            {"name": "effort", "better": "lower"},
            {"name": "latency_ms", "cap": 10_000},
        ],
        "experiments": [
            {
                "id": "plain",
                "agent": "plain",
                "variants": [{"label": "zebra"}, {"label": "b", "params": {"top_p": 0.5, "k": 3}}],
            },
            {
                "id": "written",
                "primary": "bought",
                "guardrails": [{"metric": "rubric", "margin": 0.1}],
                "environment": "staging",
                "starts_at": "2020-01-01T00:00:00Z",
                "require_audits": False,
                "auto_rollback": False,
                "auto_ship": True,
                "ramp": [{"exposure": 50, "hold": "P3000D"}, {"exposure": 100}],
                "variants": compared("written"),
            },
            {"id": "shipped", "primary": "latency_ms", "variants": compared("shipped")},
            {
                "id": "support",
                "primary": "rubric",
                "min_users": 5,
                "min_duration": 0,
                "require_audits": True,
                "guardrails": [{"metric": "bought", "margin": 0.5}, limit],
                "segments": ["language"],
                "audience": {"plan": ["pro"]},
                "ramp": [
                    {"exposure": 60, "hold": "PT1S"},
                    {"exposure": 80, "hold": "P3000D"},
                    {"exposure": 100},
                ],
                "variants": [
                    {"label": "zebra", "weight": 45, "prompts": {"support": "chat"}},
                    {"label": "b", "prompts": {"support": "chat"}, "params": {"k": 3}},
                ],
            },
            {
                "id": "limited",
                "primary": "rating",
                "guardrails": [limit],
                "auto_rollback": True,
                "variants": compared("limited"),
            },
        ],
    }


def caller(agent, number):
    return {"user_id": f"{agent}-{number}", "agent": agent, "attributes": {"plan": "pro"}}


def served_turn(stack, agent, number):
    served = stack.post("/assignments/resolve", caller(agent, number))
    turn = {"user_id": f"{agent}-{number}", "agent": agent}
    return turn | {key: served[key] for key in ("experiment", "variant", "epoch")}


def bought(user, value):
    outcome = {"type": "outcome.recorded", "outcome_id": user["user_id"], "metric": "bought"}
    return user | outcome | {"value": value}


def send_earlier_turns(stack, agent):
    for number in range(12):
        earlier = datetime.now(UTC) - timedelta(days=3)
        user = {"user_id": f"{agent}-{number}", "time": earlier.isoformat()}
        named = {"agent": agent, "experiment": agent, "variant": ("zebra", "b")[number % 2]}
        environment = (None, "staging", "production")[number % 3]
        turn = {"run_id": user["user_id"], "output": "please", "latency_ms": number}
        stack.send(user | named | turn | {"environment": environment})
        stack.send(bought(user, int(number < 6)))


def send_conversations(stack, rng, numbers):
    """They are dated back, since the sampler waits until a user has been quiet for minutes."""
    for number in numbers:
        served, history = served_turn(stack, "support", number), []
        user = {"user_id": served["user_id"]}
        for step in range(rng.randint(1, 2)):
            run = user | {"run_id": f"support-{number}-{step}", "time": time.time() - 600}
            answer = f"Worth {rng.randint(2, 4) + (served['variant'] == 'b')}."
            turn = {
                "input": "And?",
                "output": answer,
                "history": history,
                "thread_id": f"t{number}",
            }
            turn |= {"latency_ms": rng.randint(100, 900), "metrics": {"effort": rng.randint(1, 3)}}
            stack.send(served | run | turn | {"tags": {"language": ("en", "de")[number % 2]}})
            history += [{"role": "user", "content": "And?"}]
            history += [{"role": "assistant", "content": answer}]
        if number % 3 == 0:
            stack.send(run | {"rating": rng.randint(1, 5)}, bought(user, rng.randint(0, 1)))


def send_trace(stack, trace):
    """An agent's span over a model call. It is a turn once its grace is over."""
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "traced"}
    call = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "unpriced"}
    call |= {"gen_ai.usage.input_tokens": "70", "gen_ai.usage.output_tokens": "7"}
    spans = [
        {
            "traceId": trace,
            "spanId": id * 16,
            "parentSpanId": parent * 16,
            "name": "step",
            "startTimeUnixNano": time.time_ns() - 10**9,
            "endTimeUnixNano": time.time_ns(),
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in said.items()],
        }
        for id, parent, said in (("b", "a", call), ("a", "", agent | {"user.id": "traced-1"}))
    ]
    export = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    httpx.post(f"{stack.url}/v1/traces", json=export, headers=stack.api.headers).raise_for_status()
    eventually(lambda: stack.sql("SELECT FROM traces WHERE trace_id = %s", trace))


def wait_for_none(stack, rows):
    eventually(lambda: not stack.sql(f"SELECT FROM {rows}"))


def test_record(new_stack, tmp_path):
    released, rng = unpack(tmp_path, COMMIT), random.Random(1)
    model = ModelServer(lambda asked: valid(asked, int(re.findall(r"Worth (\d)", asked.text)[-1])))

    def results(id):
        return stack.get(f"/experiments/{id}/results")

    with model, new_stack(migrated=False, **model.settings()) as stack:
        released.cli(stack, "migrate")
        released.start(stack, *ROLES)
        stack.apply(config("Before."))
        send_trace(stack, WHOLE_TRACE)
        for agent in ("plain", "written", "shipped"):
            send_earlier_turns(stack, agent)
        for number in range(100):
            turn = served_turn(stack, "limited", number) | {"run_id": f"limited-{number}"}
            stack.send(turn | {"latency_ms": number + (9000 if turn["variant"] == "b" else 100)})
        eventually(lambda: results("limited")["variants"][1]["disabled"])

        send_conversations(stack, rng, range(80))
        eventually(lambda: results("support")["rollout"]["exposure"] == 80)
        weights = {"support/zebra": 50, "support/b": 50}
        stack.post("/prompts", {"action": "batch_update_weights", "weights": weights})
        send_conversations(stack, rng, range(80, 180))
        move = {"user_id": "support-1", "agent": "support", "target_variant_id": "support/b"}
        stack.post("/assignments", move)
        stack.produce("turns", b'{"run_id": "broken"')
        settle(stack)
        released.cli(stack, "erase", "support-3")
        stack.post("/experiments/shipped", {"action": "ship", "variant": "b"})
        stack.apply(config("After."))
        wait_for_none(stack, "panel_users WHERE member AND (owed OR waiting_since IS NOT NULL)")
        settle(stack)
        wait_for_none(stack, "judgments WHERE experiment = 'support' AND NOT recounted")
        for _ in range(116):
            task = stack.get("/audits/next", experiment="support")
            stack.post("/audits", {"audit_id": task["audit_id"], "value": rng.randint(2, 5)})
        stack.get("/audits/next", experiment="support")
        eventually(
            lambda: (
                sum(v["audits"]["count"] for v in results("support")["variants"] if v["audits"])
                == 116
            )
        )
        eventually(lambda: stack.sql("SELECT FROM results WHERE final"))
        wait_for_none(stack, "changes")

        send_trace(stack, WAITING_TRACE)
        paths = ["/experiments", "/config", *(f"/experiments/{id}/results" for id in AGENTS)]
        paths += ["/runs/support-0-0", f"/runs/{WHOLE_TRACE}-{'a' * 16}"]
        paths += ["/runs/compare?agent=support", "/runs/page?agent=support"]
        callers = [caller("support", number) for number in range(4, 210)]
        callers += [caller("support", 1), *(caller("limited", number) for number in range(90, 110))]
        save(stack, COMMIT, paths, callers)
        assert not stack.sql("SELECT FROM runs WHERE trace_id = %s", WAITING_TRACE)
