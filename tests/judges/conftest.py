import pytest

from splitjudge.judges import asking
from splitjudge.judges.judge import Judge
from splitjudge.schemas.settings import Settings
from tests.model_server import ModelServer


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(asking, "_FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def judge(server):
    async with Judge(Settings(**server.settings(), judge_attempts=3)) as judge:
        yield judge
