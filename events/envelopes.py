"""What a producer may put around an event: Schema Registry's frame, or a CloudEvent."""

from base64 import b64decode
from typing import Any, NamedTuple
from uuid import UUID

from pydantic_core import from_json

from ..schemas.characters import clean_json
from ..schemas.errors import Refusal
from ..schemas.topics import TOPIC_OF

# Newer serializers can put the frame's header here, in place of before the value.
SCHEMA_HEADER = "__value_schema_id"
CLOUD_EVENT_MARK = b'"specversion"'

_TYPES = [model.model_fields["type"].default for model in TOPIC_OF]


class Frame(NamedTuple):
    # Where the registry has the schema. AWS Glue's has no such path.
    path: str | None
    payload: bytes

    @property
    def is_json(self) -> bool:
        # No Avro text or union begins so: it would have a negative length.
        return self.payload.startswith(b"{") and self.payload.rstrip().endswith(b"}")


def frame_of(raw: bytes) -> Frame | None:
    # UTF-16 has a zero byte before its brace.
    if raw[:1] == b"\0" and raw[1:2] != b"{" and len(raw) >= 5:
        return Frame(f"schemas/ids/{int.from_bytes(raw[1:5])}", raw[5:])
    if raw[:1] == b"\1" and len(raw) >= 17:
        return Frame(f"schemas/guids/{UUID(bytes=raw[1:17])}", raw[17:])
    return Frame(None, raw[18:]) if raw[:2] in (b"\3\0", b"\3\5") else None


def out_of_cloud_event(value: Any) -> Any:
    """Its `data`, with the envelope's time, and its type if that ends in one of ours."""
    if not (isinstance(value, dict) and "specversion" in value and "source" in value):
        return value
    if value.keys().isdisjoint(("data", "data_base64")):
        return value
    try:
        data = b64decode(value["data_base64"]) if value.get("data") is None else value["data"]
        if isinstance(data, str | bytes):
            data = from_json(clean_json(data.encode() if isinstance(data, str) else data))
    except (KeyError, TypeError, ValueError):
        data = None
    if not isinstance(data, dict):
        raise Refusal("a CloudEvent's data must be the event, as a JSON object")
    kind = next((name for name in _TYPES if f".{value.get('type')}".endswith(f".{name}")), None)
    told = {"type": kind, "time": value.get("time")}
    return data | {name: each for name, each in told.items() if each and data.get(name) is None}
