"""OTLP/JSON exports, written as the specification shows them, and the turns that they make."""

import json
from collections import defaultdict
from datetime import UTC, datetime

import msgspec

from splitjudge.events.encoder import encode
from splitjudge.events.parser import parse_record
from splitjudge.events.prices import price_turn
from splitjudge.events.traces.assembly import GRACE_SECONDS, StoredRun, assemble
from splitjudge.events.traces.otlp import from_json
from splitjudge.events.traces.spans import map_export
from splitjudge.events.traces.trace import Span, span_from
from splitjudge.schemas.topics import TURNS

TRACE = "5B8EFFF798038103D269B633813FC60C"
START_NS = 1_700_000_000 * 10**9
AGENT = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "support", "user.id": "u1"}
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}
CALL = CHAT | {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10}


def value_of(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": attributes_of(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [value_of(each) for each in value]}}
    if type(value) is int:
        return {"intValue": str(value)}
    return {{str: "stringValue", float: "doubleValue", bool: "boolValue"}[type(value)]: value}


def attributes_of(attributes):
    return [{"key": key, "value": value_of(value)} for key, value in attributes.items()]


def span(number, attributes, parent=None, ms=(0, 1000), **more):
    return {
        "traceId": TRACE,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"step {number}",
        "kind": 1,
        "startTimeUnixNano": str(START_NS + ms[0] * 10**6),
        "endTimeUnixNano": START_NS + ms[1] * 10**6,
        "attributes": attributes_of(attributes),
        **more,
    }


def export(*spans, resource=None):
    shared = {"attributes": attributes_of(resource or {})}
    body = {"resourceSpans": [{"resource": shared, "scopeSpans": [{"spans": spans}]}], "new": 1}
    return json.dumps(body).encode()


def events_of(*bodies):
    """What the worker reads from Kafka for these exports."""
    now = datetime(2100, 1, 1, tzinfo=UTC)
    events = [event for body in bodies for event in map_export(from_json(body), now).events]
    return [parse_record(encode(event), TURNS, now) for event in events]


class Worker:
    """Assembles as the worker does, with lists for its tables and a time that is set by hand."""

    def __init__(self, experimenting=()):
        self.now, self.turns, self.notices, self.runs = 1000, [], [], defaultdict(list)
        self._waiting, self._experimenting = defaultdict(list), experimenting

    def take(self, *bodies):
        for event in events_of(*bodies):
            self._waiting[event.trace_id].append(span_from(event, self.now))
        self._assemble(0)
        return self

    def wait(self, seconds=GRACE_SECONDS):
        self.now += seconds
        self._assemble(self.now)
        return self

    def _assemble(self, complete_at):
        for id, spans in self._waiting.items():
            done = assemble(id, spans, self.runs[id], complete_at, self._experimenting)
            spans[:] = msgspec.json.decode(msgspec.json.encode(done.spans), type=list[Span])
            self.notices += [each.cause for each in done.notices]
            for turn in done.turns:
                price_turn(turn, {})
                self.turns.append(turn)
                self.runs[id].append(StoredRun(turn.run_id, turn.span_id, {}, None))


def turns_of(*spans, **options):
    return Worker().take(export(*spans, **options)).wait().turns
