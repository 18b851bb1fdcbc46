"""Writes stored/plans.* with the release that had the old defaults. They are never edited.

pytest tests/upgrade/record_plans.py
"""

import json
from datetime import UTC, datetime, timedelta

from splitjudge.local.roles import ROLES
from tests.released import unpack
from tests.upgrade.record import STORED, dump, settle

COMMIT = "1e76279"
CHAT = [{"role": "system", "content": "Help."}, {"role": "user", "content": "{{question}}"}]
AGENTS = ("plain", "written", "shipped")


def compared(agent):
    # In jsonb's order of keys, "b" would come first.
    return [{"label": "zebra", "weight": 30}, {"label": "b", "prompts": {agent: "chat"}}]


def config(default):
    prompts = [{"name": "usual", "content": default, "default": True}]
    prompts += [{"name": "chat", "messages": CHAT}]
    return {
        "prompts": [each | {"agent": agent} for agent in AGENTS for each in prompts],
        "checks": [{"name": "polite", "regex": "please"}],
        "judging": [
            {"agent": "plain", "evaluators": ["check.polite", "context_overlap"], "sample_rate": 1}
            | {"benchmark_daily_tokens": 7}
        ],
        "metrics": [{"name": "bought", "per_user": "any"}],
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
        ],
    }


def test_record(new_stack, tmp_path):
    released, earlier = unpack(tmp_path, COMMIT), datetime.now(UTC) - timedelta(days=3)
    with new_stack(migrated=False) as stack:
        released.cli(stack, "migrate")
        released.start(stack, *ROLES)
        stack.apply(config("Before."))
        for agent in AGENTS:
            for number in range(12):
                user = {"user_id": f"{agent}-{number}", "time": earlier.isoformat()}
                named = {"agent": agent, "experiment": agent, "variant": ("zebra", "b")[number % 2]}
                environment = (None, "staging", "production")[number % 3]
                turn = {"run_id": user["user_id"], "output": "please", "latency_ms": number}
                stack.send(user | named | turn | {"environment": environment})
                outcome = {"type": "outcome.recorded", "outcome_id": user["user_id"]}
                stack.send(user | outcome | {"metric": "bought", "value": int(number < 6)})
        settle(stack)
        stack.post("/experiments/shipped", {"action": "ship", "variant": "b"})
        stack.apply(config("After."))
        settle(stack)
        paths = ["/experiments", *(f"/experiments/{id}/results" for id in AGENTS)]
        answers = {path: stack.get(path) for path in paths}
        (STORED / "plans.json").write_text(json.dumps(answers, indent=1) + "\n")
        assert stack.sql("SELECT FROM results WHERE final")
        dump(stack, STORED / "plans.sql")
