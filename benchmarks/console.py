"""How long each page of the console takes, with a week of runs in one running experiment.

python -m benchmarks.console [--runs 1000000] [--repeats 15]
"""

import argparse
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import psycopg

from splitjudge.api.routes.runs import cursor_before
from splitjudge.local.stack import local_stack

from .population import AGENT, LABELS, launch, populate, post
from .watching import Watcher, eventually

EXPERIMENT = "large"
TRIVIAL = "/healthz"

# What ingestion would have stored for the population's turns.
_STATEMENTS = (
    """
    INSERT INTO runs (
        run_id, user_id, agent, experiment, variant, time, kind, status, fallback, trimmed,
        latency_ms, cost_usd, slot
    )
    SELECT concat(experiment, user_id, turn), user_id, agent, experiment, variant,
        now() - random() * interval '7 days', 'chat',
        CASE WHEN turn <= errors THEN 'error' ELSE 'ok' END, false, false,
        50 + 4000 * random() * random(), random() / 100, 0
    FROM user_turns, generate_series(1, turns) turn
    """,
    """
    INSERT INTO texts (time, slot, run_id, input, output, contexts)
    SELECT time, slot, run_id, 'A question.', repeat('An answer. ', 20),
        '["A passage from the handbook."]'
    FROM runs
    """,
    """
    INSERT INTO exposures (time, outside, run_id, experiment, variant)
    SELECT time, false, run_id, experiment, variant FROM runs
    """,
    """
    INSERT INTO scores (run_id, metric, author, source, value, counted, time)
    SELECT run_id, evaluator, '', 'judge', score, true, now() FROM judgments WHERE score IS NOT NULL
    """,
    """
    INSERT INTO buckets (width, agent, start, experiment, variant, metric, count, total, sketch)
    SELECT width, agent, start, experiment, variant, metric, count, total, sketch
    FROM (
        SELECT width, agent, start, experiment, variant, sum(n) AS count, sum(latency) AS latency,
            sum(errors) AS errors, sum(cost) AS cost, jsonb_object_agg(bin, n) AS bins
        FROM (
            SELECT width, agent, experiment, variant,
                coalesce(extract(epoch FROM time)::bigint / nullif(width, 0) * width, 0) AS start,
                ceil(ln(latency_ms) / ln(1.01 / 0.99))::int AS bin, count(*) AS n,
                sum(latency_ms) AS latency, sum((status = 'error')::int) AS errors,
                sum(cost_usd) AS cost
            FROM runs, unnest(ARRAY[0, 60, 3600]) width GROUP BY 1, 2, 3, 4, 5, 6
        ) by_bin GROUP BY 1, 2, 3, 4, 5
    ) sums, LATERAL (
        VALUES ('latency_ms', latency, bins), ('error_rate', errors, NULL), ('cost_usd', cost, NULL)
    ) each (metric, total, sketch)
    """,
    f"""
    INSERT INTO interval_history
    SELECT '{EXPERIMENT}', '{LABELS[1]}', now() - (501 - n) * interval '20 minutes', n,
        0, -1 / sqrt(n), 1 / sqrt(n)
    FROM generate_series(1, 500) n
    """,
    "VACUUM ANALYZE",
)


def load(stack, runs):
    """A user has five turns on average, so this stores a little over `runs`."""
    url = stack.variables["SPLITJUDGE_DATABASE_URL"]
    launch(stack, EXPERIMENT)
    populate(url, EXPERIMENT, round(runs / 4.95))
    with psycopg.connect(url, autocommit=True) as db:
        db.execute("SET work_mem = '128MB'")
        for statement in _STATEMENTS:
            db.execute(statement)
    for day in range(30):
        means = {"faithfulness": {"mean": 0.8 + day / 300, "scored": 50, "total": 50}}
        report = {"agent": AGENT, "outcome": "passed", "metrics": means}
        post(stack, "/reports", report | {"time": time.time() - day * 86_400})


def pages(run):
    old = cursor_before(datetime.now(UTC) - timedelta(days=6), "")
    return {
        "experiments": "/",
        "experiment": f"/experiments/{EXPERIMENT}",
        "experiment, 24 hours": f"/experiments/{EXPERIMENT}?window=24h",
        "variant": f"/experiments/{EXPERIMENT}/variant?label={LABELS[1]}",
        "runs with errors": f"/runs?experiment={EXPERIMENT}&variant={LABELS[1]}&status=error",
        "review queue": f"/experiments/{EXPERIMENT}/review",
        "new experiment": "/new-experiment?agent=chatAgent",
        "prompts": "/prompts",
        "prompt": f"/prompt?agent={AGENT}&name={LABELS[0]}",
        "assignments": "/assignments",
        "user": f"/assignments?user={run['user_id']}",
        "agents": "/agents",
        "agent": f"/agent?name={AGENT}",
        "agent, old runs": f"/agent?name={AGENT}&cursor={old}",
        "agent, benchmarks": "/agent?name=chatAgent&tab=benchmarks",
        "run": f"/run?id={run['run_id']}",
        "system": "/system",
    }


def milliseconds(client, address):
    started = time.perf_counter()
    client.get(address).raise_for_status()
    return (time.perf_counter() - started) * 1000


def measure(stack, options):
    watcher = Watcher(stack.variables)
    load(stack, options.runs)
    [size] = watcher.sql("SELECT count(*) AS runs, count(DISTINCT user_id) AS users FROM runs")
    [run] = watcher.sql("SELECT run_id, user_id FROM judgments LIMIT 1")
    headers = {"Authorization": f"Bearer {stack.admin_key}"}
    with httpx.Client(base_url=stack.url, headers=headers, timeout=300) as client:
        results = f"/api/eval/experiments/{EXPERIMENT}/results"
        eventually(
            lambda: (
                sum(v["users"] for v in client.get(results).json()["variants"]) == size["users"]
            ),
            seconds=300,
        )
        trivial = median(milliseconds(client, TRIVIAL) for _ in range(100))
        print(f"{size['runs']:,} runs of {size['users']:,} users; {TRIVIAL} takes {trivial:.2f} ms")
        print(f"{'page':<22}{'first ms':>10}{'median ms':>11}{'slowest ms':>12}{'x trivial':>11}")
        for name, address in pages(run).items():
            # The first request also compiles the page's templates.
            first, *rest = (milliseconds(client, address) for _ in range(options.repeats + 1))
            usual = median(rest)
            print(
                f"{name:<22}{first:>10.0f}{usual:>11.0f}{max(rest):>12.0f}{usual / trivial:>11.0f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=15)
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="splitjudge-console-") as directory,
        local_stack(Path(directory)) as stack,
    ):
        measure(stack, options)


if __name__ == "__main__":
    main()
