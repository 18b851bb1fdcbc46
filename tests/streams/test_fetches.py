"""What the worker relies on in aiokafka's private parts."""

import asyncio
import os
from contextlib import asynccontextmanager

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from confluent_kafka import Producer

from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.kafka.topics import migrate_topics
from splitjudge.streams.ingest.fetches import Fetches
from tests.stack import settings_of

pytestmark = pytest.mark.usefixtures("real_kafka")


@asynccontextmanager
async def two_partitions(environment, compression="none", **limits):
    """Yields a function that fills one, and one that takes a fetch as counts by partition."""
    await migrate_topics(settings := settings_of(environment))
    topic = TURNS.under(settings.topic_prefix)
    both = {TopicPartition(topic, number) for number in (0, 1)}
    producer = Producer(
        {"bootstrap.servers": settings.kafka_brokers, "compression.type": compression}
        | {"batch.num.messages": 1000, "batch.size": 50_000}
    )

    def fill(partition, values):
        for value in values:
            producer.produce(topic, value, partition=partition)
        assert producer.flush(60) == 0

    async def take():
        return {tp.partition: len(each) for tp, each in (await fetches.take(both, 30)).items()}

    async with AIOKafkaConsumer(
        bootstrap_servers=settings.kafka_brokers, auto_offset_reset="earliest", **limits
    ) as consumer:
        fetches = Fetches(consumer._fetcher, consumer._fetcher.fetched_records)
        consumer.assign(both)
        for tp in both:
            await consumer.position(tp)
        yield fill, take


async def test_nothing_is_fetched_until_it_is_asked_for(environment):
    async with two_partitions(environment) as (fill, take):
        fill(0, [b"first"])
        assert await take() == {0: 1}
        for _ in range(3):
            fill(0, [b"later"])
            await asyncio.sleep(0.15)
        assert await take() == {0: 3}


async def test_partitions_with_a_backlog_take_turns(environment):
    async with two_partitions(environment, fetch_max_bytes=1) as (fill, take):
        for partition in (0, 1):
            fill(partition, [os.urandom(60_000) for _ in range(6)])
        order = [partition for _ in range(12) for partition in await take()]
    assert order in ([0, 1] * 6, [1, 0] * 6)


async def test_a_fetch_that_unpacks_to_many_batches_holds_up_no_other_partition(environment):
    async with two_partitions(environment, "gzip", max_partition_fetch_bytes=2**23) as (fill, take):
        fill(0, [b"x"] * 90_000)
        taken = [await take()]
        fill(1, [b"late"])
        while 1 not in taken[-1]:
            await asyncio.sleep(0.4)
            taken.append(await take())
    assert sum(each.get(0, 0) for each in taken) < 60_000
