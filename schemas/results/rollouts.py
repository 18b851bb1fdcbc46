"""Where an experiment's rollout stands, and what it does next."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Literal

from pydantic import BaseModel


class Wait(StrEnum):
    # A person has set the exposure.
    RESUME = auto()
    # Every challenger is disabled.
    CHALLENGER = auto()
    HOLD = auto()
    MIN_USERS = auto()
    # An enabled variant has the decision roll_back or invalid.
    DECISION = auto()
    HEALTH = auto()
    # The verdict is not "ship".
    VERDICT = auto()
    # The ship would replace a default that changed after the launch.
    REPLACE = auto()
    # The ship would reach production, which the experiment does not count.


class Rollout(BaseModel):
    exposure: float
    # The last step that the exposure has reached, from 1. Null without a ramp.
    step: int | None
    hold_ends_at: datetime | None
    # What happens by itself as soon as nothing is waited for.
    next: Literal["widen", "ship"] | None
    next_exposure: float | None
    waiting_for: list[Wait]
    reason: str

    @property
    def is_due(self) -> bool:
        return self.next is not None and not self.waiting_for
