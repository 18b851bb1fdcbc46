"""How much of its concurrency `splitjudge eval` turns into throughput, and what a rerun costs.

    python -m benchmarks.evaluate [--cases 5000]

The agent and the judge are scripted endpoints that take 200 ms. The command is timed whole, from
its start to its exit, against cases x 200 ms / concurrency.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web

from tests.model_server import ModelServer

DELAY_SECONDS = 0.2
CONCURRENCY = 32


def answered(question: str) -> dict:
    passage = f"The handbook's passage on {question}. " * 12
    return {"answer": f"An answer to {question}.", "contexts": [passage] * 3}


async def agent(request: web.Request) -> web.Response:
    question = (await request.json())["question"]
    await asyncio.sleep(DELAY_SECONDS)
    return web.json_response(answered(question))


async def timed(folder: Path, settings: dict[str, str], *arguments: str) -> float:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("SPLITJUDGE_")}
    started = time.perf_counter()
    command = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("splitjudge"),
        *("eval", "cases.jsonl", "--concurrency", str(CONCURRENCY), "--json", "report.json"),
        *arguments,
        cwd=folder,
        env=inherited | settings,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    printed, _ = await command.communicate()
    seconds = time.perf_counter() - started
    if command.returncode:
        sys.exit(printed.decode())
    cases = json.loads((folder / "report.json").read_bytes())["cases"]
    if any(case["error"] or case["unscored"] for case in cases):
        sys.exit("not every case was answered and scored")
    return seconds


async def main(cases: int, folder: Path) -> None:
    rows = ({"question": f"topic {n}", **answered(f"topic {n}")} for n in range(cases))
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ideal = cases * DELAY_SECONDS / CONCURRENCY
    print(f"{cases:,} cases, {CONCURRENCY} at a time: at best {ideal:.1f} s")

    app = web.Application()
    app.router.add_post("/", agent)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    seconds = await timed(folder, {}, "--target", f"http://127.0.0.1:{runner.addresses[0][1]}/")
    await runner.cleanup()
    print(f"agent endpoint: {seconds:.1f} s, {ideal / seconds:.0%} of the best")

    with ModelServer(delay=DELAY_SECONDS) as judge:
        seconds = await timed(folder, judge.env(), "--metrics", "rubric")
        calls = len(judge.requests)
        print(
            f"judge endpoint: {seconds:.1f} s, {ideal / seconds:.0%} of the best, {calls:,} calls"
        )
        seconds = await timed(folder, judge.env(), "--metrics", "rubric")
        print(f"judge, second run: {seconds:.1f} s, {len(judge.requests) - calls:,} calls")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=5000)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(parser.parse_args().cases, Path(scratch)))
