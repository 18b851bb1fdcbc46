"""Each filter finds just its runs."""

from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.api.routes.runs import read_page
from splitjudge.schemas.events import FeedbackSubmitted, ScoreReported
from splitjudge.schemas.results.runs import RunFilter
from splitjudge.schemas.topics import FEEDBACK
from splitjudge.sinks.database import value
from splitjudge.sinks.runs.search import find_runs

START = datetime(2026, 1, 1, tzinfo=UTC)
RUNS = {
    "plain": {"input": "100 apples", "latency_ms": 10, "metrics": {"m": 1}},
    "percent": {
        "output": "It is 100% A_B\\c",
        "thread_id": "t",
        "tags": {"a:b": "c", "plan": "pro"},
    },
    "failed": {
        "status": "error",
        "latency_ms": 900,
        "tags": {"plan": "pro:x"},
        "metrics": {"m": 1},
    },
    "of-b": {"variant": "b", "user_id": "ünï", "input": "Größe", "tags": {"plan": "pro"}},
    "outside": {"experiment": None, "variant": None},
    "no-variant": {"variant": None},
    "elsewhere": {"agent": "other", "thread_id": "t"},
}
FILTERS = [
    ({"agent": "bot", "experiment": "e", "variant": "e/b"}, {"of-b"}),
    ({"experiment": "e"}, set(RUNS) - {"outside"}),
    ({"user_id": "ünï"}, {"of-b"}),
    ({"thread_id": "t"}, {"percent", "elsewhere"}),
    *(
        ({"agent": "bot", **wanted}, found)
        for wanted, found in [
            ({"status": "error", "variant": "", "tag": [""]}, {"failed"}),
            ({"tag": ["plan:pro"]}, {"percent", "of-b"}),
            ({"tag": ["plan:pro", "a:b:c"]}, {"percent"}),
            ({"tag": ["plan:pro:x"]}, {"failed"}),
            ({"metric": "latency_ms", "min": 900}, {"failed"}),
            ({"metric": "error_rate", "min": 1}, {"failed"}),
            ({"metric": "rating", "max": 1}, {"plain"}),
            ({"metric": "m", "max": 1}, {"plain"}),
            ({"metric": "m", "min": 2}, {"failed"}),
            ({"since": "2026-01-02", "until": "2026-01-04"}, {"percent", "failed"}),
            ({"q": "100"}, {"plain", "percent"}),
            ({"q": "100%"}, {"percent"}),
            ({"q": "a_b\\"}, {"percent"}),
            ({"q": "1_0"}, set()),
            ({"q": "GRÖße"}, {"of-b"}),
        ]
    ),
]


async def test_each_filter_finds_its_runs_page_by_page(trial):
    await trial.store(
        trial.turn("a", n, run_id=id, time=START + timedelta(days=n)).model_copy(update=fields)
        for n, (id, fields) in enumerate(RUNS.items())
    )
    feedback = [
        FeedbackSubmitted(run_id="plain", user_id="a0", rating="down", time=START),
        FeedbackSubmitted(run_id="percent", user_id="a1", rating="none", time=START),
        ScoreReported(run_id="failed", metric="m", value=5, time=START),
    ]
    await trial.store(feedback, FEEDBACK)
    for wanted, expected in FILTERS:
        found, cursor = [], ""
        while cursor is not None:
            page = await trial.call(read_page, RunFilter(**wanted), cursor or None, 2)
            found, cursor = [*found, *(run["run_id"] for run in page.runs)], page.next_cursor
        assert found == [id for id in reversed(RUNS) if id in expected], wanted


@pytest.mark.parametrize("wanted", [{"min": 1}, {"tag": ["plan"]}, {"status": "bad"}])
def test_a_filter_that_cannot_be_applied_is_refused(wanted):
    with pytest.raises(ValueError, match="|".join(wanted)):
        RunFilter(**wanted)


@pytest.mark.parametrize("size", [100, 2000])
@pytest.mark.parametrize("wanted", [{}, {"metric": "steps", "min": 1}], ids=["all", "own number"])
async def test_a_page_reads_only_its_own_runs_and_none_twice(trial, wanted, size):
    await trial.store(trial.turn("a", n, metrics={"steps": 2}) for n in range(2000))
    await trial.sql("ANALYZE runs")
    read = (
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'runs'"
    )
    async with trial.database.transaction() as db:
        before = await value(db, read)
        assert len(await find_runs(db, RunFilter(agent="bot", **wanted), None, size)) == size
        assert await value(db, read) - before < size + 100
