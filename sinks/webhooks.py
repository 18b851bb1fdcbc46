"""The webhook's queues: the changes of decisions, and of alerts."""

from datetime import timedelta
from typing import LiteralString, NamedTuple

from ..schemas.records import Record
from .database import Connection, Row, row


class Queue(NamedTuple):
    table: LiteralString
    # The column with a record's id.
    id: LiteralString


DECISIONS, ALERTS = Queue("decisions", "experiment"), Queue("alerts", "id")


async def claim(db: Connection, queue: Queue, lease: timedelta, expiry: timedelta) -> Row | None:
    """The next record to send. Those of one id go in order; old ones are given up."""
    table, id = queue
    await db.execute(
        f"UPDATE {table} SET notify_at = NULL WHERE notify_at IS NOT NULL AND time < now() - %s",
        [expiry],
    )
    return await row(
        db,
        f"""
        UPDATE {table} SET notify_at = now() + %s, attempts = attempts + 1
        WHERE ({id}, revision) = (
            SELECT {id}, revision FROM {table} candidate
            WHERE notify_at <= now() AND NOT EXISTS (
                SELECT FROM {table}
                WHERE {id} = candidate.{id} AND revision < candidate.revision
                    AND notify_at IS NOT NULL
            )
            ORDER BY notify_at LIMIT 1 FOR UPDATE SKIP LOCKED
        )
        RETURNING body, attempts
        """,
        [lease],
    )


async def settle(db: Connection, queue: Queue, record: Record, retry_in: timedelta | None) -> None:
    await db.execute(
        f"UPDATE {queue.table} SET notify_at = now() + %s::interval"
        f" WHERE {queue.id} = %s AND revision = %s",
        [retry_in, record.id, record.revision],
    )
