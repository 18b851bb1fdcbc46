"""An offset counts only in the topic that it was read from."""

import httpx
import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from benchmarks.messy_traffic import produce
from tests.stack import eventually, unique

pytestmark = pytest.mark.usefixtures("real_kafka")


def send(stack, name, count):
    turn = '{{"run_id": "{}-{}", "user_id": "u", "agent": "a"}}'.format
    produce(stack, [("turns", str(n), turn(name, n).encode()) for n in range(count)])


def await_runs(stack, count):
    def is_whole():
        assert stack.sql("SELECT count(*) FROM runs") == [{"count": count}]
        return True

    eventually(is_whole)
    assert stack.sql("SELECT sum(count) FROM bucket_parts WHERE width = 0") == [{"sum": count}]


def metrics_of(role):
    return httpx.get(f"{role.url}/metrics").text


def test_a_topic_that_is_replaced_is_read_from_its_start(new_stack):
    with new_stack() as stack:
        (worker,) = stack.start("worker")
        send(stack, "first", 90)
        await_runs(stack, 90)
        stack.replace_topic("turns")
        stack.replace_topic("sticky-changelog")
        send(stack, "second", 300)
        await_runs(stack, 390)

        # While no worker runs, and to exactly the old length. The first release kept no topic id.
        worker.stop()
        stack.sql("UPDATE offsets SET topic_id = NULL WHERE partition = 0")
        stack.replace_topic("turns")
        send(stack, "third", 300)
        stack.cli("migrate")
        worker.start()
        await_runs(stack, 690)
        assert 'splitjudge_replaced_logs_total{topic="turns"} 1.0' in metrics_of(worker)


def test_records_that_kafka_deleted_unread_are_counted(new_stack):
    with new_stack() as stack:
        send(stack, "run", 40)
        admin = AdminClient(stack.kafka)
        ends = stack.end_offsets()
        topic = stack.topic("turns")
        cuts = [TopicPartition(topic, 0, 3), TopicPartition(topic, 1, ends[topic, 1])]
        for deletion in admin.delete_records(cuts).values():
            deletion.result()
        (worker,) = stack.start("worker")
        stack.drain()
        lost = 3 + ends[topic, 1]
        await_runs(stack, 40 - lost)
        assert stack.sql("SELECT sum(lost) FROM offsets") == [{"sum": lost}]
        line = f'splitjudge_lost_records_total{{topic="turns"}} {lost}.0'
        eventually(lambda: line in metrics_of(worker))
        assert f"Kafka has deleted {lost} records" in stack.cli("doctor").stdout


def test_a_second_prefix_is_refused_the_database(stack):
    other = unique("other")
    for command in ("migrate", "doctor"):
        done = stack.cli(command, status=1 + (command == "migrate"), SPLITJUDGE_TOPIC_PREFIX=other)
        assert "belongs to the prefix" in done.stdout + done.stderr
    topics = AdminClient(stack.kafka).list_topics(timeout=60).topics
    assert not any(name.startswith(other) for name in topics)
