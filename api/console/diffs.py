"""What changed between two prompts, word by word."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby, takewhile
from operator import eq, itemgetter
from typing import Literal

# `folded` is the same text too, far from any change.
Piece = tuple[Literal["same", "folded", "removed", "added"], str]

# Matching is quadratic, so longer passages are shown as replaced whole.
_MOST_TOKENS = 1500
# Below this share in common, a rewrite reads better whole than as a scatter of words.
_LEAST_ALIKE = 0.4
_SENTENCE = re.compile(r"[^.!?。]*[.!?。]|[^.!?。]+")
_WORD = re.compile(r"\s*\w+|\s*\S|\s+")
# How much of the unchanged text is shown on each side of a change.
_CONTEXT = 160
_SPACES = {" ": "\N{MIDDLE DOT}", "\n": "\N{PILCROW SIGN}\n", "\t": "\N{RIGHTWARDS ARROW}\t"}


def shown_diff(old: str, new: str) -> Iterator[Piece]:
    """No change can hide: long unchanged passages are folded, and what has no ink gets a mark."""
    pieces = diff(old, new)
    for n, (kind, text) in enumerate(pieces):
        if kind != "same":
            beside = pieces[max(n - 1, 0) : n + 2]
            twins = sum(k != "same" and t.split() == text.split() for k, t in beside)
            yield kind, _marked(text, spaces=twins > 1 or text.isspace())
        elif len(text) <= 3 * _CONTEXT:
            yield kind, text
        else:
            start = _CONTEXT if n else 0
            end = len(text) - (_CONTEXT if n < len(pieces) - 1 else 0)
            yield "same", text[:start]
            yield "folded", text[start:end]
            yield "same", text[end:]


def _marked(text: str, spaces: bool) -> str:
    def mark(character: str) -> str:
        if character in _SPACES:
            return _SPACES[character] if spaces else character
        unseen = unicodedata.category(character)[0] in "CZ"
        return f"[U+{ord(character):04X}]" if unseen else character

    return "".join(map(mark, text))


@lru_cache(64)
def diff(old: str, new: str) -> list[Piece]:
    """The pieces that are not added spell `old`, and those not removed spell `new`."""
    pieces: list[Piece] = []
    for same, before, after in _blocks(old.splitlines(True), new.splitlines(True)):
        if same:
            pieces.append(("same", before))
        else:
            pieces += _by_sentence(before, after)
    runs = groupby(filter(itemgetter(1), pieces), key=itemgetter(0))
    return [(kind, "".join(text for _, text in run)) for kind, run in runs]


def _by_sentence(old: str, new: str) -> Iterator[Piece]:
    """Narrows a passage that is too long to match word by word."""
    if max(len(_WORD.findall(each)) for each in (old, new)) <= _MOST_TOKENS:
        yield from _by_word(old, new)
        return
    for same, before, after in _blocks(_SENTENCE.findall(old), _SENTENCE.findall(new)):
        if same:
            yield "same", before
        else:
            yield from _by_word(before, after)


def _by_word(old: str, new: str) -> Iterator[Piece]:
    a, b = _WORD.findall(old), _WORD.findall(new)
    blocks = _blocks(a, b)
    kept = sum(len(before) for same, before, _ in blocks if same)
    if kept < _LEAST_ALIKE * min(len(old), len(new)):
        blocks = [(False, old, new)]
    for same, before, after in blocks:
        if same:
            yield "same", before
        else:
            yield "removed", before
            yield "added", after


def _blocks(a: list[str], b: list[str]) -> list[tuple[bool, str, str]]:
    start = _common(a, b)
    end = _common(a[start:][::-1], b[start:][::-1])
    head, tail = "".join(a[:start]), "".join(a[len(a) - end :])
    a, b = a[start : len(a) - end], b[start : len(b) - end]
    middle = [(False, "".join(a), "".join(b))]
    if max(len(a), len(b)) <= _MOST_TOKENS:
        middle = [
            (tag == "equal", "".join(a[i:j]), "".join(b[k:m]))
            for tag, i, j, k, m in SequenceMatcher(None, a, b).get_opcodes()
        ]
    return [(True, head, head), *middle, (True, tail, tail)]


def _common(a: list[str], b: list[str]) -> int:
    return sum(takewhile(bool, map(eq, a, b)))
