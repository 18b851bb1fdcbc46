"""Records for Kafka, written in the same transaction as the change that they tell of."""

from collections.abc import Collection, Iterable

from pydantic import BaseModel

from ...schemas.topics import TOPICS, Topic
from ..database import Connection, Lock, Row, rows, value


def record_id(*parts: str) -> str:
    """One id from several, such that different parts never give the same."""
    return "/".join(part.replace("%", "%25").replace("/", "%2F") for part in parts)


async def publish(db: Connection, topic: Topic, records: Iterable[tuple[str, BaseModel]]) -> None:
    """Queues each (key, record)."""
    if encoded := [(topic.name, key, record.model_dump_json()) for key, record in records]:
        async with db.cursor().copy("COPY outbox (topic, key, value) FROM STDIN") as copy:
            for each in encoded:
                await copy.write_row(each)


async def waiting_topics(db: Connection) -> set[str]:
    query = """
        SELECT name FROM unnest(%s::text[]) name,
            LATERAL (SELECT FROM outbox WHERE topic = name ORDER BY topic, id LIMIT 1) first
    """
    return {each["name"] for each in await rows(db, query, [[topic.name for topic in TOPICS]])}


async def lock_topic(db: Connection, topic: Topic, request_seconds: float) -> bool:
    """Whether this transaction may send the topic's records. It may then wait so long for Kafka."""
    return await value(
        db,
        """
        SELECT pg_try_advisory_xact_lock(%(lock)s, hashtext(%(topic)s)),
            set_config('idle_in_transaction_session_timeout', %(idle)s, true)
        """,
        {"lock": Lock.OUTBOX.value, "topic": topic.name, "idle": f"{request_seconds + 5:.0f}s"},
    )


async def oldest(
    db: Connection, topic: Topic, limit: int, most_bytes: int, but: Collection[int]
) -> list[Row]:
    """At least one, if any waits. Each tells how many bytes came `through` its own."""
    return await rows(
        db,
        """
        SELECT id, key, value, through FROM (
            SELECT *, sum(octet_length(value)) OVER (ORDER BY id) AS through
            FROM (
                SELECT * FROM outbox WHERE topic = %s AND id <> ALL(%b::bigint[])
                ORDER BY topic, id LIMIT %s
            ) first
        ) summed WHERE through - octet_length(value) < %s ORDER BY id
        """,
        [topic.name, list(but), limit, most_bytes],
    )


async def remove(db: Connection, ids: Collection[int]) -> None:
    if ids:
        await db.execute("DELETE FROM outbox WHERE id = ANY(%b::bigint[])", [list(ids)])


async def remove_superseded(db: Connection, topic: Topic) -> None:
    """Leaves each key's last record, as Kafka does in a compacted topic."""
    await db.execute(
        """
        DELETE FROM outbox WHERE id = ANY(ARRAY(
            SELECT id FROM (
                SELECT id, max(id) OVER (PARTITION BY key) AS last FROM outbox WHERE topic = %s
            ) each WHERE id < last
        ))
        """,
        [topic.name],
    )


async def depth(db: Connection) -> int:
    return await value(db, "SELECT count(*) FROM outbox")
