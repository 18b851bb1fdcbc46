"""Reads a plainly written turn several times faster than pydantic does.

It takes only what the model would take unchanged: the fields' own names, with values of just their
types. Whatever it declines goes to the model, which alone refuses.
"""

from datetime import UTC, datetime

import msgspec
from pydantic import TypeAdapter

from ..schemas.characters import clean_json
from ..schemas.fields import MAX_EVENT_BYTES, MILLISECONDS_FROM, Time
from ..schemas.runs import Run

_decode = msgspec.json.Decoder(Run).decode
_read_time = TypeAdapter(Time | None).validator.validate_python


def read_plain_turn(raw: bytes) -> Run | None:
    """Its time may still be missing."""
    if len(raw) > MAX_EVENT_BYTES:
        return None
    try:
        run = _decode(clean_json(raw))
        time: object = run.time
        is_seconds = type(time) is float and 0 <= time < MILLISECONDS_FROM
        run.time = datetime.fromtimestamp(time, UTC) if is_seconds else _read_time(time)  # pyright: ignore[reportArgumentType]
    except ValueError:
        return None
    return run
