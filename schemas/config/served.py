"""What a client needs to serve prompts: the bodies of /config and /assignments/resolve."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

OnlyIfSet = Field(exclude_if=lambda value: not value)
# A poll with this as its `A-IM` gets 226 and each experiment's `moves_tag`, if only those changed.
MOVES_TAGS = "moves-tags"


class Message(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class PromptVersion(BaseModel):
    name: str
    version: int
    # Of a chat prompt, the first message's.
    content: str
    messages: Annotated[list[Message] | None, OnlyIfSet] = None


class Draw(BaseModel):
    """One user's place in one experiment, for a client to remember."""

    # None if it is disabled, or if they are outside.
    variant: str | None = None
    epoch: int | None = None
    # When it was made, in Unix seconds. Of two linked ids' draws, the earlier stands.
    since: float | None = None
    # It says nothing of their colleagues: they were moved by hand, or erased.
    personal: bool = False
    # Of one who has not entered: their place from 0 to 1, which the exposure must exceed.
    outside_at: float | None = None


class Resolution(BaseModel):
    """What one user gets from one agent. With no prompt, the caller serves its fallback."""

    # These three are the oldest experiment's.
    experiment: str | None = None
    variant: str | None = None
    epoch: int | None = None
    experiments: dict[str, str] = {}
    prompt: PromptVersion | None = None
    params: dict[str, JsonValue] = {}
    # The agent is in experiments, of which this user has entered none. They may later.
    outside: Annotated[bool, OnlyIfSet] = False
    draws: Annotated[dict[str, Draw], OnlyIfSet] = {}


class Answer(Resolution):
    shadows: list[Resolution] = Field(
        default=[],
        description="The challengers that should also answer this user's turns, unseen. Report"
        " each with `shadow_of`.",
    )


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
    # The agents whose prompt no variant sets. It is the default, or another experiment's.
    leaves_prompts: list[str] = []
    by_group: bool = False
    # Nobody is drawn. Its challengers answer those whom `exposure` admits, unseen.
    is_shadow: Annotated[bool, Field(exclude=True)] = False
    # Its place among the running experiments, from the oldest.
    rank: int = 0
    # Each agent's defaults. A variant's own are laid over them.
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
        """Only the keys that some variant sets."""
        compared = {
            key: value
            for key, value in self.default_params.get(agent, {}).items()
            if any(key in each.params for each in self.variants)
        }
        return compared | variant.params


class ServingConfig(BaseModel):
    defaults: dict[str, Resolution] = {}
    experiments: list[Split] = Field(
        default=[], description="Each agent's oldest that is drawn by user."
    )
    more_experiments: list[Split] = Field(
        default=[], description="The others, which need a client that knows groups and merges."
    )
    shadow_experiments: Annotated[list[Split], OnlyIfSet] = Field(
        default=[], description="Their challengers are never served. `defaults` has each control."
    )
    moves: list[JsonValue] = Field(default=[], description="Always empty: see `moves_tag`.")

    @property
    def splits(self) -> list[Split]:
        return self.experiments + self.more_experiments

    def with_moves(self, tags: dict[str, str]) -> "ServingConfig":
        config = self.model_copy()
        config.experiments, config.more_experiments = (
            [split.model_copy(update={"moves_tag": tags.get(split.id, "")}) for split in splits]
            for splits in (self.experiments, self.more_experiments)
        )
        return config
