"""Which spans of a trace are turns, and when each has waited long enough."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from ...schemas.durations import HOUR
from ...schemas.events import TurnCompleted
from ...schemas.fields import ANONYMOUS
from ...schemas.traces import run_id_of
from ..notices import Cause, Notice
from .calls import add_up
from .trace import Span, Trace
from .turns import Draft

# Exporters send what has ended every 5 seconds.
GRACE_SECONDS = 10
# For a model call whose parent has not come, since a slow tool may be running.
LONG_WAIT_SECONDS = 900
# How long a trace is remembered, so that a late span is known for one.
MEMORY_SECONDS = HOUR

_arrival = attrgetter("arrived")


class StoredRun(NamedTuple):
    """A run that names the trace."""

    run_id: str
    span_id: str | None
    labels: dict[str, str]
    answer: str | None


@dataclass
class Assembly:
    turns: list[TurnCompleted] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    # What to assemble from next time, and when that is, if anything still waits.
    spans: list[Span] = field(default_factory=list)
    due: float | None = None
    is_eager: bool = False


def assemble(
    trace_id: str,
    spans: Iterable[Span],
    runs: Sequence[StoredRun] = (),
    complete_at: float = 0,
    experimenting: Container[str] = (),
) -> Assembly:
    """Every span that was sent before `complete_at` is among these. The agents that are
    `experimenting` have a running experiment, so their turns should have a variant."""
    spans = list(spans)
    trace, is_reported = (
        _with_runs(trace_id, spans, runs) if runs else (Trace(trace_id, spans), False)
    )
    assembler = _Assembler(trace, complete_at, experimenting, is_reported)
    assembler.assemble({run.labels.get("user_id", ANONYMOUS) for run in runs})
    forgotten = max(map(_arrival, spans), default=0) - MEMORY_SECONDS
    assembler.result.spans = [
        span for span in trace.spans.values() if not span.is_used or span.arrived > forgotten
    ]
    return assembler.result


def _with_runs(trace_id: str, spans: list[Span], runs: Sequence[StoredRun]) -> tuple[Trace, bool]:
    """The trace, with its stored turns marked; and whether its sender has reported one itself."""
    stored = {span.id for span in spans if span.is_stored}
    ours = [
        run
        for run in runs
        if run.span_id in stored or run.run_id == run_id_of(trace_id, run.span_id)
    ]
    trace = Trace(trace_id, spans + _stand_ins(ours, spans))
    our_ids = {run.run_id for run in ours}
    for run in runs:
        if (span := trace.spans.get(run.span_id or "")) and (
            run.run_id in our_ids or span.role == "agent"
        ):
            span.is_stored = True
    return trace, len(ours) < len(runs)


def _stand_ins(runs: Sequence[StoredRun], spans: list[Span]) -> list[Span]:
    """For the stored turns that are missing parents."""
    missing = {span.parent_id for span in spans} - {span.id for span in spans}
    return [
        Span(run.span_id, None, "agent", said=dict(run.labels), answer=run.answer, is_used=True)
        for run in runs
        if run.span_id and run.span_id in missing
    ]


def _shadows_beside_live_turns(trace: Trace) -> set[Span]:
    """The outermost span of each. It is a turn of its own, and no part of one around it."""
    if not (marked := {span for span in trace.spans.values() if "shadow_of" in span.said}):
        return set()
    outermost = set(trace.outside(marked, marked))
    live = set(trace.spans.values()).difference(outermost, *map(trace.below, outermost))
    return outermost if any(span.role in ("agent", "workflow", "model") for span in live) else set()


class _Assembler:
    def __init__(
        self, trace: Trace, complete_at: float, experimenting: Container[str], is_reported: bool
    ) -> None:
        self._trace, self._complete_at = trace, complete_at
        self._experimenting, self._is_reported = experimenting, is_reported
        self.result = Assembly()
        self._shadows = _shadows_beside_live_turns(trace)
        self._heads = set(filter(self._is_head, trace.spans.values()))
        # For each head, the spans below it, and the heads that those lead to.
        self._own: dict[Span, list[Span]] = {}
        self._inner: dict[Span, list[Span]] = {}
        for head in self._heads:
            below = trace.below(head, self._heads.__contains__)
            self._own[head] = [span for span in below if span not in self._heads]
            self._inner[head] = [s for s in below if s in self._heads and s not in self._shadows]
        self._wrappers = set(filter(self._is_wrapper, self._heads))

    def assemble(self, with_runs: set[str]) -> None:
        made: list[tuple[Draft, TurnCompleted | None]] = []
        for head in sorted(self._heads, key=attrgetter("start", "id")):
            if head in self._wrappers and not head.is_stored:
                continue
            if self._is_told(draft := self._draft(head)):
                made.append((draft, None))
            elif self._is_ready(draft):
                made.append((draft, draft.turn()))
        # All are read before any is used up, since a turn draws on the spans of others.
        for draft, turn in made:
            self._finish(draft, turn)
        if not (self._is_reported or self._heads.issuperset(self._trace.tops)):
            self._imply_turns(with_runs)

    def _is_head(self, span: Span) -> bool:
        if span.is_stored or span.role == "agent" or span in self._shadows:
            return True
        if span.role != "workflow" or self._is_reported:
            return False
        above = {each.role for each in self._trace.above(span)}
        return "agent" not in above and ("agent" in span.said or "workflow" not in above)

    def _is_wrapper(self, head: Span) -> bool:
        """It calls no model itself, and adds no answer to those of the agents inside."""
        inner = self._inner[head]
        if not inner or any(span.role == "model" for span in self._own[head]):
            return False
        if head.answer is None:
            return True
        repeats = any(span.answer == head.answer for span in self._trace.below(head))
        if len(inner) > 1:
            return repeats and head.role != "agent"
        is_other = head.said.get("agent") not in (None, inner[0].said.get("agent"))
        return repeats or not (head.role == "agent" and is_other)

    def _draft(self, head: Span) -> Draft:
        above = [span for span in self._trace.above(head) if span in self._heads]
        wrappers = []
        for below, span in zip([head, *above], above, strict=False):
            if span not in self._wrappers or self._inner[span] != [below]:
                break
            wrappers.append(span)
        own = self._own.get(head)
        own = self._live_below(head) if own is None else own
        inner = self._inner.get(head, []) if "input_tokens" in head.said else []
        nested = [span for each in inner for span in (each, *self._trace.below(each))]
        return Draft(self._trace, head, own, nested, wrappers, set(above) - self._wrappers)

    def _live_below(self, span: Span) -> list[Span]:
        below = self._trace.below(span, self._shadows.__contains__)
        return [each for each in below if each not in self._shadows]

    def _is_told(self, draft: Draft) -> bool:
        """A stored run tells of this turn: its own, a wrapper's, or one implied in its absence."""
        implied = [s for s in self._inner[draft.head] if s.role not in ("agent", "workflow")]
        return any(span.is_stored for span in (draft.head, *draft.wrappers, *implied))

    def _is_ready(self, draft: Draft) -> bool:
        if any(span.says_all for span in (draft.head, *draft.wrappers)):
            if self._lacks_nothing(draft):
                return True
            self.result.is_eager = True
        return self._has_passed(draft.head.arrived + GRACE_SECONDS)

    def _lacks_nothing(self, draft: Draft) -> bool:
        """Nothing shows that a span which would change the turn is still on its way."""
        head, calls = draft.head, draft.calls
        if (calls or head.is_sum) and not add_up(calls + draft.nested_calls, draft.stated):
            return False
        if head.is_sum:
            answered = sum("result" in call for call in draft.told_tool_calls)
            if sum(span.role == "tool" for span in draft.own) < answered:
                return False
        if not self._trace.top_of(head).parent_id:
            return True
        return "variant" in draft.labels or draft.labels["agent"] not in self._experimenting

    def _has_passed(self, due: float) -> bool:
        if due > self._complete_at:
            self.result.due = min(due, self.result.due or due)
        return due <= self._complete_at

    def _finish(self, draft: Draft, turn: TurnCompleted | None) -> None:
        head, notices = draft.head, self.result.notices
        if turn is None:
            late = (span for span in (head, *draft.own) if not (span.is_used or span.is_stored))
            notices += [Notice(Cause.LATE_SPAN, span.source) for span in late]
        else:
            self.result.turns.append(turn)
            head.is_stored = True
            if turn.user_id == ANONYMOUS:
                notices.append(Notice(Cause.NO_USER, head.source))
            if turn.input is None or (turn.output is None and turn.status == "ok"):
                notices.append(Notice(Cause.NO_TEXT, head.source))
        for span in (head, *draft.own):
            span.use()

    def _imply_turns(self, with_runs: set[str]) -> None:
        """From the model calls that no agent or workflow stands over."""
        trace = self._trace
        latest = max(map(_arrival, trace.spans.values()), default=0)
        orphans: list[Span] = []
        has_calls = False
        for top in list(trace.tops):
            spans = [top, *self._live_below(top)]
            if self._heads.isdisjoint(spans):
                for head, called_at in self._implied_heads(spans):
                    has_calls = True
                    if not self._is_whole(head):
                        orphans.append(head)
                    elif self._has_passed(max(head.arrived, called_at) + GRACE_SECONDS):
                        self._finish(draft := self._draft(head), draft.turn())
        if orphans and self._has_passed(latest + LONG_WAIT_SECONDS):
            self._adopt(orphans, with_runs | {turn.user_id for turn in self.result.turns})
        if not (has_calls or with_runs or self._heads):
            self._note_no_turn(latest)

    def _implied_heads(self, spans: list[Span]) -> list[tuple[Span, float]]:
        """The outermost spans that name a user, or else the top; and when a call first came."""
        calls = [span for span in spans if span.role == "model" and not span.is_used]
        has_many_users = len({span.said.get("user_id") for span in calls} - {None}) > 1
        heads: dict[Span, float] = {}
        unnamed = []
        for call in calls:
            chain = [*([call] if has_many_users else []), *self._trace.above(call)]
            if named := [span for span in chain if "user_id" in span.said]:
                heads[named[-1]] = min(call.arrived, heads.get(named[-1], call.arrived))
            else:
                unnamed.append(call.arrived)
        return list(heads.items()) or ([(spans[0], min(unnamed))] if unnamed else [])

    def _is_whole(self, head: Span) -> bool:
        """No span that is yet to come is likely to be this turn's own."""
        if head.parent_id is None:
            return True
        if head.role == "model" or "user_id" not in head.said:
            return not self._trace.top_of(head).parent_id
        # A user who is named on every span marks no turn's edge.
        is_handed_down = any("user_id" in span.said for span in self._trace.below(head))
        return head.parent_id in self._trace.spans or not is_handed_down

    def _adopt(self, orphans: list[Span], with_runs: set[str]) -> None:
        """Each user's calls make one turn, under the id of the parent that never came, unless
        they may be the rest of a turn that is stored."""
        by_user: dict[str | None, list[Span]] = defaultdict(list)
        for span in orphans:
            by_user[span.said.get("user_id")].append(span)
        if None in by_user and len(by_user) == 2:
            by_user = {None: orphans}
        for user, spans in by_user.items():
            is_late = bool(with_runs & {user, ANONYMOUS} if user else with_runs)
            head = first = spans[0]
            if first.parent_id not in self._trace.spans and not is_late:
                head = Span(first.parent_id or "", None, "step", first.source, first.source)
                head.start, head.arrived, head.shared = first.start, first.arrived, first.shared
                self._trace.adopt(head, spans)
            for draft in map(self._draft, spans if is_late else [head]):
                self._finish(draft, None if is_late else draft.turn())

    def _note_no_turn(self, latest: float) -> None:
        tops = self._trace.tops
        if any(span.is_used for span in self._trace.spans.values()) or not tops:
            return
        has_root = any(top.parent_id is None for top in tops)
        if self._has_passed(latest + (GRACE_SECONDS if has_root else LONG_WAIT_SECONDS)):
            self.result.notices.append(Notice(Cause.NO_TURN, tops[0].source))
            # Only the mark is set: a turn that comes late may still draw on what it says.
            tops[0].is_used = True
