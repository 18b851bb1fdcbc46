"""splitjudge alone: a hot user, indexes, locks, growth and idleness."""

import time
from collections import Counter
from statistics import median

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
