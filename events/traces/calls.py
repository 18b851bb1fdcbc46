"""A turn's model calls and tool calls, from the spans below its own."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

from ..usage import CALL_FIELDS, COUNTS, total_usage
from .trace import Span, Trace, in_order

Usage = dict[str, Any]


def usage_of(span: Span) -> Usage:
    return {name: span.said[name] for name in CALL_FIELDS if name in span.said}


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
    if not (calls := {span for span in spans if span.role == "model"}):
        return []
    inside: dict[Span | None, list[Usage]] = {}
    usages = _own_usages(trace, calls)
    calls -= _twins(trace, calls)
    for span in reversed(spans):
        if span in calls:
            own, inner = usages[span], inside.get(span, [])
            is_sum = inner and (not has_counts(own) or counts_of(inner) == counts_of([own]))
            # A call that failed before it was counted, and was tried again, hides no cost.
            is_void = not has_counts(own) and span.said.get("status") == "error"
            found = inner if is_sum else [] if is_void else [own]
            if is_sum and len(inner) == 1:
                found = [own | inner[0]]
            # A tool that runs while an answer streams is below that call, and no part of it.
            near = next(
                (each for each in trace.above(span) if each.role in ("model", "tool")), None
            )
            inside.setdefault(near if near in calls else None, [])[:0] = found
    return inside.get(None, [])


def _own_usages(trace: Trace, calls: set[Span]) -> dict[Span, Usage]:
    usages = {span: usage_of(span) for span in calls}
    before: dict[Span, Usage] = {}
    for span in in_order(calls):
        if (parent := trace.spans.get(span.parent_id or "")) and parent.role == "loop":
            total, earlier = usages[span], before.get(parent, {})
            own = {n: total[n] - earlier[n] for n in COUNTS if n in total and n in earlier}
            if all(count > 0 for count in own.values()):
                usages[span] = total | own
            before[parent] = total
    return usages


def _twins(trace: Trace, calls: set[Span]) -> set[Span]:
    """Two libraries may each make a span of one call, side by side. The inner one has another
    name, the same counts, and begins and ends within the outer."""
    twins: set[Span] = set()
    latest: dict[tuple[int, int], Span] = {}
    for span in in_order(each for each in calls if has_counts(each.said)):
        outer = latest.setdefault(counts := counts_of([span.said]), span)
        is_within = outer.start < span.start and span.end < outer.end and outer.name != span.name
        if is_within and _is_one_model(outer, span) and outer not in trace.above(span):
            twins.add(span)
        elif span.end > outer.end:
            latest[counts] = span
    return twins


def _is_one_model(*spans: Span) -> bool:
    """One may have the name that was asked for, and the other that name with its date."""
    short, long = sorted((span.said.get("model", "") for span in spans), key=len)
    return long == short or long.startswith(f"{short}-20")


def turn_usage(stated: Usage, calls: list[Usage], nested: list[Usage], spans: list[Span]) -> Usage:
    """From what the turn's span states, its calls, and the calls of the turns inside it."""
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
    embeddings = [usage_of(span) for span in spans if span.role == "embedding"]
    priced = [each for each in embeddings if "model" in each and "input_tokens" in each]
    if calls:
        usage["model_calls"] = calls + [{"output_tokens": 0} | each for each in priced]
    return usage


def add_up(calls: list[Usage], stated: Usage) -> bool:
    """Whether the calls account for all of the tokens that their turn states."""
    pairs = zip(counts_of(calls), counts_of([stated]), strict=True)
    return bool(calls) and all(map(has_counts, calls)) and all(a >= b for a, b in pairs)


def tool_calls(trace: Trace, spans: Sequence[Span], told: list[Usage]) -> list[Usage]:
    """Those with a span, and those that only the messages tell of."""
    if not (tools := {span for span in spans if span.role == "tool"}):
        return told
    outermost = (span for span in in_order(tools) if tools.isdisjoint(trace.above(span)))
    calls = [call for span in outermost for call in span.said.get("tool_calls", ())]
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
