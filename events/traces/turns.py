"""A turn's fields, from its own span and those around it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter
from typing import Any

from ...schemas.events import TurnCompleted
from ...schemas.fields import ANONYMOUS
from ...schemas.traces import run_id_of
from ..salvage import salvage
from ..usage import CALL_FIELDS
from .calls import (
    Usage,
    has_counts,
    model_calls,
    tool_calls,
    turn_usage,
    usage_of,
)
from .trace import LABELS, Span, Trace, in_order, name_of
from .values import agreed_variants

Fields = dict[str, Any]

_LABELS = frozenset(LABELS) - {"experiments"}
_DRAW = ("experiment", "variant", "epoch", "prompt_version", "experiments")
_OF_ONE_USER = ("group_id", "guest_id")
# Where a span has another value for the label, these say nothing of the turn.
_DEPENDANTS = (("experiment", _DRAW), ("user_id", _OF_ONE_USER))


@dataclass
class Draft:
    """The spans that make one turn. It must be read before any of them is used up."""

    trace: Trace
    head: Span
    # Below the head, without the turns inside it; and those turns' spans.
    own: list[Span]
    nested: list[Span]
    # Those around this turn alone, the nearest first; and every span above that is another turn.
    wrappers: list[Span]
    outer_turns: set[Span]

    def __post_init__(self) -> None:
        # What is said of the turn as a whole, the nearest first.
        self._whole = [span.said for span in (self.head, *self.wrappers)]
        self._by_role: dict[str, list[Span]] = defaultdict(list)
        for span in (self.head, *self.own):
            self._by_role[span.role].append(span)

    @cached_property
    def stated(self) -> Usage:
        if self.head.role == "model":
            return {}
        return usage_of(next(filter(has_counts, self._whole), self.head.said))

    @cached_property
    def calls(self) -> list[Usage]:
        return model_calls(self.trace, self._by_role["model"])

    @property
    def nested_calls(self) -> list[Usage]:
        return model_calls(self.trace, self.nested)

    @cached_property
    def told_tool_calls(self) -> list[Fields]:
        """From the messages that go furthest."""
        # A module's calls also tell of the tool by which it answers.
        calls = [] if self._modules() else [span.said for span in self._main_calls]
        told = [said["tool_calls"] for said in self._whole + calls if "tool_calls" in said]
        return max(told, key=_reach) if told else []

    def turn(self) -> TurnCompleted:
        head = self.head
        fields: Fields = {}
        for said in reversed(self._whole):
            fields |= said
        for name in CALL_FIELDS:
            fields.pop(name, None)
        fields |= self.labels
        fields |= self._texts()
        fields |= self._gathered()
        fields |= self._status(fields)
        if "model_calls" in fields:
            fields |= self.stated
        else:
            fields |= turn_usage(self.stated, self.calls, self.nested_calls, self.own)
        if not fields.setdefault("user_id", fields.get("guest_id")):
            fields |= {"user_id": ANONYMOUS} | dict.fromkeys(
                ("experiment", "variant", "experiments")
            )
        fields["time"] = datetime.fromtimestamp(head.start, UTC)
        fields.setdefault("run_id", run_id_of(self.trace.id, head.id))
        fields["trace_id"], fields["span_id"] = self.trace.id, head.id
        return salvage(TurnCompleted.__pydantic_validator__.validate_python, fields)[0]

    @cached_property
    def labels(self) -> Fields:
        """From its own span, then those above, its resource, and what those below agree on."""
        head, above = self.head, self.trace.above(self.head)
        shared = [span.shared for span in (head, *above)]
        layers = [
            *filter(None, (head.said, *map(self._handed_down, above), *shared, self._agreed()))
        ]
        labels: Fields = {}
        for layer in layers:
            names = _LABELS.difference(labels)
            for label, dependants in _DEPENDANTS if labels else ():
                if label in layer and layer[label] != labels.get(label, layer[label]):
                    names = names.difference(dependants)
            for name in names.intersection(layer):
                labels[name] = layer[name]
            if "tags" in layer:
                labels["tags"] = layer["tags"] | labels.get("tags", {})
        if "agent" not in labels:
            labels["agent"] = head.source if head.role == "model" else name_of(head.name)
        variants: Fields = {}
        for layer in (labels, *layers):
            for experiment, variant in dict(_variants(layer)).items():
                variants.setdefault(experiment, variant)
        # A flag that is named for the agent comes from our own flag route, with the experiment.
        if sets := [span.flag_set for span in (head, *above, *self.own) if span.flag_set]:
            if labels["agent"] in variants:
                variants.setdefault(sets[0], variants.pop(labels["agent"]))
            if labels.get("experiment") == labels["agent"]:
                labels["experiment"] = sets[0] if "variant" in labels else None
        if variants and not (labels.get("experiment") and "variant" in labels):
            labels["experiment"], labels["variant"] = next(iter(variants.items()))
        labels["experiments"] = variants if len(variants) > 1 else None
        return labels

    def _handed_down(self, span: Span) -> Fields:
        """Another agent shares its user and thread, but not its name or its variant."""
        private = ("agent", *_DRAW) if span in self.outer_turns else ()
        if span.role in ("agent", "workflow") and span not in self.wrappers:
            private += ("agent",)
        return {name: each for name, each in span.said.items() if name not in private}

    def _agreed(self) -> Fields:
        values: dict[str, set[Any]] = defaultdict(set)
        variants: list[tuple[str, str]] = []
        for span in self.own:
            for name in _LABELS.intersection(span.said):
                values[name].add(span.said[name])
            variants += _variants(span.said)
        if not (values or variants):
            return {}
        if self.head.role == "agent":
            values["agent"].clear()
        if len(values["experiment"]) > 1:
            values["variant"].clear()
        if len(values["user_id"]) > 1:
            values |= {name: set() for name in _OF_ONE_USER}
        agreed = {name: each.pop() for name, each in values.items() if len(each) == 1}
        return agreed | {"experiments": agreed_variants(variants)}

    @cached_property
    def _main_calls(self) -> list[Span]:
        """The model calls that no tool made."""
        return self.trace.outside(set(self._by_role["tool"]) - {self.head}, self._by_role["model"])

    def _modules(self) -> list[Span]:
        """The outermost, and none inside a tool."""
        modules = self._by_role["module"]
        return modules and self.trace.outside({*modules, *self._by_role["tool"]}, modules)

    def _texts(self) -> Fields:
        calls, modules = self._main_calls, self._modules()
        sources = self._whole + [span.said for span in modules[:1] + calls]
        question = _unwrapped([said["input"] for said in sources if said.get("input")])
        # A later call may follow up with a question of the framework's, as when it tries again.
        opening = len(self._whole) + 1
        histories = [
            said["history"]
            for place, said in enumerate(sources)
            if "history" in said and (place < opening or said.get("input") == question)
        ]
        last = modules[-1:]
        if calls and not modules:
            # An earlier call's text is no answer, if the last one failed or called a tool.
            call = max(reversed(calls), key=attrgetter("end"))
            below = self.trace.below(call, lambda span: span.role != "model")
            last = [call, *(span for span in below if span.role == "model")]
        answers = self._whole + [span.said for span in last]
        return {
            "input": question,
            "history": histories[0] if histories else None,
            "output": _unwrapped([said["output"] for said in answers if "output" in said]),
        }

    def _gathered(self) -> Fields:
        retrieved, variables, trimmed = [], {}, False
        for span in (*in_order(self.own), *reversed(self.wrappers), self.head):
            retrieved += span.said.get("contexts", ())
            variables |= span.said.get("variables", {})
            trimmed = trimmed or "trimmed" in span.said
        stated = [said["contexts"] for said in self._whole if "contexts" in said]
        return {
            "contexts": stated[0] if stated else list(dict.fromkeys(retrieved)) or None,
            "tool_calls": tool_calls(self.trace, self.own, self.told_tool_calls) or None,
            "variables": variables or None,
            "trimmed": trimmed,
        }

    def _status(self, fields: Fields) -> Fields:
        if "status" in fields:
            return {}
        calls = self._main_calls
        # A pause may be marked only on the step that asked for it.
        last = calls[-1] if calls else self.head
        for span in self.own:
            is_paused = span.said.get("status") == "interrupted" and span.start >= last.start
            if is_paused and not self._ran_its_tools(span):
                return {"status": "interrupted"}
        # A span may not know that its model's failure was its own.
        is_unanswered = self.head.role in ("step", "module") or fields["output"] is None
        if is_unanswered and last.said.get("status") == "error":
            return {"status": "error", "error": last.said.get("error")}
        return {}

    def _ran_its_tools(self, call: Span) -> bool:
        asked = sum("result" not in each for each in call.said.get("tool_calls", ()))
        ran = sum(span.role == "tool" and span.start >= call.start for span in self.own)
        return call.role == "model" and 0 < asked <= ran


def _unwrapped(texts: list[str]) -> str | None:
    """The first, unless it is JSON around another, such as an object around a model's answer."""
    if not (texts and texts[0].startswith(("{", "["))):
        return texts[0] if texts else None
    inside = (each for each in texts if each and json.dumps(each, ensure_ascii=False) in texts[0])
    return next(inside, texts[0])


def _reach(calls: list[Fields]) -> tuple[int, int]:
    return len(calls), sum("result" in each for each in calls)


def _variants(said: Fields) -> list[tuple[str, str]]:
    """Each experiment that is named with a variant."""
    pairs = [(said.get("experiment"), said.get("variant")), *said.get("experiments", {}).items()]
    return [(id, variant) for id, variant in pairs if id and variant]
