"""From the caller's fields to a record that is valid, masked and small enough to send."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..events.encoder import encode
from ..events.salvage import salvage
from ..events.texts import rewrite_texts
from ..events.usage import PART_COUNTS
from ..schemas.errors import Refusal
from ..schemas.events import Event, OutcomeRecorded, TurnCompleted
from ..schemas.fields import ANONYMOUS, is_placeholder
from ..schemas.topics import TOPIC_OF, Topic, key_of
from .logs import Warnings
from .values import (
    as_id,
    as_messages,
    as_metrics,
    as_model_calls,
    as_tags,
    as_text,
    as_texts,
    as_tool_calls,
    as_user_id,
    as_variables,
    as_words,
)

Mask = Callable[[str], str]

_FIELDS = {model: frozenset(model.model_fields) for model in TOPIC_OF}
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    **{name: as_id for names in _FIELDS.values() for name in names if name.endswith("_id")},
    **dict.fromkeys(
        ("agent", "experiment", "variant", "prompt_version", "model", "metric", "name"), as_id
    ),
    **dict.fromkeys(("environment", "shadow_of"), as_id),
    **dict.fromkeys(("input", "output", "reference", "error", "reason"), as_words),
    "contexts": as_texts,
    "tags": as_tags,
    "experiments": lambda given: {as_id(id): as_id(label) for id, label in given.items()},
    "metrics": as_metrics,
    "history": as_messages,
    "tool_calls": as_tool_calls,
    "model_calls": as_model_calls,
    "variables": as_variables,
}
# The event's model leaves these out in silence if they are invalid.
_LENIENT = frozenset(
    ("experiments", *PART_COUNTS, "history", "tool_calls", "model_calls", "variables")
)
# Below this, cutting would reach the tags, by which runs are counted.
_LEAST_BYTES = 1_000


class Record(NamedTuple):
    topic: Topic
    key: str
    value: bytes
    model: type[Event]

    def halved(self) -> "Record | None":
        """With its longest texts cut. None if that cannot make it half as large."""
        half = len(self.value) // 2
        if half < _LEAST_BYTES:
            return None
        try:
            value = encode(self.model.model_validate_json(self.value), half)
        except ValueError:  # Nested too deeply to be read again.
            return None
        return self._replace(value=value) if len(value) <= half else None


class Encoder:
    def __init__(
        self, mask: Mask | None, warnings: Warnings, environment: str | None = None
    ) -> None:
        self._mask = mask
        self._environment = environment
        self._warnings = warnings

    def record(self, model: type[Event], given: dict[str, Any]) -> Record:
        """Raises a Refusal only if the event cannot do without what is wrong."""
        fields = self._converted(model, given)
        if model is TurnCompleted and is_placeholder(fields.get("user_id") or ""):
            fields["user_id"] = as_user_id(fields.pop("guest_id", None)) or ANONYMOUS
            if fields["user_id"] == ANONYMOUS:
                self._warnings.warn("A turn has no user_id, so it is sent outside any experiment")
                fields |= dict.fromkeys(("experiment", "variant", "experiments", "epoch"))
        if self._environment and "environment" in _FIELDS[model]:
            fields["environment"] = fields.get("environment") or self._environment
        event, fault = salvage(model.__pydantic_validator__.validate_python, fields)
        if fault and model is OutcomeRecorded:
            # Without its value it would count as 1, and without its time as today's.
            raise Refusal(fault)
        for name in _LENIENT.intersection(fields):
            if fields[name] is not None and getattr(event, name, None) is None:
                fault = fault or name
        if fault:
            self._warnings.warn("An event is sent without an invalid value: %s", fault)
        event.time = event.time or datetime.now(UTC)
        if self._mask:
            rewrite_texts(event, self._masked)
        return Record(TOPIC_OF[model], key_of(event), encode(event), model)

    def _converted(self, model: type[Event], given: dict[str, Any]) -> dict[str, Any]:
        if unknown := given.keys() - _FIELDS[model]:
            self._warnings.warn("Events have no such field: %s", ", ".join(sorted(unknown)))
        fields = {}
        for name, value in given.items():
            if value is not None:
                convert = _CONVERTERS.get(name)
                try:
                    fields[name] = convert(value) if convert else value
                except Exception:
                    self._warnings.warn("An event is sent without its unreadable %s", name)
        return fields

    def _masked(self, text: str) -> str:
        assert self._mask
        try:
            masked = self._mask(text)
            if not isinstance(masked, str):
                raise TypeError
        except Exception as error:
            # The exception's message may quote the text.
            self._warnings.warn("mask failed (%s), so a text is left out", type(error).__name__)
            return ""
        return as_text(masked)
