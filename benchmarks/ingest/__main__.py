"""How fast events get from Kafka into Postgres, beside the alternatives.

python -m benchmarks.ingest [PART ...] [--turns N] [--spans N] [--grow-to N] [--runs N]
    [--conversations N] [--day N]
"""

import argparse
from dataclasses import astuple
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from splitjudge.local.stack import local_stack
from tests.released import COMMIT, unpack

from . import contenders, scenarios, storage
from .rig import Rate

PARTS = (
    "kafka", "conversations", "retention", "otlp", "hot", "beside", "indexes", "locks",
    "idle", "growth",
)  # fmt: skip
_LENGTH = 40


def report(title, runs):
    """Prints each contender's medians."""
    print(f"\n{title}\n{'':18}events/s   first/this   CPU µs: own  Postgres  Kafka   each run")
    first = None
    for name in runs[0]:
        rate = Rate(*map(median, zip(*(astuple(run[name]) for run in runs), strict=True)))
        first = first or rate.per_second
        print(
            f"{name:16}{rate.per_second:10,.0f}{first / rate.per_second:13.2f}{rate.own:14.0f}"
            f"{rate.postgres:10.0f}{rate.kafka:7.0f}  ",
            *(f"{run[name].per_second:,.0f}" for run in runs),
            flush=True,
        )


def conversations(stack, count, seeds):
    with TemporaryDirectory(prefix="splitjudge-release-") as folder:
        releases = {"this checkout": None, COMMIT: unpack(Path(folder))}
        runs = []
        for seed in seeds:
            traffic = storage.conversations(count, _LENGTH, seed)
            runs.append(
                {name: storage.store(stack, *traffic, each) for name, each in releases.items()}
            )
    report(f"{count:,} conversations of {_LENGTH} turns", _rates(runs))
    sizes = {f"{name}, {_LENGTH} turns": [run[name] for run in runs] for name in releases}
    # As many turns in all. A size hardly differs between repeats.
    longer = storage.conversations(count // 4, 4 * _LENGTH, seed=0)
    sizes[f"this checkout, {4 * _LENGTH} turns"] = [storage.store(stack, *longer)]
    for name, found in sizes.items():
        print(
            f"{name}: {median(each.bytes_a_turn for each in found):,.0f} bytes a turn,"
            f" {median(each.ratio for each in found):.1f} times the distinct text"
        )


def retention(stack, turns, seeds):
    runs = [storage.retention(stack, turns, seed) for seed in seeds]
    report(f"A backlog of {turns:,} turns, while as many older ones expire", _rates(runs))
    for name in storage.LIMITS:
        found = [run[name] for run in runs]
        kept = median(run[name].rate.per_second / run["no limit"].rate.per_second for run in runs)
        print(
            f"{name}: ingest keeps {kept:.2f} of its rate;"
            f" purged in {median(each.seconds for each in found):.1f} s, which gave back"
            f" {median(each.share_given_back for each in found):.0%} of that day's disk"
        )


def _rates(runs):
    return [{name: each.rate for name, each in run.items()} for run in runs]


def measure(stack, parts, options):
    seeds, turns = range(options.runs), options.turns
    if "kafka" in parts:
        runs = [contenders.from_kafka(stack, turns, seed) for seed in seeds]
        report(f"A backlog of {turns:,} turns in Kafka", runs)
    if "conversations" in parts:
        conversations(stack, options.conversations, seeds)
    if "retention" in parts:
        retention(stack, options.day, seeds)
    if "otlp" in parts:
        runs = [contenders.over_otlp(stack, options.spans, seed) for seed in seeds]
        report(f"{options.spans:,} spans over OTLP", runs)
    if "hot" in parts:
        shares = {"one hot user": 0.1, "none": 0}
        runs = [
            {
                name: scenarios.backlog_rate(stack, turns, seed, share)
                for name, share in shares.items()
            }
            for seed in seeds
        ]
        report("One user sends a tenth of the turns", runs)
    if "beside" in parts:
        others = {"three": ("second", "third"), "one": ()}
        runs = [
            {
                name: scenarios.backlog_rate(stack, turns, seed, beside=names)
                for name, names in others.items()
            }
            for seed in seeds
        ]
        report("Experiments on one agent", runs)
    if "indexes" in parts:
        dropped = {"with them": (), "without": scenarios.FOR_SEARCH}
        runs = [
            {
                name: scenarios.backlog_rate(stack, turns, seed, without_indexes=indexes)
                for name, indexes in dropped.items()
            }
            for seed in seeds
        ]
        report("The indexes for finding runs", runs)
    if "locks" in parts:
        print("\nWaiting for a lock")
        for _ in seeds:
            print(scenarios.lock_waits(stack, turns), flush=True)
    if "idle" in parts:
        print(f"\nIdle: {scenarios.idleness(stack)}", flush=True)
    if "growth" in parts:
        print("\nGrowth")
        for line in scenarios.growth(stack, options.grow_to):
            print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--turns", type=int, default=300_000)
    parser.add_argument("--spans", type=int, default=20_000)
    parser.add_argument("--grow-to", type=int, default=5_000_000)
    parser.add_argument("--conversations", type=int, default=300)
    parser.add_argument("--day", type=int, default=100_000, help="the turns that expire")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    with (
        TemporaryDirectory(prefix="splitjudge-bench-") as directory,
        local_stack(Path(directory), roles=(), heap_mb=1024, open_kafka=True) as stack,
    ):
        measure(stack, options.parts or PARTS, options)


if __name__ == "__main__":
    main()
