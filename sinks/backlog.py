"""How far the workers are behind: what Kafka holds, against what Postgres has stored."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from ..rules.connecting import kafka_options
from ..schemas.settings import Settings
from ..schemas.topics import INPUT_TOPICS
from .database import Database
from .kafka import Producer
from .offsets import list_offsets

_KAFKA_SECONDS = 3


@dataclass(frozen=True)
class Backlog:
    topic: str
    # None while Kafka cannot be asked.
    waiting: int | None
    # When the last record was stored, and how old it was by then.
    stored_at: datetime | None
    delay_seconds: float | None


async def read_backlog(database: Database, producer: Producer, settings: Settings) -> list[Backlog]:
    topics = [topic.under(settings.topic_prefix) for topic in INPUT_TOPICS]
    try:
        held = await asyncio.wait_for(_held(producer, settings, topics), _KAFKA_SECONDS)
    except (KafkaError, TimeoutError):
        held = {}
    async with database.transaction() as db:
        offsets = await list_offsets(db, settings.consumer_group)
    stored = {(each["topic"], each["partition"]): each["next_offset"] for each in offsets}

    def backlog(topic: str) -> Backlog:
        behind = [
            max(end - max(start, stored.get(partition, 0)), 0)
            for partition, (start, end) in held.items()
            if partition.topic == topic
        ]
        waiting = sum(behind) if behind else None
        own = (each for each in offsets if each["topic"] == topic)
        last = max(own, key=lambda each: each["stored_at"], default=None)
        if last is None:
            return Backlog(topic, waiting, None, None)
        delay = (last["stored_at"] - last["record_time"]).total_seconds()
        return Backlog(topic, waiting, last["stored_at"], max(delay, 0))

    return [backlog(topic) for topic in topics]


async def _held(
    producer: Producer, settings: Settings, topics: list[str]
) -> dict[TopicPartition, tuple[int, int]]:
    """Each partition's first offset, and its next."""
    connected = await producer.connect()
    partitions = [
        TopicPartition(topic, number)
        for topic in topics
        for number in await connected.partitions_for(topic) or ()
    ]
    # It learns of one topic at a time, and pauses after each.
    consumer = AIOKafkaConsumer(**kafka_options(settings), retry_backoff_ms=10)
    try:
        await consumer.start()
        starts = await consumer.beginning_offsets(partitions)
        ends = await consumer.end_offsets(partitions)
        return {each: (starts[each], ends[each]) for each in partitions}
    finally:
        await consumer.stop()
