"""A team's own checks, and what a launch pins of an evaluator."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    JsonValue,
    StringConstraints,
    field_validator,
    model_validator,
)
from pydantic_core import SchemaError, SchemaValidator, core_schema

from ..metrics import CHECK, OWN_EVALUATOR_NAME
from .strict import Strict

MAX_PATTERN_CHARACTERS = 10_000
MAX_SCHEMA_CHARACTERS = 200_000


def compile_pattern(pattern: str) -> SchemaValidator:
    """Its `isinstance_python` searches a text. Rust's engine, unlike `re`, takes linear time."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


class CheckSpec(Strict):
    name: Annotated[str, StringConstraints(pattern=f"^{OWN_EVALUATOR_NAME}$")]
    regex: (
        Annotated[str, StringConstraints(min_length=1, max_length=MAX_PATTERN_CHARACTERS)] | None
    ) = None
    json_schema: dict[str, JsonValue] | None = None
    expect: Literal["present", "absent"] = "present"

    @field_validator("regex")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        # YAML reads "\b" in double quotes as a backspace, which no output would ever match.
        if "\b" in pattern:
            raise ValueError(r"has a backspace where \b was meant: put it in single quotes")
        try:
            compile_pattern(pattern)
        except SchemaError as error:
            raise ValueError(str(error).splitlines()[-1].strip().removeprefix("error: ")) from None
        return pattern

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if (self.regex is None) == (self.json_schema is None):
            raise ValueError("give either regex or json_schema")
        if len(json.dumps(self.json_schema)) > MAX_SCHEMA_CHARACTERS:
            raise ValueError(f"json_schema has more than {MAX_SCHEMA_CHARACTERS:,} characters")
        return self

    @property
    def metric(self) -> str:
        return CHECK + self.name

    @property
    def version(self) -> str:
        definition = json.dumps([self.regex, self.json_schema, self.expect], sort_keys=True)
        return sha256(definition.encode()).hexdigest()[:12]


class EvaluatorPin(BaseModel):
    version: str
    scale: tuple[float, float] = (0, 1)
    # Of a plug-in: whether its scores are the opinion of a model.
    needs_model: bool = False
    # Of a plug-in: whether it judges whole conversations.
    of_conversations: bool = Field(default=False, exclude_if=lambda chosen: not chosen)
    check: CheckSpec | None = None

    @classmethod
    def of(cls, check: CheckSpec) -> Self:
        return cls(version=check.version, check=check)


# The first version of the rubric evaluator is shown no history and no tool calls.
FIRST_RUBRIC = EvaluatorPin(version="1", scale=(1, 5))
LATEST_RUBRIC = EvaluatorPin(version="2", scale=(1, 5))
# Ends the `evaluator_version` of a rubric score from the latest.
WITH_CONTEXT = "+context"


def rubric_pin_of(earlier: Iterable[str]) -> EvaluatorPin:
    """The version whose scores can stand beside those of these `evaluator_version`s."""
    return LATEST_RUBRIC if all(each.endswith(WITH_CONTEXT) for each in earlier) else FIRST_RUBRIC
