"""Kafka out."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache, partial

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError, RecordListTooLargeError
from aiokafka.partitioner import DefaultPartitioner

from ...events.encoder import encode
from ...events.parser import parse_record
from ...schemas.connections import requests_of
from ...schemas.errors import Refusal
from ...schemas.events import Event
from ...schemas.settings import Settings
from ...schemas.topics import INPUT_TOPICS, TOPIC_OF, key_of
from ..database import Row
from .client import BATCH_BYTES, Client

TooLarge = (MessageSizeTooLargeError, RecordListTooLargeError)

# A topic's limit is found by trying, since reading it takes a privilege that few are given.
_SHARE_KEPT = 0.8
# In a shared batch each record has a future, which costs more than all else in sending it.
_WORTH_OWN_BATCHES = 100
_TOO_LARGE = "the event is larger than its Kafka topic allows, even without its text"


@dataclass
class Outgoing:
    # The full name.
    topic: str
    key: bytes | None
    value: bytes
    # Gives the value in about so many bytes, or else as short as it can be.
    shorten: Callable[[int], bytes]
    timestamp_ms: int | None = None
    # What Kafka answered to the last try, unless it took the record.
    error: BaseException | None = field(default=None, init=False)


class Producer:
    """Sending raises KafkaError unless every replica has each record that can fit its topic."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.client = Client(settings)
        # Records that are sent side by side would share a request.
        self._one_request = asyncio.Lock() if settings.kafka_request_bytes else nullcontext()

    async def __aenter__(self) -> "Producer":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.client.close()

    async def send_events(self, events: Iterable[Event]) -> dict[int, str]:
        """Trims each to fit. By their places, it returns those that cannot, and why."""
        prefix = self._settings.topic_prefix
        records = [
            Outgoing(
                TOPIC_OF[type(event)].under(prefix),
                key_of(event).encode(),
                encode(event),
                partial(encode, event),
            )
            for event in events
        ]
        return dict.fromkeys(await self._send(records), _TOO_LARGE)

    async def send_again(self, letters: Sequence[Row]) -> set[str]:
        """Dead letters, under their first timestamps, which date the events that have no time.

        Returns the ids of those that cannot be trimmed to fit.
        """
        records = [
            Outgoing(
                each["topic"],
                None,
                each["value"],
                partial(_shortened_letter, each),
                int(each["record_time"].timestamp() * 1000),
            )
            for each in letters
        ]
        return {letters[place]["id"] for place in await self._send(records)}

    async def try_to_send(self, records: Sequence[Outgoing]) -> None:
        """In order for each key. Each that Kafka refuses is given its `error`."""
        sizes = [len(each.key or b"") + len(each.value) for each in records]
        for request in requests_of(sizes, self._settings.kafka_request_bytes):
            async with self.client.use() as producer:
                # A missing topic is waited for here, where it holds up no other.
                for topic in {each.topic for each in records[request]}:
                    await producer.partitions_for(topic)
                async with self._one_request:
                    # One that may well be refused must not be overtaken by later ones.
                    is_large = max(sizes[request]) > BATCH_BYTES
                    is_many = len(sizes[request]) >= _WORTH_OWN_BATCHES
                    send = _send_apart if is_large or is_many else _send_with_others
                    await send(producer, records[request])
        if any(each.error and not isinstance(each.error, TooLarge) for each in records):
            self.client.renew()

    async def _send(self, records: Sequence[Outgoing]) -> list[int]:
        """The places of those that are too large."""
        await self.try_to_send(records)
        for each in records:
            if each.error and not isinstance(each.error, TooLarge):
                raise each.error
        return [place for place, each in enumerate(records) if each.error]


async def _send_with_others(producer: AIOKafkaProducer, records: Sequence[Outgoing]) -> None:
    """In batches that all callers share, and that Kafka takes or refuses whole."""
    deliveries = [
        await producer.send(each.topic, each.value, each.key, timestamp_ms=each.timestamp_ms)
        for each in records
    ]
    outcomes = await asyncio.gather(*deliveries, return_exceptions=True)
    again, refused_keys = [], set()
    for each, outcome in zip(records, outcomes, strict=True):
        each.error = outcome if isinstance(outcome, BaseException) else None
        # A key's later records are repeated too, so that its last is still the last.
        if isinstance(outcome, TooLarge) or (each.key and (each.topic, each.key) in refused_keys):
            refused_keys.add((each.topic, each.key))
            again.append(each)
    if again:
        await _send_apart(producer, again)


async def _send_apart(producer: AIOKafkaProducer, records: Sequence[Outgoing]) -> None:
    """In batches of their own, one after another for each partition."""
    topics = {each.topic for each in records}
    partitions = {topic: sorted(await producer.partitions_for(topic)) for topic in topics}
    lines, choose = defaultdict(list), DefaultPartitioner()

    # The hash is plain Python, and a trace's spans share their key.
    @cache
    def partition_of(topic: str, key: bytes | None) -> int:
        return choose(key, partitions[topic], partitions[topic])

    for each in records:
        lines[each.topic, partition_of(each.topic, each.key)].append(each)
    await asyncio.gather(
        *(_send_line(producer, topic, number, line) for (topic, number), line in lines.items())
    )


async def _send_line(
    producer: AIOKafkaProducer, topic: str, partition: int, records: list[Outgoing]
) -> None:
    """A batch that is too large is halved, and a single record is shortened."""
    done, most = 0, len(records)
    while done < len(records):
        batch, error = producer.create_batch(), None
        for each in records[done : done + most]:
            if not batch.append(key=each.key, value=each.value, timestamp=each.timestamp_ms):
                break
        batch.close()
        count, first = batch.record_count(), records[done]
        try:
            await (await producer.send_batch(batch, topic, partition=partition))
        except TooLarge as refusal:
            error, most = refusal, max(count // 2, 1)
            if count > 1 or _shorten(first):
                continue
        except KafkaError as failure:
            error, count = failure, len(records) - done
        for each in records[done : done + count]:
            each.error = error
        done, most = done + count, 2 * most


def _shorten(record: Outgoing) -> bool:
    size = len(record.value)
    record.value = record.shorten(int(size * _SHARE_KEPT))
    return len(record.value) < size


def _shortened_letter(letter: Row, most_bytes: int) -> bytes:
    topic = next(each for each in INPUT_TOPICS if letter["topic"].endswith(each.name))
    with suppress(Refusal):
        return encode(parse_record(letter["value"], topic, letter["record_time"]), most_bytes)
    return letter["value"]
