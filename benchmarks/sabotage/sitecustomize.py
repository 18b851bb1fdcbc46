"""Breaks a worker's commit order on purpose, to show that the fault run can fail.

With this folder on PYTHONPATH, each batch's offset is committed before its rows.
"""

from splitjudge.sinks.offsets import Partition, note_offset
from splitjudge.streams.ingesting import Ingestion

_commit = Ingestion._commit


async def _offset_first(self, topic, batch, reading):
    partition = Partition(self._app.settings.consumer_group, batch.topic, batch.partition)
    async with self._database.transaction() as db:
        await note_offset(db, partition, batch.end, None)
    self._app.consumer.mark_stored(batch)
    await self._app.consumer.commit()
    await _commit(self, topic, batch, reading)


Ingestion._commit = _offset_first
