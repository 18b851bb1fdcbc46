"""Writes runs' text. Each day, or each few days, take the next slot of a ring of partitions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from operator import attrgetter
from typing import LiteralString

from msgspec import Raw

from ...schemas.durations import DAY
from ...schemas.runs import Run
from ..database import Connection, as_json, copying, rows
from .sharing import DIGEST_BYTES, Pieces, is_worth_sharing

# As many as the migration made.
SLOTS = 17

_COLUMNS: dict[LiteralString, str] = {
    **{"time": "timestamptz", "run_id": "text", "slot": "int2"},
    **dict.fromkeys(("input", "output", "reference"), "text"),
    **dict.fromkeys(("tool_calls", "variables", "contexts", "history"), "jsonb"),
    **dict.fromkeys(("context_digests", "history_digests"), "bytea[]"),
}
_said = attrgetter("input", "output", "reference", "tool_calls", "variables", "contexts", "history")
_NOTHING = (None,) * 7

# Those that are not stored, or may not be kept for long enough.
# Writers that take rows in one order cannot deadlock.
_WANTING = """
    SELECT digest, needed_until
    FROM generate_series(1, %(length)s, %(size)s) first, substr(%(digests)b, first, %(size)s) digest
    LEFT JOIN LATERAL (
        SELECT needed_until FROM shared_texts stored
        WHERE slot = %(slot)s AND stored.digest = digest.digest OFFSET 0
    ) held ON true
    WHERE needed_until IS NULL OR needed_until < %(latest)s
    ORDER BY digest
"""
_KEEP = """
    INSERT INTO shared_texts AS stored
    SELECT (r->>1)::timestamptz, %s, decode(r->>0, 'base64'), r->>2, nullif(r->3, 'null'), nullif(
        ARRAY(SELECT decode(jsonb_array_elements_text(r->4), 'base64')), '{}'
    )
    FROM jsonb_array_elements(%s::jsonb) r
    ON CONFLICT (digest, slot) DO UPDATE SET needed_until = excluded.needed_until
    WHERE stored.needed_until < excluded.needed_until
"""


@dataclass
class Texts:
    """The text of some new runs. The transaction must hold off erasure."""

    # How long text is kept, if there is a limit.
    limit: timedelta | None
    _rows: list[tuple] = field(default_factory=list)
    _pieces: dict[int, Pieces] = field(default_factory=lambda: defaultdict(Pieces))

    def add(self, turns: Iterable[Run]) -> list[int]:
        """Returns each one's slot."""
        # A slot's days have expired before its turn comes again. If not, only its emptying is lost.
        seconds = DAY * (1 + (self.limit.days // (SLOTS - 2) if self.limit else 0))
        slots = []
        for turn in turns:
            slots.append(slot := int(turn.time.timestamp() // seconds) % SLOTS)
            said, contexts, history = _said(turn), None, None
            if turn.history or (turn.contexts and is_worth_sharing(turn.contexts)):
                pieces = self._pieces[slot]
                contexts, history = pieces.of_contexts(turn), pieces.of_history(turn)
                kept = None if contexts else turn.contexts, None if history else turn.history
                said = said[:-2] + kept
            elif said == _NOTHING:
                continue
            self._rows.append((turn.time, turn.run_id, slot, *said, contexts, history))
        return slots

    async def store(self, db: Connection) -> None:
        if self._rows:
            async with copying(db, "texts", _COLUMNS, self._rows):
                pass
        for slot, pieces in sorted(self._pieces.items()):
            if pieces:
                await self._keep(db, slot, pieces)

    async def _keep(self, db: Connection, slot: int, pieces: Pieces) -> None:
        digests, latest = b"".join(pieces), max(each.last_used for each in pieces.values())
        asked = {"digests": digests, "length": len(digests), "size": DIGEST_BYTES, "latest": latest}
        # A piece is written again only when a run needs it for this much longer, so it may outlast
        # its last run's text by as much: an hour, or less under a limit that is shorter than a day.
        days = min(self.limit.total_seconds() / DAY, 1) if self.limit else 1
        grace, wanted = timedelta(hours=days), []
        for each in await rows(db, _WANTING, asked | {"slot": slot}):
            piece, until = pieces[each["digest"]], each["needed_until"]
            if until is None or until < piece.last_used:
                content = Raw(piece.items or b"null"), piece.parts or ()
                wanted.append((each["digest"], piece.last_used + grace, piece.user_id, *content))
        if wanted:
            await db.execute(_KEEP, [slot, as_json(wanted)])
