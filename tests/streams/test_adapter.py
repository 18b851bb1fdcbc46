"""What the worker relies on in the private parts of Faust and aiokafka."""

import ast
import asyncio
import inspect
import multiprocessing
import os
import re
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.consumer.fetcher import Fetcher
from aiokafka.protocol.fetch import FetchRequest
from confluent_kafka import Producer
from faust import App, Table
from faust.stores.base import Store
from faust.transport.drivers import aiokafka as driver

from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.kafka.producer import Outgoing
from splitjudge.sinks.kafka.producer import Producer as OwnProducer
from splitjudge.sinks.kafka.topics import migrate_topics, require_topics
from splitjudge.streams.adapter.consumer import BatchApp, deliveries
from splitjudge.streams.adapter.fetches import Fetches
from splitjudge.streams.loops import Pulse
from tests.stack import settings_of

ROOT = Path(__file__).parents[2]

# Methods with their parameters, and attributes without.
PRIVATE_PARTS = {
    App: "_create_directories() _new_transport() _crash_reason",
    driver.Consumer: """
        _new_consumer_thread() _drain_messages(fetcher) _wait_next_records(timeout)
        _filter_tps_with_pending_acks(topics) _new_offset(tp)
        _should_commit(tp,offset) _thread _unacked_messages _acked _acked_index _committed_offset
    """,
    driver.AIOKafkaConsumerThread: """
        _create_worker_consumer(transport) _ensure_consumer()
        _fetch_records(consumer,active_partitions,timeout,max_records)
    """,
    AIOKafkaConsumer: "_fetcher _subscription",
    Fetcher: "_get_actions_per_node(assignment) _notify(future) _wait_consume_future _records",
    FetchRequest: "_topics _max_bytes",
}
PARTS = [(owner, part) for owner, parts in PRIVATE_PARTS.items() for part in parts.split()]


@pytest.mark.parametrize(("owner", "part"), PARTS)
def test_each_private_part_is_where_it_was(owner, part):
    name, _, parameters = part.partition("(")
    libraries = ("faust", "mode", "aiokafka")
    modules = {inspect.getmodule(each) for each in owner.__mro__}
    source = "".join(inspect.getsource(m) for m in modules if m.__name__.startswith(libraries))
    assert re.search(rf"\.{name}\b", source), "the library no longer uses it"
    if parameters:
        _, *found = inspect.signature(getattr(owner, name)).parameters
        assert ",".join(found) + ")" == parameters


def private_names(file):
    """Those that it takes from other objects, and those that it has on `self` or defines."""
    foreign, own = set(), set()
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Attribute):
            (own if ast.unparse(node.value) == "self" else foreign).add(node.attr)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            own.add(node.name)
    return [{name for name in each if re.match("_[a-z]", name)} for each in (foreign, own)]


def test_only_the_adapter_uses_private_parts_and_all_are_listed():
    listed = {part.partition("(")[0] for _, part in PARTS}
    inherited = {name for owner in (*PRIVATE_PARTS, Table, Store) for name in dir(owner)}
    folders = "api", "cli", "schemas", "sdk", "sinks", "streams"
    for file in (each for folder in folders for each in (ROOT / folder).rglob("*.py")):
        if re.search(r"^ *(from|import) (faust|aiokafka)", file.read_text(), re.MULTILINE):
            foreign, own = private_names(file)
            if re.search(r"^class .*\((faust|driver|Store)", file.read_text(), re.MULTILINE):
                foreign |= own & inherited
            allowed = listed if file.parent.name == "adapter" else set()
            assert foreign - {"_asdict", "_replace"} <= allowed, file


async def offsets_kept_after(settings, records):
    await migrate_topics(settings)
    app, seen = BatchApp(settings, Pulse(), await require_topics(settings)), asyncio.Queue()

    @app.agent(app.batches(TURNS.under(settings.topic_prefix)))
    async def agent(stream):
        async for batches in deliveries(stream):
            for batch in batches:
                if batch.records:
                    seen.put_nowait(batch)

    running = asyncio.create_task(app.start())
    async with OwnProducer(settings) as producer:
        for _ in range(records):
            await producer.try_to_send(
                [Outgoing(TURNS.under(settings.topic_prefix), b"u1", b"{}", bytes)]
            )
            await seen.get()
    kept = sum(map(len, app.consumer._acked.values()))
    running.cancel()
    await app.stop()
    return kept


def run(variables):
    return asyncio.run(offsets_kept_after(settings_of(variables), 10))


def test_faust_keeps_nothing_of_a_batch_that_is_done(real_kafka, environment):
    # In a process of its own, since a Faust app changes global state.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(run, [environment]).get(timeout=120) == 0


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


async def test_nothing_is_fetched_until_it_is_asked_for(real_kafka, environment):
    async with two_partitions(environment) as (fill, take):
        fill(0, [b"first"])
        assert await take() == {0: 1}
        for _ in range(3):
            fill(0, [b"later"])
            await asyncio.sleep(0.15)
        assert await take() == {0: 3}


async def test_partitions_with_a_backlog_take_turns(real_kafka, environment):
    async with two_partitions(environment, fetch_max_bytes=1) as (fill, take):
        for partition in (0, 1):
            fill(partition, [os.urandom(60_000) for _ in range(6)])
        order = [partition for _ in range(12) for partition in await take()]
    assert order in ([0, 1] * 6, [1, 0] * 6)


async def test_a_fetch_that_unpacks_to_many_batches_holds_up_no_other_partition(
    real_kafka, environment
):
    async with two_partitions(environment, "gzip", max_partition_fetch_bytes=2**23) as (fill, take):
        fill(0, [b"x"] * 90_000)
        taken = [await take()]
        fill(1, [b"late"])
        while 1 not in taken[-1]:
            await asyncio.sleep(0.4)
            taken.append(await take())
    assert sum(each.get(0, 0) for each in taken) < 60_000
