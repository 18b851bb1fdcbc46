"""Which of this process's tasks hang or keep failing: for /readyz, a metric and `doctor`."""

import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .clock import REAL_TIME, Clock
from .metrics import STALLED

PATIENCE_SECONDS = 30


class Stall(NamedTuple):
    task: str
    subject: str
    # The kind of error. Its text could quote a user's.
    cause: str


class _Wait(NamedTuple):
    overdue_at: float
    forgotten_at: float = math.inf
    cause: str = ""


class Progress:
    """A task's pieces, such as each experiment's analysis, succeed and fail each by itself.

    A piece that is a string is named to whoever may read the database.
    """

    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self._clock = clock
        self._waits: dict[tuple[str, Hashable], _Wait] = {}
        self._tasks: set[str] = set()
        self._adopted: list[Stall] = []

    def stalls(self) -> list[Stall]:
        now = self._clock.monotonic()
        own = [
            Stall(task, piece if isinstance(piece, str) else "", wait.cause)
            # The probes ask from another thread.
            for (task, piece), wait in self._waits.copy().items()
            if wait.overdue_at <= now < wait.forgotten_at
        ]
        return sorted(own + self._adopted)

    def adopt(self, stalls: list[Stall]) -> None:
        """Those of the role's second process, in place of the last that it reported."""
        self._adopted = stalls
        for each in stalls:
            self._watch(each.task)

    def stalled(self) -> list[str]:
        return sorted({each.task for each in self.stalls()})

    def expect(self, task: str, patience: float = PATIENCE_SECONDS, piece: Hashable = "") -> None:
        """The task has work. It is stalled unless `made` follows in time."""
        self._watch(task)
        self._waits.setdefault((task, piece), _Wait(self._clock.monotonic() + patience))

    def made(self, task: str, piece: Hashable = "") -> None:
        self._waits.pop((task, piece), None)

    def failed(
        self, task: str, cause: BaseException | str, piece: Hashable = "", again_in: float = 0
    ) -> None:
        """It is stalled while the failures keep coming, each within `again_in` and a little."""
        self._watch(task)
        now, earlier = self._clock.monotonic(), self._waits.get((task, piece))
        overdue_at = limit = now + PATIENCE_SECONDS
        if earlier and now < earlier.forgotten_at:
            overdue_at = min(earlier.overdue_at, limit)
        self._waits[task, piece] = _Wait(overdue_at, limit + again_in, kind_of(cause))

    @contextmanager
    def working(self, task: str, patience: float = PATIENCE_SECONDS) -> Iterator[Hashable]:
        """One of several pieces of work, each of which must end in time."""
        self.expect(task, patience, piece := object())
        try:
            yield piece
        finally:
            self.made(task, piece)

    @contextmanager
    def attempt(self, task: str, piece: str) -> Iterator[None]:
        """For work that any process may try next. It notes how this try ends, and hides nothing."""
        began = self._clock.monotonic()
        try:
            yield
        except Exception as error:
            # What is slow to fail is as slow to fail again.
            self.failed(task, error, piece, again_in=2 * (self._clock.monotonic() - began))
            raise
        self.made(task, piece)

    def _watch(self, task: str) -> None:
        if task not in self._tasks:
            self._tasks.add(task)
            STALLED.labels(task).set_function(lambda: task in self.stalled())


def kind_of(cause: BaseException | str) -> str:
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    return cause if isinstance(cause, str) else type(cause).__name__


PROGRESS = Progress()
