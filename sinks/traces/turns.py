"""Makes turns of the spans that have come, inside the transaction that will store them."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence

import structlog

from ...events.blanks import complete
from ...events.encoder import encode
from ...events.notices import Cause, Notice
from ...events.traces.assembly import Assembly, StoredRun, assemble
from ...events.traces.flat import with_its_calls
from ...events.traces.trace import Span, span_from
from ...policy.snapshot import Snapshot
from ...schemas.agents import Agents
from ...schemas.fields import MAX_EVENT_BYTES
from ...schemas.runs import Run, run_of
from ...schemas.traces import SpanTraced
from ..database import Connection, Row
from ..notices import add_notices
from . import parts
from .erasure import scrubbed
from .steps import used_steps

log = structlog.get_logger()


async def turns_on_arrival(
    db: Connection, spans: Sequence[SpanTraced], roots: Sequence[Run], snapshot: Snapshot
) -> list[Run]:
    """Keeps the spans, and returns the turns that need not wait."""
    if not (spans or roots):
        return []
    known = await parts.known_traces(db, {each.trace_id or "" for each in (*spans, *roots)})
    if not (spans or known):
        return list(roots)
    now = await parts.clock_time(db)
    traces: dict[str, list[Span]] = defaultdict(list)
    for event in spans:
        traces[event.trace_id].append(span_from(event, now))
    runs = await parts.runs_naming(db, traces.keys() - known)
    turns = []
    for root in roots:
        # The rows of such a turn and its steps tell all, so nothing else is kept of its trace.
        is_first = (id := root.trace_id or "") not in known and id not in runs
        if is_first and (turn := with_its_calls(root, traces[id]) if id in traces else root):
            turns.append(turn)
            traces.pop(id, None)
        else:
            traces[id].append(span_from(root, now))
    for id, steps in (await used_steps(db, runs, now)).items():
        traces[id][:0] = steps
    # A new trace that may be whole is assembled before it is written, and so is written once.
    new = {id: own for id, own in traces.items() if id not in known and _may_be_whole(own)}
    if rest := {id: own for id, own in traces.items() if id not in new}:
        eager = [each for each in await parts.add_spans(db, rest) if each["is_eager"]]
        turns += await _assemble_stored(db, eager, snapshot, complete_at=0)
    if new:
        assemblies = _assemble(new, runs, snapshot, complete_at=0)
        await parts.add_assembled(db, new, assemblies)
        turns += await _turns_of(db, assemblies.values())
    return turns


def _may_be_whole(spans: list[Span]) -> bool:
    return any(span.says_all for span in spans)


async def turns_due(db: Connection, snapshot: Snapshot, complete_at: float) -> list[Run] | None:
    """Of some traces that were due by a time up to which all is stored. None if there are none."""
    if not (due := await parts.lock_due(db, complete_at)):
        return None
    ids = [each["trace_id"] for each in due] if snapshot.erased_users else []
    async with scrubbed(db, ids, complete_at):
        return await _assemble_stored(db, due, snapshot, complete_at)


async def _assemble_stored(
    db: Connection, traces: list[Row], snapshot: Snapshot, complete_at: float
) -> list[Run]:
    sizes: dict[str, int] = {}
    room = parts.MOST_BYTES
    for trace in traces:
        if room > 0:
            sizes[trace["trace_id"]] = trace["bytes"]
            room -= trace["bytes"]
    if not sizes:
        return []
    waiting = await parts.take_spans(db, list(sizes))
    too_large = {id for id, size in sizes.items() if size > parts.MOST_BYTES}
    runs = await parts.runs_naming(db, list(sizes))
    assemblies = _assemble(
        {id: waiting[id] for id in sizes}, runs, snapshot, complete_at, too_large
    )
    await parts.put_back(db, assemblies)
    return await _turns_of(db, assemblies.values())


def _assemble(
    traces: dict[str, list[Span]],
    runs: dict[str, list[StoredRun]],
    snapshot: Snapshot,
    complete_at: float,
    too_large: Container[str] = (),
) -> dict[str, Assembly]:
    running = filter(snapshot.is_running, snapshot.experiments)
    experimenting = {agent for id in running for agent in snapshot.experiments[id].agents}
    assemblies = {}
    for id, spans in traces.items():
        notices = []
        source = next((span.source for span in spans if span.source), "unknown")
        if id in too_large:
            # Some of its calls would pass for all.
            spans = [each for each in spans if each.role in ("agent", "workflow")]
            notices = [Notice(Cause.TOO_LARGE, source)]
        # Its spans' texts together may be too long for a turn.
        may_need_trimming = 2 * parts.size_of(spans) > MAX_EVENT_BYTES
        try:
            assemblies[id] = assemble(id, spans, runs[id], complete_at, experimenting)
        except Exception as error:
            # One bad trace stops nothing. The error's text may quote a user's.
            log.error("a trace could not be assembled", trace=id, error=type(error).__name__)
            assemblies[id] = Assembly(notices=[Notice(Cause.NO_TURN, source)])
        _hold_to_their_keys(assemblies[id], spans, source)
        for turn in assemblies[id].turns:
            complete(turn)
            if may_need_trimming:
                encode(turn)
        assemblies[id].notices += notices if complete_at else []
    return assemblies


async def _turns_of(db: Connection, assemblies: Collection[Assembly]) -> list[Run]:
    await add_notices(db, (notice for each in assemblies for notice in each.notices))
    return [run_of(turn) for each in assemblies for turn in each.turns]


def _hold_to_their_keys(assembly: Assembly, spans: Sequence[Span], source: str) -> None:
    """A turn's agent may be known only now, from the name of its span or its service."""
    if not (held := {span.id: Agents.of(span.only_agents) for span in spans if span.only_agents}):
        return
    own = [t for t in assembly.turns if t.span_id not in held or t.agent in held[t.span_id]]
    assembly.notices += [Notice(Cause.OTHER_AGENT, source)] * (len(assembly.turns) - len(own))
    assembly.turns = own
