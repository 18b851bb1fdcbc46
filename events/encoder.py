"""Cutting an event's long text until it fits a Kafka record. Ids and numbers are kept."""

from itertools import islice
from typing import Any

from pydantic_core import to_json

from ..schemas.events import Event, SpanRecorded, TurnCompleted
from ..schemas.fields import MAX_EVENT_BYTES, MAX_ID_CHARACTERS, MAX_PARTS
from .media import may_hold_media
from .texts import drop_media, nested_turns, places_of_text, rewrite_texts, texts_of

# Room for the record's key and framing under a broker's default limit, with some to spare.
_SHARE_FILLED = 0.998
# With this many of each, all that is not text fits.
MOST_PARTS_KEPT = 100
_MOST_CALLS_BYTES = 200_000
_LONGEST_JSON_KEPT_BYTES = 200
_KEPT_OF_LISTS = {
    "contexts": slice(MAX_PARTS),
    "history": slice(-MOST_PARTS_KEPT, None),
    "tool_calls": slice(MOST_PARTS_KEPT),
}


def encode(event: Event, most_bytes: int = MAX_EVENT_BYTES) -> bytes:
    """The event as JSON. One that is too long is trimmed in place, until it fits or has no text."""
    if may_hold_media((raw := _dump(event)).decode("latin-1")):
        drop_media(event)
        raw = _dump(event)
    if len(raw) <= most_bytes:
        return raw
    if isinstance(event, TurnCompleted | SpanRecorded):
        event.trimmed = True
    for turn in [vars(event)] if isinstance(event, TurnCompleted) else nested_turns(vars(event)):
        _shorten_lists(turn)
    while len(raw := _dump(event)) > most_bytes and any(texts_of(event)):
        _cut_longest_texts(event, _SHARE_FILLED * most_bytes / len(raw))
    return raw


def _shorten_lists(turn: dict[str, Any]) -> None:
    """Keeps the latest of the history. Long JSON becomes text, which can be cut."""
    for name, kept in _KEPT_OF_LISTS.items():
        if turn.get(name):
            turn[name] = turn[name][kept]
    if variables := turn.get("variables"):
        named = (each for each in variables.items() if len(each[0]) <= MAX_ID_CHARACTERS)
        turn["variables"] = dict(islice(named, MOST_PARTS_KEPT))
    if len(to_json(turn.get("model_calls"), exclude_none=True)) > _MOST_CALLS_BYTES:
        # Some of the calls would pass for the whole cost.
        turn["model_calls"] = None
    for holder, name in places_of_text(turn):
        is_json = holder is not turn and not isinstance(holder[name], str)
        if is_json and len(written := to_json(holder[name])) > _LONGEST_JSON_KEPT_BYTES:
            holder[name] = written.decode()


def _dump(event: Event) -> bytes:
    return event.__pydantic_serializer__.to_json(event, exclude_none=True)


def _cut_longest_texts(event: Event, share_kept: float) -> None:
    sizes = sorted(len(text.encode()) for text in texts_of(event))
    room = int(sum(sizes) * share_kept)
    # Short texts stay whole; the long ones share what is left equally.
    while sizes and sizes[0] * len(sizes) <= room:
        room -= sizes.pop(0)
    limit = room // max(len(sizes), 1)
    rewrite_texts(event, lambda text: text.encode()[:limit].decode(errors="ignore"))
