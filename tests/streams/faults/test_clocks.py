"""A worker on a machine whose clock is wrong."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.stack import eventually

pytestmark = pytest.mark.slow


def turn(run_id, days_ago):
    time = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
    return {"run_id": run_id, "user_id": "u", "agent": "bot", "input": "Text.", "time": time}


def test_two_months_ahead_it_deletes_and_drops_only_what_has_expired(new_stack):
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    ahead = {"LD_PRELOAD": str(library), "FAKETIME": "+60d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    with new_stack("worker") as stack:

        def texts():
            found = stack.sql("SELECT run_id, input FROM analytics.runs")
            return {each["run_id"]: each["input"] for each in found}

        stack.produce("turns", turn("new", 1), turn("older", 8), turn("oldest", 31))
        stack.drain()
        stack.roles["worker"].stop()
        stack.start("worker", variables=ahead, retention_days=30, text_retention_days=7)
        eventually(lambda: texts() == {"new": "Text.", "older": None})
        stack.produce("turns", turn("later", 0))
        eventually(lambda: texts() == {"new": "Text.", "older": None, "later": "Text."})
