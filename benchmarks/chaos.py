"""The fault run: messy traffic through crashes and outages must equal an independent count.

python -m benchmarks.chaos [--small] [--seeds 1 2 ...] [--at-once N] [--break-commit-order]
"""

import argparse
import asyncio
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import yaml

from splitjudge.control.admin.installation import migrate
from splitjudge.control.verdicts.rounds import stray_sums
from splitjudge.local.kafka import Kafka
from splitjudge.local.processes import StartFailed
from splitjudge.local.roles import start_all
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.database import open_database
from tests.model_server import ModelServer

from . import messy_threads
from .faults import SESSION_SECONDS, Faults, empty_database
from .incident import Incident
from .messy_traces import messy_traces
from .messy_traffic import BY_GROUP, CONFIG, EXPERIMENT, messy_records, produce
from .recount import Recount
from .standby import Pair
from .watching import eventually


class Size(NamedTuple):
    events: int = 500_000
    brokers: int = 3
    partitions: int = 12
    workers: int = 3
    judges: int = 2
    # How many faults join the three that every run has. None is all of them.
    drawn: int | None = None
    # How long each fault's share of the traffic flows.
    share_seconds: float = 4


SMALL = Size(events=6000, brokers=1, partitions=4, workers=2, judges=1, drawn=1, share_seconds=1.5)


def run_seeds(seeds, size, break_commit_order=False):
    """One after another, on the same services. True if nothing was lost or counted twice."""
    passed = True
    with (
        TemporaryDirectory(prefix="splitjudge-chaos-") as name,
        Pair(Path(name)) as postgres,
        ModelServer(messy_threads.judge) as model,
    ):
        kafka = Kafka(Path(name, "kafka"), brokers=size.brokers)
        try:
            kafka.start()
            for seed in seeds:
                began, directory = time.monotonic(), Path(mkdtemp(prefix=f"{seed}-", dir=name))
                for broker in kafka.brokers:
                    if not broker.process.running:
                        broker.start()
                try:
                    outcome = _run(
                        kafka, postgres, model, directory, size, seed, break_commit_order
                    )
                except (AssertionError, StartFailed) as error:
                    kept = shutil.copytree(directory, f"{name}-{directory.name}")
                    outcome, passed = f"FAILED: {error}; the logs are in {kept}", False
                print(f"seed {seed}: {outcome} ({time.monotonic() - began:.0f} s)", flush=True)
        finally:
            kafka.kill()
    return passed


def _run(kafka, postgres, model, directory, size, seed, break_commit_order):
    records = messy_records(size.events, seed)
    threads = messy_threads.Threads(size.events // 200, seed)
    named = model.settings() | {
        "kafka_brokers": kafka.address,
        "database_url": postgres.url("chaos"),
        "topic_prefix": f"chaos-{directory.name}",
        "consumer_group": f"chaos-{directory.name}",
        "partitions": size.partitions,
        "session_timeout_seconds": SESSION_SECONDS,
    }
    settings = Settings(**named)
    variables = {f"SPLITJUDGE_{name.upper()}": str(value) for name, value in named.items()}
    empty_database(postgres)
    asyncio.run(migrate(settings))
    config = {key: each + messy_threads.CONFIG.get(key, []) for key, each in CONFIG.items()}
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "splitjudge.cli", "apply", directory / "config.yaml"]
    subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)

    sabotage = {"PYTHONPATH": str(Path(__file__).with_name("sabotage"))}
    faults = Faults(
        *(kafka, postgres, directory, variables, random.Random(seed), size.workers, size.judges),
        sabotage=sabotage if break_commit_order else {},
    )
    roles, watcher = [*faults.workers, *faults.judges], faults.watcher
    with ExitStack() as cleanup:
        pool = cleanup.enter_context(ThreadPoolExecutor(1))
        for role in roles:
            cleanup.callback(role.kill)
        start_all([faults.workers[0], *faults.judges])

        # Each fault strikes while its own share of the traffic is flowing.
        schedule, began, traced = faults.schedule(size.drawn), time.monotonic(), {}
        incident = Incident(watcher)
        for number, fault in enumerate(schedule):
            share = records[number :: len(schedule)] + threads.records[number :: len(schedule)]
            random.Random(seed).shuffle(share)
            rate = len(share) / size.share_seconds
            faults.prepare(fault)
            # A pause between a trace's spans may rightly change its turn, so they go in one piece.
            if fault not in (faults.replace_a_topic, faults.scale_down_to_one):
                spans, runs = messy_traces(len(share) // 50, f"{seed}-{number}")
                produce(watcher, spans)
                traced |= runs
            if fault == schedule[-1]:
                incident.await_changes("firing")
            if phase := {0: "past", 1: "fall", len(schedule) - 1: "back"}.get(number):
                traced |= incident.send(phase)
            faults.sending = pool.submit(produce, watcher, share, per_second=rate)
            faults.await_progress(len(share) // 5)
            what = fault.__name__.replace("_", " ")
            print(f"  seed {seed}, at {time.monotonic() - began:.0f} s: {what}", flush=True)
            fault()
            faults.sending.result()

        expected = Recount(records, traced)
        expected.check(watcher, seconds=300, undone=faults.undone)
        eventually(lambda: threads.agree(watcher), 300)
        eventually(lambda: _verdicts_agree(watcher, settings, messy_threads.EXPERIMENT))
        eventually(lambda: _verdicts_agree(watcher, settings, EXPERIMENT))
        eventually(lambda: _verdicts_agree(watcher, settings, BY_GROUP))
        incident.await_changes("firing", "resolved")
    return (
        f"{len(expected.runs):,} runs, {len(traced):,} traces, {len(expected.scores):,} scores,"
        f" {len(expected.outcomes):,} outcomes, {len(expected.first):,} users,"
        f" {size.events // 200:,} conversations and"
        f" {expected.bad.total():,} dead letters agree,"
        f" after {sum(role.restarts for role in roles)} restarts"
    )


def _verdicts_agree(watcher, settings, experiment):
    async def strays():
        async with open_database(settings) as database:
            return await stray_sums(database, experiment)

    assert not (found := asyncio.run(strays())), f"the analysis has stray sums: {found[:3]}"
    decisions = watcher.sql(
        "SELECT revision FROM analytics.verdicts WHERE experiment = %s", experiment
    )
    stored = {each["revision"] for each in decisions}
    sent = {record["revision"] for key, record in watcher.consume("verdicts") if key == experiment}
    assert stored <= sent, f"verdicts that were not published: {stored - sent}"
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help=str(SMALL))
    parser.add_argument("--events", type=int)
    parser.add_argument("--brokers", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument("--at-once", type=int, default=1, help="each on services of its own")
    parser.add_argument("--break-commit-order", action="store_true")
    options = parser.parse_args()
    given = {name: value for name in ("events", "brokers") if (value := getattr(options, name))}
    size, at_once = (SMALL if options.small else Size())._replace(**given), options.at_once

    def run_share(number):
        return run_seeds(options.seeds[number::at_once], size, options.break_commit_order)

    with ThreadPoolExecutor(at_once) as pool:
        passed = list(pool.map(run_share, range(at_once))) if at_once > 1 else [run_share(0)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
