"""An entry under `monitors`: how one metric of an agent is watched."""

from datetime import timedelta
from typing import Annotated, Self

from pydantic import Field, model_validator

from ..fields import Id, Number
from ..metrics import range_of
from .strict import Strict

# The metric of the monitor that sees traffic stop.
TRAFFIC = "turns"


class MonitorSpec(Strict):
    """With no bound, the metric is held against the agent's own past."""

    agent: Id
    metric: Id
    below: Number | None = None
    above: Number | None = None
    window: Annotated[timedelta, Field(ge=timedelta(seconds=1), le=timedelta(days=7))] = Field(
        default=timedelta(hours=1), description="The time whose mean is held against a bound."
    )
    enabled: bool = True

    @model_validator(mode="after")
    def _can_fire_and_resolve(self) -> Self:
        if self.metric == TRAFFIC and self.has_bound:
            raise ValueError("turns is watched for silence, and takes no bound")
        if self.below is not None and self.above is not None and self.below >= self.above:
            raise ValueError("below must be less than above, or every mean is past one of them")
        if scale := range_of(self.metric):
            low, high = scale
            if (self.below is not None and not low < self.below <= high) or (
                self.above is not None and not low <= self.above < high
            ):
                raise ValueError(f"{self.metric} goes from {low} to {high}; give a bound inside")
        return self

    @property
    def has_bound(self) -> bool:
        return (self.below, self.above) != (None, None)

    def excess(self, mean: float) -> float:
        """How far it is past a bound. Within them it is negative."""
        below = [] if self.below is None else [self.below - mean]
        return max(below + ([] if self.above is None else [mean - self.above]))
