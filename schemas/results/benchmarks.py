"""Stored benchmark cases, their latest results, and the bodies of the /benchmarks routes."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, StringConstraints, model_validator

from ..config.prompts import MAX_PROMPT_CHARACTERS
from ..config.rubrics import Criteria
from ..config.strict import Strict
from ..events import Message
from ..fields import Id
from .judgments import JudgmentStatus, Messages

MAX_CASES_PER_AGENT = 1000

_Text = Annotated[str, StringConstraints(max_length=MAX_PROMPT_CHARACTERS)]
_Question = Annotated[_Text, StringConstraints(strip_whitespace=True, min_length=1)]
_Title = Annotated[str, StringConstraints(max_length=500)]


class Case(BaseModel):
    id: Id
    agent: Id
    title: _Title
    input_prompt: _Question
    expected_output: _Text | None = None
    # Shown to a prompt, which has no retriever of its own.
    contexts: list[str] | None = None
    history: Messages | None = None
    variables: dict[str, JsonValue] | None = None
    source_run_id: str | None = None
    source_user_id: str | None = None


class LatestResult(BaseModel):
    """`error`: the agent gave no answer. The other statuses are its rubric judgment's."""

    run_id: str
    time: datetime
    status: JudgmentStatus | Literal["error"]
    score: float | None
    reason: str | None
    latency_ms: float | None


class StoredCase(Case):
    version: int = 1
    # The agent has yet to answer it, in a run that is under way.
    running: bool = False
    result: LatestResult | None


class _Written(Strict):
    title: _Title | None = None
    input_prompt: _Question | None = None
    expected_output: _Text | None = None
    contexts: list[_Text] | None = None
    history: list[Message] | None = None
    variables: dict[str, JsonValue] | None = None


class CreateCase(_Written):
    """With a `run_id`, what is left out is taken from that run."""

    action: Literal["create"] = "create"
    id: Id | None = None
    agent: Id | None = None
    run_id: Id | None = None

    @model_validator(mode="after")
    def _has_a_question(self) -> Self:
        if not self.run_id and not (self.agent and self.input_prompt):
            raise ValueError("give agent and input_prompt, or a run_id")
        return self


class UpdateCase(_Written):
    """What is left out stays, and null clears it."""

    action: Literal["update"]
    id: Id
    base_version: int | None = Field(
        default=None, description="The version that was edited. If there is a later one, 409."
    )


class DeleteCase(Strict):
    action: Literal["delete"]
    id: Id


class UpdateRubric(Strict):
    action: Literal["update_rubric"]
    agent: Id
    criteria: Criteria
    # The version that the editor began from; 0 where the agent had no rubric of its own.
    base_version: int | None = None


class RunCases(Strict):
    id: Id | None = None
    agent: Id | None = None
    wait: bool = Field(
        default=True, description="With false, it answers at once, and the cases are `running`."
    )

    @model_validator(mode="after")
    def _names_cases(self) -> Self:
        if not (self.id or self.agent):
            raise ValueError("give a case's id, or an agent to run all of its cases")
        return self
