"""splitjudge beside its alternatives, on the same events."""

import json
import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import platformdirs
from confluent_kafka import Consumer, TopicPartition
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from splitjudge.local.ports import LOOPBACK, free_port
from splitjudge.local.processes import Child

from .rig import new_rig, value
from .traffic import records, send

PEERS = {
    "quix": ["quixstreams[postgresql]==3.28.1"],
    # It does not start with the latest OpenTelemetry SDK.
    "phoenix": [
        "arize-phoenix[pg]==20.26.1",
        "opentelemetry-sdk==1.44.0",
        "opentelemetry-instrumentation==0.65b0",
    ],
}

# The peers keep a primary key and nothing else.
_TABLES = """
    CREATE TABLE turns (
        run_id text COLLATE "C" PRIMARY KEY, user_id text, time timestamptz, agent text,
        experiment text, variant text, status text, latency_ms float8, model text,
        input_tokens int, output_tokens int, input text, output text, contexts jsonb
    );
    CREATE TABLE feedback (
        run_id text COLLATE "C" PRIMARY KEY, user_id text, time timestamptz, rating int
    )
"""
# A contender that is slower than this is rated on what it has stored by then.
_MOST_SECONDS = 20
_SPANS_AN_EXPORT = 512


def python_of(peer):
    """Installs the peer once, apart from this project's environment."""
    version = PEERS[peer][0].partition("==")[2]
    home = platformdirs.user_cache_path("splitjudge") / "peers" / f"{peer}-{version}"
    python = home / "bin" / "python"
    if not (home / "complete").exists():
        print(f"Installing {PEERS[peer][0]}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS[peer]], check=True)
        (home / "complete").touch()
    return python


def from_kafka(stack, turns, seed):
    """Each contender's Rate on one backlog."""
    with new_rig(stack) as rig:
        send(rig, records(turns, seed))
        worker = rig.role("worker")
        rates = {"splitjudge": rig.time_worker(worker)}
        worker.kill()
        assert rig.sql("SELECT count(*) FROM runs")[0]["count"] == turns
        rates["ceiling"] = _time_peer(rig, sys.executable, "ceiling")
        rates["Quix Streams"] = _time_peer(rig, python_of("quix"), "quix")
        rates["textbook Faust"] = _time_peer(rig, sys.executable, "textbook")
        return rates


def _time_peer(rig, python, name):
    url, last_ids = rig.new_database(), _last_run_ids(rig)
    script = Path(__file__).with_name("peers") / f"{name}.py"
    command = [python, script, rig.stack.kafka.address, url, rig.topic("")[:-1], rig.topic(name)]
    with rig.connect(url) as db:
        db.execute(_TABLES)

        def stored():
            return value(
                db, "SELECT (SELECT count(*) FROM turns) + (SELECT count(*) FROM feedback)"
            )

        def is_done():
            # Each stores a partition in order, and counting all rows would slow it down.
            return all(
                value(db, f"SELECT count(*) FROM {table} WHERE run_id = ANY(%s)", ids) == len(ids)
                for table, ids in last_ids.items()
            )

        rig.checkpoint()
        peer = Child(name, command, rig.stack.directory / f"{name}.log", cwd=rig.stack.directory)
        try:
            return rig.time([peer], stored, is_done, _MOST_SECONDS)
        finally:
            peer.kill()


def _last_run_ids(rig):
    ends = [TopicPartition(*where, end - 1) for where, end in rig.end_offsets().items() if end]
    consumer = Consumer(rig.kafka | {"group.id": "unused", "enable.auto.commit": False})
    consumer.assign(ends)
    last_ids = {"turns": [], "feedback": []}
    for record in consumer.consume(len(ends), 60):
        last_ids[record.topic().rpartition(".")[2]].append(json.loads(record.value())["run_id"])
    consumer.close()
    return last_ids


def over_otlp(stack, spans, seed):
    """The Rates of splitjudge (server, Kafka and worker) and Phoenix on the same exports."""
    turns = [json.loads(raw) for topic, _, raw in records(spans, seed) if topic == "turns"]
    exports = [
        _export(turns[start : start + _SPANS_AN_EXPORT])
        for start in range(0, spans, _SPANS_AN_EXPORT)
    ]
    with new_rig(stack) as rig:
        worker = rig.start("worker")
        with rig.connect() as db:
            ours = [rig.serve.process, worker.process]
            rates = {
                "splitjudge": _time_exports(rig, ours, rig.serve.url, exports, db, "runs", spans)
            }
        worker.kill()
        database_url, port = rig.new_database(), free_port()
        phoenix = _start_phoenix(stack.directory, database_url, port)
        try:
            with rig.connect(database_url) as db:
                url = f"http://{LOOPBACK}:{port}"
                rates["Phoenix"] = _time_exports(rig, [phoenix], url, exports, db, "spans", spans)
        finally:
            phoenix.kill()
        return rates


def _time_exports(rig, processes, url, exports, db, table, spans):
    headers = {"Content-Type": "application/x-protobuf"}
    if url == rig.serve.url:
        headers["Authorization"] = rig.api.headers["Authorization"]

    def export_all():
        with httpx.Client(headers=headers, timeout=300) as client:
            for body in exports:
                # A full queue answers 503, and exporters try again.
                while (answer := client.post(f"{url}/v1/traces", content=body)).status_code == 503:
                    time.sleep(0.2)
                answer.raise_for_status()

    def stored():
        return value(db, f"SELECT count(*) FROM {table}")

    rig.checkpoint()
    with ThreadPoolExecutor(1) as pool:
        exporting = pool.submit(export_all)
        rate = rig.time(processes, stored, lambda: stored() == spans, _MOST_SECONDS)
        exporting.result()
    return rate


def _start_phoenix(directory, database_url, port):
    settings = {
        "SQL_DATABASE_URL": database_url,
        "WORKING_DIR": directory / "phoenix",
        "HOST": LOOPBACK,
        "PORT": port,
        "GRPC_PORT": free_port(),
        "TELEMETRY_ENABLED": "false",
        "ALLOW_EXTERNAL_RESOURCES": "false",
    }
    environment = os.environ | {f"PHOENIX_{name}": str(each) for name, each in settings.items()}
    command = [python_of("phoenix"), "-m", "phoenix.server.main", "serve"]
    phoenix = Child("Phoenix", command, directory / "phoenix.log", env=environment, cwd=directory)

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{LOOPBACK}:{port}/readyz").is_success

    phoenix.wait_until(is_ready)
    return phoenix


def _export(turns):
    """One agent span for each turn, in OpenInference's attributes, which both read."""
    export = ExportTraceServiceRequest()
    spans = export.resource_spans.add().scope_spans.add().spans
    for turn in turns:
        start = int(turn["time"] * 1e9)
        span = spans.add(
            trace_id=uuid.UUID(turn["run_id"]).bytes,
            span_id=os.urandom(8),
            name=turn["agent"],
            start_time_unix_nano=start,
            end_time_unix_nano=start + int(turn["latency_ms"] * 1e6),
        )
        attributes = {
            "openinference.span.kind": "AGENT",
            "user.id": turn["user_id"],
            "feature_flag.key": turn["experiment"],
            "feature_flag.result.variant": turn["variant"],
            "input.value": turn["input"],
            "output.value": turn["output"],
            "llm.model_name": turn["model"],
            "llm.token_count.prompt": turn["input_tokens"],
            "llm.token_count.completion": turn["output_tokens"],
        }
        for number, text in enumerate(turn["contexts"]):
            attributes[f"retrieval.documents.{number}.document.content"] = text
        for key, each in attributes.items():
            kind = "int_value" if isinstance(each, int) else "string_value"
            span.attributes.add(key=key, value={kind: each})
    return export.SerializeToString()
