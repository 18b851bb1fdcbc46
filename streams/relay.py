"""Sends the outbox to Kafka, each topic by itself: one that is refused holds up no other."""

import asyncio
import math
from functools import partial

import structlog

from ..control.verdicts.records import fitted
from ..schemas.limits import ROWS_AT_ONCE
from ..schemas.records import DeadLetterRecord
from ..schemas.results.verdicts import VerdictRecord
from ..schemas.settings import Settings
from ..schemas.topics import DEAD_LETTERS, TOPICS, VERDICTS, Topic
from ..sinks.database import Database, Row
from ..sinks.kafka import outbox
from ..sinks.kafka.producer import Outgoing, Producer, TooLarge
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PATIENCE_SECONDS, PROGRESS
from .loops import Chore

log = structlog.get_logger()

_BYTES_AT_ONCE = 8_000_000
_LOOK_SECONDS = 0.4
# A topic with nothing to send still shows that it is not stalled.
_LONGEST_WAIT_SECONDS = PATIENCE_SECONDS / 3


class Relay:
    def __init__(
        self, database: Database, settings: Settings, producer: Producer, clock: Clock = REAL_TIME
    ) -> None:
        self._database = database
        self._topics = [_TopicRelay(topic, database, settings, producer, clock) for topic in TOPICS]

    def chores(self) -> list[Chore]:
        senders = (Chore(each.task, each.send, every=0) for each in self._topics)
        return [Chore("outbox", self._look, every=_LOOK_SECONDS), *senders]

    async def _look(self) -> None:
        async with self._database.transaction() as db:
            names = await outbox.waiting_topics(db)
        for each in self._topics:
            if each.topic.name in names:
                each.waiting.set()


class _TopicRelay:
    def __init__(
        self, topic: Topic, database: Database, settings: Settings, producer: Producer, clock: Clock
    ) -> None:
        self._database, self._settings, self._producer = database, settings, producer
        self._clock, self.topic, self.task = clock, topic, f"outbox.{topic.name}"
        self.waiting = asyncio.Event()
        # What cannot be shortened to fit stays in the outbox, and is passed over for a while.
        self._too_large: set[int] = set()
        self._passed_over_until = -math.inf

    async def send(self) -> None:
        """Once records wait. One worker at a time, so that each key's records stay in order."""
        try:
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                await self.waiting.wait()
        except TimeoutError:
            return
        topic = self.topic
        async with self._database.transaction() as db:
            if not await outbox.lock_topic(db, topic, self._settings.kafka_request_seconds):
                self.waiting.clear()
                return
            if topic.compacted:
                # Or one that was refused could follow a later one, and take its place.
                await outbox.remove_superseded(db, topic)
            taken = await outbox.oldest(db, topic, ROWS_AT_ONCE, _BYTES_AT_ONCE, self._too_large)
            records = {each["id"]: self._outgoing(each) for each in taken}
            # Finding the topic locked is no success, so these tries are followed apart.
            with PROGRESS.attempt(self.task, "sending"):
                await self._producer.try_to_send(list(records.values()))
                # What Kafka took is not sent again for the sake of what it refused.
                await outbox.remove(db, [id for id, each in records.items() if not each.error])
                await db.commit()
                for each in records.values():
                    if each.error and not isinstance(each.error, TooLarge):
                        raise each.error
        self._pass_over([id for id, each in records.items() if each.error])
        if len(taken) < ROWS_AT_ONCE and all(each["through"] < _BYTES_AT_ONCE for each in taken):
            self.waiting.clear()
            if self._clock.monotonic() > self._passed_over_until:
                self._too_large.clear()

    def _pass_over(self, ids: list[int]) -> None:
        if not ids:
            return
        if not self._too_large:
            self._passed_over_until = self._clock.monotonic() + _LONGEST_WAIT_SECONDS
        self._too_large.update(ids)
        log.error("records wait for a larger max.message.bytes", task=self.task, count=len(ids))
        PROGRESS.failed(self.task, "MessageSizeTooLargeError")

    def _outgoing(self, row: Row) -> Outgoing:
        name, value = self.topic.under(self._settings.topic_prefix), row["value"].encode()
        return Outgoing(name, row["key"].encode(), value, partial(_shortened, self.topic, value))


def _shortened(topic: Topic, value: bytes, most_bytes: int) -> bytes:
    if topic is DEAD_LETTERS:
        letter = DeadLetterRecord.model_validate_json(value)
        room = max(len(letter.value_base64) + most_bytes - len(value), 0)
        letter.value_base64 = letter.value_base64[: room // 4 * 4]
        return letter.model_dump_json().encode()
    if topic is VERDICTS:
        return (
            fitted(VerdictRecord.model_validate_json(value), most_bytes).model_dump_json().encode()
        )
    return value
