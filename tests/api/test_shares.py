"""No slow reader or heavy route takes what prompts, rollbacks and key checks need."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psycopg
import pytest

from tests.stack import eventually, unique

USERS = 6000
BUSY = """
    SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
        AND backend_type = 'client backend' AND xact_start < now() - interval '1 s'
"""


@pytest.fixture(scope="module")
def served(new_stack):
    with new_stack("worker", "serve") as stack:
        variants = [{"label": "a"}, {"label": "b"}]
        stack.apply(
            {
                "experiments": [
                    {"id": "e", "agent": "bot", "primary": "rating", "variants": variants}
                ]
            }
        )
        # The file must be larger than the sockets' buffers.
        named = {"agent": "bot", "experiment": "e", "variant": "a"}
        turns = [named | {"run_id": n, "user_id": f"{n}{'😀' * 250}"} for n in range(USERS)]
        stack.produce("turns", *turns)
        stack.drain()
        stack.roles["worker"].stop()
        yield stack


def new_key(stack, role):
    name = unique("key")
    return name, stack.client(stack.cli("keys", "create", name, "--role", role).stdout.split()[-1])


def revoke(stack, name):
    stack.sql("UPDATE keys SET revoked_at = now() WHERE name = %s", name)


def assert_serves(stack, name, agent):
    asked = {"agent": "bot", "user_id": unique("user")}
    assert agent.post("/assignments/resolve", json=asked).status_code == 200
    assert agent.get("/config").status_code == 200
    stack.apply({"metrics": [{"name": unique("metric").replace("-", "_")}]})
    revoke(stack, name)
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda _: agent.post("/events", json=[]).status_code, range(16))
        assert set(answers) == {401}


@contextmanager
def paused_download(stack):
    with socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        reader.settimeout(60)
        reader.connect(("127.0.0.1", stack.roles["serve"].port))
        reader.sendall(
            "GET /api/eval/export/users?experiment=e HTTP/1.1\r\n"
            f"Host: test\r\nAuthorization: Bearer {stack.key}\r\n\r\n".encode()
        )
        head = b""
        while b"user_id" not in head:
            head += reader.recv(1000) or pytest.fail("it was cut off")
        yield


@pytest.mark.slow
def test_paused_downloads_hold_no_connection(served):
    with ExitStack() as downloads:
        for _ in range(8):
            downloads.enter_context(paused_download(served))
        assert_serves(served, *new_key(served, "ingest"))
        eventually(lambda: not served.sql(BUSY))
        assert len(served.api.get("/export/users?experiment=e").text.splitlines()) >= USERS


@pytest.mark.slow
def test_heavy_routes_leave_connections_to_the_urgent_ones(served):
    key = new_key(served, "ingest")
    url = served.variables["SPLITJUDGE_DATABASE_URL"]
    with ThreadPoolExecutor(12) as pool, psycopg.connect(url) as db:
        db.execute("LOCK reports")
        heavy = [pool.submit(served.api.get, "/reports") for _ in range(12)]
        eventually(lambda: len(served.sql(f"{BUSY} AND wait_event_type = 'Lock'")) >= 4)
        assert_serves(served, *key)
        assert not any(each.done() for each in heavy)


@pytest.mark.slow
def test_a_key_that_cannot_be_checked_sends_events_and_reads_nothing(served):
    name, agent = new_key(served, "ingest")
    assert agent.get("/config").status_code == 200
    url = served.variables["SPLITJUDGE_DATABASE_URL"]
    with ThreadPoolExecutor(1) as pool, psycopg.connect(url) as db:
        db.execute("LOCK keys")
        db.execute("UPDATE keys SET revoked_at = now() WHERE name = %s", [name])
        reading = pool.submit(agent.get, "/config")
        assert agent.post("/events", json=[]).status_code == 202
    assert reading.result().status_code == 401
    assert agent.post("/events", json=[]).status_code == 401
