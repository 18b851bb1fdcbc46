"""Fills the `{{variables}}` of a prompt. Every other brace is text, and so is every value."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from ..schemas.config.served import Message, PromptVersion

# `re` has no class for combining marks, so `_is_name` looks at what is beyond ASCII.
_VARIABLE = re.compile(r"\{\{[ \t\xa0]*(\w[\w.\xa1-\U0010ffff-]*+)[ \t\xa0]*\}\}")
# With the joiners, which Persian and Sinhala write inside words.
_SIGNS = "_.-\u200c\u200d"


def _is_name(name: str) -> bool:
    return all(each in _SIGNS or unicodedata.category(each)[0] in "LMN" for each in name)


def variables_in(*texts: str) -> list[str]:
    """In the order of their first use."""
    names = (name for text in texts for name in _VARIABLE.findall(text))
    return list(dict.fromkeys(filter(_is_name, names)))


def render(text: str, variables: Mapping[str, Any]) -> str:
    """Values are text or JSON. A variable that has none, or null, stays as it was typed."""

    def filled(found: re.Match[str]) -> str:
        value = variables.get(found[1])
        if value is None or not _is_name(found[1]):
            return found[0]
        if isinstance(value, str):
            return value
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    return _VARIABLE.sub(filled, text)


def messages_of(prompt: PromptVersion) -> list[Message]:
    """A text prompt is one system message."""
    return prompt.messages or [Message(role="system", content=prompt.content)]


def render_messages(prompt: PromptVersion, variables: Mapping[str, Any]) -> list[dict[str, str]]:
    return [
        {"role": each.role, "content": render(each.content, variables)}
        for each in messages_of(prompt)
    ]


def missing_variables(prompt: PromptVersion, variables: Mapping[str, Any]) -> list[str]:
    """Those that rendering would leave unfilled. With no values, all that the prompt needs."""
    needed = variables_in(*(each.content for each in messages_of(prompt)))
    return [name for name in needed if variables.get(name) is None]
