"""Background loops that outlast an outage, and the pulse that shows a loop is alive."""

from collections.abc import Awaitable, Callable

import structlog
from aiokafka.errors import KafkaError

from ..sinks.database import Transient
from ..telemetry import metrics
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PATIENCE_SECONDS, PROGRESS

log = structlog.get_logger()

_RETRY_SECONDS = 1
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


def note_retry(task: str, error: BaseException) -> None:
    metrics.RETRIES.labels(task).inc()
    # Only the first line: the rest can quote users' text.
    reason = str(error).partition("\n")[0]
    log.warning("trying again", task=task, error=type(error).__name__, reason=reason)


async def repeat(
    task: str, seconds: float, step: Callable[[], Awaitable[bool | None]], clock: Clock = REAL_TIME
) -> None:
    """Runs `step` for ever, resting between rounds unless it returns True for "more to do".

    It waits out Postgres and Kafka. Any other error ends the loop, and with it the process.
    """
    while True:
        PROGRESS.expect(task, LONG_PATIENCE_SECONDS if task in _LONG_TASKS else PATIENCE_SECONDS)
        try:
            more = await step()
            PROGRESS.made(task)
            await clock.sleep(0 if more else seconds)
        except (*Transient, KafkaError) as error:
            note_retry(task, error)
            await clock.sleep(max(seconds, _RETRY_SECONDS))
