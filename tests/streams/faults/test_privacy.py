"""Nothing outlasts erasure or retention, in any table, but what docs/privacy.md lists as kept."""

import json
import re
from datetime import UTC, datetime
from typing import get_args

import httpx

from splitjudge.schemas.events import Event, SpanRecorded, TurnCompleted
from splitjudge.schemas.results.reports import Report
from splitjudge.schemas.topics import TOPIC_OF
from splitjudge.sdk import Client
from splitjudge.sinks.database import open_database
from splitjudge.streams.upkeep import Upkeep
from tests.docs.pages import ROOT
from tests.events.traces.exports import AGENT, CALL, export, span
from tests.model_server import ModelServer, error, valid
from tests.stack import eventually, in_own_loop

from .markers import filled, marker, places
from .test_data import settle

# Each is an agent and its experiment.
RUNNING, ENDED = "running", "ended"
A_MOMENT = 1e-9


def kept_after(*causes):
    rows = re.findall(r"^\| (`.*) \| (.*) \| .* \|$", (ROOT / "docs/privacy.md").read_text(), re.M)
    listed = (fields for fields, outlast in rows if any(each in outlast for each in causes))
    return {name for fields in listed for name in re.findall(r"`(\w+)`", fields)}


def quoting_judge(request):
    """It quotes the turn in its reasons, and in its failure where it is told to fail."""
    quote = " ".join(re.findall(r"zq-\w+-(?:input|output)-qz", request.text)[:2])
    if "Fail." in request.text or (quote and request.body["model"] == "candidate"):
        return error(400, quote)
    return json.loads(json.dumps(valid(request)).replace("A scripted", quote))


class Person:
    """Leaves their markers by every way in."""

    def __init__(self, stack, name):
        self.stack, self.name, self.id = stack, name, marker(name, "user_id")

    def event(self, model, way, agent):
        event = filled(model, self.name, f"-{way}-{agent}")
        placed = {"agent": agent, "experiment": agent, "variant": "a", "environment": "production"}
        event |= {name: each for name, each in placed.items() if name in event}
        if model is SpanRecorded:
            event |= {"parent_span_id": event["span_id"], "span_id": event["parent_span_id"]}
        if model is TurnCompleted:
            # A shadow is not audited. A stray turn is one.
            event["shadow_of"] = None
            event["tags"]["plan"] = marker(self.name, "segment")
            # A tag that only a later turn brings is kept with its time.
            event["tags"][marker(self.name, "tags") + way] = "x"
            event["output"] += " Fail." * (way == "http")
        return {name: each for name, each in event.items() if each is not None}

    def talk(self, agent):
        stack = self.stack
        for model in get_args(Event):
            topic, event = TOPIC_OF[model].name, self.event(model, "kafka", agent)
            stack.produce(topic, event)
            stack.send(self.event(model, "http", agent))
            # Three dead letters: of an unknown type, cut short, and in another encoding.
            raw = json.dumps(event)
            wrong = event | {"type": marker(self.name, "input")}
            stack.produce(topic, wrong, raw[:-1].encode(), raw.encode("utf-16"))
        self._by_sdk(agent)
        self._by_otlp(agent)

    def _by_sdk(self, agent):
        turn = self.event(TurnCompleted, "sdk", agent)
        del turn["type"]
        rating = {"rating": 1, "reason": marker(self.name, "reason")}
        with Client(self.stack.url, self.stack.key) as client:
            client.prompt(agent, user_id=self.id)
            with client.turn(**turn):
                pass
            client.feedback(user_id=self.id, message_id=turn["message_id"], **rating)
            client.outcome(user_id=self.id, metric=marker(self.name, "metric"))
            assert client.flush(60) and not client.dropped

    def _by_otlp(self, agent):
        turn = self.event(TurnCompleted, "otlp", agent)
        own = {f"splitjudge.{name}": each for name, each in turn.items()}
        said = {"input.value": turn["input"], "output.value": turn["output"]}
        step = {"name": marker(self.name, "name"), "status": {"code": 2, "message": turn["error"]}}
        now = {"startTimeUnixNano": 0, "traceId": f"{self.name}{agent}".encode().hex().zfill(32)}
        spans = [span(3, said, 2, **now, **step), span(4, CALL | said, 2, **now)]
        spans += [span(2, AGENT | own, 1, **now), span(1, said, **now)]
        httpx.post(
            f"{self.stack.url}/v1/traces",
            content=export(*spans),
            headers={
                "Authorization": f"Bearer {self.stack.key}",
                "Content-Type": "application/json",
            },
            timeout=60,
        ).raise_for_status()

    def stray(self):
        """Under names that nothing configures, and first without its output."""
        turn = filled(TurnCompleted, self.name)
        live = turn | {"shadow_of": None}
        shadow = turn | {"run_id": turn["run_id"] + "-again"}
        self.stack.produce("turns", live | {"output": None}, live, shadow)

    def be_studied(self):
        stack, turn = self.stack, self.event(TurnCompleted, "kafka", RUNNING)
        stack.post("/judge", {"run_id": turn["run_id"]})
        case = stack.post("/benchmarks", {"action": "create", "run_id": turn["run_id"]})
        stack.post("/benchmarks/run", {"id": case["id"]})
        report = filled(Report, self.name)
        texts = {name: report[name] for name in ("cases", "falls", "checks", "warnings")}
        for name in ("cases", "falls", "checks"):
            # What is left names the build, the dataset and the metrics.
            texts[name][0] |= {"id": "1", "metric": "m", "scores": {}, "unscored": {}}
        texts["cases"][0]["question"], texts["checks"][0]["kind"] = turn["input"], "coverage"
        summary = {"time": datetime.now(UTC).isoformat(), "agent": RUNNING, "outcome": "passed"}
        stack.post("/reports?text=true", summary | {"metrics": {}} | texts)

    def be_moved(self):
        move = {"user_id": self.id, "agent": "moving", "target_variant_id": "moving/b"}
        self.stack.post("/assignments", move)


def configure(stack):
    agents = RUNNING, ENDED, "moving"
    plan = {"primary": "rubric", "segments": ["plan"], "variants": [{"label": x} for x in "ab"]}
    prompt = {"name": "p", "content": "Answer.", "default": True}
    stack.apply(
        {
            "prompts": [prompt | {"agent": each} for each in agents],
            "judging": [{"agent": each, "sample_rate": 1} for each in agents],
            "experiments": [plan | {"id": each, "agent": each} for each in agents],
        }
    )


def audit(stack):
    while (task := stack.api.get("/audits/next", params={"experiment": RUNNING})).is_success:
        stack.post("/audits", {"audit_id": task.json()["audit_id"], "value": 3})
    stack.post(f"/experiments/{RUNNING}/calibration", {"models": ["candidate"], "start": True})
    eventually(lambda: not stack.sql("SELECT FROM candidate_scores WHERE status = 'pending'"))


def end(stack, id):
    stack.post(f"/experiments/{id}", {"action": "end"})
    eventually(lambda: stack.sql("SELECT FROM results WHERE experiment = %s AND final", id))


def purge(stack, **limits):
    async def run():
        async with open_database(stack.settings) as database:
            upkeep = Upkeep(database, stack.settings.model_copy(update=limits), None, None)
            while await upkeep.purge():
                pass

    in_own_loop(run())


def segments(stack, id):
    return {each["value"] for each in stack.get(f"/experiments/{id}/results")["segments"]}


def assert_only(stack, person, kept, but_in=()):
    def is_so():
        left = {field: tables - set(but_in) for field, tables in places(stack, person).items()}
        leaks = {field: each for field, each in left.items() if each and field not in kept}
        assert not leaks, str(leaks)
        return True

    # The workers forget traces by themselves, every few seconds.
    eventually(is_so, 30)


def test_no_marker_outlasts_erasure_or_retention(new_stack):
    with (
        ModelServer(quoting_judge) as judge,
        new_stack("serve", "worker", "judge", **judge.settings()) as stack,
    ):
        configure(stack)
        erased, other = people = Person(stack, "erased"), Person(stack, "other")
        for person in people:
            person.talk(RUNNING), person.talk(ENDED), person.stray(), person.be_moved()
        settle(stack)
        for person in people:
            person.be_studied()
        audit(stack)
        end(stack, ENDED)
        settle(stack)
        theirs, others = marker("erased", "segment"), marker("other", "segment")
        assert segments(stack, RUNNING) == segments(stack, ENDED) == {theirs, others}

        # The search does see them, wherever they are copied to.
        before = places(stack, "other")
        sent = json.dumps([filled(model, "other") for model in get_args(Event)])
        assert before.keys() >= set(re.findall(r"zq-other-(\w+)-qz", sent))
        copies = {"judgments", "candidate_scores", "reports", "trace_parts", "dead_letters"}
        assert before["input"] >= copies and "audit_log" in before["user_id"]

        stack.cli("erase", erased.id)
        assert_only(stack, "erased", kept_after("erasure"))
        assert segments(stack, ENDED) == {"[removed]", others}
        erased.talk(RUNNING)
        settle(stack)
        assert_only(stack, "erased", kept_after("erasure"))
        after = places(stack, "other")
        passing = {"changes", "outbox"}
        assert all(after[field] >= tables - passing for field, tables in before.items())

        purge(stack, text_retention_days=A_MOMENT)
        kept = kept_after("both limits", "the limit on text") | {"segment"}
        assert_only(stack, "other", kept, but_in=["benchmark_cases"])

        purge(stack, retention_days=A_MOMENT)
        kept = kept_after("both limits")
        assert_only(stack, "other", kept | {"segment"}, but_in=["benchmark_cases"])
        turn = {"run_id": "new", "user_id": other.id, "agent": RUNNING, "tags": {"plan": "later"}}
        stack.send(turn | {"experiment": RUNNING, "variant": "a"})
        stack.run("new")
        assert segments(stack, RUNNING) == {others}

        end(stack, RUNNING)
        purge(stack, retention_days=A_MOMENT)
        assert_only(stack, "other", kept, but_in=["benchmark_cases"])
