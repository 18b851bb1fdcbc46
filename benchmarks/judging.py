"""One judge process on real Postgres, against a scripted endpoint that takes a fixed time.

python -m benchmarks.judging [--runs 8000] [--repeats 3] [--concurrency 200] [--delay 0.5]
"""

import argparse
import asyncio
import tempfile
from pathlib import Path
from statistics import median

import psutil

from splitjudge.control.admin.installation import install_tables
from splitjudge.local.postgres import Postgres
from splitjudge.local.roles import Role
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.database import open_database
from tests.judges.rig import Rig, turn
from tests.model_server import USAGE, ModelServer

TEXT = {"output": "An answer of some length. " * 20, "contexts": ["A passage of text. " * 50] * 3}


async def judge_all(rig, agent, count):
    """Judgments a second between the first tenth and the last, which leaves out the start-up."""
    await rig.ingest(
        [
            turn(f"{agent}-{n}", agent=agent, experiment="e", variant="ab"[n % 2], **TEXT)
            for n in range(count)
        ]
    )
    while await rig.rows("SELECT 1 FROM judgments WHERE status = 'pending' LIMIT 1"):
        await asyncio.sleep(1)
    found = await rig.rows(
        f"SELECT finished_at FROM judgments WHERE agent = '{agent}' AND status = 'scored'"
    )
    times = sorted(time for (time,) in found)
    first, last = times[len(times) // 10], times[-len(times) // 10]
    return sum(first < time <= last for time in times) / ((last - first).total_seconds() or 1)


async def measure(rig, server, process, options):
    def cpu_seconds():
        return sum(process.cpu_times()[:2])

    graded = [f"graded-{number}" for number in range(options.repeats)]
    for agent in graded:
        await rig.policy(agent)
    await rig.policy("overlap", evaluators=["context_overlap"])
    budgeted_calls = 2 * options.concurrency + 1
    await rig.policy("budgeted", daily_tokens=budgeted_calls * USAGE["total_tokens"])

    await judge_all(rig, "budgeted", 5 * options.concurrency)
    overshoot = len(server.requests) - budgeted_calls
    print(f"budget: overshot by {overshoot} calls, with at most {options.concurrency} in flight")

    before, ideal = cpu_seconds(), options.concurrency / options.delay
    rate = median([await judge_all(rig, agent, options.runs) for agent in graded])
    each_ms = (cpu_seconds() - before) / options.runs / len(graded) * 1000
    print(
        f"rubric: {rate:.0f}/s, {rate / ideal:.0%} of {ideal:.0f}/s; {each_ms:.2f} ms of CPU each"
    )

    print(f"context_overlap: {await judge_all(rig, 'overlap', 4 * options.runs):.0f}/s")

    before = cpu_seconds()
    await asyncio.sleep(10)
    print(f"idle: {(cpu_seconds() - before) / 10:.1%} of a core")


async def main(options, directory):
    postgres = Postgres(directory / "postgres")
    postgres.start()
    try:
        settings = Settings(database_url=postgres.url)
        async with open_database(settings) as database:
            rig = Rig(database, settings)
            await rig.call(install_tables)
            with ModelServer(delay=options.delay) as server:
                variables = server.env() | {
                    "SPLITJUDGE_DATABASE_URL": postgres.url,
                    "SPLITJUDGE_JUDGE_CONCURRENCY": str(options.concurrency),
                }
                judge = Role("judge", variables, directory / "judge.log", restart=False)
                judge.start()
                try:
                    await measure(rig, server, psutil.Process(judge.process.pid), options)
                finally:
                    judge.stop()
    finally:
        postgres.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=8000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--concurrency", type=int, default=200)
    parser.add_argument("--delay", type=float, default=0.5, help="the endpoint's seconds a call")
    with tempfile.TemporaryDirectory() as directory:
        asyncio.run(main(parser.parse_args(), Path(directory)))
