"""What the worker relies on in Faust's private parts."""

import asyncio
import multiprocessing

from splitjudge.schemas.topics import TURNS
from splitjudge.sinks.kafka.producer import Outgoing, Producer
from splitjudge.sinks.kafka.topics import migrate_topics, require_topics
from splitjudge.streams.ingest.consumer import BatchApp, deliveries
from splitjudge.streams.loops import Pulse
from tests.stack import settings_of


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
    async with Producer(settings) as producer:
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
