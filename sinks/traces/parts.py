"""The spans that wait for their turn. Each trace's row is the lock on them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import msgspec

from ...events.traces.assembly import GRACE_SECONDS, MEMORY_SECONDS, Assembly, StoredRun
from ...events.traces.trace import Span
from ...schemas.limits import ROWS_AT_ONCE
from ..database import Connection, Row, as_json, copying, rows, value

# Of one trace, and of all that are assembled at once.
MOST_BYTES = 48_000_000
# So that the limit also holds for very many small spans.
_LEAST_BYTES_A_SPAN = 2000
_TRACES_AT_ONCE = 300
_IDS = "ANY(ARRAY(SELECT jsonb_array_elements_text(%s::jsonb)))"
_INSERT = """
    INSERT INTO traces AS old
    SELECT r->>0, to_timestamp((r->>1)::float8), now(), to_timestamp((r->2)::float8),
        ARRAY(SELECT jsonb_array_elements_text(r->3)), (r->4)::bigint, (r->5)::boolean
    FROM jsonb_array_elements(%s::jsonb) r
"""
_read_spans = msgspec.json.Decoder(list[Span]).decode
_dumped = msgspec.json.Encoder().encode


async def clock_time(db: Connection) -> float:
    """All workers go by Postgres's clock."""
    return await value(db, "SELECT date_part('epoch', clock_timestamp())")


async def known_traces(db: Connection, ids: Collection[str]) -> set[str]:
    found = await rows(db, f"SELECT trace_id FROM traces WHERE trace_id = {_IDS}", [as_json(ids)])
    return {each["trace_id"] for each in found}


async def add_spans(db: Connection, traces: Mapping[str, list[Span]]) -> list[Row]:
    """Locks the traces, and returns their rows. One that is too large takes only agents' spans."""
    parts = {id: _dumped(spans) for id, spans in traces.items()}
    added = [
        (
            *(id, spans[0].arrived + GRACE_SECONDS, _start(spans), _users(spans)),
            *(_size(spans, parts[id]), any(span.says_all for span in spans)),
        )
        for id, spans in sorted(traces.items())
    ]
    locked = await rows(
        db,
        f"""
        {_INSERT}
        ON CONFLICT (trace_id) DO UPDATE SET
            due_at = least(old.due_at, excluded.due_at), seen_at = now(),
            time = least(old.time, excluded.time),
            user_ids = ARRAY(SELECT DISTINCT unnest(old.user_ids || excluded.user_ids)),
            bytes = old.bytes + excluded.bytes, is_eager = old.is_eager OR excluded.is_eager
        RETURNING trace_id, bytes, is_eager
        """,
        [as_json(added)],
    )
    for id in (each["trace_id"] for each in locked if each["bytes"] > MOST_BYTES):
        parts[id] = _dumped([span for span in traces[id] if span.role in ("agent", "workflow")])
    await _copy_parts(db, parts)
    return locked


async def add_assembled(
    db: Connection, traces: Mapping[str, list[Span]], assemblies: Mapping[str, Assembly]
) -> None:
    """Of new traces. If another transaction stores one first, this raises UniqueViolation."""
    parts = {id: _dumped(each.spans) for id, each in assemblies.items()}
    added = [
        (
            *(id, each.due, _start(traces[id]), _users(traces[id])),
            *(_size(each.spans, parts[id]), each.is_eager),
        )
        for id, each in sorted(assemblies.items())
    ]
    await db.execute(_INSERT, [as_json(added)])
    await _copy_parts(db, parts)


async def look_again(db: Connection, ids: Collection[str]) -> None:
    """Locks the traces, and has them due after a grace, whether or not a span waits in them."""
    await db.execute(
        """
        INSERT INTO traces AS old
        SELECT id, now() + make_interval(secs => %s), now(), now(), '{}', 0, false
        FROM jsonb_array_elements_text(%s::jsonb) id
        ON CONFLICT (trace_id) DO UPDATE SET due_at = least(old.due_at, excluded.due_at)
        """,
        [GRACE_SECONDS, as_json(sorted(ids))],
    )


async def time_if_due(db: Connection) -> float | None:
    return await value(
        db, "SELECT date_part('epoch', now()) FROM traces WHERE due_at <= now() LIMIT 1"
    )


async def is_assembling(db: Connection, before: datetime) -> bool:
    """Whether a trace that began by then is in its grace. An orphan's long wait does not count."""
    query = """
        SELECT EXISTS (
            SELECT FROM traces WHERE due_at < seen_at + make_interval(secs => %s) AND time < %s
        )
    """
    return await value(db, query, [2 * GRACE_SECONDS, before])


async def lock_due(db: Connection, time: float) -> list[Row]:
    return await rows(
        db,
        "SELECT trace_id, bytes FROM traces WHERE due_at <= to_timestamp(%s)"
        " ORDER BY due_at LIMIT %s FOR UPDATE SKIP LOCKED",
        [time, _TRACES_AT_ONCE],
    )


async def take_spans(db: Connection, ids: Collection[str]) -> dict[str, list[Span]]:
    """Of locked traces, in the order that they came. `put_back` or `replace_spans` follows."""
    taken = await db.cursor(binary=True).execute(
        f"WITH taken AS (DELETE FROM trace_parts WHERE trace_id = {_IDS} RETURNING *)"
        " SELECT trace_id, spans FROM taken ORDER BY id",
        [as_json(ids)],
    )
    spans: dict[str, list[Span]] = defaultdict(list)
    async for part in taken:
        spans[part["trace_id"]] += _read_spans(part["spans"])
    return spans


async def runs_naming(db: Connection, ids: Collection[str]) -> dict[str, list[StoredRun]]:
    found = await rows(
        db,
        """
        SELECT named.* FROM jsonb_array_elements_text(%s::jsonb) id, LATERAL (
            SELECT trace_id, run_id, span_id, md5(output) AS answer, jsonb_strip_nulls(
                jsonb_build_object(
                    'agent', agent, 'user_id', user_id, 'group_id', group_id,
                    'kind', nullif(kind, 'chat'),
                    'environment', environment, 'shadow_of', shadow_of, 'thread_id', thread_id,
                    'message_id', message_id, 'parent_message_id', parent_message_id
                )
            ) AS labels
            FROM runs JOIN run_texts USING (run_id) WHERE trace_id = id LIMIT %s
        ) named
        """,
        [as_json(ids), ROWS_AT_ONCE],
    )
    runs: dict[str, list[StoredRun]] = defaultdict(list)
    for each in found:
        runs[each["trace_id"]].append(StoredRun._make(each[name] for name in StoredRun._fields))
    return runs


async def put_back(db: Connection, assemblies: Mapping[str, Assembly]) -> None:
    """A trace that was once too large stays so, since some of its spans are gone."""
    parts = {id: _dumped(each.spans) for id, each in assemblies.items()}
    await _copy_parts(db, parts)
    states = [
        (id, each.due, _size(each.spans, parts[id]), each.is_eager)
        for id, each in assemblies.items()
    ]
    await db.execute(
        """
        UPDATE traces SET due_at = to_timestamp((r->>1)::float8), is_eager = (r->3)::boolean,
            bytes = CASE WHEN bytes > %s THEN bytes ELSE (r->2)::bigint END
        FROM jsonb_array_elements(%s::jsonb) r WHERE trace_id = r->>0
        """,
        [MOST_BYTES, as_json(states)],
    )


async def replace_spans(db: Connection, traces: Mapping[str, list[Span]]) -> None:
    await _copy_parts(db, {id: _dumped(spans) for id, spans in traces.items()})
    await db.execute(
        "UPDATE traces SET user_ids = ARRAY(SELECT jsonb_array_elements_text(r->1))"
        " FROM jsonb_array_elements(%s::jsonb) r WHERE trace_id = r->>0",
        [as_json([(id, _users(spans)) for id, spans in traces.items()])],
    )


async def forget_old(db: Connection) -> bool:
    """Traces in which nothing waits, once idle or past retention. True if there may be more."""
    deleted = await db.execute(
        """
        DELETE FROM traces WHERE trace_id = ANY(ARRAY(
            SELECT trace_id FROM traces, retention
            WHERE due_at IS NULL AND (seen_at < now() - make_interval(secs => %s)
                OR time < greatest(text_before, rows_before))
            LIMIT %s FOR UPDATE OF traces SKIP LOCKED
        ))
        """,
        [MEMORY_SECONDS, ROWS_AT_ONCE],
    )
    return deleted.rowcount == ROWS_AT_ONCE


async def _copy_parts(db: Connection, parts: Mapping[str, bytes]) -> None:
    filled = ((id, part) for id, part in parts.items() if part != b"[]")
    async with copying(db, "trace_parts", {"trace_id": "text", "spans": "bytea"}, filled):
        pass


def _start(spans: Sequence[Span]) -> float:
    return min(span.start for span in spans)


def _users(spans: Sequence[Span]) -> list[str]:
    return sorted({span.user_id for span in spans if span.user_id})


def size_of(spans: Sequence[Span]) -> int:
    return _size(spans, _dumped(spans))


def _size(spans: Sequence[Span], part: bytes) -> int:
    return max(len(part), len(spans) * _LEAST_BYTES_A_SPAN)
