"""A process's one Kafka client for all but consuming, and its replacement when it goes bad."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog
from aiokafka import AIOKafkaProducer

from ...schemas.connections import kafka_options
from ...schemas.limits import ANSWER_SECONDS
from ...schemas.settings import Settings
from ...telemetry.clock import REAL_TIME, Clock

log = structlog.get_logger()

BATCH_BYTES = 256 * 1024
_BETWEEN_RENEWALS_SECONDS = 30


class Client:
    """Connects at its first use.

    aiokafka never logs in again on a connection that is open, reads a certificate only once, and
    does not outlive an unexpected error in its sender. So after a failure it gets a successor.
    """

    def __init__(self, settings: Settings, clock: Clock = REAL_TIME) -> None:
        self._settings, self._clock = settings, clock
        self._current: AIOKafkaProducer | None = None
        self._starting: asyncio.Task[AIOKafkaProducer] | None = None
        self._renewed_at = -math.inf
        self._tasks: set[asyncio.Task] = set()

    async def connect(self) -> AIOKafkaProducer:
        """A slow login goes on if the caller gives up, so that a later call finds it done."""
        return self._current or await asyncio.shield(self._start())

    @asynccontextmanager
    async def use(self) -> AsyncIterator[AIOKafkaProducer]:
        connected = await self.connect()
        try:
            yield connected
        except BaseException:  # A caller's timeout is a failure too.
            self.renew()
            raise

    def renew(self) -> None:
        """The present one stays in use until its successor has logged in."""
        if self._clock.monotonic() - self._renewed_at >= _BETWEEN_RENEWALS_SECONDS:
            self._renewed_at = self._clock.monotonic()
            self._start()

    async def close(self) -> None:
        self._renewed_at = math.inf
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._current:
            await _stop(self._current)

    def _start(self) -> asyncio.Task[AIOKafkaProducer]:
        if not self._starting or self._starting.done():
            self._starting = asyncio.create_task(self._log_in())
            self._keep(self._starting)
        return self._starting

    async def _log_in(self) -> AIOKafkaProducer:
        options = kafka_options(self._settings)
        new = AIOKafkaProducer(**options, acks="all", max_batch_size=BATCH_BYTES)
        try:
            await new.start()
            # The connection that it starts on is not one that it keeps.
            await new.client.ready(new.client.get_random_node())
        except BaseException:
            await new.stop()
            raise
        old, self._current = self._current, new
        if old:
            log.info("the Kafka client was renewed after a failure")
            self._keep(asyncio.create_task(self._retire(old)))
        return new

    async def _retire(self, old: AIOKafkaProducer) -> None:
        try:
            # Some may still be using it.
            await asyncio.sleep(self._settings.kafka_request_seconds)
        finally:
            await _stop(old)

    def _keep(self, task: asyncio.Task) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        # Nobody may be waiting for its error, and aiokafka has logged it.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())


async def _stop(producer: AIOKafkaProducer) -> None:
    with suppress(Exception):
        await asyncio.wait_for(producer.stop(), ANSWER_SECONDS)
    # One whose sender has failed does not get so far.
    with suppress(Exception):
        await producer.client.close()
