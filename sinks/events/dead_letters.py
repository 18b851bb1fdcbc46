"""Records that could not be stored. Postgres keeps them whole, and the topic their start."""

from base64 import b64encode
from collections.abc import Collection, Sequence
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from ...schemas.fields import MAX_EVENT_BYTES
from ...schemas.records import DEAD_LETTER_PREVIEW_BYTES, DeadLetterRecord
from ...schemas.topics import DEAD_LETTERS
from ..database import Connection, Row, columns, rows, value
from ..kafka.outbox import publish


class DeadLetter(NamedTuple):
    topic: str
    partition: int
    offset: int
    record_time: datetime
    reason: str
    size: int
    value: bytes

    @property
    def id(self) -> str:
        # The time tells apart the records of a topic that was deleted and made again.
        origin = f"{self.topic}/{self.partition}/{self.offset}/{self.record_time.timestamp()}"
        return sha256(origin.encode()).hexdigest()[:16]


async def store_dead_letters(db: Connection, letters: Sequence[DeadLetter]) -> int:
    """Returns how many were new."""
    if not letters:
        return 0
    by_id = {letter.id: letter for letter in letters}
    new = await rows(
        db,
        """
        INSERT INTO dead_letters
            (id, topic, partition, "offset", record_time, reason, size, value)
        SELECT * FROM unnest(
            %s::text[], %s::text[], %s::int[], %s::bigint[], %s::timestamptz[], %s::text[],
            %s::int[], %b::bytea[]
        )
        ON CONFLICT DO NOTHING
        RETURNING id, time, topic, partition, "offset", reason, size
        """,
        columns((id, *letter) for id, letter in by_id.items()),
    )
    records = (
        DeadLetterRecord(
            **each,
            revision=1,
            value_base64=b64encode(by_id[each["id"]].value[:DEAD_LETTER_PREVIEW_BYTES]).decode(),
        )
        for each in new
    )
    await publish(db, DEAD_LETTERS, ((record.id, record) for record in records))
    return len(new)


async def list_dead_letters(db: Connection, limit: int, before: str | None = None) -> list[Row]:
    """The newest that wait, or those older than the id `before`, each with its first 200 bytes."""
    return await rows(
        db,
        """
        SELECT id, time, topic, partition, "offset", reason, size, substr(value, 1, 200) AS start
        FROM dead_letters WHERE replayed_at IS NULL AND value IS NOT NULL
            AND (%(before)s::text IS NULL
                OR (time, id) < (SELECT time, id FROM dead_letters WHERE id = %(before)s))
        ORDER BY time DESC, id DESC LIMIT %(limit)s
        """,
        {"limit": limit, "before": before},
    )


async def count_dead_letters(db: Connection) -> int:
    return await value(
        db, "SELECT count(*) FROM dead_letters WHERE replayed_at IS NULL AND value IS NOT NULL"
    )


async def take_dead_letters(
    db: Connection, ids: Collection[str] | None, before: datetime | None, limit: int
) -> list[Row]:
    """Marks waiting letters as replayed and returns them whole: these, or else any."""
    return await rows(
        db,
        """
        UPDATE dead_letters SET replayed_at = now() WHERE id = ANY(ARRAY(
            SELECT id FROM dead_letters
            WHERE replayed_at IS NULL AND value IS NOT NULL AND time < %(before)s::timestamptz
                AND size <= %(most_bytes)s
                AND (%(ids)s::text[] IS NULL OR id = ANY(%(ids)s))
            ORDER BY time LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        ))
        RETURNING id, topic, value, record_time
        """,
        {
            "ids": None if ids is None else list(ids),
            "before": before or "infinity",
            "limit": limit,
            "most_bytes": MAX_EVENT_BYTES,
        },
    )
