"""A turn for a person to score, and their score."""

from typing import Any

from pydantic import BaseModel

from ..config.rubrics import Criterion
from ..config.strict import Strict
from ..events import Message, ToolCall
from ..fields import Id, Number


class AuditTask(BaseModel):
    """It names neither the variant nor the judge's score."""

    audit_id: str
    metric: str
    scale: tuple[float, float]
    # What the judge was asked, where the metric comes from a rubric.
    criteria: list[Criterion]
    input: str | None
    output: str | None
    contexts: list[str] | None
    reference: str | None
    # As the judge is shown them: without system prompts, and cut from the oldest.
    history: list[Message] = []
    history_cut: bool = False
    tool_calls: list[ToolCall] = []
    # Where the metric is of whole conversations, the one that this turn ends, as the judge saw it.
    conversation: list[dict[str, Any]] | None = None
    conversation_cut: bool = False


class AuditAnswer(Strict):
    audit_id: Id
    value: Number
