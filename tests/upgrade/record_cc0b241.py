"""Writes stored/cc0b241/, once: pytest tests/upgrade/record_cc0b241.py"""

import json
import random
import time

from splitjudge.local.roles import ROLES
from tests.released import unpack
from tests.stack import eventually
from tests.upgrade.recordings import STORED, save, settle

COMMIT = "cc0b241"
REPORT = STORED / COMMIT / "report.json"
KNOWN = ["apple", "brick", "cloud", "delta", "eagle"]
INVENTED = ["fjord", "grape", "hotel", "igloo", "jelly"]
CONFIG = {
    "prompts": [{"agent": "support", "name": n, "content": f"Be {n}."} for n in ("long", "short")],
    "judging": [{"agent": "support", "evaluators": ["context_overlap"], "sample_rate": 1}],
    "experiments": [
        {
            "id": "tone",
            "primary": "context_overlap",
            "min_users": 20,
            "min_duration": 0,
            "guardrails": [{"metric": "error_rate", "margin": 0.2}],
            "variants": [{"label": n, "prompts": {"support": n}} for n in ("long", "short")],
        }
    ],
}
CASES = [
    {"question": f"Which {n}?", "answer": " ".join(KNOWN[:n] + INVENTED[n:]), "contexts": KNOWN}
    for n in range(1, 6)
]
ANSWERS = ("/experiments/tone/results", "/experiments", "/runs/run-0", "/config", "/reports")


def send_turns(stack, rng, numbers):
    for number in numbers:
        who = {"user_id": f"user-{number}", "agent": "support"}
        served = stack.post("/assignments/resolve", who)
        known = rng.randint(1, 4) + (served["variant"] == "short")
        run = {"run_id": f"run-{number}", "time": time.time()}
        turn = {
            "input": "Which words?",
            "output": " ".join(KNOWN[:known] + INVENTED[known:]),
            "contexts": [" ".join(KNOWN)],
            "latency_ms": rng.randint(100, 900),
            "metrics": {"resolved": rng.randint(0, 1)},
        }
        stack.send(who | run | turn | {k: served[k] for k in ("experiment", "variant", "epoch")})
        if number % 3 == 0:
            stack.send(run | {"user_id": who["user_id"], "rating": rng.randint(1, 5)})


def test_record(new_stack, tmp_path):
    released, rng = unpack(tmp_path, COMMIT), random.Random(1)
    with new_stack(migrated=False) as stack:
        released.cli(stack, "migrate")
        released.start(stack, *ROLES)
        stack.apply(CONFIG)
        send_turns(stack, rng, range(40))
        weights = {"tone/long": 40, "tone/short": 60}
        stack.post("/prompts", {"action": "batch_update_weights", "weights": weights})
        eventually(lambda: '"weight": 60' in json.dumps(stack.get("/config")))
        send_turns(stack, rng, range(40, 80))
        stack.send({"run_id": "late", "user_id": "user-1", "rating": 5, "reason": "Quick."})
        stack.produce("turns", b'{"run_id": "broken"')
        settle(stack)
        for _ in range(12):
            task = stack.get("/audits/next", experiment="tone")
            stack.post("/audits", {"audit_id": task["audit_id"], "value": rng.randint(0, 5) / 5})
        stack.get("/audits/next", experiment="tone")
        released.python(
            "from splitjudge.evals import evaluate\n"
            f"cases = {CASES}\n"
            "report = evaluate(cases, agent='support', metrics=['context_overlap'], cache=None)\n"
            f"open({str(REPORT)!r}, 'w').write(report.model_dump_json(indent=1))"
        )
        stack.post("/reports", json.loads(REPORT.read_text()))
        callers = [{"user_id": f"user-{number}", "agent": "support"} for number in range(100)]
        save(stack, COMMIT, ANSWERS, callers)
