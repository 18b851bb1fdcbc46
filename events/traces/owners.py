"""Which spans go when a user is erased from a trace, which may serve other users too."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Flag, IntEnum, auto

from .trace import DEEPEST


class Owner(Flag):
    ERASED = auto()
    OTHER = auto()


class Stage(IntEnum):
    """Spans come before their parents, so time tells more of whose they are."""

    ARRIVING = auto()
    # The grace has passed, but a parent may still be running.
    DUE = auto()
    OVER = auto()


@dataclass
class Fates:
    gone: set[str] = field(default_factory=set)
    # They may quote the erased user, and serve others too.
    without_text: set[str] = field(default_factory=set)
    # Some span's parent has not come, so it may be anyone's.
    is_open: bool = False


@dataclass
class Claims:
    """What is known of one trace. None stands for the whole of it, above its roots."""

    parents: dict[str, str | None] = field(default_factory=dict)
    # Whom a span names, or a run that names the span.
    named: dict[str | None, Owner] = field(default_factory=dict)
    # The parents of the spans that have gone.
    bereft: set[str] = field(default_factory=set)

    def name(self, span: str | None, owner: Owner) -> None:
        self.named[span] = self.named.get(span, owner) | owner

    @property
    def serves_others(self) -> bool:
        return any(Owner.OTHER in owner for owner in self.named.values())

    def fates(self, stage: Stage) -> Fates:
        """A span is its nearest named ancestor's. With none, it belongs to the users below it,
        or else below its nearest ancestor that has some."""
        if stage is Stage.DUE and Owner.ERASED in self.named.get(None, Owner.OTHER):
            stage = Stage.OVER
        fates, below = Fates(), self._users_below(stage)
        for span in self.parents:
            line = self._line(span, stage)
            if owner := next((self.named[id] for id in line if id and id in self.named), None):
                is_sure = is_quoted = True
            elif places := [id for id in line if id in below]:
                owner, is_sure = below[places[0]], stage >= Stage.DUE
                is_quoted = places[0] == span or (places[0] is None and is_sure)
            else:
                fates.is_open = True
                continue
            if owner is Owner.ERASED and is_sure:
                fates.gone.add(span)
            elif Owner.ERASED in owner and is_quoted:
                fates.without_text.add(span)
        return fates

    def _users_below(self, stage: Stage) -> dict[str | None, Owner]:
        below: dict[str | None, Owner] = defaultdict(lambda: Owner(0))
        for span, owner in (*self.named.items(), *((id, Owner.ERASED) for id in self.bereft)):
            for id in self._line(span, stage):
                # While a parent is missing, it may yet name someone.
                if id in self.parents or stage is Stage.OVER:
                    below[id] |= owner
        below[None] = Owner.ERASED | Owner.OTHER if self.serves_others else Owner.ERASED
        return below

    def _line(self, span: str | None, stage: Stage) -> list[str | None]:
        """The span and those above it. It ends with None unless a parent is still awaited."""
        line = [span]
        while span in self.parents and len(line) <= DEEPEST:
            line.append(span := self.parents[span])
        return [*line, None] if span and stage is Stage.OVER else line
