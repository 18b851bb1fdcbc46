"""The spans of one trace that have come so far, as a tree."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from hashlib import md5
from operator import attrgetter
from typing import Any

from msgspec import Struct, to_builtins
from pydantic_core import to_jsonable_python

from ...schemas.events import TurnCompleted
from ...schemas.fields import is_placeholder
from ...schemas.traces import PART_FIELDS, Role, SpanTraced
from ..usage import CALL_FIELDS

# What a span or a resource may say for all the turns below it.
LABELS = (
    *("agent", "user_id", "experiment", "variant", "epoch", "prompt_version", "kind"),
    *("thread_id", "message_id", "parent_message_id", "environment"),
    *("group_id", "guest_id", "experiments", "shadow_of"),
)
_KEPT_WHEN_USED = frozenset((*LABELS, *CALL_FIELDS))
DEEPEST = 200
_DEFAULTS = {name: TurnCompleted.model_fields[name].default for name in sorted(PART_FIELDS)}
_fields_of = attrgetter(*_DEFAULTS)
_times = attrgetter("start", "end", "id")
_NESTED = frozenset(("model_calls", "history", "tool_calls", "variables"))


class Span(Struct, eq=False, omit_defaults=True, gc=False):
    id: str
    parent_id: str | None
    role: Role
    name: str = ""
    source: str = ""
    # In Unix seconds: by its own clock, and when it was stored, by ours.
    start: float = 0
    end: float = 0
    arrived: float = 0
    # What it and its resource say of the turn.
    said: dict[str, Any] = {}
    shared: dict[str, Any] = {}
    is_sum: bool = False
    flag_set: str | None = None
    only_agents: list[str] | None = None
    # The MD5 of its output, which outlasts the text and tells a wrapper from a second answer.
    answer: str | None = None
    # It is a stored turn's own span; it has gone into a turn or a count.
    is_stored: bool = False
    is_used: bool = False

    def use(self) -> None:
        self.is_used = True
        self.said = {name: each for name, each in self.said.items() if name in _KEPT_WHEN_USED}

    @property
    def user_id(self) -> str | None:
        return self.said.get("user_id") or self.shared.get("user_id")

    @property
    def says_all(self) -> bool:
        return self.role == "agent" and says_all(self.shared | self.said)


def says_all(said: Mapping[str, Any]) -> bool:
    """Whether these fields have a turn's user, text and usage."""
    return (
        not is_placeholder(str(said.get("user_id") or ""))
        and bool(said.get("input"))
        and (said.get("output") is not None or said.get("status", "ok") != "ok")
        and "input_tokens" in said
        and "output_tokens" in said
    )


def name_of(span_name: str) -> str:
    return span_name.removeprefix("invoke_agent ").removeprefix("invoke_workflow ") or span_name


def span_from(event: SpanTraced | TurnCompleted, arrived: float) -> Span:
    if isinstance(event, SpanTraced):
        span = Span(event.span_id, event.parent_span_id, event.role, event.name, event.source)
        if event.part:
            span.said = _stated(event.part.items())
        if event.resource:
            span.shared = _stated(event.resource.items())
        span.is_sum, span.flag_set = event.is_sum, event.flag_set
        span.only_agents = event.only_agents
    else:
        span = Span(event.span_id or "", None, "agent", event.agent, event.agent)
        span.said = _stated(zip(_DEFAULTS, _fields_of(event), strict=True))
    if event.trimmed:
        span.said["trimmed"] = True
    span.start = event.time.timestamp() if event.time else arrived
    span.end, span.arrived = span.start + (event.latency_ms or 0) / 1000, arrived
    if output := span.said.get("output"):
        span.answer = md5(output.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return span


def _stated(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The fields that are not at their default, as JSON."""
    said = {name: each for name, each in pairs if each is not None and each != _DEFAULTS[name]}
    for name in _NESTED.intersection(said):
        said[name] = to_jsonable_python(
            said[name], by_alias=False, exclude_none=True, inf_nan_mode="null", fallback=to_builtins
        )
    return said


def in_order(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=_times)


class Trace:
    """Every walk is in the order of the spans' own times, whatever the order that they came in."""

    def __init__(self, id: str, spans: Iterable[Span]) -> None:
        self.id = id
        self.spans: dict[str, Span] = {}
        for span in spans:
            first = self.spans.setdefault(span.id, span)
            if first.is_stored:
                # It may have stood in for this one.
                first.parent_id = first.parent_id or span.parent_id
        self._children: dict[str | None, list[Span]] = defaultdict(list)
        ordered = in_order(self.spans.values())
        for span in ordered:
            self._children[span.parent_id].append(span)
        self._above: dict[str | None, tuple[Span, ...]] = {}
        self.tops: list[Span] = []
        reached: set[Span] = set()
        for span in sorted(ordered, key=lambda each: each.parent_id in self.spans):
            if span not in reached:
                self._add_top(span, reached)

    def _add_top(self, top: Span, reached: set[Span]) -> None:
        if top.parent_id in self.spans:
            # Its parents form a circle, or a chain too long to follow.
            self._children[top.parent_id].remove(top)
            top.parent_id = None
        self.tops.append(top)
        level = [top]
        for _ in range(DEEPEST):
            reached.update(level)
            if not (level := [each for s in level for each in self._children.get(s.id, ())]):
                break

    def adopt(self, parent: Span, orphans: list[Span]) -> None:
        self.spans[parent.id], self._children[parent.id] = parent, orphans
        for span in orphans:
            span.parent_id = parent.id
        self._above.clear()

    def above(self, span: Span) -> tuple[Span, ...]:
        """The nearest first."""
        if (id := span.parent_id) not in self._above:
            parent = id and self.spans.get(id)
            self._above[id] = (parent, *self.above(parent)) if parent else ()
        return self._above[id]

    def top_of(self, span: Span) -> Span:
        return (self.above(span) or [span])[-1]

    def outside(self, holders: Set[Span], spans: Iterable[Span]) -> list[Span]:
        """Those that none of the holders stands over."""
        return in_order(
            [s for s in spans if holders.isdisjoint(self.above(s))] if holders else spans
        )

    def below(self, span: Span, ends: Callable[[Span], bool] | None = None) -> list[Span]:
        """Parents before their children. A span that `ends` is listed without its own."""
        found = list(self._children.get(span.id, ()))
        for each in found:
            if not (ends and ends(each)):
                found += self._children.get(each.id, ())
        return found
