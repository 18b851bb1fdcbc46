"""The time from harmful turns to a running SDK that serves the control, by the experiment's size.

python -m benchmarks.rollback [--by margin|limit] [--users 20000 1000000] [--beside 200]
python -m benchmarks.rollback --saturated
"""

import argparse
import itertools
import json
import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from statistics import median

from confluent_kafka import Producer

from splitjudge.sdk import Client

from .messy_traffic import produce
from .population import (
    GUARDRAILS,
    LABELS,
    launch,
    populate,
    prepared,
    returning_users,
    stack_in,
    turn,
)
from .watching import Watcher, eventually

CONTROL, CHALLENGER = LABELS
NEIGHBOURS_USERS = 1000
BY_USER = ("assignments", "user_turns", "user_scores", "panel_users", "spare_turns")
SATURATING_USERS = 100_000
# Records that are sent and not yet stored: enough that the worker always has its next batch.
AHEAD = 10_000


def harm(experiment, users):
    """New users of both variants. The challenger's all fail, enough of them to breach a margin."""
    batch = uuid.uuid4().hex[:8]
    return [
        turn(experiment, label, f"new-{batch}-{label}-{n}", "ok" if label == CONTROL else "error")
        for n in range(max(users // 60, 1000))
        for label in LABELS
    ]


@contextmanager
def undone(watcher, experiment, by):
    """A rollback is final, so each trial puts the experiment back by hand, without its harm."""
    (before,) = watcher.sql("SELECT body::text FROM experiments WHERE id = %s", experiment)
    other = "limit" if by == "margin" else "margin"

    def write(body):
        watcher.sql("UPDATE experiments SET body = %s WHERE id = %s", body, experiment)
        watcher.sql("UPDATE revision SET revision = revision + 1")

    document = json.loads(before["body"])
    document["plan"]["guardrails"][0][other] = None
    write(json.dumps(document))
    try:
        yield
    finally:
        sent = watcher.end_offsets()
        eventually(lambda: watcher.has_stored(sent))
        for table in BY_USER:
            new = "experiment = %s AND user_id >= 'new-' AND user_id < 'new.'"
            watcher.sql(f"DELETE FROM {table} WHERE {new}", experiment)
        watcher.sql("DELETE FROM slices WHERE user_id LIKE 'new-%'")
        watcher.sql("DELETE FROM runs WHERE agent = %s", experiment)
        write(before["body"])


def trial(stack, watcher, experiment, users, options):
    """The clock starts before the first harmful turn is sent, so it includes storing them."""
    records = harm(experiment, users)
    with (
        undone(watcher, experiment, options.by),
        closing(Client(stack.url, stack.admin_key)) as client,
        returning_users(watcher, {experiment: users}, options.rate),
    ):
        served = partial(client.prompt, experiment, fallback="")
        witness = witness_in(experiment, served)
        backlog = "SELECT FROM changes WHERE experiment = %s AND size > 500"
        eventually(lambda: not watcher.sql(backlog, experiment))
        # Harm may come at any point of the worker's and the SDK's cycles.
        time.sleep(random.uniform(3, 6))
        assert served(user_id=witness).name == CHALLENGER
        began = time.monotonic()
        produce(watcher, records)
        eventually(lambda: served(user_id=witness).name == CONTROL)
        return time.monotonic() - began


@contextmanager
def neighbours(stack, watcher, options):
    """Other running experiments, which share as many turns a second again."""
    names = [f"beside-{uuid.uuid4().hex[:8]}" for _ in range(options.beside)]
    if not names:
        yield
        return
    for name in names:
        populate(stack.postgres.url, name, NEIGHBOURS_USERS, agent=name, vacuum=False)
        launch(stack, name, name, guardrails=GUARDRAILS, auto_rollback=True)
    eventually(lambda: watcher.sql("SELECT FROM results WHERE experiment = %s", names[-1]))
    try:
        with returning_users(watcher, dict.fromkeys(names, NEIGHBOURS_USERS), options.rate):
            yield
    finally:
        watcher.sql("DELETE FROM experiments WHERE id = ANY(%s)", names)
        watcher.sql("DELETE FROM results WHERE experiment = ANY(%s)", names)


def saturate(watcher, experiment, is_harmful, has_ended):
    """Sends turns as fast as they are stored. Once `is_harmful`, the challenger's all fail."""

    def template(label, status):
        event = json.loads(turn(experiment, label, "%s", status)[2]) | {"run_id": "%s"}
        return json.dumps(event).encode()

    # Made beforehand, since making each turn would take the cores from what is measured.
    statuses = ["error"] + ["ok"] * 99
    healthy = [[template(label, each) for each in statuses] for label in LABELS]
    harmful = [healthy[0], [template(CHALLENGER, "error")]]
    producer = Producer(watcher.kafka | {"partitioner": "murmur2_random", "linger.ms": 20})
    topic, prefix = watcher.topic("turns"), experiment.encode()
    sent = sum(watcher.end_offsets().values())
    while not has_ended.wait(0.05):
        templates = harmful if is_harmful.is_set() else healthy
        for _ in range(stored(watcher) + AHEAD - sent):
            number, sent = random.randrange(SATURATING_USERS), sent + 1
            ids = b"%s-%d" % (prefix, sent), b"user-%d" % number
            producer.produce(topic, random.choice(templates[number % 2]) % ids, ids[1])
        producer.poll(0)
    assert producer.flush(60) == 0


def stored(watcher):
    return sum(watcher.stored_offsets().values())


def saturated_trial(stack, watcher):
    """The seconds to a rollback of the experiment that has all the traffic, and the turns a second
    that were stored meanwhile. The seconds include those that the window takes to pass the limit.
    """
    experiment, is_harmful, has_ended = uuid.uuid4().hex[:8], threading.Event(), threading.Event()
    launch(stack, experiment, experiment, guardrails=[{"metric": "error_rate", "limit": 0.05}])
    with closing(Client(stack.url, stack.admin_key)) as client, ThreadPoolExecutor(1) as pool:
        served = partial(client.prompt, experiment, fallback="")
        witness = witness_in(experiment, served)
        sending = pool.submit(saturate, Watcher(stack.variables), experiment, is_harmful, has_ended)
        try:
            time.sleep(random.uniform(5, 7))
            assert served(user_id=witness).name == CHALLENGER
            before, began = stored(watcher), time.monotonic()
            is_harmful.set()
            eventually(lambda: served(user_id=witness).name == CONTROL)
            seconds = time.monotonic() - began
            return seconds, (stored(watcher) - before) / seconds
        finally:
            has_ended.set()
            sending.result()


def witness_in(experiment, served):
    """A user who is served the challenger."""
    eventually(lambda: served(user_id="anyone").experiment == experiment)
    return next(u for u in map(str, itertools.count()) if served(user_id=u).name == CHALLENGER)


def time_saturated(stack, watcher, trials):
    times = []
    for _ in range(trials):
        seconds, rate = saturated_trial(stack, watcher)
        times.append(seconds)
        print(f"  {seconds:.1f} s, at {rate:,.0f} turns a second", flush=True)
    print(f"by limit, saturated: median {median(times):.1f} s, longest {max(times):.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--by", choices=["margin", "limit"], default="margin")
    parser.add_argument("--users", type=int, nargs="+", default=[20_000, 1_000_000])
    parser.add_argument("--beside", type=int, default=0, help="other running experiments")
    parser.add_argument("--rate", type=int, default=200, help="healthy turns a second, meanwhile")
    parser.add_argument("--trials", type=int, help="10 for each size, or 6 if saturated")
    parser.add_argument(
        "--saturated", action="store_true", help="by a limit, while the worker stores all it can"
    )
    parser.add_argument("--directory", help="one that benchmarks.population has prepared")
    options = parser.parse_args()
    with stack_in(options.directory) as stack:
        watcher, longest = Watcher(stack.variables), []
        if options.saturated:
            return time_saturated(stack, watcher, options.trials or 6)
        experiments = {prepared(stack, users): users for users in options.users}
        with neighbours(stack, watcher, options):
            for experiment, users in experiments.items():
                times = [
                    trial(stack, watcher, experiment, users, options)
                    for _ in range(options.trials or 10)
                ]
                longest.append(max(times))
                print(
                    f"by {options.by}, {users:,} users, beside {options.beside} experiments:"
                    f" median {median(times):.1f} s, longest {longest[-1]:.1f} s"
                    f" ({longest[-1] / longest[0]:.2f} times the first size's)",
                    flush=True,
                )


if __name__ == "__main__":
    main()
