"""The time from harmful turns to a running SDK that serves the control, in a large experiment.

python -m benchmarks.rollback [--users 100000] [--rate 200] [--trials 3]
"""

import argparse
import itertools
import random
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from splitjudge.local.stack import local_stack
from splitjudge.sdk import Client

from .messy_traffic import produce
from .population import AGENT, LABELS, launch, populate, post, returning_users, turn
from .watching import Watcher, eventually

CONTROL, CHALLENGER = LABELS
GUARDRAILS = {
    "margin": {"metric": "error_rate", "margin": 0.01},
    "hard limit": {"metric": "error_rate", "limit": 0.2},
}


def harm(experiment, users):
    """New users of both variants. The challenger's all fail, enough of them to breach a margin."""
    return [
        turn(experiment, label, f"new-{label}-{number}", "ok" if label == CONTROL else "error")
        for number in range(max(users // 60, 1000))
        for label in LABELS
    ]


def trial(stack, client, experiment, guardrail, options):
    """The clock starts before the first harmful turn is sent, so it includes storing them all."""

    def served(user_id):
        return client.prompt(AGENT, user_id=user_id, fallback="")

    def has_analysed_everyone():
        found = watcher.sql("SELECT body FROM results WHERE experiment = %s", experiment)
        return found and sum(v["users"] for v in found[0]["body"]["variants"]) >= options.users

    watcher = Watcher(stack.variables)
    launch(stack, experiment, guardrails=[guardrail], auto_rollback=True)
    populate(stack.postgres.url, experiment, options.users)
    eventually(lambda: served("anyone").experiment == experiment)
    witness = next(u for u in map(str, itertools.count()) if served(u).name == CHALLENGER)
    records = harm(experiment, options.users)
    with returning_users(watcher, experiment, options.users, options.rate):
        eventually(has_analysed_everyone)
        # Harm may come at any point of the worker's and the SDK's cycles.
        time.sleep(random.uniform(3, 6))
        assert served(witness).name == CHALLENGER
        began = time.monotonic()
        produce(watcher, records)
        eventually(lambda: served(witness).name == CONTROL)
        seconds = time.monotonic() - began
    post(stack, f"/experiments/{experiment}", {"action": "end"})
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--rate", type=int, default=200, help="healthy turns a second, meanwhile")
    parser.add_argument("--trials", type=int, default=3, help="for each kind of guardrail")
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="splitjudge-rollback-") as directory,
        local_stack(Path(directory)) as stack,
        closing(Client(stack.url, stack.admin_key)) as client,
    ):
        experiments = (f"trial-{number}" for number in itertools.count())
        for kind, guardrail in GUARDRAILS.items():
            times = [
                trial(stack, client, next(experiments), guardrail, options)
                for _ in range(options.trials)
            ]
            print(
                f"{kind}, {options.users:,} users: median {median(times):.1f} s,"
                f" longest {max(times):.1f} s, over {len(times)} trials",
                flush=True,
            )


if __name__ == "__main__":
    main()
