"""A prompt template with its history."""

from datetime import datetime

from pydantic import BaseModel, computed_field

from .serving import PromptVersion


class TemplateVersion(BaseModel):
    version: int
    content: str
    note: str | None
    author: str
    created_at: datetime


class Template(BaseModel):
    agent: str
    name: str
    built_in: bool
    # The version served outside experiments, if this is the agent's default.
    default_version: int | None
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

    def latest(self) -> PromptVersion:
        return PromptVersion(name=self.name, version=self.version, content=self.content)
