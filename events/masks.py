"""Hiding e-mail addresses and given patterns in free text. Ids are left alone."""

import html
import re
from collections.abc import Callable
from hashlib import sha256
from typing import Any
from urllib.parse import unquote

from pydantic_core import from_json, to_json

from ..schemas.characters import clean_json
from ..schemas.events import Event
from ..schemas.fields import MAX_EVENT_BYTES
from ..schemas.settings import Settings
from .parser import JSON_STRING
from .patterns import substitute
from .texts import rewrite_texts, texts_of

_MASK = "[masked]"
_LETTER = "A-Za-z0-9\u00c0-\u04ff"
# It starts only at the start of a word and never gives back, so its time is linear.
_EMAIL = re.compile(
    rf"(?<![{_LETTER}._%+'-])[{_LETTER}._%+'-]++@[{_LETTER}-]++(?:\.[{_LETTER}-]++)++"
)
_ESCAPE = re.compile(r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt/]))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "/": "/"}
# Bounded, because `html.unescape` raises on a number of thousands of digits.
_ENTITY = re.compile(r"&(?:#[0-9]{1,16};?|#[xX][0-9a-fA-F]{1,16};?|[A-Za-z0-9]{2,31};)")
# Of escapes within escapes, such as a link's in a page in a redirect.
_MOST_LAYERS = 4
_USER_KEYS = ("user_id", "userId")


class Masker:
    """`count` is told of each text that was masked whole, because a pattern took too long."""

    def __init__(self, settings: Settings, count: Callable[[int], object] = int) -> None:
        self._count = count
        self._emails = settings.mask_emails
        self._patterns = settings.mask_patterns

    def __bool__(self) -> bool:
        return self._emails or bool(self._patterns)

    def text(self, text: str) -> str:
        return self._masked([text])[text]

    def event(self, event: Event) -> None:
        if self:
            rewrite_texts(event, self._masked(texts_of(event)).__getitem__)

    def raw(self, raw: bytes) -> bytes:
        """A dead letter's bytes. JSON stays JSON, and escapes hide nothing, even in broken JSON."""
        if not self:
            return raw
        try:
            parsed = from_json(clean_json(raw)) if len(raw) <= MAX_EVENT_BYTES else None
        except ValueError:
            parsed = None
        if parsed is None:
            text = raw.decode(errors="surrogateescape")
            return self._hidden_in([text]).get(text, text).encode(errors="surrogateescape")
        # The bytes can hold more than what was parsed of them: a key may come twice.
        hidden = self._hidden_in([from_json(each) for each in JSON_STRING.findall(clean_json(raw))])
        return to_json(_replaced(parsed, hidden)) if hidden else raw

    def _hidden_in(self, texts: list[str]) -> dict[str, str]:
        """Those that masking changes. Each may be JSON, UTF-16, a URL or HTML itself."""
        plain = {text: _without_backslashes(text) for text in texts}
        masked = self._masked([*plain.values(), *texts])
        hidden = {
            text: masked[reading]
            for text in plain
            for reading in (text, plain[text])
            if masked[reading] != reading
        }
        # Only what is left is decoded, so that a pattern for an encoded secret still finds it.
        left = {text: hidden.get(text, plain[text]) for text in plain}
        decoded = {text: inner for text in left if (inner := _decoded(left[text])) != left[text]}
        masked = self._masked(list(decoded.values()))
        return hidden | {
            text: masked[reading] for text, reading in decoded.items() if masked[reading] != reading
        }

    def _masked(self, texts: list[str]) -> dict[str, str]:
        masked = {
            text: _EMAIL.sub(_MASK, text) if self._emails and "@" in text else text
            for text in texts
        }
        if not (self._patterns and masked):
            return masked
        results = substitute(self._patterns, _MASK, list(masked.values()))
        self._count(results.count(None))
        return {
            text: _MASK if result is None else result
            for text, result in zip(masked, results, strict=True)
        }


def _decoded(text: str) -> str:
    for _ in range(_MOST_LAYERS):
        inner = _ENTITY.sub(lambda entity: html.unescape(entity[0]), unquote(text))
        if inner == text:
            break
        text = _without_backslashes(inner)
    return text


def _without_backslashes(text: str) -> str:
    return _ESCAPE.sub(_unescaped, text).replace("\0", "")


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    character = chr(int(code, 16)) if code else _ESCAPED[escape[3]]
    return escape[0] if "\ud800" <= character <= "\udfff" else character


def _replaced(value: Any, texts: dict[str, str]) -> Any:
    """The user's id stays, so that an erasure finds the letter."""
    if isinstance(value, dict):
        return {
            texts.get(key, key): each
            if key in _USER_KEYS and isinstance(each, str)
            else _replaced(each, texts)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_replaced(each, texts) for each in value]
    return texts.get(value, value) if isinstance(value, str) else value


def digest(identifier: str) -> bytes:
    """What is remembered of an erased id, or stored of an API key."""
    return sha256(identifier.encode()).digest()
