"""A topic that is made again, or elsewhere, has the same name and another id."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any
from uuid import UUID

from aiokafka import AIOKafkaClient
from aiokafka.errors import UnknownTopicOrPartitionError, for_code
from aiokafka.protocol import metadata
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import (
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Schema,
    TaggedFields,
)

from ...schemas.settings import Settings
from ...schemas.topics import INPUT_TOPICS, STICKY_CHANGELOG, Topic
from .producer import Producer

# By topic: "<cluster id>/<topic id>". A broker before Kafka 2.8 gives no topic id.
TopicIds = dict[str, str]


async def read_topic_ids(
    producer: Producer,
    settings: Settings,
    topics: Iterable[Topic] = (*INPUT_TOPICS, STICKY_CHANGELOG),
) -> TopicIds:
    """By default, of the topics that a worker reads. Raises KafkaError if one is missing."""
    names = [topic.under(settings.topic_prefix) for topic in topics]
    async with producer.client.use() as connected:
        client: AIOKafkaClient = connected.client
        answer = (await client.send(client.get_random_node(), _Metadata(names))).to_object()
        for each in answer["topics"]:
            if each["error_code"] == UnknownTopicOrPartitionError.errno:
                raise UnknownTopicOrPartitionError(f"{each['topic']}: run `splitjudge migrate`")
            if each["error_code"]:
                raise for_code(each["error_code"])(each["topic"])
    return {
        each["topic"]: f"{answer['cluster_id']}/{each.get('topic_id', '')}"
        for each in answer["topics"]
    }


# aiokafka's Metadata request ends at version 5, and topic ids came with version 10.


class _Uuid:
    @staticmethod
    def encode(value: UUID) -> bytes:
        return value.bytes

    @staticmethod
    def decode(data: BytesIO) -> UUID:
        return UUID(bytes=data.read(16))


def _struct(**fields: Any) -> Any:
    return (*fields.items(), ("tags", TaggedFields))


_TEXT, _NODES = CompactString("utf-8"), CompactArray(Int32)
_BROKER = _struct(node_id=Int32, host=_TEXT, port=Int32, rack=_TEXT)
_PARTITION = _struct(
    error_code=Int16,
    partition=Int32,
    leader=Int32,
    leader_epoch=Int32,
    replicas=_NODES,
    in_sync=_NODES,
    offline=_NODES,
)
_TOPIC = _struct(
    error_code=Int16,
    topic=_TEXT,
    topic_id=_Uuid,
    is_internal=Boolean,
    partitions=CompactArray(*_PARTITION),
    operations=Int32,
)


class _Answer10(Response):
    API_KEY, API_VERSION = 3, 10  # type: ignore[assignment]
    SCHEMA = Schema(
        *_struct(
            throttle_time_ms=Int32,
            brokers=CompactArray(*_BROKER),
            cluster_id=_TEXT,
            controller_id=Int32,
            topics=CompactArray(*_TOPIC),
            operations=Int32,
        )
    )


class _Question10(RequestStruct):
    API_KEY, API_VERSION, RESPONSE_TYPE, FLEXIBLE_VERSION = 3, 10, _Answer10, True
    SCHEMA = Schema(
        *_struct(
            topics=CompactArray(*_struct(topic_id=_Uuid, topic=_TEXT)),
            create_missing=Boolean,
            with_cluster_operations=Boolean,
            with_topic_operations=Boolean,
        )
    )


class _Metadata(Request[metadata.MetadataRequest_v4 | _Question10]):
    API_KEY = 3

    def __init__(self, topics: list[str]) -> None:
        self._topics = topics

    def build(self, request_struct_class: Any) -> Any:
        if request_struct_class is _Question10:
            by_name = [(UUID(int=0), name, {}) for name in self._topics]
            return _Question10(by_name, False, False, False, {})
        return request_struct_class(self._topics, False)
