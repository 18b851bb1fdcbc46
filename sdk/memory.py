"""What a client remembers of its users' variants. Its owner does the locking."""

from typing import NamedTuple

from cachetools import FIFOCache, LRUCache


class Asker(NamedTuple):
    """Who asks which agent for a prompt."""

    agent: str
    user_id: str | None
    group_id: str | None = None
    guest_id: str | None = None


class AssignmentKey(NamedTuple):
    """Whose assignment, with which agent. Agents differ only where an admin moved just one."""

    experiment: str
    agent: str
    user_id: str
    # Set where the group is drawn.
    group_id: str | None


class Assignment(NamedTuple):
    """The server's `Draw`, or our own guess at it."""

    # None: the user's variant is disabled, or they are outside.
    label: str | None = None
    epoch: int | None = None
    since: float = 0
    personal: bool = False
    outside_at: float | None = None
    provisional: bool = False
    # The experiment's when we learnt this. Under another, the user may have been moved.
    # None once their id is linked to another.
    moves_tag: str | None = ""
    # When that was, and how often an exposure had been lowered by then.
    learnt_at: float = 0
    lowerings: int = 0


class Entry(NamedTuple):
    """What a lookup tells the server beside who asks."""

    attributes: dict[str, str]
    # The experiments of which it may make the user a member, and what we served in them.
    enrol_in: list[str]
    served: dict[str, str]


class Memory:
    def __init__(self, most_users: int) -> None:
        self._users = LRUCache[str, dict[AssignmentKey, Assignment]](most_users)
        self._groups = LRUCache[tuple[str, str], Assignment](most_users)
        # The account that each guest was first seen with.
        self._accounts = LRUCache[str, str](most_users)
        # Whom to ask the server about, oldest first.
        self.unsettled = FIFOCache[Asker, Entry](most_users)
        self._lowerings = 0

    def link(self, asker: Asker) -> Asker:
        """Notes a login. On a shared device the guest is another's, and is left out."""
        guest_id, user_id = asker.guest_id, asker.user_id
        if not (guest_id and user_id):
            return asker
        if guest_id not in self._accounts:
            self._accounts[guest_id] = user_id
            for assignments in (self._users.get(id, {}) for id in (guest_id, user_id)):
                assignments.update(
                    {key: held._replace(moves_tag=None) for key, held in assignments.items()}
                )
        return asker if self._accounts[guest_id] == user_id else asker._replace(guest_id=None)

    def get(self, key: AssignmentKey) -> Assignment | None:
        assignments = self._users.get(key.user_id)
        held = assignments.get(key) if assignments else None
        is_void = held and held.outside_at is not None and held.lowerings != self._lowerings
        return None if is_void else held

    def of_cohort(self, key: AssignmentKey) -> Assignment | None:
        """What the user has with any agent of the same experiment, if they have entered it."""
        for other, held in self._users.get(key.user_id, {}).items():
            if _are_of_one_draw(other, key) and held.outside_at is None:
                return held
        return None

    def of_colleagues(self, key: AssignmentKey) -> Assignment | None:
        return self._groups.get((key.experiment, key.group_id)) if key.group_id else None

    def of_other_id(self, key: AssignmentKey, guest_id: str | None) -> Assignment | None:
        """What an account's guest has, or a guest's account."""
        other = guest_id or self._accounts.get(key.user_id)
        return self.of_cohort(key._replace(user_id=other)) if other else None

    def hold(self, key: AssignmentKey, held: Assignment) -> Assignment:
        held = held._replace(lowerings=self._lowerings)
        self._users.setdefault(key.user_id, {})[key] = held
        if key.group_id and held.outside_at is None and not held.personal:
            group = key.experiment, key.group_id
            if not (held.provisional and group in self._groups):
                self._groups[group] = held
        return held

    def settle(self, key: AssignmentKey, held: Assignment) -> None:
        if held.outside_at is not None and (entered := self.of_cohort(key)):
            # They entered here meanwhile, and the server will hear of it.
            held = entered._replace(
                provisional=False, moves_tag=held.moves_tag, learnt_at=held.learnt_at
            )
        held, assignments = self.hold(key, held), self._users[key.user_id]
        # A cohort's provisional assignments follow at once, so that its agents keep agreeing.
        for other in assignments:
            if _are_of_one_draw(other, key) and assignments[other].provisional:
                assignments[other] = held._replace(provisional=True)

    def forget_outsiders(self) -> None:
        """For a lowered exposure: they may have entered elsewhere while it was higher."""
        self._lowerings += 1


def _are_of_one_draw(one: AssignmentKey, other: AssignmentKey) -> bool:
    return (one.experiment, one.group_id) == (other.experiment, other.group_id)
