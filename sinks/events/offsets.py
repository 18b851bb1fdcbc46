"""How far each partition is stored, and what a batch must know before it starts."""

from datetime import datetime
from typing import LiteralString, NamedTuple

from ..database import Connection, Lock, Row, as_json, row, rows, value

# The topic, partition, next offset and topic id of each input partition at some moment.
EndOffsets = list[tuple[str, int, int, str | None]]

# The rows of the group and the prefix in use, with `late`: how far each was behind when last seen.
_CURRENT: LiteralString = """(
    SELECT o.*, coalesce(o.behind, CASE WHEN o.seen_at - o.stored_at < '30 s'
        THEN greatest(o.stored_at - o.record_time, '0') ELSE '0' END) AS late
    FROM offsets o, (SELECT * FROM offsets ORDER BY seen_at DESC LIMIT 1) latest
    WHERE o.consumer_group = latest.consumer_group
        AND regexp_replace(o.topic, '[^.]*$', '') = regexp_replace(latest.topic, '[^.]*$', '')
) offsets"""


class Position(NamedTuple):
    partition: int
    next_offset: int
    # Of the latest record before it, where more are waiting.
    record_time: datetime | None
    topic_id: str | None = None
    # How far from complete the partition is with this stored, if that is known.
    behind_seconds: float | None = 0
    lost: int = 0


class BatchStart(NamedTuple):
    # By partition, as text: the next offset, and its topic's id.
    offsets: dict[str, tuple[int, str | None]]
    revision: int
    rows_before: datetime
    text_before: datetime
    # By Postgres's clock.
    now: datetime

    def next_offset(self, partition: int, topic_id: str | None) -> int:
        """An offset under another id counts for nothing."""
        return 0 if self.is_replaced(partition, topic_id) else self._of(partition)[0]

    def is_replaced(self, partition: int, topic_id: str | None) -> bool:
        return self._of(partition)[1] not in (None, topic_id)

    def _of(self, partition: int) -> tuple[int, str | None]:
        return self.offsets.get(str(partition), (0, None))


async def hold_off_erasure(db: Connection) -> None:
    """Until this transaction ends, no user is erased and no purge begins."""
    await db.execute("SELECT pg_advisory_xact_lock_shared(%s)", [Lock.ERASURE.value])


async def begin_batch(db: Connection, consumer_group: str, topic: str) -> BatchStart:
    await hold_off_erasure(db)
    # A batch only looks up keys, but the statistics of a fast-growing table suggest otherwise.
    found = await row(
        db,
        """
        SELECT (
            SELECT coalesce(
                jsonb_object_agg(partition, jsonb_build_array(next_offset, topic_id)), '{}'
            )
            FROM offsets WHERE (consumer_group, topic) = (%s, %s)
        ) AS offsets, (SELECT revision FROM revision), now(),
            -- One that a wrong clock has put in the future is about to be taken back.
            CASE WHEN rows_before > now() THEN 'epoch' ELSE rows_before END AS rows_before,
            CASE WHEN text_before > now() THEN 'epoch' ELSE text_before END AS text_before,
            set_config('enable_seqscan', 'off', true)
        FROM retention
        """,
        [consumer_group, topic],
    )
    assert found
    return BatchStart._make(found[name] for name in BatchStart._fields)


async def has_backlog(db: Connection) -> bool:
    """Whether a worker is storing events at this time, and is seconds behind them."""
    query = "SELECT FROM offsets WHERE behind > '2 s' AND stored_at > now() - interval '10 s'"
    return bool(await rows(db, query))


async def note_offsets(
    db: Connection, consumer_group: str, topic: str, positions: list[Position]
) -> None:
    await db.execute(
        """
        INSERT INTO offsets AS old
        SELECT %s, %s, (r->0)::int, (r->1)::bigint, coalesce((r->>2)::timestamptz, now()),
            clock_timestamp(), now(), r->>3, make_interval(secs => (r->>4)::float8), (r->5)::bigint
        FROM jsonb_array_elements(%s::jsonb) r
        ON CONFLICT (consumer_group, topic, partition) DO UPDATE SET
            next_offset = excluded.next_offset, seen_at = now(), topic_id = excluded.topic_id,
            behind = coalesce(excluded.behind, old.behind + (now() - old.seen_at)),
            lost = old.lost + excluded.lost,
            record_time = CASE old.next_offset WHEN excluded.next_offset
                THEN old.record_time ELSE excluded.record_time END,
            stored_at = CASE old.next_offset WHEN excluded.next_offset
                THEN old.stored_at ELSE excluded.stored_at END
        """,
        [consumer_group, topic, as_json(positions)],
    )


async def list_offsets(db: Connection, consumer_group: str) -> list[Row]:
    return await rows(db, "SELECT * FROM offsets WHERE consumer_group = %s", [consumer_group])


async def stored_through(db: Connection) -> datetime | None:
    """Every partition is stored up to this time. None if no worker has run."""
    return await value(db, f"SELECT min(seen_at - late) FROM {_CURRENT}")


async def lag_seconds(db: Connection) -> dict[str, float]:
    """By topic, how far its slowest partition is behind. One that nobody vouches for falls back."""
    found = await rows(
        db,
        f"""
        SELECT topic, extract(epoch FROM max(
            late + CASE WHEN now() - seen_at > '30 s' THEN now() - seen_at ELSE '0' END
        ))::float8 AS seconds FROM {_CURRENT} GROUP BY topic
        """,
    )
    return {each["topic"]: each["seconds"] for each in found}


async def has_stored(db: Connection, marks: EndOffsets) -> bool:
    return await value(
        db,
        f"""
        SELECT NOT EXISTS (
            SELECT FROM jsonb_array_elements(%s::jsonb) mark
            LEFT JOIN {_CURRENT} ON (topic, partition) = (mark->>0, (mark->1)::int)
                AND coalesce(topic_id = mark->>3, true)
            WHERE coalesce(next_offset, 0) < (mark->2)::bigint
        )
        """,
        [as_json(marks)],
    )
