"""An agent's judging entry: what is judged, how often, and at what cost."""

from datetime import timedelta
from typing import Annotated, Self

from pydantic import (
    AnyHttpUrl,
    Field,
    PrivateAttr,
    model_validator,
)

from ..fields import Amount, Id, Tags
from ..metrics import EvaluatorName
from .strict import Duration, Strict, refuse_repeats

_DEFAULT_RATE, _DEFAULT_JUDGMENTS_A_DAY = 0.1, 1000
IDLE = timedelta(minutes=30)


class JudgingPolicy(Strict):
    agent: Id
    evaluators: list[EvaluatorName] = ["rubric"]
    sample_rate: Annotated[float, Field(ge=0, le=1)] | None = Field(
        default=None,
        description="By default a tenth of the turns, and in an experiment every user too, while"
        " that takes at most 1,000 judgments a day.",
    )
    idle: Duration = Field(
        default=IDLE, description="A thread ends after so long a silence, and is then judged whole."
    )
    model: Id | None = None
    tags: Tags = Field(
        default={}, description="Only runs that carry all of these tags are sampled."
    )
    daily_tokens: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    daily_usd: Amount | None = None
    benchmark_daily_tokens: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    benchmark_daily_usd: Amount | None = None
    target_url: AnyHttpUrl | None = Field(
        default=None, description="Answers the agent's benchmark cases."
    )
    # How many of the entry's evaluators `with_only` has left out.
    _others: int = PrivateAttr(default=0)

    @model_validator(mode="after")
    def _evaluators_differ(self) -> Self:
        refuse_repeats("evaluator", self.evaluators)
        return self

    @property
    def rate(self) -> float:
        return _DEFAULT_RATE if self.sample_rate is None else self.sample_rate

    @property
    def allowance(self) -> int:
        """How many turns a day an experiment may judge, whatever the rate, to reach every user."""
        is_default = self.sample_rate is None and self.evaluators
        sharing = len(self.evaluators) + self._others
        return _DEFAULT_JUDGMENTS_A_DAY // sharing if is_default else 0

    def with_only(self, evaluators: list[str]) -> Self:
        part = self.model_copy(update={"evaluators": evaluators})
        part._others += len(self.evaluators) - len(evaluators)
        return part

    def for_benchmarks(self) -> Self:
        """With the limits of benchmarks and calibrations, which by default equal the live ones."""
        own = {"daily_tokens": self.benchmark_daily_tokens, "daily_usd": self.benchmark_daily_usd}
        return self.model_copy(
            update={key: limit for key, limit in own.items() if limit is not None}
        )
