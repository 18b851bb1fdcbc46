"""The simulation's cases, through Kafka, the worker, the judge and the API."""

import re
import time
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.panels import faults_in_panels
from benchmarks.sampling.runs import BUDGET, LATER_HARM, LEAVING, LIFTS
from benchmarks.sampling.traffic import DAY, Traffic
from tests.model_server import USAGE, ModelServer, valid
from tests.stack import eventually, unique

pytestmark = pytest.mark.slow

KNOWN = [f"known{letter}" for letter in "abcdefghijkl"]
INVENTED = [f"invented{letter}" for letter in "abcdefghijkl"]


def send(stack, scenario, primary="context_overlap", **policy):
    """As one backlog. A turn's context_overlap is a sixth of its simulated score."""
    name, traffic = unique("sampled"), Traffic(scenario, np.random.default_rng(3))
    plan = {"id": name, "agent": name, "primary": primary, "min_duration": 0}
    judging = {"agent": name, "evaluators": [primary], "sample_rate": scenario.rate} | policy
    variants = [{"label": "0"}, {"label": "1"}]
    plan["starts_at"] = start = (time.time() // DAY - 25) * DAY
    stack.apply({"judging": [judging], "experiments": [plan | {"variants": variants}]})
    known = np.clip(np.round(2 * traffic.score), 0, 12).astype(int)
    turns = [
        {
            "type": "turn.completed",
            "run_id": f"{name}-{n}",
            "user_id": f"user-{traffic.user[n]}",
            "agent": name,
            "experiment": name,
            "variant": str(traffic.variant[traffic.user[n]]),
            "time": start + traffic.time[n],
            "input": f"Worth {min(max(round(traffic.score[n]), 1), 5)}?",
            "output": " ".join(KNOWN[: known[n]] + INVENTED[known[n] :]),
            "contexts": [" ".join(KNOWN)],
        }
        for n in np.argsort(traffic.time)
    ]
    stack.produce("turns", *turns)
    stack.drain()
    return name


def results_of(stack, name, metric="context_overlap"):
    """Once they are of every user who has a score."""
    query = "SELECT DISTINCT user_id FROM judged_scores WHERE experiment = %s AND metric = %s"

    def fresh():
        results = stack.get(f"/experiments/{name}/results")
        users = sum(each["metrics"].get(metric, {}).get("users", 0) for each in results["variants"])
        return users == len(stack.sql(query, name, metric)) and results

    return eventually(fresh)


def settled(stack, scenario):
    name = send(stack, scenario)

    def is_right():
        assert faults_in_panels(stack, only=name) == []
        return True

    eventually(is_right, 120)
    return results_of(stack, name)


def shares_scored(results, metric="context_overlap"):
    return [each["metrics"][metric]["users"] / each["users"] for each in results["variants"]]


def test_users_who_leave_sooner_are_as_likely_to_have_a_score(stack):
    results = settled(stack, replace(LEAVING, users=2000))
    control, challenger = shares_scored(results)
    assert challenger == pytest.approx(control, abs=0.09)
    means = [each["metrics"]["context_overlap"]["mean"] for each in results["variants"]]
    assert means == pytest.approx([0.5, 0.5], abs=0.03)
    assert results["health"]["problems"] == []


@pytest.mark.parametrize(
    ("scenario", "decision"),
    [(replace(LIFTS[0], lift=0.8), "ship"), (replace(LATER_HARM, later_harm=2), "roll_back")],
)
def test_a_lift_and_harm_in_later_turns_are_found(stack, scenario, decision):
    assert settled(stack, replace(scenario, users=700))["verdict"]["decision"] == decision


def test_a_budget_that_binds_buys_users_of_every_hour(new_stack):
    def worth(request):
        return valid(request, score=int(re.findall(r"Worth (\d)", request.text)[-1]))

    # So much that the part of the day that has passed pays for 300 judgments.
    pace = min(time.time() % DAY / DAY + 1 / 24, 1)
    daily_tokens = round(300 * USAGE["total_tokens"] / pace)
    with (
        ModelServer(worth) as server,
        new_stack("serve", "worker", "judge", **server.settings()) as stack,
    ):
        name = send(stack, replace(BUDGET, users=800), "rubric", daily_tokens=daily_tokens)
        pending = "SELECT FROM judgments WHERE status = 'pending'"
        eventually(lambda: len(server.requests) >= 295 and not stack.sql(pending), 120)
        results = results_of(stack, name, "rubric")
        judged = stack.sql("SELECT judgments.status, time FROM judgments JOIN runs USING (run_id)")

    assert {each["status"] for each in judged} == {"scored"}
    assert len(judged) < 330
    mornings = sum(each["time"].timestamp() % DAY < DAY / 2 for each in judged)
    assert mornings / len(judged) == pytest.approx(0.5, abs=0.15)
    control, challenger = shares_scored(results, "rubric")
    assert challenger == pytest.approx(control, abs=0.15)
