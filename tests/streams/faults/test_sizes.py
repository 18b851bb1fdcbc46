"""Input that is small on the wire, and large once it is read."""

import gzip
import json
from pathlib import Path

import pytest
from confluent_kafka import Producer
from google.protobuf.wrappers_pb2 import BytesValue

from tests.stack import unique

JSON = {"Content-Type": "application/json"}


def peak_mb(role):
    status = Path(f"/proc/{role.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
@pytest.mark.usefixtures("real_kafka")
def test_a_backlog_of_large_turns_that_compress_well_drains_in_600_mb(new_stack):
    with new_stack(partitions=12) as stack:
        producer = Producer(stack.kafka | {"compression.type": "zstd"})
        rest = json.dumps({"user_id": "u", "agent": "a", "output": "word " * 180_000})[1:]
        for number in range(900):
            producer.produce(stack.topic("turns"), f'{{"run_id": {number}, {rest}', str(number))
        for number in range(900, 1000):
            calls = [{}] * (10_000 if number % 20 else 240_000)
            turn = {"run_id": number, "user_id": "u", "agent": "a", "model_calls": calls}
            producer.produce(stack.topic("turns"), json.dumps(turn), "one partition")
        assert producer.flush(120) == 0
        (worker,) = stack.start("worker")
        stack.drain(240)
        assert stack.sql("SELECT count(*) FROM runs") == [{"count": 1000}]
        assert peak_mb(worker) < 600


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
def test_small_requests_of_very_many_parts_cost_the_server_little_memory(new_stack):
    turn = {"run_id": "r", "user_id": "u", "agent": "a", "contexts": [1] * 320_000}
    export = b"\x12\x00" * 7_000_000  # spans of no fields
    for field in (b"\x12", b"\x0a"):  # in a scope, in a resource
        export = field + BytesValue(value=export).SerializeToString()[1:]
    with new_stack("serve") as stack:
        idle, grown = peak_mb(stack.roles["serve"]), {}
        receipt = stack.post("/events", [turn] * 16)
        grown["contexts"] = peak_mb(stack.roles["serve"]) - idle
        headers = {"Content-Type": "application/x-protobuf", "Content-Encoding": "gzip"}
        body = gzip.compress(export)
        answer = stack.api.post(f"{stack.url}/v1/traces", content=body, headers=headers)
        grown["spans"] = peak_mb(stack.roles["serve"]) - idle
    assert max(grown.values()) < 250, grown
    assert (len(receipt["rejected"]), answer.status_code) == (16, 413)


def test_a_list_of_wrong_items_is_refused_at_its_first(stack):
    good = {"run_id": unique("run"), "user_id": "u", "agent": "a", "output": "[{," * 300_000}
    receipt = stack.post("/events", [good | {"contexts": [1] * 320_000, "output": ""}, good, good])
    assert receipt["accepted"] == 2
    assert receipt["rejected"] == [
        {"index": 0, "error": "contexts[0]: Input should be a valid string"}
    ]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/events", [{"contexts": [[]] * 500_000}]),
        ("/assignments/resolve", {"attributes": dict.fromkeys(range(100_002))}),
    ],
    ids=["containers", "values"],
)
def test_a_request_of_too_many_parts_is_refused(stack, path, body):
    answer = stack.api.post(path, content=json.dumps(body), headers=JSON)
    assert answer.status_code == 413 and "at most" in answer.json()["detail"]
