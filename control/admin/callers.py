"""Who is asking, with which roles, and for which agents."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Self, get_args

from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.config.access import Role

# The strongest first.
ROLES: tuple[Role, ...] = get_args(Role)
# How the audit log's names begin for a person, and for a command that works on the database.
PERSON, COMMAND = "oidc:", "cli:"


@dataclass(frozen=True)
class Caller:
    name: str
    # These two are what they bring to one request.
    role: Role
    # The id of their session, if they are signed in to the console.
    session: str | None = None
    agents: Agents = EVERY_AGENT
    # A person's groups may give them one role for some agents, and another for others.
    granted: Mapping[Role, Agents] = field(default_factory=dict)

    @property
    def roles(self) -> Mapping[Role, Agents]:
        return self.granted or {self.role: self.agents}

    def acting_as(self, allowed: Iterable[Role]) -> Self | None:
        """With the agents for which they have any of these roles. None if they have none."""
        if not self.granted:
            return self if self.role in allowed else None
        if not (held := sorted(self.roles.keys() & allowed, key=ROLES.index)):
            return None
        agents = reduce(or_, (self.roles[role] for role in held))
        return replace(self, role=held[0], agents=agents, granted=self.roles)

    def role_over(self, names: list[str]) -> Role:
        """The strongest that they have for all of these agents, or else their weakest."""
        held: list[Role] = sorted(self.roles, key=ROLES.index)
        for role in held:
            if self.roles[role].cover(names):
                return role
        return held[-1]
