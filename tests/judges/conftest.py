import pytest

from splitjudge.judges import asker
from splitjudge.judges.judge import Judge
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.database import open_database
from splitjudge.streams import reporter
from splitjudge.streams.judge import lanes, pauses, process
from tests.model_server import ModelServer

from .rig import Rig


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(asker, "_FIRST_WAIT_SECONDS", 0.001)
    for module in (process, lanes):
        monkeypatch.setattr(module, "IDLE_SECONDS", 0.02)
    for module in (process, reporter):
        monkeypatch.setattr(module, "HEARTBEAT_SECONDS", 0.05)
    monkeypatch.setattr(pauses, "_LONGEST_WAIT_SECONDS", 0.1)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def judge(server):
    async with Judge(Settings(**server.settings(), judge_attempts=3)) as judge:
        yield judge


@pytest.fixture
async def rig(server, new_environment):
    with new_environment(kafka=False, tables=True) as variables:
        url = variables["SPLITJUDGE_DATABASE_URL"]
        settings = Settings(**server.settings(), database_url=url, judge_attempts=2)
        async with open_database(settings) as database:
            yield Rig(database, settings)
