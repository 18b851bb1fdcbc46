"""An agent keeps each partition's order, waits out outages, and isolates bad records."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import TypeVar

import structlog
from psycopg import DataError, Error, errors
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

from ...events.masks import Masker
from ...schemas.topics import Topic
from ...telemetry import metrics
from ...telemetry.progress import PROGRESS
from ..loops import note_retry
from .batches import Batch
from .records import Reading, dead_letter, read_batches
from .registry import Registry, RegistryAway
from .transaction import Gap, Transaction

log = structlog.get_logger()

# Postgres will never take this row, however often it is tried.
_Refused = (DataError, errors.ProgramLimitExceeded)
_Result = TypeVar("_Result")
_BACKOFF = wait_exponential(multiplier=0.04, max=2)
_READ_SECONDS = 10
_SLOW_RECORDS = 50


class Ingestion:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction, self._app = transaction, transaction.app
        self._masker = Masker(self._app.settings, metrics.MASK_TIMEOUTS.inc)
        self._registry = Registry(self._app.settings)
        # For each partition, set once its latest batch is done with.
        self._done: dict[tuple[str, int], asyncio.Event] = {}

    async def ingest(self, topic: Topic, batches: list[Batch]) -> None:
        """Batches of different partitions overlap, so Python and Postgres work at once."""
        partitions = [(batch.topic, batch.partition) for batch in batches]
        earlier = {self._done[each] for each in partitions if each in self._done}
        self._done |= dict.fromkeys(partitions, done := asyncio.Event())
        try:
            for each in earlier:
                await each.wait()
            batches = [await self._app.consumer.with_earliest(each) for each in batches]
            await self._in_time(topic, batches)
        finally:
            done.set()

    async def _in_time(self, topic: Topic, batches: list[Batch]) -> None:
        """Records that are slow to mask are stored a few at a time, so that a restart gains."""
        try:
            async with asyncio.timeout(_READ_SECONDS if self._masker else None):
                reading = await self._read(topic, batches)
        except TimeoutError:
            for piece in (each for batch in batches for each in batch.pieces(_SLOW_RECORDS)):
                await self._isolating_faults(topic, [piece])
                self._app.pulse()
        else:
            await self._isolating_faults(topic, batches, reading)

    async def _isolating_faults(
        self, topic: Topic, batches: list[Batch], reading: Reading | None = None
    ) -> None:
        try:
            reading = reading or await self._read(topic, batches)
            await self._commit(topic, batches, reading)
        except (*_Refused, Gap) as error:
            first = batches[0]
            if len(batches) == 1 and isinstance(error, Gap):
                await self._go_back(first, error.next_offset)
            elif len(batches) > 1 or len(first.records) > 1:
                half = (len(first.records) + 1) // 2
                for part in batches if len(batches) > 1 else first.pieces(half):
                    await self._isolating_faults(topic, [part])
            else:
                reason = f"Postgres refused it: {str(error).splitlines()[0]}"
                letter = dead_letter(first.records[0], reason, self._masker)
                await self._commit(topic, batches, Reading(self._masker, dead_letters=[letter]))

    async def _read(self, topic: Topic, batches: list[Batch]) -> Reading:
        read = partial(read_batches, batches, topic, self._masker, self._registry)
        try:
            return await read()
        except RegistryAway:
            return await self._until_it_passes(read)

    async def _commit(self, topic: Topic, batches: list[Batch], reading: Reading) -> None:
        await self._until_it_passes(partial(self._transaction.commit, topic, batches, reading))

    async def _until_it_passes(self, step: Callable[[], Awaitable[_Result]]) -> _Result:
        with PROGRESS.working("ingest") as piece:
            return await AsyncRetrying(
                sleep=self._app.pulse.clock.sleep,
                retry=retry_if_exception(_will_pass),
                wait=_BACKOFF,
                before_sleep=partial(self._note_retry, piece),
            )(step)

    def _note_retry(self, piece: Hashable, state: RetryCallState) -> None:
        if state.outcome and (error := state.outcome.exception()):
            note_retry("ingest", error, piece)
        self._app.pulse()

    async def _go_back(self, batch: Batch, offset: int) -> None:
        metrics.GAPS.inc()
        log.info("reading again", topic=batch.topic, partition=batch.partition, offset=offset)
        await self._app.consumer.rewind(batch, offset)


def _will_pass(error: BaseException) -> bool:
    """Some, such as a lost privilege, pass only once a person has seen the stall."""
    return isinstance(error, Error | RegistryAway) and not isinstance(error, _Refused)
