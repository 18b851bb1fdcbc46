"""A step of `migrate`: the first release's offsets lack their topics' ids, which Kafka has."""

from aiokafka import AIOKafkaConsumer, TopicPartition

from ...schemas.connections import kafka_options
from ...schemas.settings import Settings
from ..database import Database, Row, rows
from .producer import Producer
from .topic_ids import read_topic_ids
from .topics import migrate_topics


async def fill_in_topic_ids(database: Database, settings: Settings) -> None:
    async with database.transaction() as db:
        lacking = await rows(db, "SELECT * FROM offsets WHERE topic_id IS NULL")
    if not lacking:
        return
    await migrate_topics(settings)
    async with Producer(settings) as producer:
        ids = await read_topic_ids(producer, settings)
    async with AIOKafkaConsumer(*ids, **kafka_options(settings), retry_backoff_ms=10) as consumer:
        filled = [
            old | {"topic_id": ids[old["topic"]], "next_offset": await _sure_offset(consumer, old)}
            for old in lacking
            if old["topic"] in ids
        ]
    async with database.transaction() as db:
        await db.cursor().executemany(
            """
            UPDATE offsets SET topic_id = %(topic_id)s, next_offset = %(next_offset)s
            WHERE topic_id IS NULL AND (consumer_group, topic, partition)
                = (%(consumer_group)s, %(topic)s, %(partition)s)
            """,
            filled,
        )
        # Those of an earlier prefix.
        await db.execute("DELETE FROM offsets WHERE topic_id IS NULL")


async def _sure_offset(consumer: AIOKafkaConsumer, old: Row) -> int:
    """It stands in today's topic as far as the records are older than the offset."""
    where = TopicPartition(old["topic"], old["partition"])
    if where.partition not in (consumer.partitions_for_topic(where.topic) or ()):
        return 0
    if old["next_offset"] > (await consumer.end_offsets([where]))[where]:
        return 0
    after = int(old["stored_at"].timestamp() * 1000) + 1
    later = (await consumer.offsets_for_times({where: after}))[where]
    return min(old["next_offset"], later.offset) if later else old["next_offset"]
