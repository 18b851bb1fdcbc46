"""How an experiment is measured and decided."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..fields import Amount, Id, Number, Time
from ..metrics import PLUGIN, Direction, declared, is_built_in, is_judged
from .strict import Duration, Strict, refuse_repeats

MAX_SEGMENTS = 5
MIN_GROUPS = 10
_REACTIONS = ("rating", "turns", "conversation")


def needs_a_reaction(metric: str) -> str:
    return (
        f"{metric} needs a user's reaction, and no user sees a shadow; decide by a metric of"
        " each answer, or leave `shadow` out"
    )


class Measure(Strict):
    """How a user's values of one metric become one number."""

    # Left out, it is the mean, and the verdict checks that a total would not say otherwise.
    per_user: Literal["mean", "sum", "any"] | None = None
    cap: Annotated[Amount, Field(gt=0)] | None = None

    @property
    def counts_everyone(self) -> bool:
        """Whether a user with no value counts, as 0."""
        return self.per_user in ("sum", "any")


class MetricSpec(Measure):
    name: Id
    better: Direction = "higher"

    @model_validator(mode="after")
    def _only_caps_a_built_in(self) -> Self:
        built_in = declared(self.name)
        if self.cap is not None and (self.per_user == "any" or (built_in and built_in.scale)):
            raise ValueError(f"{self.name} has a fixed scale, so it takes no cap")
        if not is_built_in(self.name):
            return self
        if not built_in or self.cap is None:
            raise ValueError(f"{self.name} is a built-in name; choose another")
        turned = "better" in self.model_fields_set and self.better != built_in.better
        if turned or self.per_user not in (None, "mean"):
            raise ValueError(f"{self.name} is built in, so only its cap can be set")
        self.better = built_in.better
        return self


class Guardrail(Strict):
    metric: Id
    margin: Amount | None = None
    relative_margin: Amount | None = None
    limit: Number | None = None

    @model_validator(mode="after")
    def _has_one_margin_or_a_limit(self) -> Self:
        if self.margin is not None and self.relative_margin is not None:
            raise ValueError("give margin or relative_margin, not both")
        if self.margin is None and self.relative_margin is None and self.limit is None:
            raise ValueError("give a margin, a relative_margin or a limit")
        return self


class Plan(Strict):
    """How an experiment is analysed. Launch pins it."""

    primary: Id = "rubric"
    min_users: Annotated[int, Field(ge=1, lt=2**31)] = Field(
        default=100, description="With `unit: group` it counts groups, and is 10 by default."
    )
    min_duration: Duration = timedelta(days=7)
    max_duration: Duration | None = None
    guardrails: Annotated[list[Guardrail], Field(max_length=20)] = []
    alpha: Annotated[float, Field(ge=1e-6, le=0.25)] = 0.05
    min_lift: Amount | None = None
    seed: Id | None = None
    assignment: Literal["internal", "external"] = "internal"
    # Left out, it is the user, unless an outside system turns out to assign whole groups.
    unit: Literal["user", "group"] | None = None
    shadow: Annotated[float, Field(ge=0.01, le=100)] | None = Field(
        default=None,
        description="Everyone is served the control. For this percentage of the users, the"
        " challengers answer too, unseen.",
    )
    require_audits: bool | None = Field(
        default=None, description="By default, true where a model judges a deciding metric."
    )
    environment: Id | Annotated[list[Id], Field(min_length=1, max_length=20)] | None = Field(
        default=None, description="`production` by default, which is also `prod` and no name."
    )
    starts_at: Time | None = Field(default=None, description="The launch, by default.")
    planned_users: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    adjust: bool = Field(default=True, description="Whether to use each unit's earlier values.")
    segments: Annotated[list[Id], Field(max_length=MAX_SEGMENTS)] = []

    @model_validator(mode="after")
    def _audits_have_a_judge(self) -> Self:
        metrics = self.deciding_metrics
        if self.require_audits and not any(is_judged(m) or m.startswith(PLUGIN) for m in metrics):
            raise ValueError(
                "require_audits needs a primary or a guardrail that a judge scores,"
                f" not {', '.join(metrics)}"
            )
        return self

    @model_validator(mode="after")
    def _shadows_need_no_reaction(self) -> Self:
        for metric in self.deciding_metrics if self.shadow else ():
            if is_built_in(metric) and metric.partition(".")[0] in _REACTIONS:
                raise ValueError(needs_a_reaction(metric))
        return self

    @model_validator(mode="after")
    def _entries_differ(self) -> Self:
        refuse_repeats("guardrail", (guardrail.metric for guardrail in self.guardrails))
        refuse_repeats("segment", self.segments)
        return self

    @property
    def environments(self) -> list[str]:
        named = self.environment or "production"
        return [named] if isinstance(named, str) else named

    @model_validator(mode="after")
    def _groups_are_few(self) -> Self:
        if self.unit == "group" and "min_users" not in self.model_fields_set:
            self.min_users = MIN_GROUPS
        return self

    @property
    def may_go_by_group(self) -> bool:
        is_unknown = self.unit is None and self.assignment == "external" and not self.shadow
        return self.unit == "group" or is_unknown

    @property
    def deciding_metrics(self) -> list[str]:
        """The primary metric, then those of the guardrails."""
        return list(dict.fromkeys([self.primary, *(each.metric for each in self.guardrails)]))
