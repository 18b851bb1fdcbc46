"""A step of `migrate`: the first release's offsets name no log, and only Kafka can tell which."""

from aiokafka import AIOKafkaConsumer, TopicPartition

from ...schemas.connections import kafka_options
from ...schemas.settings import Settings
from ..database import Database, Row, rows
from .logs import read_logs
from .producer import Producer
from .topics import migrate_topics


async def name_logs(database: Database, settings: Settings) -> None:
    async with database.transaction() as db:
        unnamed = await rows(db, "SELECT * FROM offsets WHERE log IS NULL")
    if not unnamed:
        return
    await migrate_topics(settings)
    async with Producer(settings) as producer:
        logs = await read_logs(producer, settings)
    async with AIOKafkaConsumer(*logs, **kafka_options(settings), retry_backoff_ms=10) as consumer:
        named = [
            old | {"log": logs[old["topic"]], "next_offset": await _sure_offset(consumer, old)}
            for old in unnamed
            if old["topic"] in logs
        ]
    async with database.transaction() as db:
        await db.cursor().executemany(
            """
            UPDATE offsets SET log = %(log)s, next_offset = %(next_offset)s WHERE log IS NULL
                AND (consumer_group, topic, partition)
                    = (%(consumer_group)s, %(topic)s, %(partition)s)
            """,
            named,
        )
        # Those of an earlier prefix.
        await db.execute("DELETE FROM offsets WHERE log IS NULL")


async def _sure_offset(consumer: AIOKafkaConsumer, old: Row) -> int:
    """It stands in today's log as far as the records are older than the offset."""
    where = TopicPartition(old["topic"], old["partition"])
    if where.partition not in (consumer.partitions_for_topic(where.topic) or ()):
        return 0
    if old["next_offset"] > (await consumer.end_offsets([where]))[where]:
        return 0
    after = int(old["stored_at"].timestamp() * 1000) + 1
    later = (await consumer.offsets_for_times({where: after}))[where]
    return min(old["next_offset"], later.offset) if later else old["next_offset"]
