"""What a client remembers of its users' variants. Its owner does the locking."""

from typing import NamedTuple

from cachetools import FIFOCache, LRUCache


class Seat(NamedTuple):
    """One user's place with one agent. Agents differ only where an admin moved just one."""

    experiment: str
    agent: str
    user_id: str


class Held(NamedTuple):
    # None: the user's variant is disabled.
    label: str | None
    epoch: int | None
    provisional: bool = False
    # Set for a user who had not entered: how often the exposure had been lowered by then.
    outside_at: int | None = None
    # The experiment's when we learnt this. Under another, the user may have been moved.
    moves_tag: str = ""


class Entry(NamedTuple):
    """What a lookup tells the server beside the seat."""

    attributes: dict[str, str]
    # Whether it may make the user a member.
    enrols: bool


class Memory:
    def __init__(self, most_users: int) -> None:
        self._users = LRUCache[str, dict[Seat, Held]](most_users)
        # The seats to ask the server about, oldest first.
        self.unsettled = FIFOCache[Seat, Entry](most_users)
        self._lowerings = 0

    def get(self, seat: Seat) -> Held | None:
        seats = self._users.get(seat.user_id)
        held = seats.get(seat) if seats else None
        return held if held and held.outside_at in (None, self._lowerings) else None

    def of_cohort(self, seat: Seat) -> Held | None:
        """What the user has with any agent of the same experiment, if they have entered it."""
        for other, held in self._users.get(seat.user_id, {}).items():
            if other.experiment == seat.experiment and held.outside_at is None:
                return held
        return None

    def outsider(self) -> Held:
        return Held(None, None, outside_at=self._lowerings)

    def hold_provisionally(self, seat: Seat, held: Held, entry: Entry) -> Held:
        held = self._users.setdefault(seat.user_id, {})[seat] = held._replace(provisional=True)
        self.unsettled[seat] = entry
        return held

    def settle(self, seat: Seat, held: Held) -> None:
        seats = self._users.setdefault(seat.user_id, {})
        if held.outside_at is not None and (entered := self.of_cohort(seat)):
            # They entered here meanwhile, and the server will hear of it.
            held = entered._replace(provisional=False, moves_tag=held.moves_tag)
        # A cohort's provisional seats follow at once, so that its agents keep agreeing.
        for other in seats:
            if other.experiment == seat.experiment and seats[other].provisional:
                seats[other] = held._replace(provisional=True)
        seats[seat] = held
        self.unsettled.pop(seat, None)

    def forget_outsiders(self) -> None:
        """For a lowered exposure: they may have entered elsewhere while it was higher."""
        self._lowerings += 1
