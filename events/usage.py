"""The token usage of a turn, from that of its model calls."""

from collections.abc import Mapping, Sequence
from typing import Any

COUNTS = ("input_tokens", "output_tokens")
CACHE_COUNTS = ("cached_tokens", "cache_write_tokens")
PART_COUNTS = (*CACHE_COUNTS, "audio_input_tokens", "audio_output_tokens")
_ALL_COUNTS = (*COUNTS, *PART_COUNTS)
CALL_FIELDS = ("model", *_ALL_COUNTS, "cost_usd")
# What a run's column holds.
_MOST_TOKENS = 2**31 - 1
_PARTS_OF_COUNTS = frozenset((*CACHE_COUNTS, "reasoning_tokens"))


def mend_counts(fields: dict[str, Any]) -> None:
    """Cache tokens are a part of the input, and reasoning of the output. Some count them apart."""
    if _PARTS_OF_COUNTS.isdisjoint(fields):
        return
    given, produced, total, reasoning, read, written = (
        _count(fields.get(name))
        for name in (*COUNTS, "total_tokens", "reasoning_tokens", *CACHE_COUNTS)
    )
    cache, rest = read + written, total - given - produced
    has_input, has_output = (fields.get(name) is not None for name in COUNTS)
    if has_input and cache and (cache > given or rest in (cache, cache + reasoning)):
        fields["input_tokens"] = given + cache
        rest -= cache
    if has_output and reasoning and (reasoning > produced or rest == reasoning):
        fields["output_tokens"] = produced + reasoning


def _count(value: Any) -> int:
    """Some exporters write a count as text, or as a double."""
    try:
        return int(value or 0)
    except (TypeError, ValueError, OverflowError):
        return 0


def total_usage(calls: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A sum is given only if every call reported its part, and a model only if all used it."""
    usage: dict[str, Any] = {}
    if not calls:
        return usage
    counts: dict[str, list[int]] = {}
    for call in calls:
        for name in _ALL_COUNTS:
            if type(count := call.get(name)) is int:
                counts.setdefault(name, []).append(count)
    for name, each in counts.items():
        # Providers mention the cache and audio only where they were used.
        reported = each if name in COUNTS else counts.get("input_tokens", ())
        if len(reported) == len(calls) and (total := sum(each)) <= _MOST_TOKENS:
            usage[name] = total
    model = calls[0].get("model")
    if model and all(call.get("model") == model for call in calls):
        usage["model"] = model
    return usage
