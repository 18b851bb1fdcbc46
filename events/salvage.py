"""Making an event of fields that nobody can correct any more, with as little lost as possible."""

from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from pydantic import ValidationError

from ..schemas.errors import Refusal, explain
from ..schemas.fields import MAX_MAP_ENTRIES

_MAPS = ("metrics", "tags")

Valid = TypeVar("Valid")


def salvage(validate: Callable[[Any], Valid], fields: dict[str, Any]) -> tuple[Valid, str | None]:
    """The event without its invalid fields and entries, and what was wrong with them."""
    fault = None
    while True:
        try:
            return validate(fields), fault
        except ValidationError as error:
            errors = error.errors(include_input=False, include_url=False)
        fault = fault or explain(errors)
        kept = _without(fields, errors)
        if kept is None:
            raise Refusal(fault)
        fields = kept


def _without(fields: dict[str, Any], errors: list[Any]) -> dict[str, Any] | None:
    kept = dict(fields)
    for name in _MAPS:
        if isinstance(kept.get(name), dict):
            kept[name] = dict(kept[name])
    for error in errors:
        if not error["loc"] or error["loc"][0] not in fields:
            return None
        name, *entry = error["loc"]
        if name in _MAPS and entry and entry[0] in fields[name]:
            kept.get(name, {}).pop(entry[0], None)
        elif name in _MAPS and error["type"] == "too_long":
            kept[name] = dict(islice(kept[name].items(), MAX_MAP_ENTRIES))
        else:
            kept.pop(name, None)
    return kept
