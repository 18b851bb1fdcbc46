"""Which prompt to serve, from a cached configuration and cached assignments.

A caller asks `look_up` for something to wait on, waits as long as it likes, says `leave`, and then
takes `answer`, which never waits. All requests are made by the threads here.

A lookup may enrol only a user whom we serve the experiment whatever becomes of that lookup.
"""

import contextlib
import threading
import time
from concurrent.futures import Future
from queue import SimpleQueue

from ..policy.variants import admits, default_for, draw, resolve, split_for
from ..schemas.config.served import Resolution, ServingConfig, Split
from ..schemas.events import AssignmentMade
from .memory import Entry, Held, Memory, Seat
from .sender import Sender
from .server import Server, Unavailable

_REFRESH_SECONDS = 1
_SETTLE_SECONDS = 0.5
_LOOKUP_THREADS = 8

# An agent, a user and their attributes.
_Question = tuple[str, str | None, frozenset[tuple[str, str]]]


class Lookup(Future[None]):
    waiters = 0


class Serving:
    def __init__(
        self,
        server: Server | None,
        sender: Sender,
        deadline: float,
        most_users: int,
        config: ServingConfig,
        environment: str | None,
    ) -> None:
        self.config, self._environment = config, environment
        self.stopping = False
        # Once a wait was in vain, callers stop waiting until the server answers in time again.
        self.worth_waiting = server is not None
        self._server, self._sender, self._deadline = server, sender, deadline
        self._etag: str | None = None
        self._fetched = threading.Event()
        self._refreshing = threading.Lock()
        self._lock = threading.RLock()
        self._memory = Memory(most_users)
        self._lookups: dict[_Question, Lookup] = {}
        self._questions: SimpleQueue[_Question | None] = SimpleQueue()

    def start(self) -> None:
        if self._server:
            for work in (self._keep_fresh, self._keep_settled, *[self._work] * _LOOKUP_THREADS):
                threading.Thread(None, work, "splitjudge", (self._server,), daemon=True).start()

    def look_up(
        self, agent: str, user_id: str | None, attributes: dict[str, str] | None = None
    ) -> Lookup | None:
        """Starts the lookup that a good answer needs, if there is one."""
        if not self.worth_waiting or self.stopping:
            return None
        attributes = attributes or {}
        with self._lock:
            if self._fetched.is_set() and not self._unknown_seat(agent, user_id, attributes):
                return None
            question = (agent, user_id, frozenset(attributes.items()))
            if question not in self._lookups:
                self._lookups[question] = lookup = Lookup()
                # It is shared, so no waiter may cancel it.
                lookup.set_running_or_notify_cancel()
                self._questions.put(question)
            self._lookups[question].waiters += 1
            return self._lookups[question]

    def leave(self, lookup: Lookup) -> None:
        with self._lock:
            lookup.waiters -= 1

    def answer(self, agent: str, user_id: str | None, attributes: dict[str, str]) -> Resolution:
        config = self.config
        split = split_for(config, agent)
        if split is None or user_id is None:
            return default_for(config, agent)
        seat = Seat(split.id, agent, user_id)
        with self._lock:
            held = self._known(split, seat, attributes)
            if held is None or _is_outdated(held, split):
                held = held or self._drawn_here(split, seat, attributes)
                epoch = held.epoch if held.label else split.epoch
                held = held._replace(epoch=epoch, moves_tag=split.moves_tag)
                self._memory.hold_provisionally(seat, held, _entry(split, seat, attributes))
        if held.outside_at is not None:
            return default_for(config, agent)
        return resolve(split, agent, held.label, held.epoch)

    def _known(self, split: Split, seat: Seat, attributes: dict[str, str]) -> Held | None:
        """A user outside is known only for as long as nothing lets them in."""
        held = self._memory.get(seat)
        if held is None or held.outside_at is None:
            return held
        may_enter = admits(split, seat.user_id, attributes) or self._memory.of_cohort(seat)
        return None if may_enter else held

    def _unknown_seat(
        self, agent: str, user_id: str | None, attributes: dict[str, str]
    ) -> tuple[Seat, Entry] | None:
        split = split_for(self.config, agent)
        if split is None or user_id is None:
            return None
        seat = Seat(split.id, agent, user_id)
        held = self._known(split, seat, attributes)
        if held and held.moves_tag == split.moves_tag:
            return None
        # A cohort that began on a provisional draw stays on it until all of it is settled.
        sibling = self._memory.of_cohort(seat)
        return None if sibling and sibling.provisional else (seat, _entry(split, seat, attributes))

    def _drawn_here(self, split: Split, seat: Seat, attributes: dict[str, str]) -> Held:
        if sibling := self._memory.of_cohort(seat):
            return sibling
        if not admits(split, seat.user_id, attributes):
            return self._memory.outsider()
        try:
            label = draw(split, seat.user_id)
        except ValueError:  # No variant is enrolling.
            return Held(None, split.epoch)
        if not split.early:
            drawn = {"experiment": split.id, "variant": label, "epoch": split.epoch}
            self._sender.report(AssignmentMade, drawn | {"user_id": seat.user_id})
        return Held(label, split.epoch)

    # Everything below runs in the background.

    def _keep_fresh(self, server: Server) -> None:
        while not self.stopping:
            try:
                self._refresh(server)
                if not self._memory.unsettled:
                    self.worth_waiting = True
            except Unavailable:
                self.worth_waiting = False
            self._fetched.set()
            time.sleep(_REFRESH_SECONDS)
        for _ in range(_LOOKUP_THREADS):
            self._questions.put(None)
        self._sender.ended.wait()
        server.close()

    def _refresh(self, server: Server) -> None:
        with self._refreshing:
            if fetched := server.config(self._etag, self._environment):
                with self._lock:
                    if _is_narrower(fetched[0], self.config):
                        self._memory.forget_outsiders()
                    self.config, self._etag = fetched

    def _work(self, server: Server) -> None:
        while question := self._questions.get():
            self._fetched.wait()
            agent, user_id, attributes = question
            with self._lock:
                lookup = self._lookups[question]
                # Those who gave up were served without it, perhaps their fallback.
                unknown = lookup.waiters and self._unknown_seat(agent, user_id, dict(attributes))
                if not unknown:
                    del self._lookups[question]
            if unknown:
                with contextlib.suppress(Unavailable):
                    self._ask(server, *unknown)
                with self._lock:
                    del self._lookups[question]
            lookup.set_result(None)

    def _keep_settled(self, server: Server) -> None:
        while not self.stopping:
            time.sleep(_SETTLE_SECONDS)
            with contextlib.suppress(Unavailable):
                while not self.stopping and (unsettled := self._next_unsettled()):
                    self._ask(server, *unsettled)

    def _next_unsettled(self) -> tuple[Seat, Entry] | None:
        with self._lock:
            while self._memory.unsettled:
                seat, entry = self._memory.unsettled.popitem()
                split = split_for(self.config, seat.agent)
                if split and split.id == seat.experiment:
                    # It goes to the back, so that a seat which always fails holds up no other.
                    self._memory.unsettled[seat] = entry
                    return seat, entry
        return None

    def _ask(self, server: Server, seat: Seat, entry: Entry) -> None:
        before, began = split_for(self.config, seat.agent), time.monotonic()
        try:
            answer = server.resolve(seat, entry, self._environment)
            in_time = time.monotonic() - began < self._deadline
            if not _explains(self.config, seat, entry.attributes, answer):
                self._refresh(server)
        except Unavailable:
            self.worth_waiting = False
            raise
        with self._lock:
            self._memory.unsettled.pop(seat, None)
            split = split_for(self.config, seat.agent)
            if split and (answer.experiment or seat.experiment) == split.id:
                seat = seat._replace(experiment=split.id)
                epoch = answer.epoch if answer.variant else split.epoch
                held = self._memory.outsider() if answer.outside else Held(answer.variant, epoch)
                # The answer may be from before a move that we have heard of since.
                self._memory.settle(seat, held._replace(moves_tag=(before or split).moves_tag))
        if in_time:
            self.worth_waiting = True


def _entry(split: Split, seat: Seat, attributes: dict[str, str]) -> Entry:
    """Only the attributes that the audience names are kept, or leave the process."""
    needed = {name: attributes[name] for name in split.audience if name in attributes}
    return Entry(needed, enrols=not split.early and admits(split, seat.user_id, needed))


def _is_outdated(held: Held, split: Split) -> bool:
    """The user may have been moved, or their variant enabled again."""
    is_disabled = held.label is None and held.outside_at is None
    return held.moves_tag != split.moves_tag or (is_disabled and held.epoch != split.epoch)


def _is_narrower(config: ServingConfig, before: ServingConfig) -> bool:
    exposures = {split.id: split.exposure for split in before.experiments}
    return any(split.exposure < exposures.get(split.id, 0) for split in config.experiments)


def _explains(
    config: ServingConfig, seat: Seat, attributes: dict[str, str], answer: Resolution
) -> bool:
    """False if the server answered from a later configuration than this one."""
    split = split_for(config, seat.agent)
    if split and answer.outside:
        return not admits(split, seat.user_id, attributes)
    return (
        split is not None
        and answer.experiment in (None, split.id)
        and answer.variant in (None if each.disabled else each.label for each in split.variants)
    )
