"""The last events of a process that is stopped without running its exit handlers."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

# Nothing is sent unless it is flushed.
CLIENT = """
import os, signal, sys, time
from splitjudge.sdk import Client, sender
sender._LINGER_SECONDS = 600

def answer(number):
    with client.turn(agent="support", user_id=f"u{number}", run_id=number):
        pass
"""
POOL = """
import multiprocessing
client = Client()
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        pool.map(answer, range(10))
"""
WEB = """
import asyncio
client = Client()

async def app(scope, receive, send):
    print("asked", flush=True)
    await asyncio.sleep(0.5)
    answer(scope["path"][1:])
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body"})
"""
STOPPED = """
{before}
client = Client()
{after}
for number in range(10):
    answer(number)
os.system(f"kill {{os.getpid()}}")
time.sleep(0.2)
print("lives on", flush=True)
"""
OWN_HANDLER = "signal.signal(signal.SIGTERM, lambda *_: {})"
RAISES_AGAIN = "(signal.signal(15, signal.SIG_DFL), os.kill(os.getpid(), 15))"
PASSES_ON = "earlier = signal.signal(signal.SIGTERM, lambda *given: earlier(*given))"


@pytest.fixture
def start(server, tmp_path):
    started = []

    def run(source, *arguments, **options):
        (tmp_path / "agent.py").write_text(CLIENT + source)
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"SPLITJUDGE_URL": server.url},
            stdout=subprocess.PIPE,
            text=True,
            **options,
        )
        started.append(process)
        return process

    yield run
    for process in started:
        with process:
            process.kill()


def runs(server):
    return sorted(int(each["run_id"]) for each in server.events)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_that_its_block_ends(server, start, method):
    assert start(POOL, "agent.py", method).wait(120) == 0
    assert runs(server) == list(range(10))


def test_uvicorn_that_is_stopped_while_it_answers(server, start):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(10) as pool:
        options = ("--fd", str(listener.fileno()), "--lifespan", "off", "--no-access-log")
        web = start(WEB, "-m", "uvicorn", "agent:app", *options, pass_fds=[listener.fileno()])
        with httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}") as http:
            answers = pool.map(lambda n: http.get(f"/{n}", timeout=120).status_code, range(10))
            assert [web.stdout.readline() for _ in range(10)] == ["asked\n"] * 10
            web.terminate()
            assert list(answers) == [200] * 10
    assert web.wait(120) == -signal.SIGTERM
    assert runs(server) == list(range(10))


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("", "", -signal.SIGTERM),
        (OWN_HANDLER.format("os._exit(3)"), "", 3),
        (OWN_HANDLER.format(RAISES_AGAIN), "", -signal.SIGTERM),
        (OWN_HANDLER.format("None"), "", 0),
        ("", PASSES_ON, 0),
    ],
    ids=["no handler", "exits at once", "raises it again", "lives on", "passes it on"],
)
def test_the_applications_handler_decides_how_it_ends(server, start, before, after, status):
    process = start(STOPPED.format(before=before, after=after), "agent.py")
    assert process.wait(120) == status
    assert process.stdout.read() == ("" if status else "lives on\n")
    assert runs(server) == list(range(10))


ENDS_WHILE_PARSING = """
import threading, pydantic
from splitjudge.sdk import server
parsing = threading.Event()

class Slow(server.ServingConfig):
    @pydantic.model_validator(mode="after")
    def wait(self):
        parsing.set()
        time.sleep(0.2)
        return self

class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.5)

server.ServingConfig, sys.lingering = Slow, Lingering()
with Client():
    parsing.wait()
"""


def test_a_process_that_ends_while_an_answer_is_parsed_does_not_abort(start):
    assert start(ENDS_WHILE_PARSING, "agent.py").wait(30) == 0
