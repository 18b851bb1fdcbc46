"""From the body of an OTLP/HTTP request to an export, within bounds of memory."""

import base64
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile, GzipFile
from typing import IO, Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from ...schemas.errors import Refusal, TooLarge
from ...schemas.fields import MAX_REQUEST_BYTES
from ..media import without_media
from ..parser import holds_more, read_json
from .wire import has_too_many_parts

MAX_SPANS = 50_000

# Parsed, each array or object takes a hundred bytes or more.
_MOST_JSON_PARTS = 1_000_000
_LONGEST_KEPT = 4096
_TOO_MANY = (
    f"an export may have {MAX_SPANS:,} spans, and about a million attributes; send smaller ones"
)


class Malformed(Refusal):
    status = 400


def unzipped_size(body: IO[bytes], most: int) -> int:
    """Reads a gzipped body through, and keeps none of it. It stops once past the limit."""
    try:
        size = GzipFile(fileobj=body, mode="rb").seek(most + 1)
    except (BadGzipFile, EOFError, zlib.error) as error:
        raise Malformed(f"not valid gzip: {error}") from None
    if size > most:
        raise TooLarge(f"the body unzips to more than {most:,} bytes")
    return size


def in_pieces(export: ExportTraceServiceRequest, size: int) -> Iterator[ExportTraceServiceRequest]:
    """Exports of about that many bytes. A trace's spans stay in a row, with its root last."""
    spans = [
        (span, owner, scope)
        for owner in export.resource_spans
        for scope in owner.scope_spans
        for span in scope.spans
    ]
    spans.sort(key=lambda each: _place_of(each[0]))
    piece, filled, copies = ExportTraceServiceRequest(), 0, {}
    for span, owner, scope in spans:
        if filled >= size:
            yield piece
            piece, filled, copies = ExportTraceServiceRequest(), 0, {}
        if id(owner) not in copies:
            copies[id(owner)] = piece.resource_spans.add(resource=owner.resource)
        if id(scope) not in copies:
            copies[id(scope)] = copies[id(owner)].scope_spans.add(scope=scope.scope)
        if (length := span.ByteSize()) > MAX_REQUEST_BYTES:
            _cut_texts(span, MAX_REQUEST_BYTES / length)
        copies[id(scope)].spans.append(span)
        filled += length
    yield piece


def _cut_texts(message: Message, share: float) -> None:
    """One span cannot be mapped in pieces, and its event has room for far less text anyway."""
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if isinstance(value, str) and len(kept := without_media(value)) < len(value) * share:
            setattr(message, field.name, kept)
        elif isinstance(value, str | bytes):
            if len(value) > _LONGEST_KEPT:
                setattr(message, field.name, value[: max(int(len(value) * share), _LONGEST_KEPT)])
        elif isinstance(value, Message):
            if message.HasField(field.name):
                _cut_texts(value, share)
        elif field.message_type:
            for each in value:
                _cut_texts(each, share)


def _place_of(span: Span) -> tuple[bytes, bool, int]:
    return span.trace_id, not any(span.parent_span_id), span.end_time_unix_nano


def from_protobuf(body: bytes) -> ExportTraceServiceRequest:
    try:
        if has_too_many_parts(body):
            raise TooLarge(_TOO_MANY)
        export = ExportTraceServiceRequest.FromString(body)
    except DecodeError as error:
        raise Malformed(f"not an OTLP trace export: {error}") from None
    scopes = (scope for resource in export.resource_spans for scope in resource.scope_spans)
    _refuse_past_limit(sum(len(scope.spans) for scope in scopes))
    return export


def from_json(body: bytes) -> ExportTraceServiceRequest:
    if holds_more(body, b"{[", _MOST_JSON_PARTS) or holds_more(body, b",", 2 * _MOST_JSON_PARTS):
        raise TooLarge(_TOO_MANY)
    try:
        export = read_json(body)
        if not isinstance(export, dict):
            raise Refusal("it must be a JSON object with resourceSpans")
        spans = [
            span
            for resource in _members(export, "resourceSpans")
            for scope in _members(resource, "scopeSpans")
            for span in _members(scope, "spans")
        ]
        _refuse_past_limit(len(spans))
        for span in spans:
            _ids_as_base64(span)
        return json_format.ParseDict(
            export, ExportTraceServiceRequest(), ignore_unknown_fields=True
        )
    except TooLarge:
        raise
    except (Refusal, json_format.ParseError, OverflowError) as error:
        raise Malformed(f"not an OTLP trace export: {str(error)[:300]}") from None


def _refuse_past_limit(spans: int) -> None:
    if spans > MAX_SPANS:
        raise TooLarge(_TOO_MANY)


def _members(holder: dict[str, Any], name: str) -> list[dict[str, Any]]:
    members = holder.get(name) or []
    if not isinstance(members, list) or not all(isinstance(each, dict) for each in members):
        raise Refusal(f"{name} must be a list of objects")
    return members


def _ids_as_base64(span: dict[str, Any]) -> None:
    """OTLP writes ids in hex, where protobuf's own JSON has base64."""
    span.pop("links", None)
    for name in ("traceId", "spanId", "parentSpanId"):
        try:
            span[name] = base64.b64encode(bytes.fromhex(span.get(name) or "")).decode()
        except (TypeError, ValueError):
            span[name] = ""
