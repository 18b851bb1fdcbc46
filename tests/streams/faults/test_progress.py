"""A role that has work and makes no progress says so, on /readyz and in a metric."""

from types import SimpleNamespace

import httpx
import psycopg
import pytest
from fastapi import FastAPI

from splitjudge.api.gate import Gate
from splitjudge.api.protocols import probes
from splitjudge.control.admin.keys import Caller
from splitjudge.streams.loops import Pulse, repeat
from splitjudge.streams.roles import _serve_probes
from splitjudge.telemetry.progress import PROGRESS
from tests.clocks import Stepped
from tests.stack import eventually


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(PROGRESS, "_clock", stepped := Stepped())
    monkeypatch.setattr(PROGRESS, "_waits", {})
    return stepped


async def test_a_task_that_keeps_failing_is_stalled_until_it_succeeds(clock):
    pulse, seen = Pulse(), {}
    _serve_probes("127.0.0.1", 0, pulse)
    pulse()

    async def step():
        if clock.seconds in (20, 40, 60):
            url = f"http://127.0.0.1:{pulse.port}"
            ready, metrics = (httpx.get(url + path) for path in ("/readyz", "/metrics"))
            flagged = 'splitjudge_stalled{task="chore"} 1.0' in metrics.text
            seen[clock.seconds] = ready.status_code, ready.text, flagged
        if clock.seconds < 50:
            raise psycopg.OperationalError
        if clock.seconds == 60:
            raise EOFError

    with pytest.raises(EOFError):
        await repeat("chore", 1, step, clock)
    assert seen == {
        20: (200, "ok", False),
        40: (503, "stalled: chore", True),
        60: (200, "ok", False),
    }


async def test_a_server_is_stalled_while_every_request_fails(clock):
    app = FastAPI()
    app.state.services = SimpleNamespace(keyring=None)
    app.include_router(probes.router)
    app.add_middleware(Gate, trusted=Caller("test", "admin"))

    @app.get("/api/eval/work")
    async def work(fails: bool):
        if fails:
            raise psycopg.OperationalError

    async def ready_after(*failures):
        for fails in failures:
            clock.seconds += 10
            await client.get("/api/eval/work", params={"fails": fails})
        return (await client.get("/readyz")).status_code

    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://t") as client:
        assert await ready_after(True, True, True, False, True, True) == 200
        assert await ready_after(True, True) == 503
        # Once it is out of rotation nothing can succeed, so it has to come back by itself.
        clock.seconds += 30
        assert await ready_after() == 200


@pytest.mark.slow
def test_a_worker_and_a_judge_that_wait_on_a_lock_say_so(new_stack, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import splitjudge.telemetry.progress as progress\nprogress.PATIENCE_SECONDS = 2"
    )
    with new_stack() as stack:
        worker, judge = stack.start("worker", "judge", variables={"PYTHONPATH": str(tmp_path)})
        with psycopg.connect(stack.variables["SPLITJUDGE_DATABASE_URL"]) as db:
            db.execute("LOCK runs, judgments")
            stack.produce("turns", {"run_id": "r", "user_id": "u", "agent": "a"})
            for role, task in ((worker, "ingest"), (judge, "judge")):
                line = f'splitjudge_stalled{{task="{task}"}} 1.0'
                eventually(lambda: line in httpx.get(f"{role.url}/metrics").text)  # noqa: B023
                assert httpx.get(f"{role.url}/readyz").status_code == 503
                assert httpx.get(f"{role.url}/healthz").status_code == 200
        eventually(lambda: worker.is_ready() and judge.is_ready())
