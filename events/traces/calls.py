"""A turn's model calls and tool calls, from the spans below its own."""

from collections import defaultdict, deque
from collections.abc import Sequence
from operator import ge
from typing import Any

from ..usage import CALL_FIELDS, COUNTS, total_usage
from .trace import Span, Trace, in_order

Usage = dict[str, Any]


def usage_of(said: dict[str, Any]) -> Usage:
    return {name: said[name] for name in CALL_FIELDS if name in said}


def counts_of(calls: Sequence[Usage]) -> tuple[int, int]:
    given = produced = 0
    for call in calls:
        given += call.get("input_tokens", 0)
        produced += call.get("output_tokens", 0)
    return given, produced


def has_counts(usage: Usage) -> bool:
    return "input_tokens" in usage or "output_tokens" in usage


def model_calls(trace: Trace, spans: Sequence[Span]) -> list[Usage]:
    """Each call once, though a framework and the model's client may both have made a span of it.

    The spans are some turn's, with parents before their children.
    """
    if not spans:
        return []
    ordered = in_order([span for span in spans if span.role == "model"])
    usages = _own_usages(trace, ordered)
    for twin in _twins(trace, ordered):
        del usages[twin]
    inside: dict[Span | None, list[Usage]] = {}
    for span in filter(usages.__contains__, reversed(spans)):
        own, inner = usages[span], inside.get(span)
        if inner and (not has_counts(own) or counts_of(inner) == counts_of([own])):
            found = inner if len(inner) > 1 else [own | inner[0]]
        elif span.said.get("status") == "error" and not has_counts(own):
            # A call that failed before it was counted, and was tried again, hides no cost.
            found = []
        else:
            found = [own]
        outer = _call_around(trace, span)
        inside.setdefault(outer if outer in usages else None, [])[:0] = found
    return inside.get(None, [])


def _call_around(trace: Trace, span: Span) -> Span | None:
    """A tool that runs while an answer streams is below that call, and no part of it."""
    for each in trace.above(span):
        if each.role in ("model", "tool"):
            return each
    return None


def _own_usages(trace: Trace, calls: list[Span]) -> dict[Span, Usage]:
    usages: dict[Span, Usage] = {}
    before: dict[Span, Usage] = {}
    for span in calls:
        usages[span] = total = usage_of(span.said)
        if (parent := trace.spans.get(span.parent_id or "")) and parent.role == "loop":
            earlier = before.get(parent, {})
            own = {n: total[n] - earlier[n] for n in COUNTS if n in total and n in earlier}
            if all(count > 0 for count in own.values()):
                usages[span] = total | own
            before[parent] = total
    return usages


def _twins(trace: Trace, calls: list[Span]) -> list[Span]:
    """Two libraries may each make a span of one call, side by side. The inner one has another
    name, the same counts, and begins and ends within the outer."""
    twins = []
    latest: dict[tuple[int, int], Span] = {}
    for span in calls:
        if not has_counts(span.said):
            continue
        outer = latest.setdefault(counts := counts_of([span.said]), span)
        is_within = outer.start < span.start and span.end < outer.end and outer.name != span.name
        if is_within and _is_one_model(outer, span) and outer not in trace.above(span):
            twins.append(span)
        elif span.end > outer.end:
            latest[counts] = span
    return twins


def _is_one_model(*spans: Span) -> bool:
    """One may have the name that was asked for, and the other that name with its date."""
    short, long = sorted((span.said.get("model", "") for span in spans), key=len)
    return long == short or long.startswith(f"{short}-20")


def turn_usage(stated: Usage, calls: list[Usage], nested: list[Usage], spans: list[Span]) -> Usage:
    """From what the turn's span states, its calls, and the calls of the turns inside it."""
    # Some frameworks give the last step's counts in place of the sum.
    if has_counts(stated) and sum(counts_of(calls)) > sum(counts_of([stated])):
        stated = {name: stated[name] for name in stated.keys() & {"model", "cost_usd"}}
    if nested and counts_of([stated]) == counts_of(calls + nested):
        # Those turns count theirs.
        stated = {"model": stated["model"]} if "model" in stated and calls else {}
    total = total_usage(calls)
    usage = total | stated
    if len({call.get("model") for call in calls} - {None}) > 1:
        usage.pop("model", None)
    if has_counts(stated) and not add_up(calls, stated):
        # Its own counts are never mixed with those of some of its calls.
        return ({"model": total["model"]} if "model" in total else {}) | {
            name: usage[name] for name in stated if name in usage
        }
    if len(calls) == 1 and has_counts(stated) and counts_of(calls) == counts_of([stated]):
        calls = [stated | calls[0]]
    if calls:
        usage["model_calls"] = calls + [
            {"output_tokens": 0} | usage_of(span.said)
            for span in spans
            if span.role == "embedding" and "model" in span.said and "input_tokens" in span.said
        ]
    return usage


def add_up(calls: list[Usage], stated: Usage) -> bool:
    """Whether the calls account for all of the tokens that their turn states."""
    is_enough = all(map(ge, counts_of(calls), counts_of([stated])))
    return bool(calls) and all(map(has_counts, calls)) and is_enough


def tool_calls(trace: Trace, spans: Sequence[Span], told: list[Usage]) -> list[Usage]:
    """Those with a span, and those that only the messages tell of."""
    if not (tools := {span for span in spans if span.role == "tool"}):
        return told
    calls = [
        call for span in trace.outside(tools, tools) for call in span.said.get("tool_calls", ())
    ]
    spanned: dict[str, deque[int]] = defaultdict(deque)
    for at, call in enumerate(calls):
        spanned[call["name"]].append(at)
    for call in told:
        if not (places := spanned[call["name"]]):
            calls.append(call)
            continue
        at = places.popleft()
        # A span may have no arguments, or only the value of the one that there is.
        if "arguments" in call and not isinstance(calls[at].get("arguments"), dict):
            calls[at] = calls[at] | call
    return calls
