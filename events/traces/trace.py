"""The spans of one trace that have come so far, as a tree."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import md5
from operator import attrgetter
from typing import Any

from pydantic_core import to_jsonable_python

from ...schemas.events import TurnCompleted
from ...schemas.fields import is_placeholder
from ...schemas.traces import Role, SpanTraced
from ..usage import CALL_FIELDS

# What a span or a resource may say for all the turns below it.
LABELS = (
    *("agent", "user_id", "experiment", "variant", "epoch", "prompt_version", "kind"),
    *("thread_id", "message_id", "parent_message_id", "environment"),
    *("group_id", "guest_id", "experiments", "shadow_of"),
)
_KEPT_WHEN_USED = (*LABELS, *CALL_FIELDS)
DEEPEST = 200
# Without the time: only an event's own has been checked against the clock.
_DEFAULTS = {name: f.default for name, f in TurnCompleted.model_fields.items() if name != "time"}
_fields_of = attrgetter(*_DEFAULTS)
_times = attrgetter("start", "end", "id")
_NESTED = frozenset(("model_calls", "history", "tool_calls", "variables"))


@dataclass(slots=True, eq=False)
class Span:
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
    said: dict[str, Any] = field(default_factory=dict)
    shared: dict[str, Any] = field(default_factory=dict)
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
        self.said = {name: self.said[name] for name in _KEPT_WHEN_USED if name in self.said}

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
        span.said, span.shared = _stated(event.part), _stated(event.resource)
        span.is_sum, span.flag_set = event.is_sum, event.flag_set
        span.only_agents = event.only_agents
    else:
        span = Span(event.span_id or "", None, "agent", event.agent, event.agent)
        span.said = _stated(event)
    if event.trimmed:
        span.said["trimmed"] = True
    span.start = event.time.timestamp() if event.time else arrived
    span.end, span.arrived = span.start + (event.latency_ms or 0) / 1000, arrived
    if output := span.said.get("output"):
        span.answer = md5(output.encode(errors="replace"), usedforsecurity=False).hexdigest()
    return span


def _stated(part: TurnCompleted | None) -> dict[str, Any]:
    """The fields that are not at their default, as JSON."""
    pairs = zip(_DEFAULTS, _fields_of(part), strict=True) if part else ()
    said = {name: each for name, each in pairs if each is not None and each != _DEFAULTS[name]}
    for name in _NESTED.intersection(said):
        said[name] = to_jsonable_python(
            said[name], by_alias=False, exclude_none=True, inf_nan_mode="null"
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

    def above(self, span: Span) -> Iterator[Span]:
        """The nearest first."""
        for _ in range(DEEPEST):
            if (parent := self.spans.get(span.parent_id or "")) is None:
                return
            yield (span := parent)

    def below(self, span: Span, ends: Callable[[Span], bool] | None = None) -> list[Span]:
        """Parents before their children. A span that `ends` is listed without its own."""
        found = list(self._children.get(span.id, ()))
        for each in found:
            if not (ends and ends(each)):
                found += self._children.get(each.id, ())
        return found
