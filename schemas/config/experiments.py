"""An experiment as it is stored: its pinned plan, its variants and its epochs."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    JsonValue,
    model_validator,
)

from ..errors import Refusal
from ..fields import Id
from ..metrics import CONVERSATION, Direction, family, needs_model
from .evaluators import EvaluatorPin
from .plans import Measure, Plan
from .prompts import named
from .rollouts import Audience, Exposure, ExposureChange, Ramp, Step
from .rubrics import Rubric
from .served import OnlyIfSet, PromptVersion, Resolution, Split, Variant
from .strict import Name, Strict, refuse_repeats

MAX_VARIANTS = 20
Weight = Annotated[float, Field(ge=0, le=100)]


def _check_rollout(plan: Plan, is_rolled_out: bool, has_audience: bool) -> None:
    """Holds at launch, and after each change."""
    if plan.shadow and is_rolled_out:
        raise ValueError(
            "with `shadow` no user is served a challenger, so exposure, ramp and auto_ship cannot"
            " be used"
        )
    if plan.assignment == "external" and (is_rolled_out or has_audience):
        raise ValueError(
            "with `assignment: external` your flag system decides who is served what, so"
            " exposure, ramp, audience and auto_ship cannot be used"
        )


class VariantSpec(Strict):
    label: Name
    weight: Weight = 50
    prompts: dict[Id, Id] = Field(default={}, description="Agent to prompt name.")
    params: dict[str, JsonValue] = {}


class ExperimentSpec(Plan):
    id: Name
    agent: Id | None = None
    hypothesis: Annotated[str, Field(max_length=1000)] | None = None
    audience: Audience = {}
    exposure: Exposure | None = Field(
        default=None, description="100 by default. Given beside a ramp, it holds the ramp."
    )
    ramp: Ramp = []
    auto_rollback: bool | None = Field(
        default=None,
        description="By default, on harm that is measured or audited, where splitjudge assigns."
        " True also acts on a model's word alone.",
    )
    auto_ship: bool = False
    variants: Annotated[list[VariantSpec], Field(min_length=2, max_length=MAX_VARIANTS)]

    @model_validator(mode="after")
    def _is_runnable(self) -> Self:
        refuse_repeats("label", (variant.label for variant in self.variants))
        if not any(variant.weight for variant in self.variants):
            raise ValueError("the variants' weights must not all be 0")
        if self.agent is None:
            agents = {agent for variant in self.variants for agent in variant.prompts}
            if len(agents) != 1:
                raise ValueError("agent is required unless the prompts name exactly one agent")
            self.agent = agents.pop()
        is_rolled_out = self.first_exposure < 100 or bool(self.ramp) or self.auto_ship
        _check_rollout(self, is_rolled_out, bool(self.audience))
        return self

    @property
    def first_exposure(self) -> float:
        if self.exposure is not None:
            return self.exposure
        return self.ramp[0].exposure if self.ramp else 100

    @property
    def share_compared(self) -> float:
        """Of the users, once a ramp is over."""
        ramps = self.ramp and self.exposure is None
        return (self.shadow or (self.ramp[-1].exposure if ramps else self.first_exposure)) / 100


class StoredVariant(Variant):
    # The agents whose prompt it names. Its other prompts are a baseline's.
    sets: list[str] = []
    # A deleted variant is a disabled one that lists leave out. Its runs stay.
    deleted: bool = False
    # Set when it was disabled for harm, which is final.
    rollback_reason: str | None = None
    # What that harm rested on.
    rollback_evidence: Literal["measured", "audited", "judge"] | None = None
    # The metrics that were past their hard limits then.
    passed_limits: list[str] = []


class Epoch(BaseModel):
    """A period with one set of weights and defaults. The first is number 1."""

    number: int
    started_at: datetime
    weights: dict[str, float]


class JudgePin(BaseModel):
    rubric: Rubric
    # None until the launch, or else the first judge process, knows a model.
    model: str | None
    # The rubric for conversations. An experiment of a release that had none uses today's.
    conversation: Rubric | None = Field(default=None, exclude_if=lambda rubric: rubric is None)

    def rubric_for(self, metric: str) -> Rubric | None:
        """The one that a metric comes from, if any does."""
        return {"rubric": self.rubric, CONVERSATION: self.conversation}.get(family(metric))


class Baseline(BaseModel):
    """What fills in what a variant leaves unsaid, in one environment."""

    # The default of the day, or that of the launch for a prompt or a key of `params` that some
    # variant sets.
    defaults: dict[str, Resolution] = {}
    # Where the default prompt of the day is another than that.
    later_defaults: dict[str, PromptVersion | None] = {}
    # By agent, the keys of `params` of which the same holds.
    later_params: dict[str, list[str]] = {}


class Experiment(Baseline):
    """Its own baseline, and its variants' prompts, are production's or its first environment's."""

    id: str
    # The agent whose turns are measured, and all that the draw decides.
    agent: str
    agents: list[str]
    status: Literal["running", "shipped", "ended"] = "running"
    plan: Plan
    better: dict[str, Direction]
    # None acts on measured or audited harm where we assign, and true on a model's word too.
    auto_rollback: bool | None = None
    variants: list[StoredVariant]
    # By their canonical names, its environments that have another baseline.
    elsewhere: Annotated[dict[str, Baseline], OnlyIfSet] = {}
    epochs: list[Epoch]
    judges: dict[str, JudgePin]
    started_at: datetime
    # Whose traffic counts. None is all, as for an experiment of a release that had no such default.
    # An empty name counts the events that name none, and serves nobody.
    environments: list[str] | None = ["production"]
    counts_from: datetime | None = None
    ended_at: datetime | None = None
    shipped: str | None = None
    audience: dict[str, list[str]] = {}
    # Oldest first. With none, everyone is exposed.
    exposures: list[ExposureChange] = []
    ramp: list[Step] = []
    # A person has set the exposure, and the ramp and auto_ship wait until they resume.
    ramp_held: bool = False
    auto_ship: bool = False
    # Its test, which a launch pins: the users up to whom most of alpha is spent, and whether each
    # unit is adjusted by its earlier values.
    horizon: int | None = None
    adjusts: bool = False
    hypothesis: str | None = None
    measures: dict[str, Measure] = {}
    # The rubric evaluator's version, and each check and plug-in.
    evaluator_pins: dict[str, EvaluatorPin] = {}

    @property
    def exposure(self) -> float:
        return self.exposures[-1].exposure if self.exposures else 100

    @property
    def model_judged(self) -> list[str]:
        """The deciding metrics that a model scores."""
        pinned = {name for name, pin in self.evaluator_pins.items() if pin.needs_model}
        return [each for each in self.plan.deciding_metrics if needs_model(each) or each in pinned]

    def is_of_conversations(self, metric: str) -> bool:
        pin = self.evaluator_pins.get(metric)
        return pin.of_conversations if pin else family(metric) == CONVERSATION

    @property
    def requires_audits(self) -> bool:
        chosen = self.plan.require_audits
        return bool(self.model_judged) if chosen is None else chosen

    def check_rollout(self) -> None:
        is_rolled_out = self.exposure < 100 or bool(self.ramp) or self.auto_ship
        _check_rollout(self.plan, is_rolled_out, bool(self.audience))

    def check_auto_ship(self) -> None:
        """Only when it is turned on, so that a refusal never keeps a person from stepping in."""
        if self.auto_ship and self.model_judged and not self.requires_audits:
            raise Refusal(
                f"auto_ship would act on a model's word alone: a model scores"
                f" {self.model_judged[0]}, and require_audits is false"
            )

    @property
    def control(self) -> StoredVariant:
        return self.variants[0]

    @property
    def served_in(self) -> list[str] | None:
        return self.environments and [name for name in self.environments if name]

    @property
    def prompts_set(self) -> set[str]:
        """The agents whose prompts it compares."""
        return {agent for variant in self.variants for agent in variant.sets}

    @property
    def params_set(self) -> set[str]:
        return {key for variant in self.variants for key in variant.params}

    def start_epoch(self, now: datetime) -> None:
        weights = {variant.label: variant.weight for variant in self.variants}
        self.epochs.append(Epoch(number=len(self.epochs) + 1, started_at=now, weights=weights))

    @property
    def baselines(self) -> dict[str, Baseline]:
        """By the words that tell of their environment after an agent's name."""
        return {"": self} | {f" in {name}": each for name, each in self.elsewhere.items()}

    def baseline_in(self, environment: str) -> Baseline:
        return self.elsewhere.get(environment, self)

    def variants_over(self, baseline: Baseline) -> list[StoredVariant]:
        unsaid = {agent: each.prompt for agent, each in baseline.defaults.items() if each.prompt}
        return [
            each.model_copy(update={"prompts": unsaid | {a: each.prompts[a] for a in each.sets}})
            for each in self.variants
        ]

    def replaced_by(self, variant: StoredVariant) -> str | None:
        """In words, the defaults that changed after the launch and that its ship would replace."""
        changed = []
        for where, baseline in self.baselines.items():
            changed += [
                f"the default of {agent}{where}, which has since become {named(prompt) or 'unset'}"
                for agent, prompt in baseline.later_defaults.items()
                if agent in variant.sets and prompt != variant.prompts[agent]
            ]
            changed += [
                f"the default of {key} in the params of {agent}{where}, which has since changed"
                for agent, keys in baseline.later_params.items()
                for key in keys
                if key in variant.params
            ]
        return ", and ".join(changed) or None

    def split(self, environment: str = "production") -> Split:
        """As it is served in the environment of this canonical name."""
        baseline = self.baseline_in(environment)
        return Split(
            id=self.id,
            seed=self.plan.seed or self.id,
            epoch=self.epochs[-1].number,
            external=self.plan.assignment == "external",
            agents=self.agents,
            variants=[*(self.variants if baseline is self else self.variants_over(baseline))],
            leaves_prompts=[agent for agent in self.agents if agent not in self.prompts_set],
            by_group=self.plan.unit == "group",
            default_params={agent: each.params for agent, each in baseline.defaults.items()},
            is_shadow=bool(self.plan.shadow),
            exposure=self.plan.shadow or self.exposure,
            audience=self.audience,
            environments=self.served_in,
            starts_at=self.plan.starts_at,
        )
