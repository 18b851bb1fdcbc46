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

from ..policy.variants import admits_at, draw, exposure_point, serve, splits_for
from ..schemas.config.served import Answer, Draw, Resolution, ServingConfig, Split
from ..schemas.events import AssignmentMade
from .memory import Asker, Assignment, AssignmentKey, Entry, Memory
from .sender import Sender
from .server import Server, Unavailable

# The least time from one poll to the next.
_REFRESH_SECONDS = 1
_SETTLE_SECONDS = 0.5
# Through another client a colleague may enter, or a guest log in. Nothing tells us, so we ask.
_RECHECK_SECONDS = 300
_LOOKUP_THREADS = 8

# Who asks, and their attributes.
_Question = tuple[Asker, frozenset[tuple[str, str]]]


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

    def look_up(self, asker: Asker, attributes: dict[str, str]) -> Lookup | None:
        """Starts the lookup that a good answer needs, if there is one."""
        if not self.worth_waiting or self.stopping:
            return None
        with self._lock:
            asker = self._memory.link(asker)
            if self._fetched.is_set() and not self._is_unknown(asker, attributes):
                return None
            question = (asker, frozenset(attributes.items()))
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

    def answer(self, asker: Asker, attributes: dict[str, str]) -> Answer:
        entered, must_ask, now = [], False, time.monotonic()
        with self._lock:
            config, asker = self.config, self._memory.link(asker)
            for split, key in _keys(config, asker):
                held = self._known(split, key, attributes)
                if held is None or _is_outdated(held, split):
                    held, must_ask = self._hold_a_guess(split, key, asker, attributes), True
                elif now - held.learnt_at > _RECHECK_SECONDS:
                    held, must_ask = self._memory.hold(key, held._replace(learnt_at=now)), True
                if held.outside_at is None:
                    entered.append((split, held.label, held.epoch))
            if must_ask:
                self._memory.unsettled[asker] = self._entry(asker, attributes)
        return serve(config, asker.agent, entered, asker.user_id, asker.group_id, attributes)

    def _known(
        self, split: Split, key: AssignmentKey, attributes: dict[str, str]
    ) -> Assignment | None:
        """A user outside is known only for as long as nothing lets them in."""
        held = self._memory.get(key)
        if held is None or held.outside_at is None:
            return held
        is_in = self._memory.of_cohort(key) or self._memory.of_colleagues(key)
        return None if is_in or admits_at(split, held.outside_at, attributes) else held

    def _is_unknown(self, asker: Asker, attributes: dict[str, str]) -> bool:
        for split, key in _keys(self.config, asker):
            held = self._known(split, key, attributes)
            if held is None or held.moves_tag != split.moves_tag:
                # A cohort that began on a provisional draw stays on it until all of it is settled.
                sibling = self._memory.of_cohort(key)
                if not (sibling and sibling.provisional and sibling.moves_tag is not None):
                    return True
        return False

    def _guess(
        self, split: Split, key: AssignmentKey, asker: Asker, attributes: dict[str, str]
    ) -> Assignment | None:
        """What the server would answer, as far as we know. None if it would draw."""
        memory, own = self._memory, self._memory.get(key)
        theirs = own if own and own.outside_at is None else memory.of_cohort(key)
        others = memory.of_colleagues(key), memory.of_other_id(key, asker.guest_id)
        if draws := [each for each in (theirs, *others) if each]:
            return min(draws, key=lambda each: (not each.personal, each.since))
        point = own.outside_at if own else None
        point = exposure_point(split, _unit(key, asker)) if point is None else point
        return None if admits_at(split, point, attributes) else Assignment(outside_at=point)

    def _hold_a_guess(
        self, split: Split, key: AssignmentKey, asker: Asker, attributes: dict[str, str]
    ) -> Assignment:
        held = self._guess(split, key, asker, attributes) or self._draw(split, key, asker)
        held = held._replace(
            epoch=held.epoch if held.label else split.epoch,
            provisional=True,
            moves_tag=split.moves_tag,
            learnt_at=time.monotonic(),
        )
        return self._memory.hold(key, held)

    def _draw(self, split: Split, key: AssignmentKey, asker: Asker) -> Assignment:
        try:
            label = draw(split, _unit(key, asker))
        except ValueError:  # No variant is enrolling.
            return Assignment()
        if not split.early:
            who = {"user_id": key.user_id, "group_id": key.group_id, "guest_id": asker.guest_id}
            drawn = {"experiment": split.id, "variant": label, "epoch": split.epoch}
            self._sender.report(AssignmentMade, drawn | who)
        return Assignment(label, split.epoch, time.time())

    def _entry(self, asker: Asker, attributes: dict[str, str]) -> Entry:
        """Only the attributes that an audience names are kept, or leave the process."""
        entry = Entry({}, [], {})
        for split, key in _keys(self.config, asker):
            entry.attributes.update({k: attributes[k] for k in split.audience if k in attributes})
            guess, own = self._guess(split, key, asker, attributes), self._memory.get(key)
            if not split.early and (guess is None or guess.outside_at is None):
                entry.enrol_in.append(split.id)
                if own and own.provisional and own.label and not own.personal:
                    entry.served[split.id] = own.label
        return entry

    # Everything below runs in the background.

    def _keep_fresh(self, server: Server) -> None:
        while not self.stopping:
            next_at = time.monotonic() + _REFRESH_SECONDS
            try:
                if not (self._etag and self.worth_waiting and self._await_a_change(server)):
                    self._refresh(server)
                if not self._memory.unsettled:
                    self.worth_waiting = True
            except Unavailable:
                self.worth_waiting = False
            self._fetched.set()
            time.sleep(max(next_at - time.monotonic(), 0))
        for _ in range(_LOOKUP_THREADS):
            self._questions.put(None)
        self._sender.ended.wait()
        server.close()

    def _await_a_change(self, server: Server) -> bool:
        """False if the long poll failed. Only a plain one shows whether the server is at fault."""
        with self._lock:
            before, etag = self.config, self._etag
        try:
            fetched = server.config(before, etag, self._environment, wait=True)
        except Unavailable:
            return False
        with self._refreshing:
            # It must not undo what a lookup has fetched meanwhile.
            if fetched and self.config is before:
                self._adopt(*fetched)
        return True

    def _refresh(self, server: Server) -> None:
        with self._refreshing:
            if fetched := server.config(self.config, self._etag, self._environment):
                self._adopt(*fetched)

    def _adopt(self, config: ServingConfig, etag: str | None) -> None:
        with self._lock:
            if _is_narrower(config, self.config):
                self._memory.forget_outsiders()
            self.config, self._etag = config, etag

    def _work(self, server: Server) -> None:
        while question := self._questions.get():
            self._fetched.wait()
            asker, attributes = question[0], dict(question[1])
            with self._lock:
                lookup = self._lookups[question]
                # Those who gave up were served without it, perhaps their fallback.
                is_wanted = lookup.waiters and self._is_unknown(asker, attributes)
                entry = self._entry(asker, attributes) if is_wanted else None
                if not entry:
                    del self._lookups[question]
            if entry:
                with contextlib.suppress(Unavailable):
                    self._ask(server, asker, entry)
                with self._lock:
                    del self._lookups[question]
            lookup.set_result(None)

    def _keep_settled(self, server: Server) -> None:
        while not self.stopping:
            time.sleep(_SETTLE_SECONDS)
            with contextlib.suppress(Unavailable):
                while not self.stopping and (unsettled := self._next_unsettled()):
                    self._ask(server, *unsettled)

    def _next_unsettled(self) -> tuple[Asker, Entry] | None:
        with self._lock:
            while self._memory.unsettled:
                asker, entry = self._memory.unsettled.popitem()
                if _keys(self.config, asker):
                    # It goes to the back, so that one which always fails holds up no other.
                    self._memory.unsettled[asker] = entry
                    return asker, entry
        return None

    def _ask(self, server: Server, asker: Asker, entry: Entry) -> None:
        # The answer may be from before a move that we hear of meanwhile.
        tags = {split.id: split.moves_tag for split, _ in _keys(self.config, asker)}
        began = time.monotonic()
        try:
            answer = server.resolve(asker, entry, self._environment)
            in_time = time.monotonic() - began < self._deadline
            if not _explains(self.config, asker, entry, answer):
                self._refresh(server)
        except Unavailable:
            self.worth_waiting = False
            raise
        with self._lock:
            self._memory.unsettled.pop(asker, None)
            for split, key in _keys(self.config, asker):
                if told := answer.draws.get(split.id):
                    epoch = told.epoch if told.variant else split.epoch
                    held = Assignment(
                        told.variant, epoch, told.since or 0, told.personal, told.outside_at
                    )
                    tag = tags.get(split.id, split.moves_tag)
                    self._memory.settle(key, held._replace(moves_tag=tag, learnt_at=began))
        if in_time:
            self.worth_waiting = True


def _keys(config: ServingConfig, asker: Asker) -> list[tuple[Split, AssignmentKey]]:
    """In each experiment that the user could be in."""
    agent, user_id, group_id, _ = asker
    return [
        (split, AssignmentKey(split.id, agent, user_id, group_id if split.by_group else None))
        for split in splits_for(config, agent)
        if user_id and (group_id or not split.by_group)
    ]


def _unit(key: AssignmentKey, asker: Asker) -> str:
    """The id to hash. A guest's gives what they were served, also by another client."""
    return key.group_id or asker.guest_id or key.user_id


def _is_outdated(held: Assignment, split: Split) -> bool:
    """The user may have been moved, or their variant enabled again."""
    is_disabled = held.label is None and held.outside_at is None
    return held.moves_tag != split.moves_tag or (is_disabled and held.epoch != split.epoch)


def _is_narrower(config: ServingConfig, before: ServingConfig) -> bool:
    exposures = {split.id: split.exposure for split in before.splits}
    return any(split.exposure < exposures.get(split.id, 0) for split in config.splits)


def _explains(config: ServingConfig, asker: Asker, entry: Entry, answer: Resolution) -> bool:
    """False if the server answered from a later configuration than this one."""
    splits = {split.id: split for split, _ in _keys(config, asker)}

    def fits(split: Split, told: Draw) -> bool:
        if told.outside_at is not None:
            is_admitted = admits_at(split, told.outside_at, entry.attributes)
            return not (is_admitted and split.id in entry.enrol_in)
        labels = (None if each.disabled else each.label for each in split.variants)
        return told.variant in labels

    return splits.keys() == answer.draws.keys() and all(
        fits(splits[id], told) for id, told in answer.draws.items()
    )
