"""From an export to events: what each span says by itself, before its trace is known."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from ...schemas.errors import Refusal
from ...schemas.events import TurnCompleted
from ...schemas.fields import MAX_ID_CHARACTERS
from ...schemas.traces import SpanTraced, TurnPart, run_id_of
from ..salvage import E, salvage
from ..usage import COUNTS, mend_counts
from .conventions import read_resource, read_span
from .conventions.base import Fields
from .dumps import ANSWERS, QUESTIONS
from .messages import best_of, conversation, tool_result
from .trace import LABELS, name_of, says_all
from .values import as_text, documents_in, structured

_MOST_AHEAD_SECONDS = 86_400
_PART_FIELDS = TurnPart.model_fields.keys() - {"trace_id", "span_id"}
_SHOWN_FIELDS = ("time", "latency_ms", "status", "error", "model", *COUNTS, "tags")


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

    def valid(self, model: type[E], fields: dict[str, Any], span_id: str) -> E:
        event, fault = salvage(model, fields)
        if fault and not self.message:
            self.message = f"span {span_id} is stored without an invalid value: {fault}"
        return event


def map_export(export: ExportTraceServiceRequest, now: datetime) -> Mapped:
    """The same export always gives the same ids, so a retry counts once."""
    mapped = Mapped()
    ranked = []
    latest_ns = (now.timestamp() + _MOST_AHEAD_SECONDS) * 1e9
    for resource in export.resource_spans:
        if not resource.scope_spans:
            continue
        given = read_resource(resource.resource.attributes)
        labels = {name: given[name] for name in LABELS if name in given}
        shared = mapped.valid(TurnPart, labels, "of a resource") if labels else None
        service = as_text(given.get("service", ""))
        for scope in resource.scope_spans:
            library = scope.scope.name
            source = library if service.startswith("unknown_service") else service or library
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
                    event = _event(mapped, fields, shared, source[:MAX_ID_CHARACTERS] or "unknown")
                    is_agent, is_root = fields["role"] == "agent", not fields["parent_span_id"]
                    ranked.append(((is_agent, is_root, span.end_time_unix_nano), event))
    # An agent's span may be stored at once, so all that it could draw on goes ahead of it.
    mapped.events = [event for _, event in sorted(ranked, key=lambda each: each[0])]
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


def _event(
    mapped: Mapped, fields: Fields, shared: TurnPart | None, source: str
) -> SpanTraced | TurnCompleted:
    role, trace_id, span_id = fields["role"], fields["trace_id"], fields["span_id"]
    said = _said(fields)
    if role == "agent" and not (
        fields["parent_span_id"] or fields.get("is_sum") or fields.get("flag_set")
    ):
        turn = shared.model_dump(exclude_defaults=True) | said if shared else said
        if says_all(turn) and "run_id" not in turn:
            ids = {"run_id": run_id_of(trace_id, span_id), "trace_id": trace_id, "span_id": span_id}
            try:
                return mapped.valid(
                    TurnCompleted, {"agent": name_of(fields["name"]), **turn, **ids}, span_id
                )
            except Refusal:
                pass  # Its user or its agent is invalid, and its trace may name another.

    shown = {name: fields[name] for name in _SHOWN_FIELDS if name in fields}
    # An agent's span is shown as its run.
    for side in ("input", "output") if role != "agent" else ():
        value = fields.get(side, fields.get(f"{side}_messages"))
        value = fields.get("contexts") if value is None and side == "output" else value
        shown[side] = None if value is None else as_text(value)
    place = ("trace_id", "span_id", "parent_span_id", "name", "role", "is_sum", "flag_set")
    shown |= {name: fields[name] for name in place if name in fields}
    shown |= {"source": source, "resource": shared, "part": mapped.valid(TurnPart, said, span_id)}
    return mapped.valid(SpanTraced, shown, span_id)


def _said(fields: Fields) -> dict[str, Any]:
    """What the span says of its turn."""
    role = fields["role"]
    said = {name: each for name, each in fields.items() if name in _PART_FIELDS}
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
