"""One transaction for each batch, or for a few small ones. The commit order is written here."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

import structlog

from ...schemas.topics import FEEDBACK, TURNS, Topic
from ...sinks.config.configuration import SnapshotCache
from ...sinks.database import Database
from ...sinks.events.assignments import Member, read_sticky
from ...sinks.events.dead_letters import store_dead_letters
from ...sinks.events.offsets import BatchStart, Position, begin_batch, note_offsets
from ...sinks.totals.sums import add_totals
from ...telemetry import metrics
from ..adapter.consumer import BatchApp
from .admission import admit
from .batches import Batch
from .records import Reading, time_of
from .rows import STORE, Work
from .sticky import StickyTable, key_of

log = structlog.get_logger()

_CONTRADICTION = {
    TURNS: "run_id: already stored with another user or agent",
    FEEDBACK: "outcome_id: already stored for this metric with another user",
}


class Gap(Exception):
    """Something before a batch is not stored."""

    def __init__(self, next_offset: int) -> None:
        self.next_offset = next_offset


@dataclass
class Transaction:
    app: BatchApp
    database: Database
    table: StickyTable
    snapshots: SnapshotCache

    async def commit(self, topic: Topic, batches: list[Batch], reading: Reading) -> None:
        """1. Read: the caller has done that, once for all of its tries."""
        settings, clock = self.app.settings, self.app.pulse.clock
        source, started = (settings.consumer_group, batches[0].topic), clock.monotonic()

        def since(member: Member) -> float | None:
            assignment = self.table.get(key_of(reading.partition_of, member))
            return assignment and assignment.since

        async with self.database.transaction() as db:
            # 2. Admit: nothing past a gap, and nothing erased or expired.
            start = await begin_batch(db, *source)
            positions = [_position_after(batch, start, clock.now()) for batch in batches]
            snapshot = await self.snapshots.get(db, start.revision)
            events, dropped = await admit(db, reading.events, start, snapshot, settings)

            # 3. Store the rows that are new, the dead letters and the offsets.
            work = Work(db, snapshot, since, reading.sent_at)
            await STORE[topic](work, events)
            repeats = reading.letters_for(work.contradicting, _CONTRADICTION.get(topic, ""))
            set_aside = await store_dead_letters(db, reading.dead_letters + repeats)
            running = [member for member in work.members if snapshot.is_running(member[0])]
            settled = await read_sticky(db, running) if running else {}
            await note_offsets(db, *source, positions)

            # 4. Fold what was new into the totals.
            await add_totals(db, work.totals)

        # 5. It is committed. Only now may the table and the group's offsets know.
        await self.table.remember(
            {key_of(reading.partition_of, member): each for member, each in settled.items()}
        )
        for batch in batches:
            self.app.consumer.mark_stored(batch)
            if start.is_replaced(batch.partition, batch.topic_id):
                metrics.REPLACED.labels(topic.name).inc()
        if lost := sum(each.lost for each in positions):
            metrics.LOST.labels(topic.name).inc(lost)
            log.error("Kafka deleted records before they were read", topic=topic.name, count=lost)

        if firsts := [time_of(batch.records[0]) for batch in batches if batch.records]:
            age = (clock.now() - min(firsts)).total_seconds()
            metrics.EVENTS.labels(topic.name).inc(sum(len(batch.records) for batch in batches))
            metrics.DUPLICATES.labels(topic.name).inc(work.duplicates)
            metrics.DEAD_LETTERS.labels(topic.name).inc(set_aside)
            metrics.BATCH_SECONDS.labels(topic.name).observe(clock.monotonic() - started)
            metrics.FRESHNESS.labels(topic.name).observe(max(age, 0))
            for reason, count in dropped.items():
                metrics.DROPPED.labels(reason).inc(count)


def _position_after(batch: Batch, start: BatchStart, now: datetime) -> Position:
    """Raises Gap unless all before the batch is stored."""
    stored = start.next_offset(batch.partition, batch.topic_id)
    if stored < batch.start:
        raise Gap(stored)
    # An old record with nothing behind it, such as a replayed dead letter, is no sign of lag.
    latest, behind = None, None
    if batch.complete_at:
        behind = max(now.timestamp() - batch.complete_at, 0)
    elif batch.records:
        latest = time_of(max(batch.records, key=attrgetter("timestamp")))
        # A producer's clock that runs ahead must not vouch for what waits behind its record.
        behind = (now - latest).total_seconds() if latest < now else None
    lost = max(min(batch.earliest, batch.end) - stored, 0)
    return Position(batch.partition, batch.end, latest, batch.topic_id, behind, lost)
