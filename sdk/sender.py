"""A bounded buffer of events, and the thread that empties it."""

import contextlib
import random
import threading
from collections import deque
from collections.abc import Sequence
from multiprocessing.util import Finalize
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from ..schemas.errors import Refusal
from ..schemas.events import Event
from ..schemas.fields import MAX_EVENT_BYTES
from . import exits
from .encoder import Encoder, Mask, Record
from .exits import FLUSH_SECONDS
from .logs import Warnings, log
from .server import Rejection, Unavailable

_LINGER_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 3


class Transport(Protocol):
    def send(self, records: Sequence[Record]) -> dict[int, Rejection]: ...

    def close(self) -> None: ...


class Sender:
    def __init__(
        self,
        transport: Transport | None,
        mask: Mask | None,
        environment: str | None,
        most_events: int,
        most_bytes: int,
    ) -> None:
        self.dropped = 0
        # A plain flag, since the garbage collector may set it while any lock is held.
        self.stopping = False
        self.ended = threading.Event()
        self._transport = transport
        self._warnings = Warnings()
        self._encoder = Encoder(mask, self._warnings, environment)
        self._most_events, self._most_bytes = most_events, most_bytes
        # A record stays here until it is acknowledged.
        self._records: deque[Record] = deque()
        self._bytes = 0
        self._finished = 0
        self._changed = threading.Condition()
        # Unlike an Event, this is safe to use from a signal handler.
        self._hurry: SimpleQueue[None] = SimpleQueue()

    def start(self) -> None:
        if self._transport:
            # Unlike atexit, this also runs at the end of a multiprocessing child.
            at_exit = Finalize(None, self.close, exitpriority=0)
            exits.watch(self._flush_at_exit)
            arguments = (self._transport, at_exit)
            threading.Thread(None, self._run, "splitjudge", arguments, daemon=True).start()

    def report(self, model: type[Event], fields: dict[str, Any]) -> None:
        """Queues an event, or counts it as dropped. It never raises, and never waits."""
        if self._transport is None:
            self.dropped += 1
            return
        try:
            record = self._encoder.record(model, fields)
        except Exception as error:
            why = str(error) if isinstance(error, Refusal) else type(error).__name__
            return self._drop(1, "Dropped an invalid event (%d dropped in all): %s", why)
        with self._changed:
            size = self._bytes + len(record.value)
            fits = len(self._records) < self._most_events and size <= self._most_bytes
            if fits and not self.stopping:
                self._records.append(record)
                self._bytes = size
                return
        why = "the client is closed" if self.stopping else "the buffer is full"
        self._drop(1, "Dropped an event (%d dropped in all): %s", why)

    def flush(self, timeout: float) -> bool:
        with self._changed:
            target = self._finished + len(self._records)
            self._wake()
            seconds = min(timeout, threading.TIMEOUT_MAX)
            return self._changed.wait_for(lambda: self._finished >= target, seconds)

    def close(self, timeout: float = FLUSH_SECONDS) -> None:
        self.flush(timeout)
        self.stopping = True
        self._abandon()
        self._wake()

    def _flush_at_exit(self, timeout: float) -> None:
        if not self.flush(timeout):
            log.warning("The process ends with %d events unsent", len(self._records))

    def _wake(self) -> None:
        if self._hurry.empty():
            self._hurry.put(None)

    def _run(self, transport: Transport, at_exit: Finalize) -> None:
        pause = _LINGER_SECONDS
        while True:
            with contextlib.suppress(Empty):
                self._hurry.get(timeout=pause * random.uniform(0.5, 1))
            last_try = self.stopping
            try:
                self._drain(transport)
                pause = _LINGER_SECONDS
            except Unavailable:
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
            if last_try:
                break
        self._abandon()
        at_exit.cancel()
        exits.forget(self._flush_at_exit)
        transport.close()
        self.ended.set()

    def _drain(self, transport: Transport) -> None:
        while batch := self._next_batch():
            rejected = self._deliver(transport, batch)
            with self._changed:
                if not self._records:
                    return  # Abandoned meanwhile.
                if rejected:
                    message = "Events were rejected (%d dropped in all): %s"
                    self._drop(len(rejected), message, rejected[0])
                self._finish(len(batch))

    def _deliver(self, transport: Transport, records: list[Record]) -> list[str]:
        """Why each lost event was. One that is refused goes alone, and then with less text."""
        rejections = transport.send(records)
        lost = [each.why for each in rejections.values() if not each.may_fit]
        again = [records[index] for index, each in rejections.items() if each.may_fit]
        if len(records) > 1:
            for part in filter(None, (again[: len(again) // 2], again[len(again) // 2 :])):
                lost += self._deliver(transport, part)
        elif again:
            why, smaller = rejections[0].why, again[0].halved()
            if smaller is None:
                return [why]
            self._warnings.warn("An event was refused, and is sent with less text: %s", why)
            return self._deliver(transport, [smaller])
        return lost

    def _next_batch(self) -> list[Record]:
        """No larger than one event may be, which is under the 1 MiB that proxies allow."""
        batch: list[Record] = []
        size = 0
        with self._changed:
            for record in self._records:
                size += len(record.value) + 1
                if batch and size > MAX_EVENT_BYTES:
                    break
                batch.append(record)
        return batch

    def _finish(self, count: int) -> None:
        self._bytes -= sum(len(self._records.popleft().value) for _ in range(count))
        self._finished += count
        self._changed.notify_all()

    def _abandon(self) -> None:
        with self._changed:
            unsent = len(self._records)
            self.dropped += unsent
            self._finish(unsent)
        if unsent:
            log.warning("Closed with %d events unsent (%d dropped in all)", unsent, self.dropped)

    def _drop(self, count: int, message: str, why: str) -> None:
        with self._changed:
            self.dropped += count
        self._warnings.warn(message, self.dropped, why)
