"""The spans that are shown under a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import LiteralString

from ...events.traces.assembly import StoredRun
from ...events.traces.trace import Span
from ...schemas.events import SpanRecorded
from ...schemas.limits import ROWS_AT_ONCE
from ...schemas.traces import run_id_of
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


async def used_steps(
    db: Connection, runs: Mapping[str, Sequence[StoredRun]], now: float
) -> dict[str, list[Span]]:
    """Of traces that are known only by their runs, the spans that have gone into those. By them a
    span that comes now is told for a repeat, or finds its place."""
    ids = [id for id in runs if any(r.run_id == run_id_of(id, r.span_id) for r in runs[id])]
    query = """
        SELECT step.* FROM unnest(%s::text[]) id, LATERAL (
            SELECT trace_id, span_id, parent_span_id, date_part('epoch', time) AS start,
                CASE num_nonnulls(input_tokens, output_tokens) WHEN 0 THEN 'step' ELSE 'model' END
                    AS role
            FROM spans WHERE trace_id = id AND parent_span_id IS NOT NULL LIMIT %s
        ) step
    """
    steps: dict[str, list[Span]] = defaultdict(list)
    for row in await rows(db, query, [ids, ROWS_AT_ONCE]) if ids else ():
        place = row["span_id"], row["parent_span_id"], row["role"]
        steps[row["trace_id"]].append(Span(*place, start=row["start"], arrived=now, is_used=True))
    return steps
