"""Looking at a running stack from outside, with plain Kafka and Postgres clients."""

import json
import time
import weakref
from collections import Counter
from contextlib import closing, suppress

import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from psycopg.rows import dict_row

INPUT_TOPICS = ("turns", "feedback", "assignments")


def eventually(check, seconds=60):
    """Calls `check` until it gives something true without a failed assertion, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = check()
            assert result, f"still {result!r} after {seconds} s"
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)


class Watcher:
    """Of the stack that these SPLITJUDGE_* variables name."""

    def __init__(self, variables):
        self.variables = variables
        self._connections = {}

    @property
    def kafka(self):
        """The options of a confluent_kafka client."""
        names = {"BROKERS": "bootstrap.servers", "SECURITY_PROTOCOL": "security.protocol"}
        names |= {"SASL_MECHANISM": "sasl.mechanism"}
        names |= {"USERNAME": "sasl.username", "PASSWORD": "sasl.password"}
        given = {to: self.variables.get(f"SPLITJUDGE_KAFKA_{name}") for name, to in names.items()}
        return {name: value for name, value in given.items() if value} | {"log_level": 0}

    def topic(self, name):
        return f"{self.variables.get('SPLITJUDGE_TOPIC_PREFIX', 'splitjudge')}.{name}"

    def sql(self, query, *parameters):
        cursor = self._connection().execute(query, parameters or None)
        return None if cursor.description is None else cursor.fetchall()

    def consume(self, name):
        """Every (key, parsed value) that the topic holds now."""
        records = []
        with self._reader() as consumer:
            partitions = self._partitions(consumer, name)
            consumer.assign(partitions)
            unread = {each.partition for each in partitions}
            while unread:
                for message in consumer.consume(10_000, 0.05):
                    if message.error():
                        unread.discard(message.partition())
                    else:
                        key, value = message.key(), message.value()
                        records.append((key and key.decode(), value and json.loads(value)))
        return records

    def latest(self, name):
        """The topic as a reader keeps it: for each id, the record with the highest revision."""
        records = sorted((value for _, value in self.consume(name)), key=lambda r: r["revision"])
        return {record["id"]: record for record in records}

    def end_offsets(self):
        with self._reader() as consumer:
            return {
                (each.topic, each.partition): consumer.get_watermark_offsets(each, timeout=60)[1]
                for name in INPUT_TOPICS
                for each in self._partitions(consumer, name)
            }

    def stored_offsets(self):
        group = self.variables.get("SPLITJUDGE_CONSUMER_GROUP", "splitjudge")
        found = self.sql("SELECT * FROM offsets WHERE consumer_group = %s", group)
        return {(each["topic"], each["partition"]): each["next_offset"] for each in found}

    def unstored(self, end_offsets):
        """How many records are missing, for each partition that misses any."""
        return dict(Counter(end_offsets) - Counter(self.stored_offsets()))

    def has_stored(self, end_offsets):
        return not self.unstored(end_offsets)

    def drain(self, seconds=120):
        """Waits until all that the input topics hold is stored, joined and sent on."""
        queued = """
            SELECT FROM outbox UNION ALL SELECT FROM rechecks
            UNION ALL SELECT FROM traces WHERE due_at < now() + interval '1 minute' LIMIT 1
        """

        def is_done():
            behind = self.unstored(ends)
            assert not behind, f"records that are not stored: {behind}"
            assert not self.sql(queued), "the outbox, the rechecks or the traces still wait"
            return True

        # The outbox feeds the assignments topic, so it comes first as well as last.
        eventually(lambda: not self.sql("SELECT FROM outbox LIMIT 1"), seconds)
        ends = self.end_offsets()
        eventually(is_done, seconds)

    def replace_topic(self, name, **config):
        """Deletes it, and makes it again with as many partitions and replicas."""
        admin, topic = AdminClient(self.kafka), self.topic(name)
        partitions = admin.list_topics(topic, timeout=60).topics[topic].partitions
        new = NewTopic(topic, len(partitions), len(partitions[0].replicas), config=config)
        admin.delete_topics([topic])[topic].result()

        def is_made():
            with suppress(KafkaException):
                return admin.create_topics([new])[topic].result() is None

        def is_led():
            found = admin.list_topics(topic, timeout=60).topics[topic].partitions.values()
            return sum(each.leader >= 0 for each in found) == len(partitions)

        eventually(is_made)
        eventually(is_led)

    def disconnect(self):
        while self._connections:
            self._connections.popitem()[1].close()

    def _connection(self):
        """Kept while it works: a new one for each poll would take the cores from the stack."""
        url = self.variables["SPLITJUDGE_DATABASE_URL"]
        with suppress(KeyError, psycopg.OperationalError):
            return self._connections[url].execute("").connection
        db = psycopg.connect(url, autocommit=True, prepare_threshold=None, row_factory=dict_row)
        self._connections[url] = db
        weakref.finalize(self, db.close)
        return db

    def _reader(self):
        options = {
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
        }
        return closing(Consumer(self.kafka | options | {"group.id": "unused"}))

    def _partitions(self, consumer, name):
        topic = self.topic(name)
        numbers = consumer.list_topics(topic, timeout=60).topics[topic].partitions
        return [TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers]
