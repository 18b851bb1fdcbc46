"""The configuration file that `apply` reads. The routes take the same models."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    field_validator,
    model_validator,
)

from .fields import Amount, Id, NullIsDefault, Number, Tags
from .metrics import JUDGED_METRICS, Direction, Evaluator, family, is_built_in

MAX_VARIANTS = 20
MAX_CRITERIA = 20
MAX_PROMPT_CHARACTERS = 200_000


def _fits_in_a_path(name: str) -> str:
    # A variant's id is `<experiment>/<label>`, and both appear in URLs.
    if "/" in name or not name.strip("."):
        raise ValueError("must not contain a slash, or be only dots")
    return name


Name = Annotated[Id, AfterValidator(_fits_in_a_path)]
PromptText = Annotated[str, StringConstraints(min_length=1, max_length=MAX_PROMPT_CHARACTERS)]
Weight = Annotated[float, Field(ge=0, le=100)]
Duration = Annotated[timedelta, Field(ge=timedelta(0), le=timedelta(days=3650))]


class Strict(BaseModel):
    """A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def _refuse_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {what} {name} appears {count} times")


class PromptSpec(Strict):
    agent: Id
    name: Id
    content: PromptText
    default: bool = False
    note: str | None = None


class Criterion(Strict):
    key: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    description: Annotated[str, StringConstraints(min_length=1, max_length=10_000)]
    weight: Annotated[float, Field(gt=0, le=1e6)] = 1


def _keys_differ(criteria: list[Criterion]) -> list[Criterion]:
    _refuse_repeats("criterion", (criterion.key for criterion in criteria))
    return criteria


Criteria = Annotated[
    list[Criterion], Field(min_length=1, max_length=MAX_CRITERIA), AfterValidator(_keys_differ)
]


class RubricSpec(Strict):
    id: Annotated[str, StringConstraints(pattern=r"^rubric_[\s\S]+$", max_length=263)]
    criteria: Criteria


class Rubric(RubricSpec):
    """One stored version of a rubric."""

    version: int


class JudgingPolicy(Strict):
    agent: Id
    evaluators: list[Evaluator] = ["rubric"]
    sample_rate: Annotated[float, Field(ge=0, le=1)] = 0.1
    model: Id | None = None
    tags: Tags = Field(
        default={}, description="Only runs that carry all of these tags are sampled."
    )
    daily_tokens: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    daily_usd: Amount | None = None
    target_url: AnyHttpUrl | None = Field(
        default=None, description="Answers the agent's benchmark cases."
    )

    @model_validator(mode="after")
    def _evaluators_differ(self) -> Self:
        _refuse_repeats("evaluator", self.evaluators)
        return self


class MetricSpec(Strict):
    name: Id
    better: Direction = "higher"

    @field_validator("name")
    @classmethod
    def _is_the_users_own(cls, name: str) -> str:
        if is_built_in(name):
            raise ValueError(f"{name} is a built-in name; choose another")
        return name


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


class VariantSpec(Strict):
    label: Name
    weight: Weight = 50
    prompts: dict[Id, Id] = Field(default={}, description="Agent to prompt name.")
    params: dict[str, JsonValue] = {}


class Plan(Strict):
    """How an experiment is analysed. Launch pins it."""

    primary: Id = "rubric"
    min_users: Annotated[int, Field(ge=1, lt=2**31)] = 100
    min_duration: Duration = timedelta(days=7)
    max_duration: Duration | None = None
    guardrails: Annotated[list[Guardrail], Field(max_length=20)] = []
    alpha: Annotated[float, Field(ge=1e-6, le=0.25)] = 0.05
    min_lift: Amount | None = None
    seed: Id | None = None
    assignment: Literal["internal", "external"] = "internal"
    require_audits: bool = False

    @model_validator(mode="after")
    def _audits_have_a_judge(self) -> Self:
        if self.require_audits and family(self.primary) not in JUDGED_METRICS:
            raise ValueError(
                f"require_audits needs a primary that a judge scores, not {self.primary}"
            )
        return self

    @model_validator(mode="after")
    def _guardrails_differ(self) -> Self:
        _refuse_repeats("guardrail", (guardrail.metric for guardrail in self.guardrails))
        return self


class ExperimentSpec(Plan):
    id: Name
    agent: Id | None = None
    auto_rollback: bool = False
    variants: Annotated[list[VariantSpec], Field(min_length=2, max_length=MAX_VARIANTS)]

    @model_validator(mode="after")
    def _is_runnable(self) -> Self:
        _refuse_repeats("label", (variant.label for variant in self.variants))
        if not any(variant.weight for variant in self.variants):
            raise ValueError("the variants' weights must not all be 0")
        if self.agent is None:
            agents = {agent for variant in self.variants for agent in variant.prompts}
            if len(agents) != 1:
                raise ValueError("agent is required unless the prompts name exactly one agent")
            self.agent = agents.pop()
        return self


class ConfigFile(Strict):
    prompts: Annotated[list[PromptSpec], NullIsDefault] = []
    rubrics: Annotated[list[RubricSpec], NullIsDefault] = []
    judging: Annotated[list[JudgingPolicy], NullIsDefault] = []
    metrics: Annotated[list[MetricSpec], NullIsDefault] = []
    experiments: Annotated[list[ExperimentSpec], NullIsDefault] = []

    @model_validator(mode="after")
    def _entries_differ(self) -> Self:
        _refuse_repeats("prompt", (f"{each.agent}/{each.name}" for each in self.prompts))
        _refuse_repeats("default prompt of", (each.agent for each in self.prompts if each.default))
        _refuse_repeats("rubric", (each.id for each in self.rubrics))
        _refuse_repeats("judging entry for", (each.agent for each in self.judging))
        _refuse_repeats("metric", (each.name for each in self.metrics))
        _refuse_repeats("experiment", (each.id for each in self.experiments))
        return self
