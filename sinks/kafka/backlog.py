"""How far the workers are behind: what Kafka holds, against what Postgres has stored."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from aiokafka import AIOKafkaClient, TopicPartition
from aiokafka.errors import KafkaError, LeaderNotAvailableError, for_code
from aiokafka.protocol.offset import OffsetRequest, OffsetResetStrategy

from ...schemas.errors import Refusal
from ...schemas.settings import Settings
from ...schemas.topics import INPUT_TOPICS
from ...telemetry.clock import REAL_TIME, Clock
from ..database import Database, Row
from ..events.offsets import EndOffsets, lag_seconds, list_offsets
from .producer import Producer
from .topic_ids import read_topic_ids

_KAFKA_SECONDS = 3
_CATCH_UP_SECONDS = 5

# Each partition's first offset, its next, and its topic's id.
_Held = dict[TopicPartition, tuple[int, int, str]]


@dataclass(frozen=True)
class Backlog:
    topic: str
    # None while Kafka cannot be asked.
    waiting: int | None
    # When the last record was stored.
    stored_at: datetime | None
    # How old it was by then or, if that is more, how far the slowest partition is behind.
    delay_seconds: float | None
    # Records that Kafka deleted before they were read.
    lost: int


async def read_backlog(database: Database, producer: Producer, settings: Settings) -> list[Backlog]:
    held = await _held(producer, settings)
    async with database.transaction() as db:
        offsets = await list_offsets(db, settings.consumer_group)
        lags = await lag_seconds(db)
    unstored = _unstored(held, offsets)

    def backlog(topic: str) -> Backlog:
        behind = [count for partition, count in unstored.items() if partition.topic == topic]
        waiting = sum(behind) if behind else None
        own = [each for each in offsets if each["topic"] == topic and each["next_offset"]]
        lost, lag = sum(each["lost"] for each in own), 0 if waiting == 0 else lags.get(topic, 0)
        last = max(own, key=lambda each: each["stored_at"], default=None)
        if last is None:
            return Backlog(topic, waiting, None, lag or None, lost)
        delay = (last["stored_at"] - last["record_time"]).total_seconds()
        return Backlog(topic, waiting, last["stored_at"], max(delay, lag), lost)

    return [backlog(topic.under(settings.topic_prefix)) for topic in INPUT_TOPICS]


async def read_ends(producer: Producer, settings: Settings) -> EndOffsets:
    """Where the input partitions end now. It takes as long as Kafka does, and raises KafkaError."""
    return _ends(await _ask_kafka(producer, settings))


async def end_marks(producer: Producer, settings: Settings) -> EndOffsets | None:
    """The same for a person who waits: None unless Kafka answers soon."""
    return _ends(await _held(producer, settings)) or None


def _ends(held: _Held) -> EndOffsets:
    return [
        (each.topic, each.partition, end, topic_id) for each, (_, end, topic_id) in held.items()
    ]


async def let_workers_catch_up(
    database: Database, producer: Producer, settings: Settings, clock: Clock = REAL_TIME
) -> None:
    """Waits a few seconds at most, until what Kafka holds now is stored."""
    held = await _held(producer, settings)

    async def is_stored() -> bool:
        async with database.transaction() as db:
            offsets = await list_offsets(db, settings.consumer_group)
        return not any(_unstored(held, offsets).values())

    await clock.until(is_stored, _CATCH_UP_SECONDS)


def _unstored(held: _Held, offsets: list[Row]) -> dict[TopicPartition, int]:
    stored: dict[tuple, int] = {
        (each["topic"], each["partition"], each["topic_id"]): each["next_offset"]
        for each in offsets
    }
    return {
        where: max(end - max(start, stored.get((*where, topic_id), 0)), 0)
        for where, (start, end, topic_id) in held.items()
    }


async def _held(producer: Producer, settings: Settings) -> _Held:
    """Empty while Kafka cannot be asked."""
    try:
        return await asyncio.wait_for(_ask_kafka(producer, settings), _KAFKA_SECONDS)
    except (KafkaError, TimeoutError, Refusal):
        return {}


async def _ask_kafka(producer: Producer, settings: Settings) -> _Held:
    topic_ids = await read_topic_ids(producer, settings, INPUT_TOPICS)
    async with producer.client.use() as connected:
        partitions = [
            TopicPartition(topic, number)
            for topic in topic_ids
            for number in await connected.partitions_for(topic) or ()
        ]
        try:
            starts = await _offsets(connected.client, partitions, OffsetResetStrategy.EARLIEST)
        except KafkaError:
            # A leader may have moved.
            await connected.client.force_metadata_update()
            starts = await _offsets(connected.client, partitions, OffsetResetStrategy.EARLIEST)
        ends = await _offsets(connected.client, partitions, OffsetResetStrategy.LATEST)
    return {each: (starts[each], ends[each], topic_ids[each.topic]) for each in partitions}


async def _offsets(
    client: AIOKafkaClient, partitions: list[TopicPartition], which: int
) -> dict[TopicPartition, int]:
    """Only aiokafka's consumer has a method for this, and a consumer would have to log in too."""
    asked, found = defaultdict(lambda: defaultdict(list)), {}
    for each in partitions:
        if (leader := client.cluster.leader_for_partition(each)) in (None, -1):
            raise LeaderNotAvailableError(each.topic)
        asked[leader][each.topic].append((each.partition, which))
    for leader, topics in asked.items():
        answer = await client.send(leader, OffsetRequest(-1, 0, list(topics.items())))
        for topic, answers in answer.topics:
            for number, code, _, offset, *_ in answers:
                if code:
                    raise for_code(code)(topic)
                found[TopicPartition(topic, number)] = offset
    return found
