"""Whether this worker has all that it can store, so that its chores should leave it the time."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from ...telemetry.clock import REAL_TIME, Clock

_SLOW_SECONDS = 0.3
# A backlog's batches do not follow each other quite without a pause.
_AFTER_SECONDS = 0.2


class Strain:
    """True while a batch is slow to be stored, or has more records waiting behind it."""

    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self._clock = clock
        # From when each batch in hand counts as a strain.
        self._from: list[float] = []
        self._until = -inf

    @contextmanager
    def storing(self, more_wait: bool) -> Iterator[None]:
        self._from.append(start := self._clock.monotonic() + (0 if more_wait else _SLOW_SECONDS))
        try:
            yield
        finally:
            self._from.remove(start)
            if (now := self._clock.monotonic()) >= start:
                self._until = now + _AFTER_SECONDS

    def __bool__(self) -> bool:
        now = self._clock.monotonic()
        return now < self._until or now >= min(self._from, default=inf)
