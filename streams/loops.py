"""Background loops that outlast every error, and the pulse that shows a loop is alive."""

import math
from collections.abc import Awaitable, Callable, Hashable

import structlog
from aiokafka.errors import KafkaError

from ..sinks.database import Transient
from ..telemetry import metrics
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PATIENCE_SECONDS, PROGRESS

log = structlog.get_logger()

_SOONEST_RETRY_SECONDS, _LATEST_RETRY_SECONDS = 1, 10
# Tasks of which one round may rightly take long.
_LONG_TASKS = "verdicts", "webhooks", "aggregates", "retention", "judge_resume", "calibrate"
LONG_PATIENCE_SECONDS = 600


class Pulse:
    """A role's main loop calls it on every round, also while it waits."""

    def __init__(self, clock: Clock = REAL_TIME) -> None:
        self.clock = clock
        self._last = self.clock.monotonic()
        self.has_beaten = False
        # Where the probes answer, for the log.
        self.port: int | None = None

    def __call__(self) -> None:
        if not self.has_beaten:
            log.info("ready", port=self.port)
        self._last = self.clock.monotonic()
        self.has_beaten = True

    @property
    def age(self) -> float:
        return self.clock.monotonic() - self._last


def note_retry(task: str, error: BaseException, piece: Hashable) -> None:
    metrics.RETRIES.labels(task).inc()
    PROGRESS.failed(task, error, piece, again_in=math.inf)
    if isinstance(error, (*Transient, KafkaError)):
        # Only the first line: the rest can quote users' text.
        reason = str(error).partition("\n")[0]
        log.warning("trying again", task=task, error=type(error).__name__, reason=reason)
    else:
        log.error("trying again", task=task, exc_info=error)


async def repeat(
    task: str,
    seconds: float,
    step: Callable[[], Awaitable[bool | None]],
    clock: Clock = REAL_TIME,
    ends_on: tuple[type[Exception], ...] = (),
) -> None:
    """Runs `step` for ever, resting between rounds unless it returns True for "more to do".

    One that hangs or keeps failing is reported as stalled, and stops no other loop.
    """
    patience = LONG_PATIENCE_SECONDS if task in _LONG_TASKS else PATIENCE_SECONDS
    # Several loops may share a name.
    piece = object()
    try:
        while True:
            PROGRESS.expect(task, patience, piece)
            try:
                rest = 0 if await step() else seconds
                PROGRESS.made(task, piece)
            except ends_on:
                raise
            except Exception as error:
                note_retry(task, error, piece)
                rest = min(max(seconds, _SOONEST_RETRY_SECONDS), _LATEST_RETRY_SECONDS)
            await clock.sleep(rest)
    finally:
        PROGRESS.made(task, piece)
