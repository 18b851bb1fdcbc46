"""A dump is restored after a move to another Kafka. The fault run restores one beside the same."""

import shutil
import subprocess
from contextlib import closing

import pytest
from confluent_kafka import Consumer, TopicPartition

from benchmarks.messy_traffic import produce
from splitjudge.local.kafka import Kafka
from tests.stack import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("real_kafka")]

TURN = '{{"run_id": "{}-{}", "user_id": "u", "agent": "a"}}'


def committed(stack):
    """How many turns the workers have told Kafka that they are past."""
    group = {"group.id": stack.variables["SPLITJUDGE_CONSUMER_GROUP"]}
    partitions = [TopicPartition(stack.topic("turns"), number) for number in (0, 1)]
    with closing(Consumer(stack.kafka | group)) as consumer:
        return sum(each.offset for each in consumer.committed(partitions, timeout=60))


@pytest.mark.skipif(not shutil.which("pg_dump"), reason="needs pg_dump")
def test_the_dumps_offsets_skip_nothing_of_a_new_kafka(new_stack, new_environment, tmp_path):
    def send(name):
        produce(stack, [("turns", str(n), TURN.format(name, n).encode()) for n in range(300)])

    def await_runs(count):
        def is_whole():
            assert stack.sql("SELECT count(*) FROM runs") == [{"count": count}]
            return True

        eventually(is_whole)

    dump, kafka = tmp_path / "splitjudge.dump", Kafka(tmp_path / "kafka")
    with new_stack("worker") as stack, new_environment(kafka=False) as empty:
        worker = stack.roles["worker"]
        send("old")
        stack.drain()
        worker.stop()
        url = stack.variables["SPLITJUDGE_DATABASE_URL"]
        subprocess.run(["pg_dump", "--format=custom", f"--file={dump}", url], check=True)
        kafka.start()
        try:
            stack.variables["SPLITJUDGE_KAFKA_BROKERS"] = kafka.address
            stack.cli("migrate")
            # The new log grows as long as the old, so the dump's offsets look right in it.
            send("new")
            (worker,) = stack.start("worker")
            await_runs(600)
            eventually(lambda: committed(stack) == 300)
            worker.stop()

            url = stack.variables["SPLITJUDGE_DATABASE_URL"] = empty["SPLITJUDGE_DATABASE_URL"]
            subprocess.run(["pg_restore", f"--dbname={url}", dump], check=True)
            await_runs(300)
            stack.start("worker")
            await_runs(600)
        finally:
            kafka.kill()
