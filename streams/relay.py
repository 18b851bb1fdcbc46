"""Sends the outbox to Kafka, each topic by itself: one that is refused holds up no other."""

import asyncio
from functools import partial

import structlog

from ..schemas.fields import MAX_EVENT_BYTES
from ..schemas.settings import Settings
from ..schemas.topics import TOPICS, Topic
from ..sinks.database import Database
from ..sinks.kafka import outbox
from ..sinks.kafka.producer import Producer
from ..telemetry import metrics
from ..telemetry.clock import Clock
from .loops import repeat

log = structlog.get_logger()

_AT_ONCE = 2000
_BYTES_AT_ONCE = 8_000_000
_LOOK_SECONDS = 0.4
# A topic with nothing to send still shows that it is not stalled.
_LONGEST_WAIT_SECONDS = 10


class Relay:
    def __init__(self, database: Database, settings: Settings, producer: Producer) -> None:
        self._database, self._settings, self._producer = database, settings, producer
        self._waiting = {topic.name: asyncio.Event() for topic in TOPICS}

    async def run(self, clock: Clock) -> None:
        async with asyncio.TaskGroup() as loops:
            loops.create_task(repeat("outbox", _LOOK_SECONDS, self.look, clock))
            for topic in TOPICS:
                send = partial(self.send, topic)
                loops.create_task(repeat(f"outbox.{topic.name}", 0, send, clock))

    async def look(self) -> None:
        async with self._database.transaction() as db:
            for name in await outbox.waiting_topics(db):
                self._waiting[name].set()

    async def send(self, topic: Topic) -> None:
        """Once records wait. One worker at a time, so that each key's records stay in order."""
        waiting = self._waiting[topic.name]
        try:
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                await waiting.wait()
        except TimeoutError:
            return
        async with self._database.transaction() as db:
            ours = await outbox.take_turn(db, topic, self._settings.kafka_request_seconds)
            taken = await outbox.oldest(db, topic, _AT_ONCE, _BYTES_AT_ONCE) if ours else []
            records = {each["id"]: (topic, each["key"], each["value"].encode()) for each in taken}
            fitting = {id: each for id, each in records.items() if len(each[2]) <= MAX_EVENT_BYTES}
            errors = await self._producer.try_to_send(fitting.values())
            refused = {id: error for id, error in zip(fitting, errors, strict=True) if error}
            # What Kafka took is not sent again for the sake of what it refused.
            await outbox.remove(db, records.keys() - refused.keys())
        if too_large := len(records) - len(fitting):
            metrics.DROPPED.labels("too_large").inc(too_large)
            log.error("records too large for Kafka were left out", count=too_large)
        for error in refused.values():
            raise error
        is_full = len(taken) == _AT_ONCE or bool(taken and taken[-1]["through"] >= _BYTES_AT_ONCE)
        if not is_full:
            waiting.clear()
