"""How soon a killed worker's partitions move again, and a worker's memory while Postgres is down.

python -m benchmarks.outages [--users 100000] [--outage 330] [--rate 2000]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from splitjudge.local.stack import local_stack

from .ingest.rig import megabytes, new_rig
from .ingest.traffic import records, send
from .watching import eventually


def failover(rig, users):
    doomed, survivor = rig.start("worker"), rig.start("worker")
    # A heavy tail leaves some users without a turn.
    send(rig, records(3 * users, seed=1, users=int(1.7 * users)))
    rig.drain(600)
    enrolled = rig.sql("SELECT count(*) FROM assignments")[0]["count"]
    assert enrolled >= users
    began = time.monotonic()
    doomed.kill()
    send(rig, records(1000, seed=2))
    ends = rig.end_offsets()
    eventually(lambda: rig.has_stored(ends), 120)
    took = time.monotonic() - began
    print(f"{enrolled:,} users: every partition moved again {took:.1f} s after kill -9", flush=True)
    return survivor


def outage(rig, worker, seconds, rate):
    turns = (seconds + 20) * rate
    before = rig.sql("SELECT count(*) FROM runs")[0]["count"]
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send, rig, records(turns, seed=3), rate * 1.05)
        time.sleep(10)
        rig.stack.postgres.stop()
        memory = [megabytes(worker.process)]
        for _ in range(10):
            time.sleep(seconds / 10)
            memory.append(megabytes(worker.process))
        rig.stack.postgres.start()
        sending.result()
    print(f"MB through {seconds} s without Postgres:", *(f"{each:.0f}" for each in memory))
    rig.drain(600)
    stored = rig.sql("SELECT count(*) FROM runs")[0]["count"] - before
    print(f"{stored:,} of {turns:,} turns were stored after it, with {worker.restarts} restarts")
    assert stored == turns


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    # Longer than the five minutes after which a Kafka consumer leaves its group by default.
    parser.add_argument("--outage", type=int, default=330, help="seconds")
    parser.add_argument("--rate", type=int, default=2000, help="turns a second, meanwhile")
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="splitjudge-outages-") as directory,
        local_stack(Path(directory), roles=(), open_kafka=True) as stack,
        new_rig(stack) as rig,
    ):
        outage(rig, failover(rig, options.users), options.outage, options.rate)


if __name__ == "__main__":
    main()
