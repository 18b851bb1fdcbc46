"""Creates and checks the topics."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.errors import InvalidPartitionsError, KafkaError, TopicAlreadyExistsError, for_code

from ...schemas.connections import kafka_options
from ...schemas.errors import Refusal
from ...schemas.settings import ENV_PREFIX, Settings
from ...schemas.topics import INPUT_TOPICS, STICKY_CHANGELOG, TOPICS, Topic
from ...telemetry.clock import REAL_TIME

# Faust gives partition n of each of these to the same worker.
_CO_PARTITIONED = (*INPUT_TOPICS, STICKY_CHANGELOG)


@asynccontextmanager
async def open_admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**kafka_options(settings))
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
            f" ({cause}); check the {ENV_PREFIX}KAFKA_* address, CA file, certificate,"
            " user name and password, or token"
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

        async def are_known() -> bool:
            counts = await _partition_counts(admin, settings)
            return len(counts) == len(TOPICS) and len({counts[t] for t in _CO_PARTITIONED}) == 1

        # A broker learns of a new topic a moment after the controller.
        await REAL_TIME.until(are_known, settings.kafka_request_seconds)


async def require_topics(settings: Settings, needed: Sequence[Topic] = TOPICS) -> int:
    """Returns how many partitions the input topics have."""
    async with open_admin(settings) as admin:
        counts = await _partition_counts(admin, settings)
    prefix = settings.topic_prefix
    if missing := [topic.under(prefix) for topic in needed if topic not in counts]:
        raise Refusal(f"the topic {missing[0]} does not exist: run `splitjudge migrate`")
    alike = [topic for topic in _CO_PARTITIONED if topic in counts]
    if len({counts[topic] for topic in alike}) > 1:
        found = ", ".join(f"{topic.under(prefix)} has {counts[topic]}" for topic in alike)
        raise Refusal(f"these topics need equal partitions, but {found}: run `splitjudge migrate`")
    return counts[alike[0]]


async def _partition_counts(admin: AIOKafkaAdminClient, settings: Settings) -> dict[Topic, int]:
    # Asking for a missing topic by name could create it, with the broker's defaults.
    found = {each["topic"]: len(each["partitions"]) for each in await admin.describe_topics()}
    named = {topic: found.get(topic.under(settings.topic_prefix)) for topic in TOPICS}
    return {topic: count for topic, count in named.items() if count}
