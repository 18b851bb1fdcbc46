"""A fall outside any experiment, through real Kafka and Postgres, with no optional key."""

import json

import httpx
import pytest

from benchmarks.watching import eventually
from splitjudge.schemas.durations import DAY, HOUR
from tests.control.monitors.conftest import Traffic
from tests.control.verdicts.test_keeping import receiver  # noqa: F401
from tests.model_server import ModelServer

pytestmark = pytest.mark.slow

METRICS = ["error_rate", "rubric"]


def test_a_fall_fires_once_and_resolves_once_with_two_workers(new_stack, receiver):  # noqa: F811
    url, requests = receiver
    traffic = Traffic("support")

    def send(count, start, end, scores, **fields):
        """The scripted model gives each answer the score that it names."""
        turns = traffic.turns(count, start, end, input="Why?", **fields)
        stack.send(*(t | {"output": f"<{scores[n % len(scores)]}>"} for n, t in enumerate(turns)))

    def alerts(state):
        found = stack.get("/alerts", agent="support")["alerts"]
        assert sorted((each["metric"], each["state"]) for each in found) == [
            (metric, state) for metric in METRICS
        ]
        return {each["metric"]: each for each in found}

    def judge(request):
        score = next(score for score in range(1, 6) if f"<{score}>" in request.text)
        return {"tone": {"reasoning": "It says so.", "score": score}}

    with (
        ModelServer() as model,
        new_stack("serve", "judge", webhook_url=url, **model.settings()) as stack,
    ):
        model.script = judge
        workers = stack.start("worker", "worker")
        rubric = {"id": "rubric_support", "criteria": [{"key": "tone", "description": "Kind?"}]}
        stack.apply({"rubrics": [rubric], "judging": [{"agent": "support"}]})
        usual = [4, 3, 4, 5, 4, 4, 3, 4, 5, 3]
        stack.send(*Traffic("gone").turns(300, 2 * DAY, 6 * HOUR))
        send(1000, 2 * DAY, HOUR / 2, usual)
        stack.drain()
        eventually(lambda: not stack.sql("SELECT FROM judgments WHERE status = 'pending'"))
        send(200, HOUR / 2, 600, [2], errors=0.2, model="new-model")

        fired = eventually(lambda: alerts("firing"))
        assert "support: rubric fell from 3." in fired["rubric"]["text"]
        assert all("the model new-model was first seen" in each["text"] for each in fired.values())
        for each in fired.values():
            worst = stack.api.get(each["link"].replace("/runs", "/runs/page")).json()["runs"]
            assert worst and worst[0]["model"] == "new-model"
        shown = 'splitjudge_alerts_firing{agent="support",kind="worse",metric="rubric"} 1.0'
        eventually(lambda: all(shown in httpx.get(f"{w.url}/metrics").text for w in workers))
        mean = 'splitjudge_agent_mean{agent="support",metric="error_rate"} 0.1'
        eventually(lambda: mean in httpx.get(f"{workers[0].url}/metrics").text)

        send(400, 500, 0, usual)
        resolved = eventually(lambda: alerts("resolved"))
        eventually(lambda: shown not in httpx.get(f"{workers[0].url}/metrics").text)
        [silence] = eventually(lambda: stack.get("/alerts", agent="gone")["alerts"])
        assert (silence["metric"], silence["state"]) == ("turns", "firing")
        eventually(lambda: not stack.sql("SELECT FROM announcements WHERE notify_at IS NOT NULL"))
        stack.drain()
        # The receiver refuses the first delivery.
        posted = [json.loads(body) for _, body in requests[1:]]
        for records in (posted, [record for _, record in stack.consume("alerts")]):
            for metric in METRICS:
                own = [(each["id"], each["state"]) for each in records if each["metric"] == metric]
                assert own == [
                    (fired[metric]["id"], "firing"),
                    (resolved[metric]["id"], "resolved"),
                ]
            assert len(records) == 5
        points = stack.get("/runs/trend", agent="support", metric="error_rate")["points"]
        assert sum(each["count"] for each in points) == 1600
        assert sum(each["count"] * each["mean"] for each in points) == pytest.approx(54)
