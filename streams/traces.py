"""The worker's chores that make turns of the traces whose wait is over."""

from dataclasses import dataclass, field

from ..schemas.runs import Run
from ..schemas.settings import Settings
from ..schemas.topics import TURNS
from ..sinks.config.configuration import SnapshotCache
from ..sinks.database import Database, Lock, try_lock
from ..sinks.events.offsets import EndOffsets, begin_batch, has_stored, stored_through
from ..sinks.kafka.backlog import read_ends
from ..sinks.kafka.producer import Producer
from ..sinks.notices import fold_notices
from ..sinks.totals.sums import add_totals
from ..sinks.traces.parts import forget_old, time_if_due
from ..sinks.traces.turns import turns_due
from .ingest.admission import admit
from .ingest.rows import Work, store_new_turns


@dataclass
class Assembler:
    database: Database
    settings: Settings
    producer: Producer
    snapshots: SnapshotCache
    # A time, and where the partitions of turns ended just after it.
    _round: tuple[float, EndOffsets] | None = field(default=None, init=False)

    async def assemble(self) -> bool:
        """A wait is over only once all that Kafka held at its end is stored. So a worker that is
        behind or dead delays a turn, and never changes it."""
        self._round = self._round or await self._begin_round()
        if self._round is None:
            return False
        complete_at, marks = self._round
        async with self.database.transaction() as db:
            # The marks of a topic that has since been replaced may never be reached.
            through = await stored_through(db)
            if not (await has_stored(db, marks) or (through and through.timestamp() > complete_at)):
                return False
        # This raises if a batch stores one of the run ids first. The next try then knows of it.
        if not await self.store_due(complete_at):
            self._round = None
        return self._round is not None

    async def store_due(self, complete_at: float) -> bool:
        """True if some trace was due, after which there may be more."""
        async with self.database.transaction() as db:
            start = await begin_batch(db, self.settings.consumer_group, self._topic)
            snapshot = await self.snapshots.get(db, start.revision)
            turns = await turns_due(db, snapshot, complete_at)
            events, _ = await admit(db, [*(turns or ())], start, snapshot, self.settings)
            work = Work(db, snapshot, since=lambda _: None)
            await store_new_turns(work, [], [t for t in events if isinstance(t, Run)])
            await add_totals(db, work.totals)
        return turns is not None

    async def sweep(self) -> bool:
        async with self.database.transaction() as db:
            if not await try_lock(db, Lock.RETENTION):
                return False
            await fold_notices(db)
            return await forget_old(db)

    @property
    def _topic(self) -> str:
        return TURNS.under(self.settings.topic_prefix)

    async def _begin_round(self) -> tuple[float, EndOffsets] | None:
        async with self.database.transaction() as db:
            time = await time_if_due(db)
        if not time:
            return None
        marks = await read_ends(self.producer, self.settings)
        return time, [mark for mark in marks if mark[0] == self._topic]
