"""Takes erased users out of traces, and leaves the other users' spans as they are.

Digests remember each such trace, the spans that have gone and their parents. So a late or
repeated span goes too.
"""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from ...events.texts import TEXT_FIELDS, drop_texts
from ...events.traces.assembly import LONG_WAIT_SECONDS
from ...events.traces.owners import Claims, Fates, Owner, Stage
from ...events.traces.trace import Span
from ...schemas.events import Event, SpanRecorded
from ..database import Connection, as_json, rows
from ..events.erasure import remember_erased, which_are_erased
from ..kafka.outbox import record_id
from . import parts

_IDS = "ANY(%(ids)s::text[])"
_LISTED = "(trace_id, span_id) IN (SELECT r->>0, r->>1 FROM jsonb_array_elements(%s::jsonb) r)"


class Mention(NamedTuple):
    """What a span, or a turn, says of its place in a trace."""

    trace_id: str
    span_id: str | None
    user_id: str | None
    parent_span_id: str | None = None
    is_span: bool = False


async def traces_naming(db: Connection, user_id: str) -> list[str]:
    """Some have no turn. No index leads to them."""
    query = """
        SELECT trace_id FROM traces WHERE %(user)s = ANY(user_ids)
        UNION SELECT trace_id FROM spans WHERE user_id = %(user)s
    """
    return [each["trace_id"] for each in await rows(db, query, {"user": user_id})]


async def erase_from_traces(db: Connection, mentions: Sequence[Mention]) -> None:
    """For an erasure, while it holds up ingestion. It waits only where others' spans may come."""
    ids = {each.trace_id for each in mentions}
    await remember_erased(db, (("trace", id) for id in ids))
    live = await _live(db, ids, await parts.clock_time(db))
    traces = await _read(db, ids, mentions)
    stages = {
        id: Stage.DUE if id in live and traces[id].claims.serves_others else Stage.OVER
        for id in ids
    }
    await _release(db, await _scrub(db, traces, stages))


async def without_erased_spans(
    db: Connection, kept: list[Event], of_erased_users: Sequence[Event]
) -> list[Event]:
    """For a batch. What cannot be told yet is stored, and looked at again when its trace is due."""
    erased = list(_mentions(of_erased_users))
    await remember_erased(db, (("trace", each.trace_id) for each in erased))
    ids = await _marked(db, {each.trace_id for each in kept if isinstance(each, SpanRecorded)})
    ids |= {each.trace_id for each in erased}
    if not ids:
        return kept
    await parts.look_again(db, ids)
    traces = await _read(db, ids, erased + [m for m in _mentions(kept) if m.trace_id in ids])
    fates = await _scrub(db, traces, dict.fromkeys(ids, Stage.ARRIVING))
    admitted = []
    for event in kept:
        if isinstance(event, SpanRecorded) and (fate := fates.get(event.trace_id)):
            if event.span_id in fate.gone:
                continue
            if event.span_id in fate.without_text:
                drop_texts(event)
        admitted.append(event)
    return admitted


@asynccontextmanager
async def scrubbed(db: Connection, due: Collection[str], complete_at: float) -> AsyncIterator[None]:
    """Around the assembly of locked traces, so that no erased user's span makes a turn."""
    if not (ids := await _marked(db, due)):
        yield
        return
    live = await _live(db, ids, complete_at)
    stages = {id: Stage.DUE if id in live else Stage.OVER for id in ids}
    fates = await _scrub(db, await _read(db, ids, ()), stages)
    yield
    await _release(db, fates)


class _Trace(NamedTuple):
    claims: Claims
    # Taken out of their table, to be put back.
    waiting: list[Span]


def _mentions(events: Iterable[Event]) -> Iterable[Mention]:
    for event in events:
        if getattr(event, "trace_id", None):
            said = (getattr(event, name, None) for name in Mention._fields[:-1])
            yield Mention._make((*said, isinstance(event, SpanRecorded)))


async def _marked(db: Connection, ids: Collection[str]) -> set[str]:
    return {id for _, id in await which_are_erased(db, [("trace", id) for id in ids])}


async def _live(db: Connection, ids: Collection[str], time: float) -> set[str]:
    query = f"SELECT trace_id FROM traces WHERE trace_id = {_IDS} AND seen_at > to_timestamp(%(t)s)"
    found = await rows(db, query, {"ids": list(ids), "t": time - LONG_WAIT_SECONDS})
    return {each["trace_id"] for each in found}


async def _read(db: Connection, ids: Collection[str], more: Iterable[Mention]) -> dict[str, _Trace]:
    waiting = await parts.take_spans(db, ids)
    query = f"SELECT trace_id, span_id, user_id, parent_span_id FROM spans WHERE trace_id = {_IDS}"
    mentions = [
        *more,
        *(Mention(**each, is_span=True) for each in await rows(db, query, {"ids": list(ids)})),
        *(Mention(id, s.id, s.user_id, s.parent_id, True) for id in ids for s in waiting[id]),
    ]
    # Very many runs may share a constant for an id, which has no spans.
    with_spans = list({each.trace_id for each in mentions if each.is_span})
    query = f"SELECT DISTINCT trace_id, span_id, user_id FROM runs WHERE trace_id = {_IDS}"
    mentions += [Mention(**each) for each in await rows(db, query, {"ids": with_spans})]

    places = {(m.trace_id, id) for m in mentions for id in (m.span_id, m.parent_span_id, None)}
    keys = {_key(kind, *place) for place in places for kind in ("span", "parent")}
    keys |= {("user", each.user_id) for each in mentions if each.user_id}
    erased = await which_are_erased(db, keys)

    traces = {id: _Trace(Claims(), waiting[id]) for id in ids}
    for trace_id, span_id, user_id, parent, is_span in mentions:
        claims = traces[trace_id].claims
        if is_span and span_id:
            claims.parents[span_id] = parent or claims.parents.get(span_id)
        if user_id:
            claims.name(span_id, Owner.ERASED if ("user", user_id) in erased else Owner.OTHER)
    for trace_id, span_id in places:
        if _key("span", trace_id, span_id) in erased:
            traces[trace_id].claims.name(span_id, Owner.ERASED)
        if span_id and _key("parent", trace_id, span_id) in erased:
            traces[trace_id].claims.bereft.add(span_id)
    return traces


def _key(kind: str, trace_id: str, span_id: str | None) -> tuple[str, str]:
    return kind, record_id(trace_id, span_id or "")


async def _scrub(
    db: Connection, traces: dict[str, _Trace], stages: dict[str, Stage]
) -> dict[str, Fates]:
    fates = {id: trace.claims.fates(stages[id]) for id, trace in traces.items()}
    keys, left = [], {}
    for id, (claims, waiting) in traces.items():
        named = {span for span, owner in claims.named.items() if Owner.ERASED in owner}
        theirs = named | fates[id].gone
        parents = {claims.parents.get(span or "") for span in theirs} - theirs - {None}
        keys += [_key("span", id, each) for each in theirs]
        keys += [_key("parent", id, each) for each in parents]
        left[id] = [span for span in waiting if span.id not in fates[id].gone]
        for span in (each for each in left[id] if each.id in fates[id].without_text):
            span.said = {name: each for name, each in span.said.items() if name not in TEXT_FIELDS}
    await remember_erased(db, keys)
    await parts.replace_spans(db, left)
    if gone := [(id, span) for id, fate in fates.items() for span in fate.gone]:
        await db.execute(f"DELETE FROM spans WHERE {_LISTED}", [as_json(gone)])
    if shared := [(id, span) for id, fate in fates.items() for span in fate.without_text]:
        await db.execute(
            f"UPDATE spans SET input = NULL, output = NULL, error = NULL WHERE {_LISTED}"
            " AND num_nonnulls(input, output, error) > 0",
            [as_json(shared)],
        )
    return fates


async def _release(db: Connection, fates: dict[str, Fates]) -> None:
    """A trace is due again if a parent is awaited, and is forgotten if nothing is left of it."""
    await db.execute(
        f"""
        WITH awaited AS (
            UPDATE traces SET due_at = least(due_at, seen_at + make_interval(secs => %(wait)s + 1))
            WHERE trace_id = ANY(%(open)s::text[])
        )
        DELETE FROM traces WHERE trace_id = {_IDS}
            AND NOT EXISTS (SELECT FROM trace_parts WHERE trace_id = traces.trace_id)
        """,
        {
            "wait": LONG_WAIT_SECONDS,
            "open": [id for id, fate in fates.items() if fate.is_open],
            "ids": [id for id, fate in fates.items() if not fate.is_open],
        },
    )
