"""Pictures, sound and files among a turn's text. No judge reads their bytes, so none is kept."""

import re
from collections.abc import Mapping
from typing import Any

MARK = "[binary]"

_SHORTEST_RUN = 1024
_DATA_URL = re.compile(r"(?<=;base64,)(?:[\w+/=-]|\\/){64,}+", re.ASCII)
_RUN = re.compile(rf"(?<![\w+/-])[\w+/-]{{{_SHORTEST_RUN},}}+={{0,2}}", re.ASCII)
_TEXTS = ("text", "input_text", "output_text")
# By its `type` or, in Gemini's and Bedrock's parts, by a key.
_UNSAID = re.compile(
    r"(input_|output_)?(image|audio|video|file|document|media|blob)(_url|_?data)?"
    r"|inline_?data|(redacted_)?thinking|thought|reasoning(content)?",
    re.IGNORECASE,
)


def may_hold_media(text: str | None) -> bool:
    """Far quicker than a search: base64 has no spaces."""
    # One character is found many times sooner than several.
    if not text or (";" in text and ";base64," in text):
        return bool(text)
    if len(text) >= _SHORTEST_RUN:
        step = _SHORTEST_RUN // 2
        for start in range(0, len(text) - step + 1, step):
            if text.find(" ", start, start + step) < 0:
                return True
    return False


def without_media(text: str) -> str:
    return _RUN.sub(_marked, _DATA_URL.sub(MARK, text)) if may_hold_media(text) else text


def _marked(run: re.Match[str]) -> str:
    """Hex, a gene or a repeated letter is written in one case."""
    return run[0] if run[0] in (run[0].lower(), run[0].upper()) else MARK


def words_of(content: Any) -> str | None:
    """The text of a message's list of parts, without its media and a model's thinking.

    None for any other value, which may be a structured answer.
    """
    if not (isinstance(content, list) and all(isinstance(each, Mapping) for each in content)):
        return None
    said = [part for part in content if not _is_unsaid(part)]
    untyped = "text" if len(said) < len(content) else None
    is_words = (
        (part.get("type") or untyped) in _TEXTS and isinstance(part.get("text"), str)
        for part in said
    )
    return "\n".join(part["text"] for part in said) if said and all(is_words) else None


def _is_unsaid(part: Mapping[Any, Any]) -> bool:
    names = [part["type"]] if part.get("type") else [key for key in part if part[key]]
    return any(_UNSAID.fullmatch(str(name)) for name in names)
