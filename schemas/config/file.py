"""The configuration file that `apply` reads. The routes take the same models."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ..fields import NullIsDefault
from .access import AccessEntry
from .evaluators import CheckSpec
from .experiments import ExperimentSpec
from .monitors import MonitorSpec
from .plans import MetricSpec
from .policies import JudgingPolicy
from .prices import PriceSpec
from .prompts import PromptSpec
from .rubrics import RubricSpec
from .strict import Strict, refuse_repeats


def _null_is_empty(entries: object) -> object:
    """YAML reads a section as null once its last entry is removed."""
    return [] if entries is None else entries


class ConfigFile(Strict):
    prompts: Annotated[list[PromptSpec], NullIsDefault] = []
    rubrics: Annotated[list[RubricSpec], NullIsDefault] = []
    checks: Annotated[list[CheckSpec], NullIsDefault] = []
    judging: Annotated[list[JudgingPolicy], NullIsDefault] = []
    metrics: Annotated[list[MetricSpec], NullIsDefault] = []
    monitors: Annotated[list[MonitorSpec], NullIsDefault] = []
    prices: Annotated[list[PriceSpec], NullIsDefault] = []
    experiments: Annotated[list[ExperimentSpec], NullIsDefault] = []
    access: Annotated[list[AccessEntry] | None, BeforeValidator(_null_is_empty)] = Field(
        default=None,
        exclude_if=lambda entries: entries is None,
        description="The whole list of groups. Without this section they stay as they are.",
    )

    @model_validator(mode="after")
    def _entries_differ(self) -> Self:
        refuse_repeats("prompt", (f"{each.agent}/{each.name}" for each in self.prompts))
        refuse_repeats("default prompt of", (each.agent for each in self.prompts if each.default))
        refuse_repeats("rubric", (each.id for each in self.rubrics))
        refuse_repeats("check", (each.name for each in self.checks))
        refuse_repeats("judging entry for", (each.agent for each in self.judging))
        refuse_repeats("metric", (each.name for each in self.metrics))
        refuse_repeats("monitor", (f"{each.agent}/{each.metric}" for each in self.monitors))
        refuse_repeats("price of", (each.model.lower() for each in self.prices))
        refuse_repeats("experiment", (each.id for each in self.experiments))
        return self
