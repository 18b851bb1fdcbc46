"""Which of this process's tasks have work and make no progress, for /readyz and the alert."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .clock import REAL_TIME, Clock
from .metrics import STALLED

PATIENCE_SECONDS = 30


class _Wait(NamedTuple):
    task: str
    overdue_at: float
    forgotten_at: float = math.inf


class Progress:
    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self._clock = clock
        self._waits: dict[Hashable, _Wait] = {}
        self._tasks: set[str] = set()

    def stalled(self) -> list[str]:
        now = self._clock.monotonic()
        # The probes ask from another thread.
        waits = self._waits.copy().values()
        return sorted({each.task for each in waits if each.overdue_at <= now < each.forgotten_at})

    def expect(self, task: str, patience: float = PATIENCE_SECONDS) -> None:
        """The task has work. It is stalled unless `made` follows in time."""
        self._waits.setdefault(task, self._wait(task, patience))

    def made(self, task: str) -> None:
        self._waits.pop(task, None)

    def failed(self, task: str) -> None:
        """For work that a client brings: it is stalled while the failures keep coming."""
        now, wait = self._clock.monotonic(), self._waits.get(task)
        if wait is None or wait.forgotten_at <= now:
            wait = self._wait(task, PATIENCE_SECONDS)
        self._waits[task] = wait._replace(forgotten_at=now + PATIENCE_SECONDS)

    @contextmanager
    def working(self, task: str, patience: float = PATIENCE_SECONDS) -> Iterator[None]:
        """One of several pieces of work, each of which must end in time."""
        self._waits[piece := object()] = self._wait(task, patience)
        try:
            yield
        finally:
            del self._waits[piece]

    def _wait(self, task: str, patience: float) -> _Wait:
        if task not in self._tasks:
            self._tasks.add(task)
            STALLED.labels(task).set_function(lambda: task in self.stalled())
        return _Wait(task, self._clock.monotonic() + patience)


PROGRESS = Progress()
