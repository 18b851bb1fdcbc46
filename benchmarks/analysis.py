"""How long the worker takes to analyse a large experiment, while it stores that experiment's turns.

python -m benchmarks.analysis [--users 1000000] [--rate 1000] [--analyses 3]
"""

import argparse
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from splitjudge.local.stack import local_stack

from .population import launch, populate, returning_users
from .watching import Watcher, eventually

EXPERIMENT = "large"
GUARDRAILS = [
    {"metric": "error_rate", "margin": 0.01, "limit": 0.2},
    {"metric": "latency_ms", "relative_margin": 0.1},
]


def next_analysis(watcher):
    """The first that begins from now on."""
    now = watcher.sql("SELECT now()")[0]["now"]
    query = "SELECT seconds, body FROM results WHERE analysed_at > %s"
    while not (found := watcher.sql(query, now)):
        time.sleep(0.5)
    return found[0]["seconds"], found[0]["body"]


def measure(stack, options):
    watcher = Watcher(stack.variables)
    launch(stack, EXPERIMENT, guardrails=GUARDRAILS)
    print(f"Writing {options.users:,} users", flush=True)
    populate(stack.postgres.url, EXPERIMENT, options.users)
    with returning_users(watcher, EXPERIMENT, options.users, options.rate):
        eventually(watcher.stored_offsets)
        sent = watcher.end_offsets()
        eventually(lambda: watcher.has_stored(sent))
        before = sum(watcher.stored_offsets().values())
        began, times = time.monotonic(), []
        for _ in range(options.analyses):
            seconds, results = next_analysis(watcher)
            users, turns = (sum(v[key] for v in results["variants"]) for key in ("users", "turns"))
            assert users == options.users
            print(
                f"{users:,} users, {turns:,} turns, {len(results['comparisons'])} metrics:"
                f" {seconds:.2f} s, with ingestion {results['health']['lag_seconds']:.1f} s behind",
                flush=True,
            )
            times.append(seconds)
        rate = (sum(watcher.stored_offsets().values()) - before) / (time.monotonic() - began)
    print(
        f"analysis: median {median(times):.2f} s, longest {max(times):.2f} s;"
        f" {rate:,.0f} turns a second were stored meanwhile"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1_000_000)
    parser.add_argument("--rate", type=int, default=1000, help="turns a second, meanwhile")
    parser.add_argument("--analyses", type=int, default=3)
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="splitjudge-analysis-") as directory,
        local_stack(Path(directory)) as stack,
    ):
        measure(stack, options)


if __name__ == "__main__":
    main()
