"""The agents that a key or a person is held to."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self, TypeVar

# As a name it stands for the whole installation, which only a caller with every agent may touch.
ALL = "*"

_Owned = TypeVar("_Owned")


@dataclass(frozen=True)
class Agents:
    """Names, in which `*` stands for any text."""

    patterns: frozenset[str] = frozenset([ALL])

    @classmethod
    def of(cls, patterns: Iterable[str] | None) -> Self:
        return cls() if patterns is None else cls(frozenset(patterns))

    def __contains__(self, name: str) -> bool:
        """The name may be a pattern too. Its star is then matched only by one of ours."""
        return any(
            fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))
            for pattern in self.patterns
        )

    def __or__(self, other: Self) -> Self:
        return type(self)(self.patterns | other.patterns)

    def __str__(self) -> str:
        return ", ".join(self.listed or ["all agents"])

    @property
    def are_all(self) -> bool:
        return ALL in self.patterns

    @property
    def listed(self) -> list[str] | None:
        """None stands for all, as in the database."""
        return None if self.are_all else sorted(self.patterns)

    def cover(self, names: Iterable[str]) -> bool:
        return self.are_all or all(name in self for name in names)

    def own(self, things: Iterable[_Owned]) -> list[_Owned]:
        """Of rows or models that have an `agent` or `agents`, those that are wholly ours."""
        return [each for each in things if self.cover(_agents_of(each))]


def _agents_of(thing: Any) -> list[str]:
    fields = thing if isinstance(thing, dict) else vars(thing)
    return (fields["agents"] or [ALL]) if "agents" in fields else [fields["agent"]]


EVERY_AGENT = Agents()
