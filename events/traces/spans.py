"""From an export to events: what each span says by itself, before its trace is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from operator import attrgetter
from typing import Any

from msgspec import Struct
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span
from pydantic import TypeAdapter

from ...schemas.durations import DAY
from ...schemas.errors import Refusal
from ...schemas.events import TurnCompleted
from ...schemas.fields import MAX_ID_CHARACTERS
from ...schemas.traces import PART_FIELDS, SpanTraced, TurnPart, run_id_of
from ..salvage import Valid, salvage
from ..usage import mend_counts
from .conventions import read_resource, read_span
from .conventions.base import Fields
from .dumps import ANSWERS, QUESTIONS
from .messages import best_of, conversation, tool_result
from .trace import LABELS, name_of, says_all
from .values import as_text, documents_in, structured

_SHOWN_FIELDS = frozenset(SpanTraced.model_fields) - {"input", "output", "trimmed"}
_as_turn = TurnCompleted.__pydantic_validator__.validate_python
_as_span = SpanTraced.__pydantic_validator__.validate_python
_as_part = TypeAdapter(TurnPart).validator.validate_python


@dataclass
class Mapped:
    events: list[SpanTraced | TurnCompleted] = field(default_factory=list)
    rejected: int = 0
    # The first reason to reject a span, or else the first warning.
    message: str = ""

    def reject(self, why: str) -> None:
        if not self.rejected:
            self.message = why
        self.rejected += 1

    def valid(self, validate: Callable[[Any], Valid], fields: Fields, span_id: str) -> Valid:
        event, fault = salvage(validate, fields)
        if fault and not self.message:
            self.message = f"span {span_id} is stored without an invalid value: {fault}"
        return event


class _Read(Struct):
    rank: tuple[bool, bool, int]
    fields: Fields
    # Of its resource.
    shared: Fields
    source: str


def map_export(export: ExportTraceServiceRequest, now: datetime) -> Mapped:
    """The same export always gives the same ids, so a retry counts once."""
    mapped = Mapped()
    read: list[_Read] = []
    latest_ns = (now.timestamp() + DAY) * 1e9
    for resource in export.resource_spans:
        if not resource.scope_spans:
            continue
        given = read_resource(resource.resource.attributes)
        labels = {name: given[name] for name in LABELS if name in given}
        labels = mapped.valid(_as_part, labels, "of a resource")
        shared = {name: each for name, each in labels.items() if each is not None}
        service = as_text(given.get("service", ""))
        for scope in resource.scope_spans:
            library = scope.scope.name
            source = library if service.startswith("unknown_service") else service or library
            source = source[:MAX_ID_CHARACTERS] or "unknown"
            for span in scope.spans:
                trace_id, span_id = span.trace_id, span.span_id
                if (len(trace_id), len(span_id)) != (16, 8) or not (any(trace_id) and any(span_id)):
                    mapped.reject(
                        "a span needs a traceId of 16 bytes and a spanId of 8 (hex in JSON)"
                    )
                elif span.start_time_unix_nano > latest_ns:
                    mapped.reject(f"span {span_id.hex()} starts more than a day in the future")
                else:
                    fields = _fields_of(span, library, now)
                    rank = fields["role"] == "agent", not fields["parent_span_id"]
                    read.append(_Read((*rank, span.end_time_unix_nano), fields, shared, source))
    # An agent's span may be stored at once, so all that it could draw on goes ahead of it.
    read.sort(key=attrgetter("rank"))
    # One step for all spans, and then the next, is quicker than span by span.
    said = [_said(each.fields) for each in read]
    mapped.events = list(map(partial(_event, mapped), read, said))
    return mapped


def _fields_of(span: Span, library: str, now: datetime) -> Fields:
    start, end, parent = span.start_time_unix_nano, span.end_time_unix_nano, span.parent_span_id
    fields = {
        "time": datetime.fromtimestamp(start / 1e9, UTC) if start else now,
        "latency_ms": (end - start) / 1e6 if 0 < start <= end else None,
        "trace_id": span.trace_id.hex(),
        "span_id": span.span_id.hex(),
        "parent_span_id": parent.hex() if any(parent) else None,
        **read_span(span, library),
    }
    has_usage = "input_tokens" in fields or "output_tokens" in fields
    fields.setdefault("role", "model" if has_usage else "step")
    if has_usage:
        mend_counts(fields)
    fields["name"] = fields["name"][:MAX_ID_CHARACTERS] or "span"
    return fields


def _event(mapped: Mapped, read: _Read, said: Fields) -> SpanTraced | TurnCompleted:
    fields, shared = read.fields, read.shared
    role, span_id = fields["role"], fields["span_id"]
    if role == "agent" and (turn := _whole_turn(mapped, fields, shared | said)):
        return turn
    shown = {name: each for name, each in fields.items() if name in _SHOWN_FIELDS}
    # An agent's span is shown as its run.
    if role != "agent":
        if (given := fields.get("input", fields.get("input_messages"))) is not None:
            shown["input"] = as_text(given)
        returned = fields.get("output", fields.get("output_messages"))
        if (returned := fields.get("contexts") if returned is None else returned) is not None:
            shown["output"] = as_text(returned)
    shown["source"], part = read.source, mapped.valid(_as_part, said, span_id)
    event = mapped.valid(_as_span, shown, span_id)
    # Both are valid already.
    vars(event).update(part=part, resource=shared or None)
    return event


def _whole_turn(mapped: Mapped, fields: Fields, said: Fields) -> TurnCompleted | None:
    """Of a trace's root that says all."""
    needs_others = fields["parent_span_id"] or fields.get("is_sum") or fields.get("flag_set")
    if needs_others or "run_id" in said or not says_all(said):
        return None
    trace_id, span_id = fields["trace_id"], fields["span_id"]
    turn = {"agent": name_of(fields["name"]), "time": fields["time"], **said}
    turn.update(run_id=run_id_of(trace_id, span_id), trace_id=trace_id, span_id=span_id)
    try:
        return mapped.valid(_as_turn, turn, span_id)
    except Refusal:
        return None  # Its user or its agent is invalid, and its trace may name another.


def _said(fields: Fields) -> dict[str, Any]:
    """What the span says of its turn."""
    role = fields["role"]
    said = {name: each for name, each in fields.items() if name in PART_FIELDS}
    given, returned = said.pop("input", None), said.pop("output", None)
    if fields.get("may_pause"):
        said.setdefault("status", "interrupted")
    if "contexts" in said:
        said["contexts"] = documents_in(said["contexts"])
    if role == "tool":
        call = {"name": fields.get("tool") or fields["name"], "error": fields.get("error")}
        said["tool_calls"] = [
            call | {"arguments": structured(given), "result": tool_result(returned)}
        ]
    elif role != "embedding" and not fields.get("is_dump"):
        if "own_input" in fields:
            given = fields["own_input"]
        else:
            listed = fields.get("input_messages") if role == "model" or given is None else None
            given = best_of(listed, given, QUESTIONS)
        if "own_output" in fields:
            returned = fields["own_output"]
        else:
            listed = fields.get("output_messages") if role == "model" or not returned else None
            returned = best_of(listed, returned, ANSWERS)
        return conversation(given, returned, role in ("agent", "model", "module")) | said
    return said
