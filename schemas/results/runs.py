"""Which runs are asked for: on a page, in the console, or in an export."""

from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from ..agents import EVERY_AGENT, Agents
from ..events import Status
from ..fields import Number


def _in_utc_by_default(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _is_a_pair(tag: str) -> str:
    if ":" not in tag[1:]:
        raise ValueError("is written name:value")
    return tag


EVERY_ENVIRONMENT = "*"

Moment = Annotated[datetime, AfterValidator(_in_utc_by_default)]
_Text = Annotated[str, StringConstraints(max_length=1000)]


class RunFilter(BaseModel):
    """A run must meet all that is given."""

    agent: str | None = None
    experiment: str | None = None
    variant: str | None = None
    user_id: str | None = None
    group_id: str | None = None
    thread_id: str | None = None
    environment: str | None = Field(
        default=None,
        description="`*` is all. By default it is production, unless the runs are those of one"
        " experiment, user, group or thread.",
    )
    status: Status | None = None
    tag: Annotated[list[Annotated[_Text, AfterValidator(_is_a_pair)]], Field(max_length=20)] = []
    metric: str | None = None
    min: Number | None = None
    max: Number | None = None
    since: Moment | None = None
    until: Moment | None = None
    q: _Text | None = Field(default=None, description="In the input, output or error, in any case.")
    # The caller's, which no query can set.
    _agents: Agents = EVERY_AGENT

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A form sends the fields that were left empty too."""
        if not isinstance(given, dict):
            return given
        tags = {"tag": [each for each in given.get("tag") or () if each]}
        return {name: each for name, each in (given | tags).items() if each != ""}

    @model_validator(mode="after")
    def _bounds_have_a_metric(self) -> Self:
        if self.metric is None and (self.min, self.max) != (None, None):
            raise ValueError("metric: is required with min or max")
        if self.experiment and self.variant:
            self.variant = self.variant.removeprefix(f"{self.experiment}/") or self.variant
        return self

    @property
    def names_its_runs(self) -> bool:
        return bool(self.agent or self.experiment or self.user_id or self.thread_id)

    @property
    def only_agents(self) -> list[str] | None:
        return self._agents.listed

    @property
    def agents(self) -> Agents:
        return self._agents

    def hold_to(self, agents: Agents) -> Self:
        self._agents = agents
        return self

    @property
    def in_environment(self) -> str | None:
        """None for all."""
        if self.environment:
            return None if self.environment == EVERY_ENVIRONMENT else self.environment
        is_named = self.experiment or self.user_id or self.group_id or self.thread_id
        return None if is_named else "production"

    def applied(self) -> dict[str, Any]:
        return self.model_dump(
            mode="json", include=set(RunFilter.model_fields), exclude_defaults=True
        )
