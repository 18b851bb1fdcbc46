"""How far each partition is stored, and what a batch must know before it starts."""

from datetime import datetime
from typing import NamedTuple

from .database import Connection, Lock, Row, row, rows


class Partition(NamedTuple):
    consumer_group: str
    topic: str
    number: int


class Standing(NamedTuple):
    next_offset: int
    revision: int
    rows_before: datetime
    text_before: datetime


async def hold_off_erasure(db: Connection) -> None:
    """Until this transaction ends, no user is erased and no purge begins."""
    await db.execute("SELECT pg_advisory_xact_lock_shared(%s)", [Lock.ERASURE.value])


async def begin_batch(db: Connection, partition: Partition) -> Standing:
    await hold_off_erasure(db)
    # A batch only looks up keys, but the statistics of a fast-growing table suggest otherwise.
    found = await row(
        db,
        """
        SELECT coalesce((
            SELECT next_offset FROM offsets WHERE (consumer_group, topic, partition) = (%s, %s, %s)
        ), 0) AS next_offset, (SELECT revision FROM config_revision), rows_before, text_before,
            set_config('enable_seqscan', 'off', true)
        FROM retention
        """,
        partition,
    )
    assert found
    return Standing._make(found[name] for name in Standing._fields)


async def note_offset(
    db: Connection, partition: Partition, next_offset: int, record_time: datetime | None
) -> None:
    await db.execute(
        """
        INSERT INTO offsets VALUES (%s, %s, %s, %s, coalesce(%s, now()), clock_timestamp())
        ON CONFLICT (consumer_group, topic, partition) DO UPDATE SET
            next_offset = excluded.next_offset, record_time = excluded.record_time,
            stored_at = excluded.stored_at
        """,
        [*partition, next_offset, record_time],
    )


async def list_offsets(db: Connection, consumer_group: str) -> list[Row]:
    return await rows(db, "SELECT * FROM offsets WHERE consumer_group = %s", [consumer_group])
