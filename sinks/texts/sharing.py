"""Cuts a turn's contexts and history into the pieces that other turns repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from itertools import pairwise

from msgspec.json import Encoder

from ...schemas.events import Message
from ...schemas.runs import Run

# A list is cheaper to repeat than to share, unless it has so many bytes, and so many in each piece.
_LEAST_BYTES, _LEAST_BYTES_A_PIECE = 1000, 64
# So many pieces of a history get one digest, or a long conversation's lists would outgrow its text.
_PARTS = 16
# With its length, one then fills an element of an array.
DIGEST_BYTES = 12

_encode = Encoder(enc_hook=vars).encode


@dataclass(slots=True)
class Piece:
    """A row of `shared_texts`. It has a JSON list of `items`, or the digests of other pieces."""

    last_used: datetime
    user_id: str
    items: bytes | None
    parts: list[bytes] | None


class Pieces(dict[bytes, Piece]):
    """Those of some turns, by digest."""

    def of_contexts(self, turn: Run) -> list[bytes] | None:
        """Their digests, or None if they stay with the turn. All users share a document."""
        if not turn.contexts or not is_worth_sharing(turn.contexts):
            return None
        return [self._add(turn, b"", _encode([each])) for each in turn.contexts]

    def of_history(self, turn: Run) -> list[bytes] | None:
        """Likewise. It is shared only among one user's turns, so that it can go with them."""
        if not turn.history or not is_worth_sharing(exchanges := _exchanges(turn.history)):
            return None
        owner = turn.user_id.encode()
        digests = [self._add(turn, owner, each) for each in exchanges]
        whole = len(digests) - len(digests) % _PARTS
        groups = (digests[first : first + _PARTS] for first in range(0, whole, _PARTS))
        return [self._add(turn, owner, None, each) for each in groups] + digests[whole:]

    def _add(
        self, turn: Run, owner: bytes, items: bytes | None, parts: list[bytes] | None = None
    ) -> bytes:
        # No id holds a NUL, and no JSON begins with one.
        content = items or b"\0" + b"".join(parts or ())
        digest = sha256(owner + b"\0" + content).digest()[:DIGEST_BYTES]
        if (piece := self.get(digest)) is None:
            self[digest] = Piece(turn.time, turn.user_id, items, parts)
        elif piece.last_used < turn.time:
            piece.last_used = turn.time
        return digest


def is_worth_sharing(pieces: Sequence[str | bytes]) -> bool:
    size = sum(map(len, pieces))
    return size >= _LEAST_BYTES and size >= _LEAST_BYTES_A_PIECE * len(pieces)


def _exchanges(history: list[Message]) -> list[bytes]:
    """Cuts after each message of whoever spoke last, and so where the next turn's is cut too."""
    last = history[-1].role
    cuts = [place for place, message in enumerate(history, 1) if message.role == last]
    return [_encode(history[start:end]) for start, end in pairwise([0, *cuts])]
