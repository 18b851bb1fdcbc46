"""Whatever the caller hands over, as the text and ids that events hold."""

import dataclasses
import hashlib
import json
import os
import time
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from typing import Any

from pydantic import BaseModel

from ..events.media import MARK, without_media, words_of
from ..schemas.characters import clean_json, clean_text
from ..schemas.config.rollouts import attribute_text
from ..schemas.fields import MAX_ID_CHARACTERS, is_placeholder

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant"}
_LONGEST_GARBLED = 256


def as_text(value: Any) -> str:
    if not isinstance(value, str):
        value = _written(value)
    return value if value.isascii() else clean_text(value)


def as_words(value: Any) -> str:
    """Of a message's list of parts only the text."""
    parts = [_plain(each) for each in value] if isinstance(value, list | tuple) else None
    return without_media(as_text(value if (words := words_of(parts)) is None else words))


def as_id(value: Any) -> str | None:
    """One that is too long ends in its digest, so that it stays the same and apart from others."""
    if type(value) is not str:
        if value is None:
            return None
        if isinstance(value, Enum):
            value = value.value
        value = _printed(int(value) if isinstance(value, float) and value.is_integer() else value)
    if not value.isprintable():
        value = clean_text(value)
    if len(value) > MAX_ID_CHARACTERS:
        digest = hashlib.sha256(value.encode()).hexdigest()
        value = value[: MAX_ID_CHARACTERS - len(digest)] + digest
    return value or None


def new_id() -> str:
    """It begins with the time, as a UUIDv7 does, so that Postgres adds it at its indexes' ends."""
    return f"{time.time_ns() // 1_000_000:012x}{os.urandom(10).hex()}"


def as_user_id(value: Any) -> str | None:
    """None for an id that names nobody, such as "undefined"."""
    user_id = as_id(value)
    return None if user_id is None or is_placeholder(user_id) else user_id


def as_texts(value: Any) -> list[str]:
    # Iterators are left alone: the agent may still want to read them.
    several = isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
    return [
        as_text(getattr(each, "page_content", each)) for each in (value if several else [value])
    ]


def as_tags(value: Any) -> dict[str | None, str]:
    return {as_id(name): as_text(each) for name, each in value.items() if each is not None}


def as_metrics(value: Any) -> dict[str | None, Any]:
    return {as_id(name): each for name, each in value.items() if each is not None}


def as_attributes(value: Any) -> dict[str, str]:
    texts = {
        as_text(name): attribute_text(each.value if isinstance(each, Enum) else _plain(each))
        for name, each in value.items()
        if each is not None
    }
    return {name: as_text(text) for name, text in texts.items() if text is not None}


def as_json(value: Any) -> Any:
    """A copy that holds only what JSON can. Anything else becomes text."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str | bytes):
        return as_text(value)
    try:
        written = clean_text(json.dumps(value, ensure_ascii=False, default=_plain))
        return json.loads(clean_json(written.encode()), parse_constant=str)
    except Exception:
        return as_text(value)


def as_variables(value: Any) -> dict[str, Any]:
    return {as_text(name): as_json(each) for name, each in value.items()}


def as_messages(value: Any) -> list[dict[str, Any]] | None:
    """From OpenAI's, Anthropic's or LangChain's messages, or from (role, content) pairs."""
    messages = []
    for each in _listed(value):
        is_pair = isinstance(each, tuple | list)
        role, content = each if is_pair else (_get(each, "role", "type"), _get(each, "content"))
        role = as_id(role) or ""
        messages.append({"role": _LANGCHAIN_ROLES.get(role, role), "content": _said(content)})
    return messages or None


def as_tool_calls(value: Any) -> list[dict[str, Any]] | None:
    calls = []
    for each in _listed(value):
        function, error = _get(each, "function") or each, _get(each, "error")
        calls.append(
            {
                "name": as_id(_get(function, "name")),
                "arguments": as_json(_get(function, "arguments", "args", "input")),
                "result": as_json(_get(each, "result")),
                "error": None if error is None else as_text(error),
            }
        )
    return calls or None


def as_model_calls(value: Any) -> list[dict[str, Any]] | None:
    calls = [dict(_plain(each)) for each in _listed(value)]
    return [call | {"model": as_id(call.get("model"))} for call in calls] or None


def _listed(value: Any) -> Sequence[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise TypeError("not a list")
    return value


def _get(value: Any, *names: str) -> Any:
    """The first of these keys or attributes that has a value."""
    is_mapping = isinstance(value, Mapping)
    found = (value.get(name) if is_mapping else getattr(value, name, None) for name in names)
    return next((each for each in found if each is not None), None)


def _said(content: Any) -> str:
    """Of a list of parts only the text, since an image's bytes would crowd it out."""
    if isinstance(content, list):
        said = (e for e in content if _get(e, "type") != "reasoning" and not _get(e, "thought"))
        texts = (each if isinstance(each, str) else _get(each, "text") for each in said)
        return "\n".join(map(as_text, filter(None, texts)))
    return "" if content is None else as_text(content)


def _written(value: Any) -> str:
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        return MARK if len(value) > _LONGEST_GARBLED and "\ufffd" in text else text
    try:
        plain = _plain(value)
        if isinstance(plain, str):
            return plain
        return json.dumps(plain, ensure_ascii=False, default=_plain)
    except Exception:
        return _printed(value)


def _plain(value: Any) -> Any:
    if isinstance(value, dict | list | tuple | int | float):
        return value
    if isinstance(value, BaseModel | Mapping):
        return dict(value)
    if isinstance(value, bytes) and len(value) > _LONGEST_GARBLED:
        return _written(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return _printed(value)


def _printed(value: Any) -> str:
    try:
        return str(value)
    except Exception:
        return f"<{type(value).__name__}>"
