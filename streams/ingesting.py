"""One batch, one transaction. The commit order is written here, once."""

import asyncio
import time
from collections import defaultdict
from functools import partial

import structlog
from psycopg import DataError, errors

from ..rules.masking import Masker
from ..schemas.topics import Topic
from ..sinks import metrics
from ..sinks.assignments import read_sticky
from ..sinks.configuration import SnapshotCache
from ..sinks.database import Database, Transient
from ..sinks.dead_letters import store_dead_letters
from ..sinks.offsets import Partition, begin_batch, note_offset
from ..sinks.totals import add_totals
from .admitting import admit
from .batching import Batch, BatchApp
from .loops import note_retry
from .reading import Reading, dead_letter, read_batch, time_of
from .sticky import StickyTable
from .storing import STORE, Work

log = structlog.get_logger()

# Postgres will never take this row, however often it is tried.
_Refused = (DataError, errors.ProgramLimitExceeded)
_LONGEST_WAIT_SECONDS = 2


class Ingestion:
    def __init__(
        self, app: BatchApp, database: Database, table: StickyTable, snapshots: SnapshotCache
    ) -> None:
        self._app, self._database, self._table, self._snapshots = app, database, table, snapshots
        self._masker = Masker(app.settings)
        self._in_order: defaultdict[tuple[str, int], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def ingest(self, topic: Topic, batch: Batch) -> None:
        """Batches of different partitions overlap, so Python and Postgres work at once."""
        async with self._in_order[batch.topic, batch.partition]:
            await self._isolating_refusals(topic, batch)

    async def _isolating_refusals(self, topic: Topic, batch: Batch) -> None:
        try:
            await self._retrying(topic, batch, read_batch(batch, topic, self._masker))
        except _Refused as error:
            if len(batch.records) > 1:
                for half in batch.halves():
                    await self._isolating_refusals(topic, half)
            else:
                reason = f"Postgres refused it: {error.diag.message_primary or error}"
                letter = dead_letter(batch.records[0], reason, self._masker)
                await self._retrying(topic, batch, Reading(self._masker, dead_letters=[letter]))

    async def _retrying(self, topic: Topic, batch: Batch, reading: Reading) -> None:
        wait = 0.02
        while True:
            try:
                return await self._commit(topic, batch, reading)
            except _Refused:
                raise
            except (*Transient, errors.UniqueViolation) as error:
                note_retry("ingest", error)
                self._app.pulse()
                await asyncio.sleep(wait := min(2 * wait, _LONGEST_WAIT_SECONDS))

    async def _commit(self, topic: Topic, batch: Batch, reading: Reading) -> None:
        started, settings = time.monotonic(), self._app.settings
        partition = Partition(settings.consumer_group, batch.topic, batch.partition)
        async with self._database.transaction() as db:
            # 1. Go back if anything before this batch is not stored.
            standing = await begin_batch(db, partition)
            if standing.next_offset < batch.start:
                return await self._go_back(batch, standing.next_offset)
            # 2. Insert the rows, and fold only the new ones.
            snapshot = await self._snapshots.get(db, standing.revision)
            events, dropped = await admit(db, reading.events, standing, snapshot, settings)
            work = Work(db, snapshot, partial(self._table.since, batch.partition))
            await STORE[topic](work, events)
            repeats = reading.letters_for(
                work.contradicting, "run_id: already stored with another user or agent"
            )
            buried = await store_dead_letters(db, reading.dead_letters + repeats)
            running = [member for member in work.members if snapshot.is_running(member[0])]
            settled = await read_sticky(db, running) if running else {}
            # 3. Note the offset, add to the totals, and commit all of it at once.
            last_time = time_of(batch.records[-1]) if batch.records else None
            await note_offset(db, partition, batch.end, last_time)
            await add_totals(db, work.totals)
        # 4. Only now may the table and the group's offset know.
        await self._table.remember(batch.partition, settled)
        self._app.consumer.mark_stored(batch)

        if batch.records:
            metrics.EVENTS.labels(topic.name).inc(len(batch.records))
            metrics.DUPLICATES.labels(topic.name).inc(work.duplicates)
            metrics.DEAD_LETTERS.labels(topic.name).inc(buried)
            metrics.BATCH_SECONDS.labels(topic.name).observe(time.monotonic() - started)
            age = time.time() - time_of(batch.records[0]).timestamp()
            metrics.FRESHNESS.labels(topic.name).observe(max(age, 0))
            for reason, count in dropped.items():
                metrics.DROPPED.labels(reason).inc(count)

    async def _go_back(self, batch: Batch, offset: int) -> None:
        metrics.GAPS.inc()
        log.info("reading again", topic=batch.topic, partition=batch.partition, offset=offset)
        await self._app.consumer.rewind(batch, offset)
