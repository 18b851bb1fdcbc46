"""Chores, which outlast every error, and the pulse that shows that a role is alive."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import KW_ONLY, dataclass

import structlog
from aiokafka.errors import KafkaError

from ..sinks.database import Transient
from ..sinks.processes import Models
from ..telemetry import metrics
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PATIENCE_SECONDS, PROGRESS

log = structlog.get_logger()

_SOONEST_RETRY_SECONDS, _LATEST_RETRY_SECONDS = 1, 10
# For a chore of which one step may rightly take long.
LONG_PATIENCE_SECONDS = 600


class Pulse:
    """A role's main loop calls it on every round, also while it waits."""

    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self.clock = clock
        self._last = self.clock.monotonic()
        self._companion_heard_at = math.inf
        self.has_beaten = False
        # Where the probes answer, for the log.
        self.port: int | None = None
        # A judge sets it, for the reporter.
        self.models: Callable[[], Models | None] = lambda: None

    def __call__(self) -> None:
        if not self.has_beaten:
            log.info("ready", port=self.port)
        self._last = self.clock.monotonic()
        self.has_beaten = True

    def note_companion(self) -> None:
        """From the first call on, the role is alive only while its second process is."""
        self._companion_heard_at = self.clock.monotonic()

    @property
    def age(self) -> float:
        return self.clock.monotonic() - min(self._last, self._companion_heard_at)


def note_retry(task: str, error: BaseException, piece: Hashable) -> None:
    metrics.RETRIES.labels(task).inc()
    PROGRESS.failed(task, error, piece, again_in=math.inf)
    if isinstance(error, (*Transient, KafkaError, ConnectionError)):
        # Only the first line: the rest can quote users' text.
        reason = str(error).partition("\n")[0]
        log.warning("trying again", task=task, error=type(error).__name__, reason=reason)
    else:
        log.error("trying again", task=task, exc_info=error)


@dataclass(frozen=True)
class Chore:
    """A step that is done again and again. It returns True if there is more to do at once.

    One that hangs or keeps failing is reported as stalled, and stops no other chore.
    """

    name: str
    step: Callable[[], Awaitable[bool | None]]
    _: KW_ONLY
    # The seconds from the end of one step to the next.
    every: float
    # The seconds that a step may take before it counts as stalled.
    patience: float = PATIENCE_SECONDS
    # These errors end it. After any other, it tries again.
    ends_on: tuple[type[Exception], ...] = ()

    async def run(self, clock: Clock = REAL_TIME) -> None:
        # Several chores may share a name.
        piece = object()
        try:
            while True:
                PROGRESS.expect(self.name, self.patience, piece)
                try:
                    rest = 0 if await self.step() else self.every
                    PROGRESS.made(self.name, piece)
                except self.ends_on:
                    raise
                except Exception as error:
                    note_retry(self.name, error, piece)
                    rest = min(max(self.every, _SOONEST_RETRY_SECONDS), _LATEST_RETRY_SECONDS)
                await clock.sleep(rest)
        finally:
            PROGRESS.made(self.name, piece)


async def run_chores(chores: Iterable[Chore], clock: Clock = REAL_TIME) -> None:
    """Side by side, until one of them ends, with its error."""
    running = [asyncio.create_task(chore.run(clock)) for chore in chores]
    try:
        ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_EXCEPTION)
        for task in ended:
            if not task.cancelled():
                task.result()
    finally:
        # The pool of connections loses a cancellation that comes just as it hands one over.
        while running := [task for task in running if task.cancel()]:
            await asyncio.wait(running, timeout=_LATEST_RETRY_SECONDS)
