"""What changed between two prompts, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

Piece = tuple[Literal["same", "removed", "added"], str]

# Matching is quadratic, so longer passages are shown as replaced whole.
_MOST_TOKENS = 1500
# Below this share in common, a rewrite reads better whole than as a scatter of words.
_LEAST_ALIKE = 0.4
_WORD = re.compile(r"\s*\w+|\s*\S|\s+")


@lru_cache(64)
def diff(old: str, new: str) -> list[Piece]:
    """The pieces that are not added spell `old`, and those not removed spell `new`."""
    pieces: list[Piece] = []
    for same, before, after in _blocks(old.splitlines(True), new.splitlines(True)):
        if same:
            pieces.append(("same", before))
        else:
            pieces += _by_word(before, after)
    return [piece for piece in pieces if piece[1]]


def _by_word(old: str, new: str) -> Iterator[Piece]:
    a, b = _WORD.findall(old), _WORD.findall(new)
    blocks = _blocks(a, b) if max(len(a), len(b)) <= _MOST_TOKENS else []
    kept = sum(len(before) for same, before, _ in blocks if same)
    if kept < _LEAST_ALIKE * min(len(old), len(new)) or not blocks:
        blocks = [(False, old, new)]
    for same, before, after in blocks:
        if same:
            yield "same", before
        else:
            yield "removed", before
            yield "added", after


def _blocks(a: list[str], b: list[str]) -> list[tuple[bool, str, str]]:
    return [
        (tag == "equal", "".join(a[i:j]), "".join(b[k:m]))
        for tag, i, j, k, m in SequenceMatcher(None, a, b).get_opcodes()
    ]
