"""What `/v1/traces` hands to the worker. It is no part of the public surface."""

from typing import Annotated, Any, Literal

from pydantic import GetCoreSchemaHandler, GetPydanticSchema
from pydantic_core import core_schema

from .events import SpanRecorded, TurnCompleted, Unattributed
from .fields import IdText, NullIsDefault, OptionalId, OptionalUserId

# An `agent` span is declared as one. A `workflow` is a framework's span around one answer.
# A `module` is no turn, but knows the question and the answer better than the model calls in it.
# Each call in a `loop` states its tokens together with those of the calls before it.
Role = Literal["agent", "workflow", "module", "loop", "model", "embedding", "tool", "step"]

PART_FIELDS = frozenset(TurnCompleted.model_fields) - {"type", "time", "trace_id", "span_id"}


def _some_fields_of_a_turn(_: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
    fields = {}
    for name in sorted(PART_FIELDS):
        field = TurnCompleted.model_fields[name]
        checks = [each for each in field.metadata if each is not NullIsDefault]
        kind = Annotated[field.annotation, *checks] if checks else field.annotation
        schema = handler.generate_schema(OptionalUserId if name == "user_id" else kind)
        fields[name] = core_schema.typed_dict_field(schema, required=False)
    return core_schema.typed_dict_schema(fields)


# What one span says of its turn. A model would spend most of its time on what is left unsaid.
TurnPart = Annotated[dict[str, Any], GetPydanticSchema(_some_fields_of_a_turn)]


class SpanTraced(SpanRecorded, Unattributed):
    """A span that came over OTLP. Unlike a `span.recorded`, it can make a turn."""

    type: Literal["span.traced"] = "span.traced"  # pyright: ignore[reportIncompatibleVariableOverride]
    # Only `serve` writes these, so no number need be taken for an id.
    trace_id: IdText
    span_id: IdText
    parent_span_id: IdText | None = None
    name: IdText
    role: Role = "step"
    # The service that made it or, if that has no name, the library.
    source: IdText = "unknown"
    # Its usage is the sum of model calls that have spans of their own.
    is_sum: bool = False
    # A feature flag's set, which is the experiment if the flag is named for the agent.
    flag_set: OptionalId = None
    part: TurnPart | None = None
    resource: TurnPart | None = None

    @property
    def user_id(self) -> str:
        return (self.part or {}).get("user_id") or (self.resource or {}).get("user_id") or ""


def run_id_of(trace_id: str | None, span_id: str | None) -> str:
    return f"{trace_id}-{span_id}"


def is_root_span(turn: TurnCompleted) -> bool:
    """A trace's root that says all of a turn is sent as that turn, which is quicker to store."""
    return turn.span_id is not None and turn.run_id == run_id_of(turn.trace_id, turn.span_id)
