"""The worker: a Faust agent for each input topic, the chores beside them, and analysis apart."""

import asyncio
import gc
from datetime import UTC, datetime
from functools import partial

from faust import StreamT

from ..events.prices import price
from ..schemas.errors import Refusal
from ..schemas.settings import Settings
from ..schemas.topics import INPUT_TOPICS, TURNS, Topic
from ..sinks.config.configuration import SnapshotCache
from ..sinks.database import Database
from ..sinks.kafka.producer import Producer
from ..sinks.kafka.topics import require_topics
from ..sinks.totals.sums import settle_buckets
from .adapter.consumer import BATCHES_AT_ONCE, BatchApp, deliveries
from .analysis import MOST_CONNECTIONS, keep_analysing
from .companion import Companion
from .ingest.agent import Ingestion
from .ingest.monitor import Monitor
from .ingest.sticky import StickyTable
from .ingest.transaction import Transaction
from .loops import LONG_PATIENCE_SECONDS, Chore, Pulse, run_chores
from .relay import Relay
from .roles import exit_within, run_role
from .traces import Assembler
from .upkeep import Upkeep


def run_worker(settings: Settings, port: int) -> None:
    """Its two processes share the connections that it is allowed."""

    def with_connections(count: int) -> Settings:
        return settings.model_copy(update={"database_connections": count})

    lent = min((settings.database_connections - 1) // 2, MOST_CONNECTIONS)
    with Companion("analysis", keep_analysing, with_connections(lent)) as analysis:
        own = with_connections(settings.database_connections - lent)
        run_role("worker", partial(_keep_storing, analysis), own, port)


async def _keep_storing(
    analysis: Companion, database: Database, settings: Settings, pulse: Pulse
) -> None:
    app = BatchApp(settings, pulse, await require_topics(settings))
    snapshots = SnapshotCache()
    async with Producer(settings) as producer:
        table = StickyTable(app, producer)
        app.tables.add(table)
        ingestion = Ingestion(Transaction(app, database, table, snapshots))
        for topic in INPUT_TOPICS:
            _add_agent(app, topic, ingestion)
        upkeep = Upkeep(database, settings, table, snapshots, pulse.clock)
        assembler = Assembler(database, settings, producer, snapshots)
        monitor = Monitor(app, database, producer, table)
        await monitor.begin()
        chores = [
            # These two end the worker if Faust has stopped, or the prefix has moved.
            Chore("faust", monitor.check_consumer, every=1, ends_on=(Exception,)),
            Chore("topics", monitor.check_topics, every=2, ends_on=(Refusal,)),
            Chore("traces", assembler.assemble, every=0.5),
            Chore("old traces", assembler.sweep, every=10),
            Chore("rechecks", upkeep.recheck_feedback, every=1),
            Chore("buckets", partial(settle_buckets, database), every=0.5),
            Chore("queues", upkeep.watch_queues, every=5),
            Chore("table", upkeep.prune_table, every=2),
            Chore("aggregates", upkeep.publish_aggregates, every=2, patience=LONG_PATIENCE_SECONDS),
            Chore("retention", upkeep.purge, every=60, patience=LONG_PATIENCE_SECONDS),
            *Relay(database, settings, producer, pulse.clock).chores(),
        ]

        # The first price loads the whole table, which would hold up the first batch.
        price("", 0, 0, 0, datetime.now(UTC))
        # A batch is thousands of objects without cycles, which the collector would keep scanning.
        gc.freeze()
        gc.set_threshold(100_000)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(analysis.follow(pulse))
                tasks.create_task(app.start())
                tasks.create_task(run_chores(chores, pulse.clock))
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
