"""Workers that die, restart and meet odd producers lose nothing and count nothing twice."""

import json
import shutil

import pytest
from confluent_kafka import Producer

from benchmarks import chaos
from benchmarks.messy_traffic import CONFIG, messy_records, produce
from benchmarks.recount import Recount
from tests.stack import eventually, unique

pytestmark = pytest.mark.usefixtures("real_kafka")


def count_runs(stack):
    return stack.sql("SELECT count(*) FROM runs")[0]["count"]


@pytest.mark.slow
def test_restarts_on_a_backlog_and_a_changelog_skip_no_record(new_stack):
    # With no repeats, which would hide a skipped record.
    records = list({each[2]: each for each in messy_records(10_000, seed=2)}.values())
    with new_stack("serve", "judge", partitions=4) as stack:
        stack.apply(CONFIG)
        for start in range(4):
            produce(stack, records[start::4])
            assert bool(stack.consume("sticky-changelog")) == (start > 0)
            before = count_runs(stack)
            (worker,) = stack.start("worker")
            eventually(lambda before=before: count_runs(stack) > before)
            eventually(lambda: stack.consume("sticky-changelog"))
            worker.stop()
        stack.start("worker")
        Recount(records).check(stack)


def test_the_table_reads_a_released_changelog_and_uses_a_saved_file_once(new_stack, tmp_path):
    # Both releases wrote this.
    entry = b'{"variant":"terse","epoch":2,"since":1700000000.5,"agents":{"support":"control"}}'
    with new_stack(table_dir=tmp_path, partitions=1) as stack:
        for key, value in (("e/u/1", entry), ("e/gone", entry), ("e/gone", None)):
            stack.produce("sticky-changelog", value, key=key)
        (worker,) = stack.start("worker")
        stack.produce("turns", {"run_id": "r", "user_id": "u", "agent": "a"})
        stack.drain()
        worker.stop()
        (saved,) = tmp_path.iterdir()
        assert json.loads(saved.read_text()) == [2, {"e/u/1": json.loads(entry)}]

        saved.write_text(altered := saved.read_text().replace("terse", "saved"))
        (tmp_path / f"{stack.topic('sticky-changelog')}-0.json").write_text("[0, {}]")
        worker.start()
        eventually(lambda: not list(tmp_path.iterdir()))
        worker.stop()
    assert [each.read_text() for each in tmp_path.iterdir()] == [altered]


@pytest.mark.slow
def test_partitions_can_be_added_under_traffic(new_stack):
    records = messy_records(6000, seed=3)
    with new_stack("serve", "judge", "worker") as stack:
        stack.apply(CONFIG)
        produce(stack, records[::3])
        stack.cli("migrate", SPLITJUDGE_PARTITIONS="5")
        produce(stack, records[1::3])
        stack.roles["worker"].stop()
        stack.start("worker")
        produce(stack, records[2::3])
        Recount(records).check(stack)
        assert len(stack.end_offsets()) == 15 and all(stack.end_offsets().values())


def test_aborted_transactions_are_neither_counted_nor_waited_for(stack):
    agent = unique("agent")
    producer = Producer(stack.kafka | {"transactional.id": agent})
    producer.init_transactions(60)
    for number, commits in enumerate([False, True, False, False, True, False]):
        producer.begin_transaction()
        for user in range(10):
            turn = {"run_id": f"{agent}-{number}-{user}", "user_id": user, "agent": agent}
            turn["status"] = "ok" if commits else "error"
            producer.produce(stack.topic("turns"), json.dumps(turn), str(user))
        producer.flush(60)
        (producer.commit_transaction if commits else producer.abort_transaction)(60)
    stack.drain()
    (row,) = stack.get("/runs/compare", agent=agent)["variants"]
    assert (row["runs"], row["errors"]) == (20, 0)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pg_basebackup"), reason="needs Postgres's own programs")
def test_a_short_fault_run():
    # This seed's fourth fault is a killed worker.
    assert chaos.run_seeds([1], chaos.SMALL)
