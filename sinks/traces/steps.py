"""Stores the spans that are shown under a run."""

from collections.abc import Sequence
from operator import attrgetter
from typing import LiteralString

from ...schemas.events import SpanRecorded
from ..database import Connection, as_arrays, copying, rows, unnested

_COLUMNS: dict[LiteralString, str] = {
    **dict.fromkeys(("trace_id", "span_id", "parent_span_id", "name", "status", "error"), "text"),
    **dict.fromkeys(("model", "input", "output"), "text"),
    **dict.fromkeys(("input_tokens", "output_tokens"), "int4"),
    **{"time": "timestamptz", "latency_ms": "float8", "tags": "jsonb", "trimmed": "bool"},
}
_KNOWN = f"""
    SELECT known.* FROM ({unnested("text text")}) sent (trace_id, span_id), LATERAL (
        SELECT trace_id, span_id FROM spans
        WHERE (trace_id, span_id) = (sent.trace_id, sent.span_id) OFFSET 0
    ) known
"""
_key, _values = attrgetter("trace_id", "span_id"), attrgetter(*_COLUMNS)


async def store_spans(db: Connection, spans: Sequence[SpanRecorded]) -> int:
    """Returns how many were new. If another transaction stores one first, this raises
    UniqueViolation, and the caller tries again."""
    if not spans:
        return 0
    # Of a span that comes twice, the first stands.
    new = {_key(span): span for span in reversed(spans)}
    for each in await rows(db, _KNOWN, as_arrays(new)):
        del new[each["trace_id"], each["span_id"]]
    # Only a span that came over OTLP names a user.
    copied = ((*_values(new[key]), getattr(new[key], "user_id", "") or None) for key in sorted(new))
    async with copying(db, "spans", {**_COLUMNS, "user_id": "text"}, copied):
        return len(new)
