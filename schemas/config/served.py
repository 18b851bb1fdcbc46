"""What a client needs to serve prompts: the bodies of /config and /assignments/resolve."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

OnlyIfSet = Field(exclude_if=lambda value: not value)


class Message(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class PromptVersion(BaseModel):
    name: str
    version: int
    # Of a chat prompt, the first message's.
    content: str
    messages: Annotated[list[Message] | None, OnlyIfSet] = None


class Resolution(BaseModel):
    """What one user gets from one agent. With no prompt, the caller serves its fallback."""

    experiment: str | None = None
    variant: str | None = None
    epoch: int | None = None
    prompt: PromptVersion | None = None
    params: dict[str, JsonValue] = {}
    # The agent is in an experiment, which this user has not entered and may enter later.
    outside: Annotated[bool, OnlyIfSet] = False


class Variant(BaseModel):
    label: str
    weight: float
    disabled: bool = False
    prompts: dict[str, PromptVersion] = {}
    params: dict[str, JsonValue] = {}


class Split(BaseModel):
    """A running experiment, as serving sees it. The first variant is the control."""

    id: str
    seed: str
    epoch: int
    external: bool
    agents: list[str]
    variants: list[Variant]
    # Each agent's at launch. A variant's own are laid over them.
    default_params: dict[str, dict[str, JsonValue]] = {}
    # Who may enter: this percentage of the users whose attributes all have one of these values.
    exposure: float = 100
    audience: dict[str, list[str]] = {}
    # Where it is served; None means everywhere. /config lists only those of the caller's.
    environments: Annotated[list[str] | None, Field(exclude=True)] = None
    starts_at: datetime | None = None
    # By the server's clock, `starts_at` is still ahead. Users are served, and not enrolled.
    early: Annotated[bool, OnlyIfSet] = False
    # Changes whenever a user is moved. It must not tell who, since ingest keys read it.
    moves_tag: Annotated[str, OnlyIfSet] = ""

    def params_for(self, agent: str, variant: Variant) -> dict[str, JsonValue]:
        return self.default_params.get(agent, {}) | variant.params


class ServingConfig(BaseModel):
    defaults: dict[str, Resolution] = {}
    experiments: list[Split] = []
    moves: list[JsonValue] = Field(default=[], description="Always empty: see `moves_tag`.")
