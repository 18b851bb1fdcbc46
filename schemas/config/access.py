"""Roles, and who is given them: a key, or a group of people."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from ..agents import ALL
from ..fields import Id
from .strict import Strict

Role = Literal["admin", "reviewer", "read", "ingest"]
Patterns = Annotated[
    list[Id],
    Field(min_length=1, max_length=100, description="Agents' names. `*` stands for any text."),
]


class KeySpec(Strict):
    name: Id
    role: Role = "ingest"
    agents: Patterns | None = None


class AccessEntry(Strict):
    group: Annotated[str, StringConstraints(min_length=1, max_length=1000)]
    role: Literal["admin", "reviewer", "read"]
    agents: Patterns = [ALL]
