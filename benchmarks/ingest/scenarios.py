"""splitjudge alone: a hot user, indexes, locks, freshness, growth and idleness."""

import json
import multiprocessing
import time
import uuid
from collections import Counter
from statistics import median, quantiles

from confluent_kafka import Producer

from ..watching import Watcher
from .rig import cpu_seconds, megabytes, new_rig
from .traffic import AGENT, CONFIG, records, send

FOR_SEARCH = (
    "runs_by_user",
    "exposures_by_variant",
    "runs_by_tag",
    "runs_not_ok",
    "scores_by_value",
)
_WORKERS = 4
_ACTIVE = """
    SELECT CASE wait_event_type WHEN 'Lock' THEN wait_event END FROM pg_stat_activity
    WHERE datname = current_database() AND state = 'active' AND pid <> pg_backend_pid()
"""


def backlog_rate(stack, turns, seed, hot_share=0, without_indexes=(), beside=()):
    with new_rig(stack) as rig:
        for index in without_indexes:
            rig.sql(f"DROP INDEX {index}")
        others = [CONFIG["experiments"][0] | {"id": name} for name in beside]
        rig.api.post("/config", json={"experiments": others}).raise_for_status()
        send(rig, records(turns, seed, hot_share=hot_share, beside=beside))
        return rig.time_worker(rig.role("worker"))


def lock_waits(stack, turns):
    """Samples what the statements of several workers do, while they store one agent's backlog."""
    with new_rig(stack) as rig, rig.connect() as db:
        send(rig, records(turns, seed=0))
        ends = rig.end_offsets()
        workers = [rig.role("worker") for _ in range(_WORKERS)]
        for worker in workers:
            worker.launch()
        seen = []
        while not rig.has_stored(ends):
            for _ in range(20):
                seen += [lock for (lock,) in db.execute(_ACTIVE)]
                time.sleep(0.01)
        locks = Counter(filter(None, seen))
        share = locks.total() / len(seen)
        return f"{share:.2%} of {len(seen):,} samples of {_WORKERS} workers: {dict(locks)}"


def freshness(stack, per_second, seconds=30):
    """Seconds from producing a turn to its showing in /runs/compare, beside steady traffic."""
    with new_rig(stack) as rig:
        rig.start("worker")
        # In a process of its own, so that it does not delay the probes.
        load = multiprocessing.get_context("spawn").Process(
            target=_send_steadily, args=(rig.variables, per_second, seconds), daemon=True
        )
        load.start()
        while not any(rig.stored_offsets().values()):
            time.sleep(0.1)
        producer = Producer(rig.kafka | {"partitioner": "murmur2_random", "linger.ms": 0})
        sent, delays = {}, []
        while load.is_alive() or sent:
            if load.is_alive():
                # Each probe is a variant of its own, on a partition that its user's hash picks.
                probe = uuid.uuid4().hex
                agent = f"probe-{len(delays) // 20}"
                turn = {"run_id": probe, "user_id": probe, "agent": agent, "variant": probe}
                sent[probe] = agent, time.monotonic()
                producer.produce(rig.topic("turns"), json.dumps(turn), probe)
            time.sleep(0.05)
            for agent in {agent for agent, _ in sent.values()}:
                for row in rig.api.get("/runs/compare", params={"agent": agent}).json()["variants"]:
                    if row["variant"] in sent:
                        delays.append(time.monotonic() - sent.pop(row["variant"])[1])
        assert load.exitcode == 0
        return (
            f"at {per_second:,.0f} events a second, over {len(delays)} probes:"
            f" p50 {median(delays):.2f} s, p99 {quantiles(delays, n=100)[98]:.2f} s"
        )


def _send_steadily(variables, per_second, seconds):
    # Made beforehand, since making them would take the cores from what is measured.
    send(Watcher(variables), list(records(int(per_second / 1.05 * seconds), seed=0)), per_second)


def growth(stack, turns):
    """Yields a line for each tenth of `turns`, each from a new tenth of the users."""
    with new_rig(stack) as rig:
        worker, tenth, rates = rig.role("worker"), turns // 10, []
        for step in range(10):
            send(rig, records(tenth, seed=step, first_user=step * tenth // 10))
            rates.append(rate := rig.time_worker(worker))
            memory = megabytes(worker.process)
            worker.stop()
            yield (
                f"to {(step + 1) * tenth:,} runs: {rate.per_second:,.0f} events a second"
                f" ({rate.per_second / rates[0].per_second:.0%}), worker {memory:.0f} MB,"
                f" CPU µs: worker {rate.own:.0f}, Postgres {rate.postgres:.0f}"
            )
        (sizes,) = rig.sql(
            "SELECT pg_database_size(current_database()) AS bytes, count(*) FROM assignments"
        )
        yield f"{sizes['count']:,} users; {sizes['bytes'] / turns:,.0f} bytes in Postgres for a run"
        for path in ("/runs/compare?", "/runs/compare?window=24h&", "/runs/page?limit=50&"):
            url = f"{path}agent={AGENT}"
            times = [rig.api.get(url).raise_for_status().elapsed.total_seconds() for _ in range(20)]
            yield f"{url}: median {1000 * median(times):.0f} ms, longest {1000 * max(times):.0f} ms"


def idleness(stack, seconds=30):
    with new_rig(stack) as rig:
        roles = [rig.serve, rig.start("worker"), rig.start("judge")]
        send(rig, records(5000, seed=0))
        rig.drain()
        time.sleep(10)
        before = [cpu_seconds([role.process]) for role in roles]
        time.sleep(seconds)
        shares = {
            role.name: (cpu_seconds([role.process]) - start) / seconds
            for role, start in zip(roles, before, strict=True)
        }
        each = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        return f"{sum(shares.values()):.1%} of a core ({each})"
