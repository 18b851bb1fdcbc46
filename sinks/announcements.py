"""Each change of a decision or of an alert: kept, published, and queued for the webhook."""

from datetime import timedelta

from ..schemas.records import Record
from ..schemas.topics import Topic
from .database import Connection, Row, row
from .kafka.outbox import publish


async def announce(
    db: Connection, topic: Topic, record: Record, agent: str | None = None, notify: bool = True
) -> None:
    await db.execute(
        """
        INSERT INTO announcements (topic, id, revision, time, body, agent, notify_at)
        VALUES (%s, %s, %s, %s, %s, %s, CASE WHEN %s THEN now() END)
        """,
        [
            topic.name,
            record.id,
            record.revision,
            record.time,
            record.model_dump_json(),
            agent,
            notify,
        ],
    )
    await publish(db, topic, [(record.id, record)])


async def claim(db: Connection, lease: timedelta, expiry: timedelta) -> Row | None:
    """The next record for the webhook. Those of one id go in order; old ones are given up."""
    await db.execute(
        "UPDATE announcements SET notify_at = NULL"
        " WHERE notify_at IS NOT NULL AND time < now() - %s",
        [expiry],
    )
    return await row(
        db,
        """
        UPDATE announcements SET notify_at = now() + %s, attempts = attempts + 1
        WHERE (topic, id, revision) = (
            SELECT topic, id, revision FROM announcements candidate
            WHERE notify_at <= now() AND NOT EXISTS (
                SELECT FROM announcements
                WHERE (topic, id) = (candidate.topic, candidate.id)
                    AND revision < candidate.revision AND notify_at IS NOT NULL
            )
            ORDER BY notify_at LIMIT 1 FOR UPDATE SKIP LOCKED
        )
        RETURNING topic, body, attempts
        """,
        [lease],
    )


async def settle(db: Connection, topic: str, record: Record, retry_in: timedelta | None) -> None:
    await db.execute(
        "UPDATE announcements SET notify_at = now() + %s::interval"
        " WHERE (topic, id, revision) = (%s, %s, %s)",
        [retry_in, topic, record.id, record.revision],
    )
