"""What is stored of one user, and the variant that follows from it."""

from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

from ..schemas.events import AssignmentMade


@dataclass
class Enrolment:
    """A row of `assignments`."""

    experiment: str
    user_id: str
    group_id: str
    variant: str
    first_time: datetime
    first_variant: str
    epoch: int | None = None
    first_epoch: int | None = None

    @classmethod
    def of(cls, draw: AssignmentMade) -> "Enrolment":
        assert draw.time
        whose = draw.experiment, draw.user_id, draw.group_id or ""
        return cls(*whose, draw.variant, draw.time, draw.variant, draw.epoch, draw.epoch)


@dataclass
class Move:
    """A row of `overrides`. With no user it moves a group, and with no agent all of them."""

    experiment: str
    user_id: str
    group_id: str
    agent: str
    time: datetime
    variant: str


@dataclass
class Place:
    """A user's in one experiment."""

    # What is served, unless `agents` has another for the agent.
    variant: str | None = None
    agents: dict[str, str] | None = None
    # The draw that stands, and the id that it was made for.
    drawn: str | None = None
    drawn_for: str | None = None
    epoch: int | None = None
    since: datetime | None = None
    # When this id itself entered.
    own_since: datetime | None = None
    moved_at: datetime | None = None
    user_moved: bool = False
    group_moved: bool = False

    def label_for(self, agent: str) -> str | None:
        return (self.agents or {}).get(agent, self.variant)


@dataclass
class StoredUser:
    """In some experiments, with their guest and their group. By default, someone who is new."""

    # Empty unless they are linked: their guests' ids by time, and then the account's.
    linked_ids: list[str] = field(default_factory=list)
    is_guest_linked: bool = False
    # Of the user's id and the guest's.
    erased: list[str] = field(default_factory=list)
    enrolments: list[Enrolment] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    # As Postgres wrote it, so that it can tell whether all this still holds.
    text: str = "{}"

    def ids(self, user_id: str) -> list[str]:
        return list(self.linked_ids) or [user_id]

    def place(self, experiment: str, user_id: str, ids: list[str], group_id: str | None) -> Place:
        """The latest move, else the earliest draw of the group, or with none of these ids."""
        place, draws = Place(), []
        for each in (each for each in self.enrolments if each.experiment == experiment):
            if each.group_id == group_id if group_id else each.user_id in ids:
                draws.append(each)
            if (each.user_id, each.group_id) == (user_id, group_id or ""):
                place.own_since = each.first_time
        if first := min(draws, key=attrgetter("first_time", "first_variant"), default=None):
            # A lone id keeps the draw that was stored first.
            is_alone = len(ids) == 1 and not group_id
            place.variant = place.drawn = first.variant if is_alone else first.first_variant
            place.epoch = first.epoch if is_alone else first.first_epoch
            place.drawn_for, place.since = first.user_id, first.first_time
        # Of two at the same time, a move for all agents stands.
        for move in sorted(self.moves, key=lambda each: (each.time, not each.agent, each.variant)):
            is_theirs = move.user_id in ids if move.user_id else move.group_id == group_id
            if move.experiment != experiment or not is_theirs:
                continue
            place.user_moved |= bool(move.user_id)
            place.group_moved |= not move.user_id
            if move.agent:
                place.agents = (place.agents or {}) | {move.agent: move.variant}
            else:
                place.variant, place.agents, place.moved_at = move.variant, None, move.time
        return place
