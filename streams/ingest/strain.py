"""Whether this worker has all that it can store, so that its chores should leave it the time."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from ...telemetry.clock import REAL_TIME, Clock
from .batches import Batch

_SLOW_SECONDS = 0.3
# Under heavy traffic, one batch that is stored in time means little.
_AFTER_SECONDS = 2


class Strain:
    """True while records are slow to be stored once fetched, or more wait behind them."""

    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self._clock = clock
        # From when each of the batches in hand counts as a strain.
        self._from: list[float] = []
        self._last = -inf

    @contextmanager
    def storing(self, batches: list[Batch]) -> Iterator[None]:
        fetched_at = min((each.complete_at or 0 for each in batches if each.records), default=inf)
        left = fetched_at + _SLOW_SECONDS - self._clock.now().timestamp()
        self._from.append(start := self._clock.monotonic() + left)
        try:
            yield
        finally:
            self._from.remove(start)
            if (now := self._clock.monotonic()) >= start:
                self._last = now

    def __bool__(self) -> bool:
        return self.within(_AFTER_SECONDS)

    def within(self, seconds: float) -> bool:
        now = self._clock.monotonic()
        return now < self._last + seconds or now >= min(self._from, default=inf)
