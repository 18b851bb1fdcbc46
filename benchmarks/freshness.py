"""How fresh runs and verdicts are under steady traffic, and the most that one worker holds so.

python -m benchmarks.freshness [half] [steady] [--top RATE] [--seconds N] [--runs N]
"""

import argparse
import json
import multiprocessing
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import NamedTuple

from confluent_kafka import Producer

from splitjudge.local.stack import local_stack

from .ingest.rig import new_rig
from .ingest.scenarios import backlog_rate
from .ingest.traffic import EXPERIMENT, records, send
from .watching import Watcher

PARTS = ("half", "steady")
# The p99 of each, in seconds.
FRESH_RUN, FRESH_VERDICT = 1, 3
# Of the top rate.
_SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_EVENTS_A_TURN = 1.05
_PROBES_AN_AGENT = 20


class Freshness(NamedTuple):
    """Seconds from producing a turn until /runs/compare has it, and until a verdict counts it."""

    run_p50: float
    run_p99: float
    verdict_p50: float
    verdict_p99: float

    def __str__(self):
        return "a run p50 {:.2f} s, p99 {:.2f} s; a verdict p50 {:.2f} s, p99 {:.2f} s".format(
            *self
        )

    @property
    def holds(self):
        return self.run_p99 <= FRESH_RUN and self.verdict_p99 <= FRESH_VERDICT


def under_load(rig, per_second, seconds, seed):
    """Of a worker that is running, and has nothing left to do."""
    turns, before = int(per_second / _EVENTS_A_TURN * seconds), _analysed(rig)
    # In a process of its own, so that it does not delay the probes.
    spawning = multiprocessing.get_context("spawn")
    pipe, far_end = spawning.Pipe()
    arguments = rig.variables, per_second, turns, seed, far_end
    load = spawning.Process(target=_send_steadily, args=arguments, daemon=True)
    load.start()
    far_end.close()
    due = pipe.recv()
    with ThreadPoolExecutor(1) as pool:
        verdicts = pool.submit(_verdict_ages, rig, due, before)
        runs = _probe_delays(rig, load, seed)
    assert load.exitcode == 0
    return Freshness(*_p50_p99(runs), *_p50_p99(verdicts.result()))


def _send_steadily(variables, per_second, turns, seed, pipe):
    """Tells when each turn is due, so a sender that falls behind counts against the result."""
    # Made beforehand, since making them would take the cores from what is measured.
    stream, began = list(records(turns, seed)), time.monotonic()
    times = accumulate([1 / per_second] * len(stream), initial=began)
    pipe.send([at for (topic, *_), at in zip(stream, times, strict=False) if topic == "turns"])
    send(Watcher(variables), stream, per_second)


def _probe_delays(rig, load, seed):
    producer = Producer(rig.kafka | {"partitioner": "murmur2_random", "linger.ms": 0})
    sent, delays = {}, []
    while load.is_alive() or sent:
        if load.is_alive():
            # Each probe is a variant of its own, on a partition that its user's hash picks.
            probe = uuid.uuid4().hex
            agent = f"probe-{seed}-{(len(delays) + len(sent)) // _PROBES_AN_AGENT}"
            turn = {"run_id": probe, "user_id": probe, "agent": agent, "variant": probe}
            sent[probe] = agent, time.monotonic()
            producer.produce(rig.topic("turns"), json.dumps(turn), probe)
        time.sleep(0.05)
        for agent in {agent for agent, _ in sent.values()}:
            for row in rig.api.get("/runs/compare", params={"agent": agent}).json()["variants"]:
                if row["variant"] in sent:
                    delays.append(time.monotonic() - sent.pop(row["variant"])[1])
    return delays


def _verdict_ages(rig, due, before):
    """How long the first turn that the verdict lacks has waited, until it lacks none."""
    ages = []
    while (count := _analysed(rig) - before) < len(due):
        ages.append(time.monotonic() - due[count])
        time.sleep(0.1)
    return ages


def _analysed(rig):
    # The route would analyse a small experiment itself.
    query = """
        SELECT coalesce(sum((variant ->> 'turns')::int), 0) AS turns
        FROM results, jsonb_array_elements(body::jsonb -> 'variants') variant WHERE experiment = %s
    """
    return rig.sql(query, EXPERIMENT)[0]["turns"]


def _p50_p99(seconds):
    return median(seconds), quantiles(seconds, n=100, method="inclusive")[98]


def at_rates(stack, rates, seconds):
    """Yields the Freshness at each rate in turn, on one worker."""
    with new_rig(stack) as rig:
        rig.start("worker")
        rig.checkpoint()
        for seed, rate in enumerate(rates):
            yield under_load(rig, rate, seconds, seed)


def steady_rate(stack, top, seconds):
    """The last rate that holds before one does not."""
    held, rates = 0, [top * share for share in _SHARES]
    with closing(at_rates(stack, rates, seconds)) as steps:
        for rate, found in zip(rates, steps, strict=True):
            print(f"  at {rate:,.0f}: {found}", flush=True)
            if not found.holds:
                break
            held = rate
    return held


def measure(stack, parts, options):
    repeats = range(options.runs)
    top = options.top or median(
        backlog_rate(stack, options.turns, seed).per_second for seed in repeats
    )
    print(f"The top rate, on a backlog: {top:,.0f} events a second", flush=True)
    if "half" in parts:
        runs = [each for _ in repeats for each in at_rates(stack, [top / 2], 2 * options.seconds)]
        print(f"At half of that: {Freshness(*map(median, zip(*runs, strict=True)))}", flush=True)
    if "steady" in parts:
        rate = median(steady_rate(stack, top, options.seconds) for _ in repeats)
        print(
            f"One worker holds {rate:,.0f} events a second, {rate / top:.2f} of the top rate, with"
            f" a p99 of {FRESH_RUN} s for a run and {FRESH_VERDICT} s for a verdict"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default both")
    parser.add_argument("--top", type=float, help="events a second; by default it is measured")
    parser.add_argument("--turns", type=int, default=150_000, help="of the backlog for that")
    parser.add_argument("--seconds", type=float, default=10, help="at each rate; twice it at half")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    with (
        TemporaryDirectory(prefix="splitjudge-bench-") as directory,
        local_stack(Path(directory), roles=(), heap_mb=1024, open_kafka=True) as stack,
    ):
        measure(stack, options.parts or PARTS, options)
