"""Records from Confluent's own serializers and the CloudEvents SDK, through the worker."""

import json
import threading
from base64 import b64encode
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import UUID

import avro.schema
import pytest
from cloudevents.core.bindings.kafka import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from splitjudge.schemas.avro_schemas import EVENTS, FOLDER, avro_schema
from splitjudge.schemas.json_schemas import json_schema
from tests.stack import eventually, unique

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
LOGIN = "Basic " + b64encode(b"key:s/cret").decode()


class _Registry(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.schemas.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        number = len(self.server.schemas)
        self._send(200, {"id": number, "guid": str(UUID(int=number))})

    def do_GET(self):
        _, kind, *_, name = urlsplit(self.path).path.split("/")
        if self.server.outages:
            self._send(self.server.outages.pop(), {"message": "not now"})
        elif self.headers["authorization"] != LOGIN:
            self._send(401, {"error_code": 401})
        elif kind not in ("schemas", "subjects"):
            self._send(404, {"error_code": 404})
        elif (number := UUID(name).int if "-" in name else int(name)) > len(self.server.schemas):
            self._send(404, {"error_code": 40403})
        else:
            self._send(200, self.server.schemas[number - 1])

    def _send(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, format, *args):
        pass


@pytest.fixture(scope="module")
def registry():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Registry) as server:
        server.schemas, server.outages = [], []
        server.url = f"http://key:s%2Fcret@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def framed(new_stack, registry):
    with new_stack("worker", schema_registry_url=registry.url) as stack:
        yield stack


@pytest.fixture
def send(framed, registry):
    def send(serializer, schema, event, topic="turns", **options):
        client = SchemaRegistryClient({"url": registry.url})
        options["subject.name.strategy.type"] = "TOPIC"
        write = serializer(
            schema_registry_client=client, schema_str=json.dumps(schema), conf=options
        )
        context = SerializationContext(topic, MessageField.VALUE, headers=[])
        framed.produce(topic, write(event, context), headers=context.headers)

    return send


def turn():
    return {"run_id": unique("run"), "user_id": "u1", "agent": "support", "output": "Jä."}


def stored(stack, run):
    return eventually(
        lambda: stack.sql(
            "SELECT * FROM runs JOIN run_texts USING (run_id) WHERE run_id = %s", run["run_id"]
        )
    )[0]


@pytest.mark.parametrize("name", EVENTS)
def test_the_avro_schema_is_current_and_has_every_field(name):
    shipped = json.loads((FOLDER / f"{name}.avsc").read_text())
    assert shipped == avro_schema(name), "make schemas"
    # Apache's own library is the stricter reader.
    fields = avro.schema.parse(json.dumps(shipped)).fields_dict
    assert fields.keys() == json_schema(name)["properties"].keys()


@pytest.mark.parametrize("options", [{}, {"schema.id.serializer": header_schema_id_serializer}])
def test_confluents_serializers_give_runs(framed, send, options):
    calls = [{"name": "find", "arguments": {"id": 17}, "result": "sent", "error": None}]
    as_json, as_avro = turn(), turn() | {"time": NOON, "tool_calls": calls, "tags": {"a": "b"}}
    send(JSONSerializer, json_schema("turn.completed"), as_json, **options)
    send(AvroSerializer, avro_schema("turn.completed"), as_avro, **options)
    score = {"run_id": as_avro["run_id"], "metric": "solved", "value": 0.5}
    send(AvroSerializer, avro_schema("score.reported"), score, "feedback", **options)
    for run in (as_json, as_avro):
        assert run.items() <= stored(framed, run).items()
    query = "SELECT run_id, metric, value FROM analytics.scores WHERE run_id = %s"
    assert eventually(lambda: framed.sql(query, score["run_id"])) == [score]


def test_the_cloudevents_sdk_gives_runs(framed):
    for write, as_data in (
        (to_structured_event, dict),
        (to_structured_event, lambda run: json.dumps(run).encode()),
        (to_binary_event, lambda run: run | {"time": NOON.isoformat()}),
    ):
        about = {"type": "com.shop.answered", "source": "shop", "id": "1", "specversion": "1.0"}
        about |= {"time": NOON, "datacontenttype": "application/json"}
        message = write(CloudEvent(about, as_data(run := turn())))
        framed.produce("turns", message.value, headers=message.headers)
        assert (run | {"time": NOON}).items() <= stored(framed, run).items()


def test_a_registry_that_is_away_delays_records_and_only_bad_ones_are_set_aside(framed, registry):
    def frame(number):
        return b"\0" + number.to_bytes(4)

    names = [{"name": name, "type": "string"} for name in ("runId", "userId", "agent")]
    own = {"type": "record", "name": "Own", "fields": names}
    registry.schemas.append({"schema": json.dumps(own)})
    reference = {"name": "Own", "subject": "a/b", "version": len(registry.schemas)}
    registry.schemas.append({"schema": '["Own"]', "references": [reference]})
    registry.outages[:] = [404, 401, 200, 503]
    known = frame(len(registry.schemas))
    bad = [known + b"\0\x7f", frame(999) + b"\2r", known + b"\0\2r\0\2a"]
    framed.produce("turns", known + b"\0\x08late\x04u1\2a", *bad, partition=0)
    assert stored(framed, {"run_id": "late"})["user_id"] == "u1" and not registry.outages
    framed.drain()
    letters = framed.sql('SELECT reason, value FROM dead_letters ORDER BY "offset"')
    for letter, reason in zip(letters, ("not Avro", "does not have", "user_id"), strict=True):
        assert reason in letter["reason"]
    assert [each["value"] for each in letters] == [
        *bad[:2],
        b'{"runId":"r","userId":"","agent":"a"}',
    ]
