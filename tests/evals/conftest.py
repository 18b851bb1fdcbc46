import sys

import pytest

from tests.model_server import ModelServer


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    """The cache, and a target's folder on the import path, go with the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def judge(monkeypatch):
    with ModelServer() as server:
        for name, value in (server.env() | {"SPLITJUDGE_JUDGE_ATTEMPTS": "1"}).items():
            monkeypatch.setenv(name, value)
        yield server
