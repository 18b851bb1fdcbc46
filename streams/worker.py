"""The worker: a Faust agent for each input topic, and the chores beside them."""

import asyncio
import gc
from datetime import UTC, datetime
from functools import partial

from faust import StreamT

from ..control.judging.panels import Sampler
from ..events.prices import price
from ..schemas.errors import Refusal
from ..schemas.settings import Settings
from ..schemas.topics import INPUT_TOPICS, STICKY_CHANGELOG, TURNS, Topic
from ..sinks.config.configuration import SnapshotCache
from ..sinks.database import Database
from ..sinks.kafka.producer import Producer
from ..sinks.kafka.topics import require_topics
from ..sinks.totals.sums import settle_buckets
from .ingest.agent import Ingestion
from .ingest.consumer import BATCHES_AT_ONCE, BatchApp, deliveries
from .ingest.sticky import StickyTable
from .ingest.strain import Strain
from .ingest.transaction import Transaction
from .ingest.watch import Watch
from .loops import Pulse, repeat
from .relay import Relay
from .roles import exit_within
from .sampler import PacedSampler
from .traces import Assembler
from .upkeep import Upkeep
from .verdicts import keep_verdicts


async def keep_working(database: Database, settings: Settings, pulse: Pulse) -> None:
    app = BatchApp(settings, pulse, await require_topics(settings))
    snapshots, strain = SnapshotCache(), Strain(pulse.clock)
    async with Producer(settings) as producer:
        table = StickyTable(
            app,
            name="sticky",
            changelog_topic=app.batches(STICKY_CHANGELOG.under(settings.topic_prefix)),
            recovery_buffer_size=2,
            producer=producer,
            directory=settings.table_dir,
        )
        app.tables.add(table)
        ingestion = Ingestion(Transaction(app, database, table, snapshots), strain)
        for topic in INPUT_TOPICS:
            _add_agent(app, topic, ingestion)
        upkeep = Upkeep(database, settings, table, snapshots)
        assembler = Assembler(database, settings, producer, snapshots)
        watch = Watch(app, database, producer, table)
        await watch.begin()
        sampler = PacedSampler(
            Sampler(database, settings.judge_backlog, pulse.clock), strain, pulse.clock
        )
        chores = (
            ("sampler", 1, sampler.sample),
            ("traces", 0.5, assembler.assemble),
            ("old traces", 10, assembler.sweep),
            ("rechecks", 1, upkeep.recheck_feedback),
            ("aggregates", 2, upkeep.publish_aggregates),
            ("buckets", 0.5, partial(settle_buckets, database)),
            ("queues", 5, upkeep.watch_queues),
            ("table", 2, upkeep.prune_table),
            ("retention", 60, upkeep.purge),
        )

        # The first price loads the whole table, which would hold up the first batch.
        price("", 0, 0, 0, datetime.now(UTC))
        # A batch is thousands of objects without cycles, which the collector would keep scanning.
        gc.freeze()
        gc.set_threshold(100_000)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(app.start())
                # These two end the worker if Faust has stopped, or the prefix has moved.
                tasks.create_task(repeat("faust", 1, watch.consumer, pulse.clock, (Exception,)))
                tasks.create_task(repeat("topics", 2, watch.logs, pulse.clock, (Refusal,)))
                for name, seconds, step in chores:
                    tasks.create_task(repeat(name, seconds, step, pulse.clock))
                tasks.create_task(Relay(database, settings, producer, pulse.clock).run())
                tasks.create_task(keep_verdicts(database, settings, strain))
        finally:
            exit_within(settings.drain_seconds)
            await app.stop()
            table.save()


def _add_agent(app: BatchApp, topic: Topic, ingestion: Ingestion) -> None:
    async def agent(stream: StreamT) -> None:
        async for batches in deliveries(stream):
            try:
                await ingestion.ingest(topic, batches)
            except Exception as error:
                # Faust would restart the agent and go on. A new process starts from the commit.
                await app.crash(error)
                return

    app.agent(
        app.batches(topic.under(app.settings.topic_prefix)),
        name=topic.name,
        concurrency=BATCHES_AT_ONCE if topic is TURNS else 1,
    )(agent)
