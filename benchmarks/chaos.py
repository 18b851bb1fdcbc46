"""The fault run: messy traffic through crashes and outages must equal an independent count.

python -m benchmarks.chaos [--events N] [--seeds 1 2 ...] [--brokers 3] [--break-commit-order]
"""

import argparse
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from splitjudge.local.roles import Role, start_all
from splitjudge.local.stack import local_stack

from .messy_traffic import CONFIG, EXPERIMENT, messy_records, produce
from .recount import Recount
from .watching import Watcher, eventually

SESSION_SECONDS = 6


class Faults:
    """Three workers and two judges, restarted whenever they exit, and what can befall them."""

    def __init__(self, stack, rng, worker_variables):
        self._stack, self._rng = stack, rng
        logs = stack.directory / "logs"
        self.workers = [
            Role(
                "worker",
                stack.variables | worker_variables | {"SPLITJUDGE_TABLE_DIR": str(self._volume(n))},
                logs / f"worker-{n}.log",
            )
            for n in range(3)
        ]
        self.judges = [Role("judge", stack.variables, logs / f"judge-{n}.log") for n in range(2)]

    def kill_a_worker(self):
        self._rng.choice(self.workers).process.kill()

    def kill_a_judge(self):
        self._rng.choice(self.judges).process.kill()

    def freeze_a_worker_past_the_group_timeout(self):
        frozen = self._rng.choice(self.workers).process
        frozen.send(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS + 3)
        frozen.send(signal.SIGCONT)

    def lose_a_table_volume(self):
        number = self._rng.randrange(3)
        self.workers[number].stop()
        shutil.rmtree(self._volume(number), ignore_errors=True)
        self.workers[number].start()

    def crash_postgres(self):
        self._stack.postgres.kill()
        time.sleep(2)
        self._stack.postgres.start()

    def restart_a_broker(self):
        broker = self._rng.choice(self._stack.kafka.brokers)
        broker.stop()
        broker.start()

    def lose_a_broker_for_good(self):
        self._rng.choice(self._stack.kafka.brokers).kill()

    def scale_up_to_three(self):
        start_all(self.workers[1:])

    def scale_down_to_one(self):
        for worker in self.workers[1:]:
            worker.stop()

    def schedule(self):
        middle = [
            self.kill_a_worker,
            self.kill_a_worker,
            self.kill_a_judge,
            self.freeze_a_worker_past_the_group_timeout,
            self.lose_a_table_volume,
            self.crash_postgres,
            self.restart_a_broker,
        ]
        self._rng.shuffle(middle)
        last = [self.lose_a_broker_for_good] if len(self._stack.kafka.brokers) >= 3 else []
        return [self.scale_up_to_three, *middle, *last, self.scale_down_to_one]

    def _volume(self, number):
        return self._stack.directory / f"table-{number}"


def run(directory, events, seed, brokers, break_commit_order=False):
    """Raises AssertionError if anything was lost or counted twice."""
    records = messy_records(events, seed)
    variables = {"SPLITJUDGE_SESSION_TIMEOUT_SECONDS": str(SESSION_SECONDS)}
    sabotage = {"PYTHONPATH": str(Path(__file__).with_name("sabotage"))}
    with ExitStack() as cleanup:
        stack = cleanup.enter_context(
            local_stack(directory, roles=(), brokers=brokers, variables=variables)
        )
        cleanup.callback(stack.kafka.kill)
        watcher = Watcher(stack.variables)
        (directory / "config.yaml").write_text(yaml.safe_dump(CONFIG))
        command = [sys.executable, "-m", "splitjudge.cli", "apply", directory / "config.yaml"]
        subprocess.run(command, env=stack.variables, check=True, capture_output=True)
        faults = Faults(stack, random.Random(seed), sabotage if break_commit_order else {})
        for role in (*faults.workers, *faults.judges):
            cleanup.callback(role.kill)
        start_all([faults.workers[0], *faults.judges])

        # Each fault strikes while its own share of the traffic is flowing.
        schedule = faults.schedule()
        with ThreadPoolExecutor(1) as pool:
            for number, fault in enumerate(schedule):
                share = records[number :: len(schedule)]
                before = sum(watcher.stored_offsets().values())
                sending = pool.submit(produce, watcher, share, per_second=len(share) / 4)
                goal = before + len(share) // 5
                eventually(lambda goal=goal: sum(watcher.stored_offsets().values()) >= goal, 180)
                print(f"  {fault.__name__.replace('_', ' ')}", flush=True)
                fault()
                sending.result()

        expected = Recount(records)
        expected.check(watcher, seconds=300)
        _check_verdicts(watcher)
        restarts = sum(role.restarts for role in (*faults.workers, *faults.judges))
        return (
            f"{len(expected.runs):,} runs, {len(expected.scores):,} scores,"
            f" {len(expected.first):,} users and {expected.bad.total():,} dead letters agree,"
            f" after {restarts} restarts"
        )


def _check_verdicts(watcher):
    def agree():
        stored = watcher.sql("SELECT count(*) FROM decisions")[0]["count"]
        revisions = {
            record["revision"] for key, record in watcher.consume("verdicts") if key == EXPERIMENT
        }
        return len(revisions) == stored

    eventually(agree)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=500_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--brokers", type=int, default=3)
    parser.add_argument("--break-commit-order", action="store_true")
    options = parser.parse_args()
    failed = False
    for seed in options.seeds:
        print(f"seed {seed}", flush=True)
        began = time.monotonic()
        with TemporaryDirectory(prefix="splitjudge-chaos-") as name:
            directory = Path(name)
            try:
                outcome = run(
                    directory, options.events, seed, options.brokers, options.break_commit_order
                )
            except AssertionError as error:
                kept = shutil.copytree(directory / "logs", f"{name}-logs")
                outcome, failed = f"FAILED: {error}; the logs are in {kept}", True
        print(f"seed {seed}: {outcome} ({time.monotonic() - began:.0f} s)", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
