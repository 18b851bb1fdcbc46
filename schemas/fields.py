"""Field types that several models share, and their limits."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import PydanticUseDefault

MAX_EVENT_BYTES = 1_000_000
MAX_REQUEST_BYTES = 16_000_000
# Parsed, each array or object takes a hundred bytes or more, and each wrong value a thousand.
MAX_REQUEST_CONTAINERS = 500_000
MAX_REQUEST_VALUES = 100_000
MAX_ID_CHARACTERS = 256
MAX_MAP_ENTRIES = 100
MAX_PARTS = 10_000
# Sums of squares of numbers up to this stay far from overflow.
MAX_NUMBER = 1e15

MILLISECONDS_FROM = 1e11
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)

# The user of an event that names none, who is in no experiment.
ANONYMOUS = "anonymous"
# What a program sends where it has no user at hand, in lower case.
PLACEHOLDER_IDS = frozenset((
    "", "undefined", "null", "(null)", "<null>", "none", "nil", "<nil>", "nan", "n/a", "<na>",
    "[object object]", ANONYMOUS, "anonymoususer", "unknown", "guest", "default",
    "user_id", "{user_id}", "{{user_id}}", "${userid}", "00000000-0000-0000-0000-000000000000",
))  # fmt: skip
# Stands for an environment that is no name. With none at all, the event would be production's.
MALFORMED_ENVIRONMENT = "(malformed)"


def is_placeholder(user_id: str) -> bool:
    """Whether the id names nobody: all who share it would be taken for one user."""
    return user_id.strip().lower() in PLACEHOLDER_IDS


class SpeltNumber(float):
    """A decimal from a file. Where text is wanted, 1.10 stays "1.10"."""

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def __str__(self) -> str:
        return self._spelling


def _whole_number_as_text(value: Any) -> Any:
    if type(value) is SpeltNumber:
        return str(value)
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    return value


def _scalar_as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _unix_time(value: Any) -> Any:
    if type(value) not in (int, float):
        return value
    try:
        return datetime.fromtimestamp(value / 1000 if value >= MILLISECONDS_FROM else value, UTC)
    except (OverflowError, OSError, ValueError):
        raise ValueError("is not a time in Unix seconds or milliseconds") from None


def _since_1970(time: datetime) -> datetime:
    if time < _EARLIEST:
        raise ValueError("must not be before 1970")
    return time


def _default_if_null(value: Any) -> Any:
    if value is None:
        raise PydanticUseDefault
    return value


def _none_if_empty(value: Any) -> Any:
    return None if value == "" else _whole_number_as_text(value)


def _none_if_placeholder(user_id: str | None) -> str | None:
    return None if user_id is None or is_placeholder(user_id) else user_id


def _other_if_malformed(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
    try:
        return read(value)
    except ValidationError:
        return MALFORMED_ENVIRONMENT


IdText = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_CHARACTERS)]

Id = Annotated[IdText, BeforeValidator(_whole_number_as_text, json_schema_input_type=IdText | int)]
OptionalId = Annotated[
    IdText | None, BeforeValidator(_none_if_empty, json_schema_input_type=IdText | int | None)
]
OptionalUserId = Annotated[OptionalId, AfterValidator(_none_if_placeholder)]
Environment = Annotated[OptionalId, WrapValidator(_other_if_malformed)]
Time = Annotated[
    AwareDatetime,
    BeforeValidator(_unix_time, json_schema_input_type=AwareDatetime | float),
    AfterValidator(_since_1970),
]
Number = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, le=MAX_NUMBER, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Metrics = Annotated[dict[IdText, Number], Field(max_length=MAX_MAP_ENTRIES, fail_fast=True)]
TagValue = Annotated[str, BeforeValidator(_scalar_as_text)]
Tags = Annotated[dict[IdText, TagValue], Field(max_length=MAX_MAP_ENTRIES, fail_fast=True)]

# Many serialisers write null for a field that was never set.
NullIsDefault = BeforeValidator(_default_if_null)
