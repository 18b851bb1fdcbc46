"""From bytes or a JSON value to an event, or to the reason why it is none."""

import json
import re
from datetime import datetime, timedelta
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from ..schemas.characters import clean_json
from ..schemas.errors import Refusal, explain
from ..schemas.events import Event, OutcomeRecorded
from ..schemas.fields import MAX_EVENT_BYTES
from ..schemas.topics import ASSIGNMENTS, FEEDBACK, TOPIC_OF, TURNS, Topic
from .envelopes import out_of_cloud_event
from .media import words_of

JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)', re.DOTALL)

_Dated = TypeVar("_Dated", bound=Event)
_MOST_AHEAD = timedelta(days=1)
_MODELS = {model.model_fields["type"].default: model for model in TOPIC_OF}
_TYPE = re.compile(rb'"type": ?"([a-z]+\.[a-z]+)"')


def parse_record(raw: bytes, topic: Topic, stamped: datetime) -> Event:
    """A Kafka record's event. `stamped` is the record's timestamp."""
    if len(raw) > MAX_EVENT_BYTES:
        raise Refusal(f"the event has {len(raw):,} bytes; the limit is {MAX_EVENT_BYTES:,}")
    raw = clean_json(raw)
    event = _as_guessed(raw, topic)
    event = dated(event, stamped) if event else parse_value(read_json(raw), stamped, topic)
    if TOPIC_OF[type(event)] is not topic:
        raise Refusal(f"type: {event.type} belongs on the {TOPIC_OF[type(event)].name} topic")
    return event


def _as_guessed(raw: bytes, topic: Topic) -> Event | None:
    """Nearly every record is of the first type that it names, or else of its topic's first."""
    named = (found := _TYPE.search(raw)) and _MODELS.get(found[1].decode())
    try:
        event = (named or topic.events[0]).__pydantic_validator__.validate_json(raw)
    except ValidationError:
        return None
    # The name may have stood in one of its values.
    return None if named and "type" not in event.model_fields_set else event


def parse_value(value: Any, now: datetime, topic: Topic | None = None) -> Event:
    """An event of any type, from parsed JSON. Without a `type` its fields tell which."""
    if not isinstance(value := out_of_cloud_event(value), dict):
        raise Refusal("an event must be a JSON object")
    name = value.get("type")
    model = _untyped(value, topic) if name is None else _MODELS.get(str(name))
    if model is None:
        raise Refusal(f"type: {json.dumps(name)[:80]} is not one of {', '.join(_MODELS)}")
    try:
        fields = {key: each for key, each in value.items() if key != "type"}
        for side in ("input", "output"):
            if (words := words_of(fields.get(side))) is not None:
                fields[side] = words
        return dated(model.model_validate(fields), now)
    except ValidationError as error:
        raise Refusal(explain(error.errors(include_input=False))) from None


def _untyped(value: dict[str, Any], topic: Topic | None) -> type[Event]:
    """Without a topic it came by HTTP or from a file. Whatever names an agent is a turn."""
    is_outcome = ("outcome_id" in value or "outcomeId" in value) and "rating" not in value
    if is_outcome and (topic is FEEDBACK or (topic is None and "agent" not in value)):
        return OutcomeRecorded
    if topic:
        return topic.events[0]
    if "agent" not in value and "rating" in value:
        return FEEDBACK.events[0]
    if value.keys().isdisjoint(("agent", "run_id", "runId")) and "variant" in value:
        return ASSIGNMENTS.events[0]
    return TURNS.events[0]


def read_json(raw: bytes) -> Any:
    try:
        return from_json(clean_json(raw))
    except ValueError as error:
        raise Refusal(f"not valid JSON: {error}") from None


def holds_more(raw: bytes, marks: bytes, most: int) -> bool:
    """Whether JSON has more than that many of these marks, such as commas, outside its strings."""
    return (
        sum(map(raw.count, marks)) > most
        and sum(map(JSON_STRING.sub(b"", raw).count, marks)) > most
    )


def dated(event: _Dated, stamped: datetime) -> _Dated:
    if event.time is None:
        event.time = stamped
    elif event.time - stamped > _MOST_AHEAD:
        raise Refusal(f"time: {event.time:%Y-%m-%d} is more than a day in the future")
    return event
