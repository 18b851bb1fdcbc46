"""How long each filter takes over a week of runs of 1.2 KB, and the memory of exporting them all.

python -m benchmarks.search [--runs 1000000]
"""

import argparse
import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import psutil
import psycopg

from splitjudge.local.stack import local_stack

# The experiment `old` has the first tenth of the runs. One run in 100,000 is rare in every way.
_STATEMENTS = (
    "SELECT setseed(0.5)",
    """
    INSERT INTO runs (
        run_id, user_id, thread_id, agent, experiment, variant, time, kind, status, fallback,
        trimmed, latency_ms, cost_usd, input_tokens, output_tokens, tags, metrics, slot
    )
    SELECT md5(n::text), 'user-' || n %% (%(runs)s / 10), 'thread-' || n / 4, 'support',
        CASE WHEN n <= %(runs)s / 10 THEN 'old' ELSE 'new' END,
        CASE WHEN n %% 2 = 0 THEN 'control' ELSE 'challenger' END,
        now() - (1 - n::float8 / %(runs)s) * interval '7 days', 'chat',
        CASE WHEN rare THEN 'cancelled' WHEN random() < 0.01 THEN 'error' ELSE 'ok' END,
        false, false, CASE WHEN rare THEN 60000 ELSE 4000 * random() END,
        CASE WHEN rare THEN 1 ELSE random() / 100 END, CASE WHEN rare THEN 90000 ELSE 900 END, 100,
        jsonb_build_object(
            'language', CASE WHEN rare THEN 'eu' WHEN n %% 9 = 0 THEN 'de' ELSE 'en' END
        ),
        jsonb_build_object('steps', CASE WHEN rare THEN 50 ELSE n %% 5 END), 7 * n / %(runs)s
    FROM generate_series(1, %(runs)s) n, LATERAL (SELECT n %% 100000 = 7 AS rare) is_rare
    """,
    """
    INSERT INTO texts (time, slot, run_id, input, output, contexts)
    SELECT time, slot, run_id, concat('Question ', run_id, repeat(' about an order', 6)),
        repeat('An answer. ', 30),
        jsonb_build_array(repeat('A passage. ', 20), repeat('A passage. ', 20))
    FROM runs
    """,
    """
    INSERT INTO exposures (time, outside, run_id, experiment, variant)
    SELECT time, false, run_id, experiment, variant FROM runs
    """,
    """
    INSERT INTO scores (run_id, metric, author, source, value, counted, time)
    SELECT run_id, 'rubric', '', 'judge', 1 + 4 * random(), true, time
    FROM runs WHERE random() < 0.1
    UNION ALL
    SELECT run_id, 'rating', user_id, 'user_online', 1 + 4 * (random() < 0.8)::int, true, time
    FROM runs WHERE random() < 0.05
    """,
)


def filters():
    days_ago = [(datetime.now(UTC) - timedelta(days)).date() for days in range(7)]
    return (
        *("", "experiment=new", "experiment=old", "experiment=old&variant=challenger"),
        *("experiment=new&variant=absent", "user_id=user-7", "thread_id=thread-7"),
        *("status=error", "status=cancelled", "tag=language:de", "tag=language:eu"),
        *("metric=rating&max=1", "metric=rubric&max=2", "metric=rubric&max=1.001"),
        *("metric=latency_ms&min=3000", "metric=latency_ms&min=30000", "metric=cost_usd&min=0.5"),
        *("metric=tokens&min=50000", "metric=steps&min=4", "metric=steps&min=40"),
        "experiment=old&variant=challenger&metric=rubric&max=2",
        f"since={days_ago[6]}&until={days_ago[5]}",
        *("q=an order", "q=no such text"),
    )


def time_filters(stack):
    headers = {"Authorization": f"Bearer {stack.admin_key}"}
    with httpx.Client(base_url=stack.url, headers=headers, timeout=60) as client:
        for query in filters():
            answers = [client.get(f"/api/eval/runs/page?agent=support&{query}") for _ in range(5)]
            took = median(each.elapsed.total_seconds() for each in answers)
            last = answers[-1]
            found = f"{len(last.json()['runs'])} runs" if last.is_success else last.text[:70]
            print(f"{query:56}{1000 * took:6.0f} ms  {found}", flush=True)


def export_all(stack, file):
    """Through the server, as with a read key."""
    command = [sys.executable, "-m", "splitjudge.cli", "export", "runs", "--out", file]
    variables = {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": stack.admin_key}
    began, client = time.monotonic(), subprocess.Popen(command, env=os.environ | variables)
    [server] = (each for each in psutil.Process().children(True) if "serve" in each.cmdline())
    processes, most = (server, psutil.Process(client.pid)), [0, 0]
    while client.poll() is None:
        most = [
            max(m, each.memory_info().rss / 1e6) for m, each in zip(most, processes, strict=True)
        ]
        time.sleep(0.2)
    assert client.returncode == 0
    took = time.monotonic() - began
    print(
        f"in {took:.0f} s; the server took at most {most[0]:.0f} MB, the command {most[1]:.0f} MB"
    )
    file.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="*", default=["jsonl", "csv", "parquet"])
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="splitjudge-search-") as directory,
        local_stack(Path(directory), roles=("serve",)) as stack,
    ):
        with psycopg.connect(stack.variables["SPLITJUDGE_DATABASE_URL"], autocommit=True) as db:
            for statement in _STATEMENTS:
                db.execute(statement, {"runs": options.runs})
            db.execute("VACUUM ANALYZE")
        time_filters(stack)
        for suffix in options.formats:
            export_all(stack, Path(directory) / f"runs.{suffix}")


if __name__ == "__main__":
    main()
