"""The events that agent services publish."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AliasGenerator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PlainSerializer,
    ValidateAs,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from .fields import (
    MAX_MAP_ENTRIES,
    MAX_PARTS,
    Amount,
    Count,
    Environment,
    Id,
    Metrics,
    NullIsDefault,
    Number,
    OptionalId,
    Tags,
    Time,
)
from .metrics import is_built_in

Kind = Literal["chat", "kb", "shadow", "eval-judge", "eval-benchmark"]
Status = Literal["ok", "error", "cancelled", "interrupted"]
RatingSource = Literal["user_online", "admin_manual"]

LIVE_KINDS = ("chat", "kb")
# A turn with `shadow_of` is stored as this kind, which keeps it out of all that is live.
SHADOW = "shadow"
# The kinds that an experiment may count.
EXPOSED_KINDS = (*LIVE_KINDS, SHADOW)
JUDGE_AGENT = "judgeByLLM"

_THUMBS = {"up": 5, "down": 1}


def _thumb_as_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError('must be a number from 1 to 5, "up", "down" or "none"')
    return _THUMBS.get(value.lower(), value) if isinstance(value, str) else value


def _stars_or_none(value: Any, stars: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, str) and value.lower() == "none":
        return "none"
    return stars(_thumb_as_number(value))


def _none_if_otherwise(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
    try:
        return read(value)
    except ValidationError:
        return None


def _is_the_users_own(metric: str) -> str:
    if is_built_in(metric):
        raise ValueError(f"{metric} is a built-in name; choose another")
    return metric


_Stars = Annotated[float, Field(ge=1, le=5)]
Rating = Annotated[
    float | Literal["none"],
    ValidateAs(_Stars, float),
    WrapValidator(_stars_or_none, json_schema_input_type=_Stars | Literal["up", "down", "none"]),
    PlainSerializer(lambda rating: rating),
]
OwnMetric = Annotated[Id, AfterValidator(_is_the_users_own)]
# For a field that a producer may have sent in another shape before it meant anything here.
_IfItFits = WrapValidator(_none_if_otherwise)

GroupId = Annotated[
    OptionalId, _IfItFits, Field(description="The user's organisation or other group.")
]
GuestId = Annotated[
    OptionalId,
    _IfItFits,
    Field(description="The user's id before they logged in. It links the two."),
]

_Item = TypeVar("_Item")
# An error for each of very many bad items would take far more memory than the event.
_List = Annotated[list[_Item], Field(fail_fast=True)]
# Each part takes 600 bytes once it is read, however short it is written.
_Parts = Annotated[list[_Item], Field(fail_fast=True, max_length=MAX_PARTS)]


class _Part(BaseModel):
    model_config = ConfigDict(
        alias_generator=AliasGenerator(validation_alias=to_camel),
        validate_by_name=True,
        loc_by_alias=False,
        cache_strings="keys",
    )


class Message(_Part):
    role: Id
    content: Annotated[str | None, AfterValidator(lambda text: text or "")]


class ToolCall(_Part):
    name: Id
    arguments: JsonValue = None
    result: JsonValue = None
    error: str | None = None


class ModelUsage(_Part):
    """One model call of a turn. Cache and audio tokens are parts of the input and the output."""

    model: OptionalId = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    audio_input_tokens: Annotated[Count | None, _IfItFits] = None
    audio_output_tokens: Annotated[Count | None, _IfItFits] = None
    cost_usd: Amount | None = None


class BaseEvent(_Part):
    time: Time | None = Field(default=None, description="By default, the Kafka record's timestamp.")


class Unattributed(BaseEvent):
    """An event that names no agent."""

    # The agents of the key that sent it, if that has only some. It counts for no others.
    only_agents: Annotated[SkipJsonSchema[_Parts[Id] | None], _IfItFits] = Field(
        default=None, exclude_if=lambda agents: agents is None
    )


class TurnCompleted(BaseEvent):
    """One agent's answer to one input."""

    type: Literal["turn.completed"] = "turn.completed"
    run_id: Id
    user_id: Id
    group_id: GroupId = None
    guest_id: GuestId = None
    agent: Id
    experiment: OptionalId = None
    variant: OptionalId = None
    experiments: Annotated[
        Annotated[dict[Id, OptionalId], Field(max_length=MAX_MAP_ENTRIES)] | None, _IfItFits
    ] = Field(default=None, description="The variant of each experiment that shaped the turn.")
    shadow_of: OptionalId = Field(
        default=None, description="The live turn that this one answers again, unseen by the user."
    )
    epoch: Count | None = None
    prompt_version: OptionalId = None
    environment: Environment = None
    fallback: Annotated[bool, NullIsDefault] = False
    kind: Annotated[Kind, NullIsDefault] = "chat"
    status: Annotated[Status, NullIsDefault] = "ok"
    error: str | None = None
    latency_ms: Amount | None = None
    model: OptionalId = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cached_tokens: Count | None = Field(default=None, description="A part of input_tokens.")
    cache_write_tokens: Annotated[Count | None, _IfItFits] = Field(
        default=None, description="A part of input_tokens."
    )
    audio_input_tokens: Annotated[Count | None, _IfItFits] = Field(
        default=None, description="A part of input_tokens."
    )
    audio_output_tokens: Annotated[Count | None, _IfItFits] = Field(
        default=None, description="A part of output_tokens."
    )
    model_calls: Annotated[_Parts[ModelUsage] | None, _IfItFits] = None
    cost_usd: Amount | None = None
    input: str | None = None
    output: str | None = None
    contexts: _List[str] | None = None
    reference: str | None = None
    history: Annotated[_Parts[Message] | None, _IfItFits] = None
    tool_calls: Annotated[_Parts[ToolCall] | None, _IfItFits] = None
    variables: Annotated[dict[str, JsonValue] | None, _IfItFits] = None
    thread_id: OptionalId = None
    message_id: OptionalId = None
    parent_message_id: OptionalId = None
    trace_id: OptionalId = None
    span_id: OptionalId = Field(
        default=None, description="Spans below this one are shown with the run."
    )
    metrics: Metrics | None = None
    tags: Tags | None = None
    trimmed: Annotated[bool, NullIsDefault] = Field(
        default=False, description="Text was cut to fit."
    )


class SpanRecorded(BaseEvent):
    """One step inside a turn, such as a model or tool call. Its time is its start."""

    type: Literal["span.recorded"] = "span.recorded"
    trace_id: Id
    span_id: Id
    parent_span_id: OptionalId = None
    name: Id
    status: Annotated[Status, NullIsDefault] = "ok"
    error: str | None = None
    latency_ms: Amount | None = None
    model: OptionalId = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    input: str | None = None
    output: str | None = None
    tags: Tags | None = None
    trimmed: Annotated[bool, NullIsDefault] = False


class FeedbackSubmitted(Unattributed):
    """One person's rating of a run, or of every run behind one of their messages.

    The rating "none" takes their earlier one back.
    """

    type: Literal["feedback.submitted"] = "feedback.submitted"
    run_id: OptionalId = None
    message_id: OptionalId = None
    user_id: Id
    rating: Rating
    source: Annotated[RatingSource, NullIsDefault] = "user_online"
    reason: str | None = None

    @model_validator(mode="after")
    def _names_a_target(self) -> Self:
        if self.run_id is None and self.message_id is None:
            raise ValueError("run_id or message_id is required")
        return self


class ScoreReported(Unattributed):
    """A number about a run that is known later, such as an outside evaluator's score."""

    type: Literal["score.reported"] = "score.reported"
    run_id: Id
    metric: OwnMetric
    value: Number


class OutcomeRecorded(Unattributed):
    """What a user did outside any turn, such as a purchase, known by its id and its metric."""

    type: Literal["outcome.recorded"] = "outcome.recorded"
    outcome_id: Id
    user_id: Id
    group_id: GroupId = None
    metric: OwnMetric
    value: Annotated[Number, NullIsDefault] = 1
    environment: Environment = None
    thread_id: OptionalId = Field(default=None, description="The conversation that it concerns.")


class AssignmentMade(BaseEvent):
    """A user's first draw in an experiment, or an admin's override of it."""

    type: Literal["assignment.made"] = "assignment.made"
    experiment: Id
    user_id: Id
    group_id: GroupId = None
    guest_id: GuestId = None
    variant: Id
    epoch: Count | None = None
    environment: Environment = None
    override: Annotated[bool, NullIsDefault] = False
    agent: OptionalId = Field(
        default=None, description="Limits an override to one agent of a cohort."
    )


Event = (
    TurnCompleted
    | SpanRecorded
    | FeedbackSubmitted
    | ScoreReported
    | OutcomeRecorded
    | AssignmentMade
)
