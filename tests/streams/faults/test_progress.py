"""A role that has work and makes no progress says so, on /readyz, in a metric and to `doctor`."""

import re
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import httpx
import psutil
import psycopg
import pytest
from fastapi import FastAPI

from splitjudge.api.gate import Gate
from splitjudge.api.protocols import probes
from splitjudge.control.admin.callers import Caller
from splitjudge.streams.loops import Chore, Pulse
from splitjudge.streams.roles import _serve_probes
from splitjudge.telemetry.progress import PROGRESS, Stall
from tests.clocks import Stepped
from tests.local.waiting import is_gone
from tests.stack import eventually
from tests.streams.faults.test_setups import CONFIG, turns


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
            raise KeyError
        if clock.seconds == 60:
            raise EOFError

    with pytest.raises(EOFError):
        await Chore("chore", step, every=1, ends_on=(EOFError,)).run(clock)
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


def test_one_piece_that_keeps_failing_is_not_hidden_by_the_others(clock):
    def analyse(*broken):
        clock.seconds += 10
        for experiment in ("good", "bad"):
            with suppress(ZeroDivisionError), PROGRESS.attempt("verdicts", experiment):
                1 / (experiment not in broken)
        return PROGRESS.stalls()

    stall = Stall("verdicts", "bad", "ZeroDivisionError")
    assert [analyse("bad") for _ in range(5)] == [[], [], [], [stall], [stall]]
    assert analyse() == []


STALLS = "SELECT FROM processes, jsonb_to_recordset(stalls) stall (task text, cause text)"
FAULTS = """
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''a secret''; END';
    CREATE TRIGGER fault BEFORE INSERT ON feedback EXECUTE FUNCTION fail();
    CREATE TRIGGER fault BEFORE UPDATE ON retention EXECUTE FUNCTION fail();
    CREATE TRIGGER fault BEFORE DELETE ON outbox EXECUTE FUNCTION fail();
    CREATE TRIGGER fault BEFORE INSERT OR UPDATE OR DELETE ON traces EXECUTE FUNCTION fail();
    CREATE TRIGGER fault BEFORE UPDATE ON candidate_scores EXECUTE FUNCTION fail();
    CREATE TRIGGER fault BEFORE INSERT ON audit_log EXECUTE FUNCTION fail();
    CREATE TRIGGER fault BEFORE INSERT OR UPDATE ON results
        FOR EACH ROW WHEN (NEW.experiment = 'e') EXECUTE FUNCTION fail();
    CREATE TRIGGER fault BEFORE INSERT OR UPDATE OR DELETE ON panels EXECUTE FUNCTION fail();
    INSERT INTO outbox (topic, key, value) VALUES ('scores', 'k', '{}');
"""


def assert_stalled(role, *tasks):
    ready, metrics = (httpx.get(role.url + path).text for path in ("/readyz", "/metrics"))
    for task in tasks:
        assert task in ready.removeprefix("stalled: ").split(", ")
        assert f'splitjudge_stalled{{task="{task}"}} 1.0' in metrics
    return True


@pytest.mark.slow
def test_tasks_of_every_role_that_fail_or_hang_say_so_and_recover(new_stack, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import splitjudge.telemetry.progress as progress\nprogress.PATIENCE_SECONDS = 4\n"
        "from splitjudge.streams.loops import Chore\n"
        "Chore.__init__ = lambda *given, every, init=Chore.__init__, **named: (\n"
        "    init(*given, every=min(every, 1), **named))"
    )
    with new_stack(retention_days=30) as stack:
        start = partial(stack.start, variables={"PYTHONPATH": str(tmp_path)})
        judge, serve = start("judge", "serve")
        # The server answers the webhook with 401.
        (worker,) = start("worker", webhook_url=f"{stack.url}/hook")
        stack.apply(CONFIG)
        stack.send(*turns("a", 1), *turns("b", 3))
        eventually(lambda: assert_stalled(worker, "webhooks"))
        variants = [{"label": "a"}, {"label": "b"}]
        healthy = {"id": "healthy", "agent": "other", "primary": "rating", "variants": variants}
        stack.apply({"experiments": [healthy]})
        stack.sql(FAULTS)
        stack.send(*turns("a", 1, start=200))
        stack.produce("feedback", {"run_id": "r", "user_id": "u", "rating": 5})

        def change():
            body = {"metrics": [{"name": "resolved"}]}
            return stack.api.post("/config", json=body, headers={"Connection": "close"}).status_code

        def has_recovered():
            return judge.is_ready() and not stack.sql(f"{STALLS} WHERE task <> 'webhooks'")

        def doctor_names(*lines, **variables):
            assert change() == 500
            said = stack.cli("doctor", status=1, **variables).stdout
            assert "secret" not in said
            return all(line in " ".join(said.split()) for line in lines)

        tasks = "ingest", "retention", "outbox.scores", "old traces", "sampler", "verdicts"
        eventually(lambda: assert_stalled(worker, *tasks))
        metrics = httpx.get(f"{worker.url}/metrics").text
        # Each process counts its own retries.
        assert all(f'splitjudge_retries_total{{task="{each}"}}' in metrics for each in tasks[:-1])
        assert re.search("^splitjudge_analysis_failures_total [1-9]", metrics, re.MULTILINE)
        eventually(lambda: assert_stalled(judge, "calibrate"))
        eventually(lambda: change() == 500 and assert_stalled(serve, "routes"))
        assert [role.is_ready() for role in (worker, judge, serve)] == [False, False, True]
        named = *tasks[:-1], "verdicts (e)"
        lines = [f"worker FAILED {task} is stalled: it keeps failing with Raise" for task in named]
        lines += [
            "judge FAILED calibrate is stalled",
            "(e) is stalled: it keeps failing with status 401",
        ]
        eventually(lambda: doctor_names(*lines))
        remote = {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": stack.key}
        assert doctor_names(*lines, **remote, SPLITJUDGE_DATABASE_URL="")
        eventually(lambda: change() and stack.sql(f"{STALLS} WHERE role = 'serve'"))

        stack.sql("DROP FUNCTION fail CASCADE")
        assert change() == 200
        eventually(has_recovered)
        assert len(stack.sql("SELECT FROM feedback")) == 1

        with psycopg.connect(stack.variables["SPLITJUDGE_DATABASE_URL"]) as db:
            db.execute("LOCK runs, judgments")
            stack.produce("turns", {"run_id": "r", "user_id": "u", "agent": "a"})
            for role, task in ((worker, "ingest"), (judge, "judge")):
                eventually(partial(assert_stalled, role, task))
                eventually(partial(stack.sql, f"{STALLS} WHERE task = %s", task))
                assert httpx.get(f"{role.url}/healthz").status_code == 200
        eventually(has_recovered)


def test_a_workers_two_processes_end_together_and_share_its_connections(new_stack, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import splitjudge.telemetry.progress as progress\n"
        "progress.Progress.expect.__defaults__ = 3, ''\n"
        "import splitjudge.streams.roles as roles\nroles._STALLED_SECONDS = 3"
    )

    def start():
        (role,) = stack.start("worker", variables={"PYTHONPATH": str(tmp_path), "PGAPPNAME": "w"})
        parent = psutil.Process(role.process.pid)
        return role, parent, *parent.children()

    with new_stack(database_connections=4) as stack:
        role, parent, child = start()
        child.suspend()
        eventually(lambda: assert_stalled(role, "analysis"))
        eventually(lambda: httpx.get(f"{role.url}/healthz").status_code == 503)
        child.resume()
        eventually(role.is_ready)
        assert 2 <= len(stack.sql("SELECT FROM pg_stat_activity WHERE application_name = 'w'")) <= 4
        # As Ctrl-C and systemd do.
        child.terminate()
        parent.terminate()
        assert parent.wait(60) == 0 and is_gone(child)
        assert "crashed" not in role.log.read_text()

        role, parent, child = start()
        child.kill()
        assert parent.wait(60) == 1
        assert stack.sql(f"{STALLS} WHERE (task, cause) = ('exit', 'ChildProcessError')")

        role, parent, child = start()
        parent.kill()
        eventually(lambda: is_gone(child))
