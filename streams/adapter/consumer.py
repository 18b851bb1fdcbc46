"""Makes Faust deliver whole fetches, and commit only what an agent says is stored.

Stock Faust starts four tasks for each record, acknowledges records whose agent raised, and drops
queued records around a rebalance. Here each Faust event is a list of batches. Each names the exact
range of offsets that it covers, so an agent can prove that nothing was skipped before it.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import faust
import structlog
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from faust.types.tuples import ConsumerMessage

from ...schemas.connections import kafka_options
from ...schemas.settings import Settings
from ..ingest.batches import Batch
from ..loops import Pulse
from .fetches import FETCH_BYTES, Fetches

# With fewer, Postgres often idles while each waits for Python.
BATCHES_AT_ONCE = 3
_QUEUED_BATCHES = 1
# With fewer records than this, most of a transaction's cost is fixed.
_WORTH_A_TRANSACTION = 1000
# Fetched as it comes, even light traffic would fill a core with transactions of a few records.
_GATHER_SECONDS = 0.1
_LONGEST_HOLD_SECONDS = 1
_QUIET_SECONDS = 2
# An idle partition's offset is written to Postgres again this often.
_RESTATE_SECONDS = 5
_ASKS, _ASK_SECONDS = 3, 5


class PassThrough(faust.Schema):
    def loads_key(self, app: Any, message: Any, **_: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Any, **_: Any) -> list[Batch]:
        return message.value


async def deliveries(stream: Any) -> AsyncIterator[list[Batch]]:
    """What an agent reads."""
    async for event in stream.events():
        yield event.value
        # Left to itself, Faust's compiled stream would bypass `BatchConsumer.ack`.
        event.ack()


class _Thread(driver.AIOKafkaConsumerThread):
    def __post_init__(self) -> None:
        super().__post_init__()
        # Where a partition was rewound to, until a batch has gone past that.
        self._rewound: dict[Any, int] = {}
        self._delivered_at: dict[Any, float] = {}

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        app: Any = self.app
        session_ms = int(app.settings.session_timeout_seconds * 1000)
        options = kafka_options(app.settings)
        options["request_timeout_ms"] = max(options["request_timeout_ms"], session_ms + 5000)
        return AIOKafkaConsumer(
            **options,
            client_id="splitjudge",
            group_id=app.settings.consumer_group,
            partition_assignment_strategy=[app.assignor],
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_partition_fetch_bytes=FETCH_BYTES,
            fetch_max_bytes=FETCH_BYTES,
            # A longer poll on idle partitions would hold up the next fetch for the busy ones.
            fetch_max_wait_ms=int(1000 * _GATHER_SECONDS),
            session_timeout_ms=session_ms,
            rebalance_timeout_ms=session_ms,
            heartbeat_interval_ms=1000,
            # Nothing is fetched while Postgres is away. Past this limit, aiokafka leaves the group
            # until the next fetch, while Faust fetches nothing until it has joined again.
            max_poll_interval_ms=2**31 - 1,
        )

    async def seek_to_committed(self) -> Mapping[TP, int]:
        async def seek() -> Any:
            self._rewound.clear()
            return await self._ensure_consumer().seek_to_committed()

        return await self.call_thread(seek)

    async def rewind(self, tp: TopicPartition, offset: int) -> None:
        """Runs in this thread. An offset that retention has removed leads to the earliest."""
        consumer = self._ensure_consumer()
        if tp in consumer.assignment():
            consumer.seek(tp, offset)
            self._rewound[tp] = offset

    async def follow(self, topic: str, topic_id: str) -> None:
        """Runs in this thread, and never waits: no record gets the other topic's id."""
        app: Any = self.app
        app.topic_ids[topic] = topic_id
        consumer = self._ensure_consumer()
        for tp in consumer.assignment():
            if tp.topic == topic:
                await self.rewind(tp, 0)

    async def earliest(self, tp: TopicPartition) -> int:
        """Runs in this thread."""
        for _ in range(_ASKS):
            with suppress(KafkaError, TimeoutError):
                async with asyncio.timeout(_ASK_SECONDS):
                    return (await self._ensure_consumer().beginning_offsets([tp]))[tp]
        structlog.get_logger().error("Kafka may have deleted unread records", topic=tp.topic)
        return 0

    @cached_property
    def _fetches(self) -> Fetches:
        consumer: Any = self._ensure_consumer()
        drain: Any = partial(super()._fetch_records, consumer)
        return Fetches(consumer._fetcher, drain)

    async def _fetch_records(self, consumer: Any, active_partitions: Any, **limits: Any) -> Any:  # type: ignore[override]
        # Faust changes this set from its own thread, also while we wait.
        active = set(active_partitions)
        fetched = await self._fetches.take(active, limits["timeout"]) if active else {}
        app: Any = self.app
        now = time.monotonic()
        batches = []
        for tp in consumer.assignment() & active:
            state = consumer._subscription.subscription.assignment.state_value(tp)
            records = fetched.get(tp, [])
            # A quiet partition gets empty batches, which reveal a batch dropped at its very end.
            quiet = now - self._delivered_at.get(tp, 0) > _QUIET_SECONDS
            if records or (quiet and state.has_valid_position):
                end = state.position if state.has_valid_position else records[-1].offset + 1
                # A gap before the records is real, such as an aborted transaction, only if it is
                # still there after a rewind to its start.
                start = self._rewound.pop(tp, records[0].offset if records else end)
                if start == end and not records:
                    self._rewound[tp] = start
                is_last = state.timestamp and end >= (state.lso or 0)
                complete_at = state.timestamp / 1000 if is_last else None
                topic_id = app.topic_ids.get(tp.topic)
                batches.append(
                    Batch(tp.topic, tp.partition, topic_id, start, end, records, complete_at)
                )
                self._delivered_at[tp] = now
        return batches


class BatchConsumer(driver.Consumer):
    _thread: _Thread  # type: ignore[override]

    def __post_init__(self) -> None:
        self.stored: dict[Any, int] = {}
        self._stored_at: dict[Any, float] = {}
        self._an_ack = asyncio.Event()

    def mark_stored(self, batch: Batch) -> None:
        """Lets the group's offset move to the end of this batch."""
        tp = TP(batch.topic, batch.partition)
        self.stored[tp], self._stored_at[tp] = batch.end, time.monotonic()

    def is_stored(self, batch: Batch) -> bool:
        tp = TP(batch.topic, batch.partition)
        # A partition's former owner can commit late, which moves the offset in Postgres back.
        return (
            not batch.records
            and self.stored.get(tp) == batch.end
            and time.monotonic() - self._stored_at[tp] < _RESTATE_SECONDS
        )

    async def rewind(self, batch: Batch, offset: int) -> None:
        tp = TopicPartition(batch.topic, batch.partition)
        await self._thread.call_thread(self._thread.rewind, tp, offset)

    async def follow(self, topic: str, topic_id: str) -> None:
        await self._thread.call_thread(self._thread.follow, topic, topic_id)

    async def with_earliest(self, batch: Batch) -> Batch:
        if not batch.skips:
            return batch
        tp = TopicPartition(batch.topic, batch.partition)
        return replace(batch, earliest=await self._thread.call_thread(self._thread.earliest, tp))

    def lags(self) -> dict[TopicPartition, int]:
        consumer = self._thread._ensure_consumer()
        return {
            tp: max((consumer.last_stable_offset(tp) or 0) - self.stored[tp], 0)
            for tp in consumer.assignment()
            if tp in self.stored
        }

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def _drain_messages(self, fetcher: Any) -> None:
        app: Any = self.app
        while not (self.should_stop or fetcher.should_stop):
            if not self.flow_active:
                await self.wait(self.can_resume_flow.wait())
            generation = app.consumer_generation_id
            try:
                batches: Any = (await self._wait_next_records(timeout=1.0))[0] or []
            except self.consumer_stopped_errors:
                if app.should_stop:
                    return
                raise
            fetched_at = time.monotonic()
            if not app.rebalancing:
                app.pulse()
            for group in self._grouped(each for each in batches if not self.is_stored(each)):
                if not self.flow_active or generation != app.consumer_generation_id:
                    break
                delivery = self.callback(_as_message(group, generation))
                await self.wait_first(delivery, self.suspend_flow.wait())
            # Without a backlog, fetching ahead would only queue small batches, a transaction each.
            is_all = all(batch.complete_at or not batch.records for batch in batches)
            await self._hold_while_over(1 if is_all else BATCHES_AT_ONCE)
            if is_all and any(batch.records for batch in batches):
                await asyncio.sleep(fetched_at + _GATHER_SECONDS - time.monotonic())

    async def _hold_while_over(self, most: int) -> None:
        """Not for long, or one topic's slow batches would hold up the others."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_HOLD_SECONDS):
                while len(self._unacked_messages) > most:
                    self._an_ack.clear()
                    await self._an_ack.wait()

    def _grouped(self, batches: Iterable[Batch]) -> list[list[Batch]]:
        """Small batches of one topic go together."""
        groups: list[list[Batch]] = []
        for batch in sorted(batches, key=lambda batch: (batch.topic, batch.partition)):
            if (
                groups
                and groups[-1][0].topic == batch.topic
                and sum(len(each.records) for each in groups[-1]) < _WORTH_A_TRANSACTION
                # Recovery follows each partition's own events, of which an empty one can end it.
                and batch.topic not in self.app.tables.changelog_topics
            ):
                groups[-1].append(batch)
            else:
                groups.append([batch])
        return groups

    def ack(self, message: Any) -> bool:
        # It only tells that the agent has let go. Faust's lists of offsets would grow for ever.
        acked = super().ack(message)
        self._unacked_messages.discard(message)
        self._acked.pop(message.tp, None)
        self._acked_index.pop(message.tp, None)
        self._an_ack.set()
        return acked

    def _filter_tps_with_pending_acks(self, topics: Any = None) -> Iterator[TP]:
        return iter(self.stored.keys() & self.assignment())

    def _new_offset(self, tp: TP) -> int | None:
        return self.stored.get(tp)

    def _should_commit(self, tp: TP, offset: int) -> bool:
        return offset != (self._committed_offset[tp] or 0)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.stored.clear()
        await super().on_partitions_assigned(assigned, generation_id)

    def on_buffer_full(self, tp: TP) -> None:
        """A full queue already blocks the fetcher. Pausing as well would cost it a second."""

    async def verify_all_partitions_active(self) -> None:
        """The pulse does this job. Faust's check logs an error for every idle partition."""


class _Transport(driver.Transport):
    Consumer = BatchConsumer


class BatchApp(faust.App):
    consumer: BatchConsumer  # type: ignore[assignment]

    def __init__(self, settings: Settings, pulse: Pulse, partitions: int) -> None:
        self.settings, self.pulse = settings, pulse
        # By name. A topic that is deleted and made again has another id, and other offsets.
        self.topic_ids: dict[str, str] = {}
        super().__init__(
            settings.consumer_group,
            broker="kafka://unused",
            broker_commit_interval=1,
            broker_session_timeout=settings.session_timeout_seconds,
            topic_partitions=partitions,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            recovery_consistency_check=False,
            stream_recovery_delay=0,
            # This bounds the worker's memory. Faust ignores a topic's own `maxsize`.
            stream_buffer_maxsize=_QUEUED_BATCHES,
            # Faust's web server would let anyone browse the table.
            web_enabled=False,
        )
        # The table writes its changelog through our own producer.
        self.boot_strategy.enable_kafka_producer = False
        self.on_rebalance_complete.connect(self._hold_fetching)

    async def _hold_fetching(self, *_: Any, **__: Any) -> None:
        # Faust resumes the input partitions before it seeks and clears its queues.
        self.consumer.stop_flow()

    def _create_directories(self) -> None:
        """Faust would leave empty folders in the working directory, which may be read-only."""

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self, loop=self.loop)

    def batches(self, topic: str) -> Any:
        """A topic whose values are lists of batches."""
        return self.topic(topic, schema=PassThrough())

    def forget_changelog_offsets(self) -> None:
        """For a changelog that was made again: Faust must not look for the old offsets in it."""
        recovery: Any = self.tables.recovery  # type: ignore[attr-defined]
        for offsets in (recovery.active_offsets, recovery.active_highwaters):
            for tp in offsets:
                offsets[tp] = -1

    def raise_if_stopped(self) -> None:
        if self.should_stop:
            # Not the reason itself, which may be one that the caller would wait out.
            raise RuntimeError(f"Faust has stopped: {self._crash_reason!r}")


def _as_message(group: list[Batch], generation: int) -> ConsumerMessage:
    value: Any = group
    return ConsumerMessage(
        *(group[0].topic, group[0].partition, group[0].end - 1),
        timestamp=0,
        timestamp_type=0,
        headers=None,
        key=None,
        value=value,
        checksum=None,
        serialized_key_size=0,
        serialized_value_size=1,
        generation_id=generation,
    )
