"""The free text of an event, as against its ids and numbers."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from ..schemas.events import Event
from .media import may_hold_media, without_media, words_of

# Each holds text, or a list or mapping of it.
_TEXT_FIELDS = ("input", "output", "reference", "error", "reason", "contexts", "variables")
# Each holds a list of parts, with these fields of text.
_PARTS = {"history": ("content",), "tool_calls": ("arguments", "result", "error")}
TEXT_FIELDS = (*_TEXT_FIELDS, *_PARTS)
# In a traced span, each holds a part of a turn.
_NESTED = ("part", "resource")

Rewrite = Callable[[str], str]


def texts_of(event: Event) -> list[str]:
    found: list[str] = []
    rewrite_texts(event, lambda text: found.append(text) or text)
    return found


def rewrite_texts(event: Event, rewrite: Rewrite) -> None:
    for holder, name in places_of_text(vars(event)):
        holder[name] = rewritten(holder[name], rewrite)


def places_of_text(fields: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each (holder, name) whose value is text, or JSON. Tags and variables keep their names."""
    for name in (*_TEXT_FIELDS, "tags"):
        if isinstance(fields.get(name), dict):
            yield from ((fields[name], each) for each in fields[name])
        elif fields.get(name):
            yield fields, name
    for name, inner in _PARTS.items():
        for part in (vars(each) for each in fields.get(name) or ()):
            yield from ((part, each) for each in inner if part[each])
    for nested in nested_turns(fields):
        yield from places_of_text(nested)


def nested_turns(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return [turn for name in _NESTED if (turn := fields.get(name))]


def drop_media(event: Event) -> None:
    rewrite_texts(event, _without_media)


def _without_media(text: str) -> str:
    if not may_hold_media(text) or (kept := without_media(text)) == text:
        return text
    # It may be a message's parts, written as JSON.
    with suppress(ValueError):
        return words_of(from_json(kept)) or kept
    return kept


def drop_texts(event: Event) -> None:
    """Tags stay: they label a run, and sampling filters on them."""
    for name in TEXT_FIELDS:
        if getattr(event, name, None) is not None:
            setattr(event, name, None)
    for name in _NESTED:
        if nested := getattr(event, name, None):
            setattr(event, name, {key: nested[key] for key in nested if key not in TEXT_FIELDS})


def rewritten(value: Any, rewrite: Rewrite) -> Any:
    if isinstance(value, list):
        return [rewritten(each, rewrite) for each in value]
    if isinstance(value, dict):
        return {rewrite(key): rewritten(each, rewrite) for key, each in value.items()}
    return rewrite(value) if isinstance(value, str) else value
