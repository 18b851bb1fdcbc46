"""Breaks a worker's commit order on purpose, to show that the fault run can fail.

With this folder on PYTHONPATH, each batch's offset is committed before its rows.
"""

from splitjudge.sinks.events.offsets import Position, note_offsets
from splitjudge.streams.ingest.transaction import Transaction

_commit = Transaction.commit


async def _offset_first(self, topic, batches, reading):
    positions = [Position(batch.partition, batch.end, None, batch.topic_id) for batch in batches]
    async with self.database.transaction() as db:
        await note_offsets(db, self.app.settings.consumer_group, batches[0].topic, positions)
    for batch in batches:
        self.app.consumer.mark_stored(batch)
    await self.app.consumer.commit()
    await _commit(self, topic, batches, reading)


Transaction.commit = _offset_first
