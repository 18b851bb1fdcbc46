"""What an evaluator is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

JudgmentStatus = Literal["scored", "pending", "not_applicable", "failed", "skipped"]
# Each is {role, content}.
Messages = list[dict[str, str]]

# An evaluator that scores a smaller share of what it is given may be skipping the hard ones.
LEAST_SCORED = 0.8


@dataclass(frozen=True)
class Sample:
    """The text of one turn or case. It names no variant, so the judge is blind."""

    input: str | None = None
    output: str | None = None
    contexts: list[str] | None = None
    reference: str | None = None
    reference_contexts: list[str] | None = None
    # The earlier messages, oldest first.
    history: Messages | None = None
    # Each is {name, arguments, result, error}, less what it lacks.
    tool_calls: list[dict[str, Any]] | None = None
    # What the prompt was rendered with. No model that judges is shown them.
    variables: dict[str, Any] | None = None
    # For an evaluator of conversations, all that this turn ends. Each is {role, content}, with an
    # `error` if its turn failed, or else a tool call with the role `tool`.
    conversation: list[dict[str, Any]] | None = None
    # It was too long, and its middle is left out.
    conversation_cut: bool = False

    def rewritten(self, rewrite: Callable[[str], str]) -> Self:
        """With each text rewritten. Roles, and the names of tools and variables, are no text."""

        def deep(value: Any) -> Any:
            if isinstance(value, dict):
                return {deep(key): deep(each) for key, each in value.items()}
            if isinstance(value, list):
                return list(map(deep, value))
            return rewrite(value) if isinstance(value, str) else value

        def values(named: dict[str, Any], but: str | None = None) -> dict[str, Any]:
            return {key: each if key == but else deep(each) for key, each in named.items()}

        texts = ("input", "output", "contexts", "reference", "reference_contexts")
        return replace(
            self,
            **{name: deep(getattr(self, name)) for name in texts},
            history=self.history and [values(each, "role") for each in self.history],
            tool_calls=self.tool_calls and [values(each, "name") for each in self.tool_calls],
            variables=self.variables and values(self.variables),
            conversation=self.conversation and [values(each, "role") for each in self.conversation],
        )


@dataclass(frozen=True)
class ModelCall:
    """One request to a model and its raw reply. Unknown usage or cost is None."""

    model: str
    request: str
    reply: str
    latency_ms: float
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None


@dataclass(frozen=True)
class Judgment:
    """One evaluator's finished work on one sample. Only a scored one has scores."""

    status: JudgmentStatus
    reason: str
    scores: dict[str, float] = field(default_factory=dict)
    # The judge's reasoning, by metric.
    reasons: dict[str, str] = field(default_factory=dict)
    calls: list[ModelCall] = field(default_factory=list)
    evaluator_version: str | None = None

    @property
    def tokens(self) -> int | None:
        return total(
            each for call in self.calls for each in (call.input_tokens, call.output_tokens)
        )

    @property
    def cost_usd(self) -> float | None:
        return total(call.cost_usd for call in self.calls)


def total(amounts: Iterable[float | None]) -> Any:
    """Unknown if any part is."""
    parts = list(amounts)
    return None if None in parts else sum(filter(None, parts))
