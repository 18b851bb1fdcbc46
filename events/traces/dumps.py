"""Dumps of a program's objects, which are never a turn's question or answer, and may hold it."""

import ast
import re
import warnings
from typing import Any

from .values import as_text, structured

# The names that frameworks give to the entry that holds the text.
QUESTIONS = ("question", "input", "query", "task", "prompt", "message", "messages", "contents")
ANSWERS = ("answer", "output", "response", "raw", "text", "content", "result")

_ADDRESS = r"<[\w.<> ]{1,200} at 0x[0-9a-f]+>"
_SUMMARY = r"<[\w.]+: [^<>]{1,100}>"
_OBJECT = r"\[?(?:[A-Z][\w.]*\(\s*\w+=|\{'\w+': ).*(?:[)}\]]|\.\.\.)"
_PRINTED = re.compile(rf"{_OBJECT}|\[?{_ADDRESS}.*|\[object \w+\]", re.DOTALL)
_OPAQUE = re.compile(f"(?:(?<=[=\\[(])|(?<=[:,] ))(?:{_ADDRESS}|{_SUMMARY})")
# Keys that a request, a response or an agent has, and a structured answer has not.
_KEYS = (
    "system_?(?:prompt|instructions?|message)|kwargs|input_args|run_?config|stream|max_iter"
    "|(?:max|prompt|input|total)_?tokens|usage_?metadata|token_?usage|(?:finish|stop)_?reason"
    "|invocation_?id|tool_?calls|json_dict|response_metadata|raw_responses?"
)
_MACHINERY = re.compile(
    rf'"(?:{_KEYS})"\s*:|"role"\s*:\s*"(?:system|user|assistant)"|{_ADDRESS}',
    re.IGNORECASE,
)
_LONGEST_PARSED = 200_000
_COUNTS = {
    "input_tokens": "prompt_tokens input_tokens prompt_token_count",
    "output_tokens": "completion_tokens output_tokens candidates_token_count thoughts_token_count",
    "cached_tokens": "input_tokens_details.cached_tokens cache_read_input_tokens"
    " cached_content_token_count cache_read_tokens",
    "cache_write_tokens": "cache_creation_input_tokens cache_write_tokens",
    "audio_input_tokens": "prompt_tokens_details.audio_tokens",
    "audio_output_tokens": "completion_tokens_details.audio_tokens",
}


def is_dump(value: Any) -> bool:
    text = as_text(value)
    is_json = text.startswith(("{", "["))
    return bool(_PRINTED.fullmatch(text) or (is_json and _MACHINERY.search(text)))


def unprinted(value: Any) -> Any:
    """The structure that JSON or Python's repr() spells, with an object as its fields."""
    value = structured(value)
    if not (isinstance(value, str) and len(value) <= _LONGEST_PARSED and _PRINTED.fullmatch(value)):
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return _literal(ast.parse(_OPAQUE.sub("None", value), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return value


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(each) for each in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(k)): _literal(each) for k, each in zip(keys, values, strict=True)}
        case ast.Call(keywords=named):
            return {str(each.arg): _literal(each.value) for each in named}
    return None


def entry_in(dump: Any, names: tuple[str, ...]) -> str | None:
    entries = unprinted(dump)
    if not isinstance(entries, dict):
        return None
    texts = (entries.get(name) for name in names)
    return next((t for t in texts if t and isinstance(t, str) and not is_dump(t)), None)


def usage_in(usage: Any) -> dict[str, int]:
    """From a response's own counts, in OpenAI's, Anthropic's or Gemini's words."""
    flat: dict[str, Any] = {}
    for name, each in usage.items() if isinstance(usage := unprinted(usage), dict) else ():
        inner = each.items() if isinstance(each, dict) else ()
        flat |= {name: each} | {f"{name}.{key}": count for key, count in inner}
    counts = {
        field: sum(flat[name] for name in found)
        for field, names in _COUNTS.items()
        if (found := [name for name in names.split() if type(flat.get(name)) is int])
    }
    if "input_tokens" in flat and "input_tokens" in counts:
        # Anthropic counts the cache apart.
        apart = (flat.get(f"cache_{kind}_input_tokens") for kind in ("read", "creation"))
        counts["input_tokens"] += sum(each for each in apart if type(each) is int)
    elif type(cached := flat.get("prompt_tokens_details.cached_tokens")) is int:
        counts["cached_tokens"] = cached
    return counts
