"""What serving prompts costs the server: polls, idle clients, a moved user and a new user.

python -m benchmarks.serving [--requests N] [--clients N] [--seconds N] [--runs N]
"""

import argparse
import asyncio
import json
import random
import time
import uuid
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from splitjudge.local.ports import LOOPBACK
from splitjudge.local.stack import local_stack
from splitjudge.sdk.prompts import _REFRESH_SECONDS
from splitjudge.sdk.server import Server

from .ingest.rig import cpu_seconds, new_rig
from .ingest.traffic import AGENT, EXPERIMENT

CONFIG_PATH = "/api/eval/config"
_MORE_AGENTS = 200
_SECONDS_TO_START = 4


class Caller:
    """One connection with an ingest key, as a client keeps."""

    def __init__(self, rig, key):
        self._connection = HTTPConnection(LOOPBACK, rig.serve.port)
        self._headers = {"Authorization": f"Bearer {key}", "Accept-Encoding": "gzip"}
        self.close = self._connection.close

    def ask(self, path, headers=None, body=None):
        method = "POST" if body else "GET"
        self._connection.request(method, path, body, self._headers | (headers or {}))
        answer = self._connection.getresponse()
        return answer.status, answer.headers["ETag"], answer.read()

    def poll(self, etag):
        return self.ask(CONFIG_PATH, {"If-None-Match": etag, "A-IM": "moves-tags"})

    def resolve(self, user_id):
        body = json.dumps({"agent": AGENT, "user_id": user_id}).encode()
        return self.ask("/api/eval/assignments/resolve", {"Content-Type": "application/json"}, body)


def cpu_during(rig, work):
    """The seconds of the server and of Postgres."""
    groups = [rig.serve.process], [rig.stack.postgres.process]
    before = list(map(cpu_seconds, groups))
    work()
    return [cpu_seconds(group) - start for group, start in zip(groups, before, strict=True)]


def requests(rig, caller, options):
    _, etag, _ = caller.ask(CONFIG_PATH)
    kinds = {
        "/healthz": (200, lambda: caller.ask("/healthz")),
        "an unchanged poll": (304, lambda: caller.poll(etag)),
        "a new user's resolve": (200, lambda: caller.resolve(uuid.uuid4().hex)),
        "a known user's resolve": (200, lambda: caller.resolve("known")),
    }

    def micros(status, ask):
        def work():
            assert all(ask()[0] == status for _ in range(options.requests))

        return [1e6 * each / options.requests for each in cpu_during(rig, work)]

    runs = [{name: micros(*kind) for name, kind in kinds.items()} for _ in range(options.runs)]
    print(f"{'':26}CPU µs: server  Postgres   server's / that for /healthz")
    for name in kinds:
        own, postgres = map(median, zip(*(run[name] for run in runs), strict=True))
        ratio = median(run[name][0] / (run["/healthz"][0] or 1) for run in runs)
        print(f"{name:26}{own:14.0f}{postgres:10.0f}{ratio:11.2f}", flush=True)


def long_poll_of_a_client(rig, key):
    """The very request that the Python client repeats while nothing changes."""
    sent = []
    with closing(Server(f"http://{LOOPBACK}:{rig.serve.port}", key)) as server:
        server._http.event_hooks["request"] = [sent.append]
        server.config(*server.config(None, None, None), None, wait=True)
    headers = b"".join(b"%b: %b\r\n" % each for each in sent[-1].headers.raw)
    return b"GET %b HTTP/1.1\r\n%b\r\n" % (sent[-1].url.raw_path, headers)


def idle_clients(rig, key, options):
    """At the Python client's pace. A thousand real ones would be threads that starve each other."""
    request = long_poll_of_a_client(rig, key)

    async def keep_polling(delay):
        await asyncio.sleep(delay)
        reader, writer = await asyncio.open_connection(LOOPBACK, rig.serve.port)
        with closing(writer):
            while True:
                next_at = time.monotonic() + _REFRESH_SECONDS
                writer.write(request)
                assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 304")
                await asyncio.sleep(next_at - time.monotonic())

    async def measure():
        delays = [_SECONDS_TO_START * each / options.clients for each in range(options.clients)]
        async with asyncio.TaskGroup() as tasks:
            clients = [tasks.create_task(keep_polling(delay)) for delay in delays]
            await asyncio.sleep(_SECONDS_TO_START)
            idle = partial(cpu_during, rig, lambda: time.sleep(options.seconds))
            runs = [await asyncio.to_thread(idle) for _ in range(options.runs)]
            for client in clients:
                client.cancel()
        return runs

    runs = asyncio.run(measure())
    own, postgres = (median(each) / options.seconds for each in zip(*runs, strict=True))
    print(f"{options.clients:,} idle clients: {own:.1%} of a core, and {postgres:.1%} in Postgres")


def moved_user(rig, caller):
    _, etag, plain = caller.ask(CONFIG_PATH, {"Accept-Encoding": "identity"})
    move = {"agent": AGENT, "user_id": uuid.uuid4().hex, "target_variant_id": f"{EXPERIMENT}/terse"}
    rig.api.post("/assignments", json=move).raise_for_status()
    delta, whole = caller.poll(etag)[2], caller.ask(CONFIG_PATH, {"If-None-Match": etag})[2]
    print(
        f"a moved user: {len(delta):,} bytes for a client, and {len(whole):,} for one of 0.1.0,"
        f" of the configuration's {len(plain):,}"
    )


def add_agents(rig, count):
    """Each has a default prompt of 4 KB, and every tenth an experiment."""
    rng, agents = random.Random(0), [f"agent-{number}" for number in range(count)]
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randint(2, 8))) for _ in range(5000)]

    def prose():
        return " ".join(rng.choices(words, k=700))

    prompts = [
        {"agent": agent, "name": "own", "content": prose(), "default": True} for agent in agents
    ]
    variants = [{"label": "a"}, {"label": "b", "params": {"temperature": 0}}]
    experiments = [
        {"id": agent, "agent": agent, "primary": "rating", "variants": variants}
        for agent in agents[::10]
    ]
    config = {"prompts": prompts, "experiments": experiments}
    rig.api.post("/config", json=config).raise_for_status()


def measure(stack, options):
    with new_rig(stack) as rig:
        key = rig.api.post("/keys", json={"name": "agent", "role": "ingest"}).json()["key"]
        with closing(Caller(rig, key)) as caller:
            print("\nOne agent")
            requests(rig, caller, options)
            add_agents(rig, _MORE_AGENTS)
            print(f"\n{_MORE_AGENTS} more agents")
            requests(rig, caller, options)
            moved_user(rig, caller)
        idle_clients(rig, key, options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=3000)
    parser.add_argument("--clients", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="splitjudge-bench-") as directory,
        local_stack(Path(directory), roles=(), open_kafka=True) as stack,
    ):
        measure(stack, options)
