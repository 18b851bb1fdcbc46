"""Attributes' values. Many SDKs allow no nested ones, so structures arrive as JSON text."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from pydantic_core import from_json

from ...schemas.characters import clean_json

_PART_KEYS = ("type", "text", "toolUse", "toolResult")


def plain(value: AnyValue) -> Any:
    if text := value.string_value:
        return text
    match value.WhichOneof("value"):
        case "int_value" | "double_value" | "bool_value" as kind:
            return getattr(value, kind)
        case "array_value":
            return [plain(each) for each in value.array_value.values]
        case "kvlist_value":
            return {each.key: plain(each.value) for each in value.kvlist_value.values}
        case "bytes_value":
            return value.bytes_value.decode(errors="replace")
        case "string_value":
            return ""
    return None


def structured(value: Any, openings: str | tuple[str, ...] = ("[", "{")) -> Any:
    """The list or object that a text spells, or else the value as it is."""
    if isinstance(value, str) and value.startswith(openings):
        try:
            return from_json(clean_json(value.encode()), allow_inf_nan=False)
        except ValueError:
            pass
    return value


def is_plain(value: Any) -> bool:
    """Text that cannot be JSON, as most is."""
    return type(value) is str and not value.startswith(("[", "{", '"'))


def unquoted(value: Any) -> Any:
    """For a convention that writes even a text as JSON."""
    return structured(value, '"')


def as_text(value: Any) -> str:
    """JSON is made readable, since a judge or a word count cannot see through its escapes."""
    if isinstance(value, str):
        if "\\u" not in value:
            return value
        value = structured(value, ("[", "{", '"'))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_mapping(value: Any) -> dict[str, Any]:
    value = structured(value)
    return value if isinstance(value, dict) else {}


def agreed_variants(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Each experiment's variant, unless it is given two."""
    found: dict[str, Any] = {}
    for experiment, variant in pairs:
        found[experiment] = variant if found.get(experiment, variant) == variant else None
    return {experiment: variant for experiment, variant in found.items() if variant}


def content_of(value: Any) -> Any:
    """A message's content, whose list of parts may have been written as JSON."""
    parts = structured(value)
    is_parts = isinstance(parts, list) and all(
        isinstance(each, dict) and not each.keys().isdisjoint(_PART_KEYS) for each in parts
    )
    return parts if is_parts else value


def numbered(flat: dict[str, Any], prefix: str = "") -> list[dict[str, Any]]:
    """A list that was flattened to keys such as `<prefix>0.role`, in the order of its numbers."""
    entries: dict[int, dict[str, Any]] = {}
    for key, value in flat.items():
        if place := _place_of(key, prefix):
            entries.setdefault(place[0], {})[place[1]] = value
    return [entries[number] for number in sorted(entries)]


@lru_cache(maxsize=4096)
def _place_of(key: str, prefix: str) -> tuple[int, str] | None:
    number, _, rest = key.removeprefix(prefix).partition(".")
    return (int(number), rest) if key.startswith(prefix) and number.isdecimal() else None


def documents_in(value: Any) -> list[str]:
    """Retrieved texts. A document that is only an id and a score has none."""
    documents = structured(value)
    if not isinstance(documents, list):
        return [as_text(value)]
    return [
        as_text(text)
        for each in documents
        if (text := each.get("content", each.get("page_content")) if type(each) is dict else each)
        is not None
    ]
