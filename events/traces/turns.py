"""A turn's fields, from its own span and those around it."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from ...schemas.events import TurnCompleted
from ...schemas.fields import ANONYMOUS
from ...schemas.traces import run_id_of
from ..salvage import salvage
from ..usage import CALL_FIELDS
from .calls import (
    Usage,
    counts_of,
    has_counts,
    model_calls,
    tool_calls,
    turn_usage,
    usage_of,
)
from .trace import LABELS, Span, Trace, in_order, name_of
from .values import agreed_variants

Fields = dict[str, Any]

_LABELS = frozenset(LABELS)
_DRAW = ("experiment", "variant", "epoch", "prompt_version", "experiments")
_OF_ONE_USER = ("group_id", "guest_id")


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

    @cached_property
    def stated(self) -> Usage:
        usages = [usage_of(span) for span in (self.head, *self.wrappers)]
        return next(filter(has_counts, usages), usages[0]) if self.head.role != "model" else {}

    @cached_property
    def calls(self) -> list[Usage]:
        return model_calls(self.trace, [self.head, *self.own])

    @cached_property
    def told_tool_calls(self) -> list[Fields]:
        """From the messages that go furthest."""
        # A module's calls also tell of the tool by which it answers.
        calls = [] if self._outermost("module") else self._main_calls
        spans = [self.head, *self.wrappers, *calls]
        told = (span.said.get("tool_calls", []) for span in spans)
        return max(told, key=lambda calls: (len(calls), sum("result" in c for c in calls)))

    def turn(self) -> TurnCompleted:
        head = self.head
        fields: Fields = {}
        for span in reversed((head, *self.wrappers)):
            fields |= {name: each for name, each in span.said.items() if name not in CALL_FIELDS}
        fields |= self.labels | self._texts() | self._gathered()
        fields |= self._status(fields)
        if "model_calls" in fields:
            fields |= self.stated
        else:
            fields |= self._usage()
        if not fields.setdefault("user_id", fields.get("guest_id")):
            fields |= {"user_id": ANONYMOUS} | dict.fromkeys(
                ("experiment", "variant", "experiments")
            )
        fields["time"] = datetime.fromtimestamp(head.start, UTC)
        fields.setdefault("run_id", run_id_of(self.trace.id, head.id))
        return salvage(TurnCompleted, fields | {"trace_id": self.trace.id, "span_id": head.id})[0]

    @cached_property
    def labels(self) -> Fields:
        """From its own span, then those above, its resource, and what those below agree on."""
        head, above = self.head, list(self.trace.above(self.head))
        layers = [head.said]
        for span in above:
            # Another agent shares its user and thread, but not its name or its variant.
            private = ("agent", *_DRAW) if span in self.outer_turns else ()
            is_foreign = span.role in ("agent", "workflow") and span not in self.wrappers
            private += ("agent",) if is_foreign else ()
            layers.append({k: each for k, each in span.said.items() if k not in private})
        layers += [head.shared, *(span.shared for span in above), self._agreed()]
        labels: Fields = {}
        layers = list(filter(None, layers))
        for layer in layers:
            foreign = _DRAW if _differ(layer, labels, "experiment") else ()
            foreign += _OF_ONE_USER if _differ(layer, labels, "user_id") else ()
            for name in _LABELS.intersection(layer).difference(foreign, labels):
                labels[name] = layer[name]
            if "tags" in layer:
                labels["tags"] = layer["tags"] | labels.get("tags", {})
        labels.setdefault("agent", head.source if head.role == "model" else name_of(head.name))
        variants: Fields = {}
        for layer in (labels, *layers):
            variants |= {id: each for id, each in _variants(layer) if id not in variants}
        # A flag that is named for the agent comes from our own flag route, with the experiment.
        if sets := [span.flag_set for span in (head, *above, *self.own) if span.flag_set]:
            if labels["agent"] in variants:
                variants.setdefault(sets[0], variants.pop(labels["agent"]))
            if labels.get("experiment") == labels["agent"]:
                labels["experiment"] = sets[0] if "variant" in labels else None
        if variants and not (labels.get("experiment") and "variant" in labels):
            labels["experiment"], labels["variant"] = next(iter(variants.items()))
        return labels | {"experiments": variants if len(variants) > 1 else None}

    def _agreed(self) -> Fields:
        if all(_LABELS.isdisjoint(each.said) for each in self.own):
            return {}
        names = set(LABELS) - {"experiments"} - ({"agent"} if self.head.role == "agent" else set())
        values = {
            name: {each.said[name] for each in self.own if name in each.said} for name in names
        }
        if len(values["experiment"]) > 1:
            values["variant"].clear()
        if len(values["user_id"]) > 1:
            values |= {name: set() for name in _OF_ONE_USER}
        variants = agreed_variants(pair for each in self.own for pair in _variants(each.said))
        agreed = {name: each.pop() for name, each in values.items() if len(each) == 1}
        return agreed | {"experiments": variants}

    def _usage(self) -> Usage:
        stated, calls = self.stated, self.calls
        # Some frameworks give the last step's counts in place of the sum.
        if has_counts(stated) and sum(counts_of(calls)) > sum(counts_of([stated])):
            stated = {name: stated[name] for name in stated.keys() & {"model", "cost_usd"}}
        return turn_usage(stated, calls, model_calls(self.trace, self.nested), self.own)

    @cached_property
    def _main_calls(self) -> list[Span]:
        """The model calls that no tool made."""
        tools = {span for span in self.own if span.role == "tool"}
        calls = (span for span in (self.head, *self.own) if span.role == "model")
        return in_order(span for span in calls if tools.isdisjoint(self.trace.above(span)))

    def _outermost(self, role: str) -> list[Span]:
        """Without those inside a tool."""
        if not (holders := {s for s in (self.head, *self.own) if s.role in (role, "tool")}):
            return []
        found = (span for span in holders if holders.isdisjoint(self.trace.above(span)))
        return in_order(span for span in found if span.role == role)

    def _texts(self) -> Fields:
        calls = self._main_calls
        modules = self._outermost("module")
        sources = [span.said for span in (self.head, *self.wrappers, *modules[:1], *calls)]
        texts = {"input": _unwrapped([said["input"] for said in sources if said.get("input")])}
        # A later call may follow up with a question of the framework's, as when it tries again.
        opening = [span.said for span in (self.head, *self.wrappers, *(modules or calls)[:1])]
        asked = opening + [said for said in sources if said.get("input") == texts["input"]]
        texts["history"] = next((said["history"] for said in asked if "history" in said), None)
        # An earlier call's text is no answer, if the last one failed or called a tool.
        last = sorted(calls, key=lambda span: span.end)[-1:]
        if last:
            last += self.trace.below(last[0], lambda span: span.role != "model")
        last = modules[-1:] or [span for span in last if span.role == "model"]
        answers = (span.said for span in (self.head, *self.wrappers, *last))
        texts["output"] = _unwrapped([said["output"] for said in answers if "output" in said])
        return texts

    def _gathered(self) -> Fields:
        below = [span.said for span in in_order(self.own)]
        stated = [span.said for span in (self.head, *self.wrappers)]
        retrieved = [text for said in below for text in said.get("contexts", ())]
        contexts = next((said["contexts"] for said in stated if "contexts" in said), None)
        variables: Fields = {}
        for said in (*below, *reversed(stated)):
            variables |= said.get("variables", {})
        return {
            "contexts": list(dict.fromkeys(retrieved)) or None if contexts is None else contexts,
            "tool_calls": tool_calls(self.trace, self.own, self.told_tool_calls) or None,
            "variables": variables or None,
            "trimmed": any(said.get("trimmed") for said in stated + below),
        }

    def _status(self, fields: Fields) -> Fields:
        if "status" in fields:
            return {}
        calls = self._main_calls
        # A pause may be marked only on the step that asked for it.
        last = calls[-1] if calls else self.head
        paused = (span for span in self.own if span.said.get("status") == "interrupted")
        if any(not self._ran_its_tools(span) for span in paused if span.start >= last.start):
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


def _differ(layer: Fields, labels: Fields, name: str) -> bool:
    return name in layer and layer[name] != labels.get(name, layer[name])


def _variants(said: Fields) -> list[tuple[str, str]]:
    """Each experiment that is named with a variant."""
    listed = said.get("experiments") or {}
    pairs = [(said.get("experiment"), said.get("variant")), *listed.items()]
    return [(id, variant) for id, variant in pairs if id and variant]
