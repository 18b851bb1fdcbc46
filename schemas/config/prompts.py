"""A prompt template with its history."""

from datetime import datetime
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    StringConstraints,
    ValidationInfo,
    computed_field,
    field_validator,
)

from ..fields import Id
from .served import Message, PromptVersion
from .strict import Strict

MAX_PROMPT_CHARACTERS = 200_000
MAX_MESSAGES = 100
PromptText = Annotated[str, StringConstraints(min_length=1, max_length=MAX_PROMPT_CHARACTERS)]


def named(prompt: PromptVersion | None) -> str | None:
    return prompt and f"{prompt.name} v{prompt.version}"


class MessageSpec(Strict, Message):
    content: PromptText


def _fit_together(messages: list[MessageSpec]) -> list[MessageSpec]:
    if sum(len(each.content) for each in messages) > MAX_PROMPT_CHARACTERS:
        raise ValueError(f"may hold {MAX_PROMPT_CHARACTERS:,} characters in all")
    return messages


Messages = Annotated[
    list[MessageSpec], Field(min_length=1, max_length=MAX_MESSAGES), AfterValidator(_fit_together)
]


class PromptSpec(Strict):
    agent: Id
    name: Id
    messages: Messages | None = None
    content: Annotated[str, StringConstraints(max_length=MAX_PROMPT_CHARACTERS)] = Field(
        default="", validate_default=True, description="Required, unless `messages` is given."
    )
    default: bool = False
    default_in: Annotated[list[Id], Field(max_length=20)] = Field(
        default=[], description="Environments that get it in place of the `default: true`."
    )
    note: str | None = None

    @field_validator("content")
    @classmethod
    def _is_the_only_text(cls, content: str, info: ValidationInfo) -> str:
        if messages := info.data.get("messages"):
            # Both are allowed as they are read: the content is then the first message's.
            if content not in ("", messages[0].content):
                raise ValueError("give content or messages, not both")
            return messages[0].content
        if not content and "messages" in info.data:
            raise ValueError("is required, or else messages")
        return content

    def says_the_same_as(self, other: "PromptSpec | PromptVersion") -> bool:
        ours, theirs = ([dict(each) for each in one.messages or ()] for one in (self, other))
        return (self.content, ours) == (other.content, theirs)


class TemplateVersion(BaseModel):
    version: int
    content: str
    messages: list[Message] | None = None
    note: str | None
    author: str
    created_at: datetime


class Template(BaseModel):
    agent: str
    name: str
    built_in: bool
    # The version served outside experiments, if this is the agent's default.
    default_version: int | None
    # The same, for each environment whose own default it is.
    default_in: dict[str, int] = {}
    # Newest first.
    versions: list[TemplateVersion]

    @computed_field
    @property
    def version(self) -> int:
        return self.versions[0].version

    @computed_field
    @property
    def content(self) -> str:
        return self.versions[0].content

    @computed_field
    @property
    def messages(self) -> list[Message] | None:
        return self.versions[0].messages

    @property
    def defaults(self) -> dict[str, int]:
        """Its version in each row of the agent's defaults. '' is every other environment."""
        return ({"": self.default_version} if self.default_version else {}) | self.default_in

    def latest(self) -> PromptVersion:
        return PromptVersion(
            name=self.name, version=self.version, content=self.content, messages=self.messages
        )
