"""Kafka out: the topics, and a producer."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.errors import InvalidPartitionsError, KafkaError, TopicAlreadyExistsError, for_code

from ..rules.connecting import kafka_options
from ..rules.trimming import encode
from ..schemas.errors import Refusal
from ..schemas.events import Event
from ..schemas.settings import ENV_PREFIX, Settings
from ..schemas.topics import INPUT_TOPICS, STICKY_CHANGELOG, TOPIC_OF, TOPICS, Topic, key_of
from .database import Row

_REQUEST_SECONDS = 10
# Faust gives partition n of each of these to the same worker.
_CO_PARTITIONED = (*INPUT_TOPICS, STICKY_CHANGELOG)


class Producer:
    """Connects at its first use. Sending raises KafkaError unless every replica has the record."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._producer: AIOKafkaProducer | None = None
        self._connecting = asyncio.Lock()

    async def __aenter__(self) -> "Producer":
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._producer:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._producer.stop(), _REQUEST_SECONDS)

    async def connect(self) -> AIOKafkaProducer:
        async with self._connecting:
            if self._producer is None:
                producer = AIOKafkaProducer(
                    **kafka_options(self._settings),
                    acks="all",
                    max_batch_size=256 * 1024,
                    request_timeout_ms=_REQUEST_SECONDS * 1000,
                )
                try:
                    await producer.start()
                except BaseException:
                    await producer.stop()
                    raise
                self._producer = producer
        return self._producer

    async def send(self, records: Iterable[tuple[Topic, str, bytes]]) -> None:
        """Publishes each (topic, key, value), in order for each key."""
        producer, prefix = await self.connect(), self._settings.topic_prefix
        await _delivered(
            [
                await producer.send(to.under(prefix), value, key.encode())
                for to, key, value in records
            ]
        )

    async def send_again(self, letters: Iterable[Row]) -> None:
        """Dead letters, under their first timestamps, which date the events that have no time."""
        producer = await self.connect()
        await _delivered(
            [
                await producer.send(
                    each["topic"],
                    each["value"],
                    timestamp_ms=int(each["record_time"].timestamp() * 1000),
                )
                for each in letters
            ]
        )

    async def send_events(self, events: Iterable[Event]) -> None:
        await self.send((TOPIC_OF[type(event)], key_of(event), encode(event)) for event in events)


async def _delivered(deliveries: list[asyncio.Future]) -> None:
    for outcome in await asyncio.gather(*deliveries, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


@asynccontextmanager
async def open_admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(
        **kafka_options(settings), request_timeout_ms=_REQUEST_SECONDS * 1000
    )
    # aiokafka only logs why a connection failed. Its exception says no more than that it did.
    logged: list[logging.LogRecord] = []

    def keep(record: logging.LogRecord) -> bool:
        logged.append(record)
        return False

    logging.getLogger("aiokafka").addFilter(keep)
    try:
        await admin.start()
        yield admin
    except (KafkaError, OSError) as error:
        cause = logged[-1].getMessage() if logged else error
        raise Refusal(
            f"cannot use Kafka at {settings.kafka_brokers} over {settings.kafka_security_protocol}"
            f" ({cause}); check the {ENV_PREFIX}KAFKA_* address, CA file, user name and password"
        ) from None
    finally:
        await admin.close()
        logging.getLogger("aiokafka").removeFilter(keep)


async def migrate_topics(settings: Settings) -> None:
    """Creates the missing topics, and raises the partitions to the setting. It lowers none."""
    if not settings.kafka_manage_topics:
        return
    prefix = settings.topic_prefix
    async with open_admin(settings) as admin:
        counts = await _partition_counts(admin, settings)
        # Topics that an admin made beforehand set the count, unless the setting asks for more.
        asked = "partitions" in settings.model_fields_set
        made = [counts[topic] for topic in _CO_PARTITIONED if topic in counts]
        partitions = max([*made, settings.partitions] if asked or not made else made)
        replicas = settings.replication_factor or min(
            3, len((await admin.describe_cluster())["brokers"])
        )
        missing = [
            NewTopic(
                topic.under(prefix),
                partitions,
                replicas,
                topic_configs={"cleanup.policy": "compact", "max.compaction.lag.ms": "604800000"}
                if topic.compacted
                else None,
            )
            for topic in TOPICS
            if topic not in counts
        ]
        if missing:
            created: Any = await admin.create_topics(missing)
            for name, code, message in created.topic_errors:
                if code and code != TopicAlreadyExistsError.errno:
                    raise Refusal(f"cannot create {name}: {message or for_code(code).__name__}")
        if narrow := {
            topic.under(prefix): NewPartitions(partitions)
            for topic in _CO_PARTITIONED
            if counts.get(topic, partitions) < partitions
        }:
            # Another `migrate` may have been first.
            with suppress(InvalidPartitionsError):
                await admin.create_partitions(narrow)
        # A broker learns of a new topic a moment after the controller.
        for _ in range(_REQUEST_SECONDS * 10):
            counts = await _partition_counts(admin, settings)
            if len(counts) == len(TOPICS) and len({counts[t] for t in _CO_PARTITIONED}) == 1:
                break
            await asyncio.sleep(0.1)


async def require_topics(settings: Settings) -> int:
    """Returns how many partitions the input topics have."""
    async with open_admin(settings) as admin:
        counts = await _partition_counts(admin, settings)
    prefix = settings.topic_prefix
    if missing := [topic.under(prefix) for topic in TOPICS if topic not in counts]:
        raise Refusal(f"the topic {missing[0]} does not exist: run `splitjudge migrate`")
    if len({counts[topic] for topic in _CO_PARTITIONED}) > 1:
        found = ", ".join(f"{topic.under(prefix)} has {counts[topic]}" for topic in _CO_PARTITIONED)
        raise Refusal(f"these topics need equal partitions, but {found}: run `splitjudge migrate`")
    return counts[STICKY_CHANGELOG]


async def _partition_counts(admin: AIOKafkaAdminClient, settings: Settings) -> dict[Topic, int]:
    # Asking for a missing topic by name could create it, with the broker's defaults.
    found = {each["topic"]: len(each["partitions"]) for each in await admin.describe_topics()}
    named = {topic: found.get(topic.under(settings.topic_prefix)) for topic in TOPICS}
    return {topic: count for topic, count in named.items() if count}
