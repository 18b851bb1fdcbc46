import gzip
import re
import runpy
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from splitjudge.events.traces.otlp import from_json
from tests.events.traces.exports import AGENT, CALL, export, span
from tests.events.traces.frameworks.capture import CAPTURES
from tests.stack import eventually, unique

JSON, PROTOBUF = "application/json", "application/x-protobuf"


def post(stack, body, media_type=JSON, encoding="identity"):
    headers = {"Content-Type": media_type, "Content-Encoding": encoding}
    return stack.api.post(f"{stack.url}/v1/traces", content=body, headers=headers)


def test_the_real_exporter_gives_a_rated_run_with_its_spans(stack, monkeypatch):
    monkeypatch.setenv("SPLITJUDGE_URL", stack.url)
    monkeypatch.setenv("SPLITJUDGE_API_KEY", stack.key)
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "opentelemetry_agent.py"))
    ids = example["span"].get_span_context()
    run_id = f"{ids.trace_id:032x}-{ids.span_id:016x}"
    found = eventually(lambda: (each := stack.run(run_id))["feedback"] and each)
    expected = {
        **{"agent": "billing", "user_id": "u1", "experiment": "billing-model", "variant": "small"},
        **{"input": "When is my invoice due?", "output": "On the first of next month."},
        "model": "gpt-4o-mini",
    }
    assert {name: found["run"][name] for name in expected} == expected
    assert found["run"]["input_tokens"] == 240
    assert [each["input_tokens"] for each in found["spans"]] == [120, None, 120]


def test_a_retried_json_export_counts_once_and_names_what_it_rejects(stack):
    agent, trace = unique("agent"), uuid.uuid4().hex
    turn = AGENT | {"gen_ai.agent.name": agent, "output.value": "a\0b" + "x" * 1_200_000}
    body = export(span(1, turn, traceId=trace), span(2, {}, traceId="short"))
    for _ in range(2):
        response = post(stack, gzip.compress(body), f"{JSON}; charset=utf-8", "gzip")
        assert (response.status_code, response.headers["content-type"]) == (200, JSON)
        assert response.json()["partialSuccess"]["rejectedSpans"] == "1"
    run = stack.run(f"{trace}-0000000000000001")["run"]
    assert (run["output"][:3], run["trimmed"]) == ("a\ufffdb", True)
    stack.drain()
    assert [each["runs"] for each in stack.get("/runs/compare", agent=agent)["variants"]] == [1]


@pytest.mark.parametrize(("media_type", "body"), [(JSON, b"{}"), (PROTOBUF, b"")])
def test_an_empty_export_is_a_full_success(stack, media_type, body):
    response = post(stack, body, media_type)
    assert (response.status_code, response.content) == (200, body)
    assert response.headers["content-type"] == media_type


def test_refusals_are_statuses_in_the_requests_encoding(stack):
    malformed = post(stack, b"\xff\xff", PROTOBUF)
    assert (malformed.status_code, malformed.headers["content-type"]) == (400, PROTOBUF)
    assert "not an OTLP trace export" in Status.FromString(malformed.content).message
    bomb = post(stack, gzip.compress(bytes(1_000_000)) * 5000, encoding="gzip")
    assert (bomb.status_code, "67,108,864" in bomb.json()["message"]) == (413, True)
    assert post(stack, b"{}", "text/plain").status_code == 415
    assert post(stack, b"{}", encoding="br").status_code == 415


def test_a_missing_or_weak_key_is_a_status_too(stack):
    url, reader = (
        f"{stack.url}/v1/traces",
        stack.cli("keys", "create", unique("key"), "--role", "read"),
    )
    missing = httpx.post(url, headers={"Content-Type": PROTOBUF})
    assert (missing.status_code, missing.headers["content-type"]) == (401, PROTOBUF)
    assert "API key" in Status.FromString(missing.content).message
    weak = stack.client(re.findall(r"sj_\S+", reader.stdout)[0]).post(url, json={})
    assert (weak.status_code, list(weak.json())) == (403, ["message"])


def advice_for(stack, *spans):
    trace = uuid.uuid4().hex
    body = export(*(each | {"traceId": trace} for each in spans), resource={"service.name": "shop"})
    return post(stack, body).json().get("partialSuccess", {}).get("errorMessage", "")


def test_the_answer_says_what_to_set(stack):
    model = unique("model")
    whole = CALL | AGENT | {"input.value": "a", "output.value": "b", "gen_ai.request.model": model}
    assert "shop: traces that gave no turn: 1" in advice_for(stack, span(1, {}))
    assert "Set user.id" in advice_for(stack, span(1, {}), span(2, CALL, 1))
    assert "no input or no output" in advice_for(stack, span(1, AGENT))
    assert advice_for(stack, span(2, CALL, 1)) == ""
    eventually(lambda: f"{model} has no price" in advice_for(stack, span(1, whole)))
    stack.apply({"prices": [{"model": model, "input": 1, "output": 2}]})
    assert advice_for(stack, span(1, whole)) == ""


def test_real_exports_become_runs(stack):
    """One wait serves all the frameworks."""
    captures = [each.read_text() for each in sorted(CAPTURES.glob("*.streamed.jsonl"))]
    agent = unique("agent")
    for text in captures:
        # The stack is shared, and other tests have an agent of this name.
        for line in text.replace("support", agent).splitlines():
            assert post(stack, line).json() == {}
    query = "SELECT count(*), sum(input_tokens) AS tokens FROM runs WHERE agent = %s"
    expected = [{"count": 2 * len(captures), "tokens": 300 * len(captures)}]
    eventually(lambda: stack.sql(query, agent) == expected)


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip])
def test_the_real_exporters_default_batch_of_large_spans_is_stored(stack, real_kafka, compression):
    key, agent = {"Authorization": f"Bearer {stack.key}"}, unique("agent")
    exporter = OTLPSpanExporter(
        f"{stack.url}/v1/traces", headers=key, compression=compression, timeout=60
    )
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=600_000))
    tracer, text = provider.get_tracer("shop"), {"input.value": "x" * 36_000, "output.value": "y"}
    for _ in range(128):
        with tracer.start_as_current_span("turn", attributes=AGENT | text) as turn:
            turn.set_attribute("gen_ai.agent.name", agent)
            for _ in range(3):
                tracer.start_span("chat", attributes=CALL | text).end()
    provider.shutdown()
    query = "SELECT count(*), sum(input_tokens) AS tokens FROM runs WHERE agent = %s"
    eventually(lambda: stack.sql(query, agent) == [{"count": 128, "tokens": 128 * 300}])


@pytest.mark.slow
def test_many_of_the_largest_exports_at_once_fit_the_charts_memory(new_stack, real_kafka):
    # One such character makes Python keep a whole text at four bytes a character.
    said = CALL | {"input.value": "\N{GRINNING FACE}" + "x" * 128_000}
    spans = [span(1, said, traceId=uuid.uuid4().hex) for _ in range(512)]
    as_json = export(*spans, span(1, {}, traceId="short"))
    as_protobuf = from_json(as_json).SerializeToString()
    bodies = [(as_json, JSON), (as_protobuf, PROTOBUF)]
    bodies += [(gzip.compress(body, 1), media_type, "gzip") for body, media_type in bodies]
    with new_stack("serve") as stack, ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda each: post(stack, *each), bodies))
        assert [each.status_code for each in answers] == [200] * 4
        assert answers[0].json()["partialSuccess"]["rejectedSpans"] == "1"
        status = Path(f"/proc/{stack.roles['serve'].process.pid}/status").read_text()
        peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
        assert peak_kb < 800_000
        assert post(stack, iter([as_json, as_json])).status_code == 413
