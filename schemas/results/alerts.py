"""Alerts, and the trends that they are about."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from ..records import Record

AlertKind = Literal["worse", "bound", "stopped"]


class Alert(Record):
    """Revision 1 fires it, and revision 2 resolves it. It holds no user's id or text."""

    agent: str
    metric: str = Field(description="`turns` where the traffic itself has stopped.")
    kind: AlertKind = Field(
        description="The metric is worse than in the agent's past, past a bound, or has stopped."
    )
    state: Literal["firing", "resolved"]
    since: datetime = Field(description="When it began, by the turns' own times.")
    until: datetime | None = None
    fired_at: datetime
    accepted: bool = Field(
        default=False, description="It did not recover, and after a week counts as usual."
    )
    text: str
    link: str = Field(description="The console's path to the worst runs.")


class TrendPoint(BaseModel):
    time: datetime
    count: int
    mean: float | None


class Trend(BaseModel):
    # Oldest first. A step with no value has no point.
    points: list[TrendPoint]
    step_seconds: int
