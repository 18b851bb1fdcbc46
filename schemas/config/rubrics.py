"""A rubric: the criteria that a model, or a person who audits, scores."""

from typing import Annotated

from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
)

from .strict import Strict, refuse_repeats

MAX_CRITERIA = 20


class Criterion(Strict):
    key: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    description: Annotated[str, StringConstraints(min_length=1, max_length=10_000)]
    weight: Annotated[float, Field(gt=0, le=1e6)] = 1


def _keys_differ(criteria: list[Criterion]) -> list[Criterion]:
    refuse_repeats("criterion", (criterion.key for criterion in criteria))
    return criteria


Criteria = Annotated[
    list[Criterion], Field(min_length=1, max_length=MAX_CRITERIA), AfterValidator(_keys_differ)
]


class RubricSpec(Strict):
    id: Annotated[
        str, StringConstraints(pattern=r"^(rubric|conversation)_[\s\S]+$", max_length=269)
    ]
    criteria: Criteria

    @property
    def evaluator(self) -> str:
        return self.id.partition("_")[0]

    @property
    def metrics(self) -> list[str]:
        """Those of its criteria."""
        return [f"{self.evaluator}.{each.key}" for each in self.criteria]


class Rubric(RubricSpec):
    """One stored version of a rubric."""

    version: int
