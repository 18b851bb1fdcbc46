"""Retention goes by Postgres's clock, and some tables are trimmed with no setting."""

from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.admin.erasure import erase_user
from splitjudge.control.experiments.changes import get_experiment
from splitjudge.schemas.events import ScoreReported
from splitjudge.schemas.results.judgments import Judgment
from splitjudge.schemas.settings import Settings
from splitjudge.schemas.topics import FEEDBACK
from splitjudge.sinks.analysis.recent import freshness
from splitjudge.sinks.config.configuration import read_snapshot
from splitjudge.sinks.database import value
from splitjudge.sinks.events.dead_letters import DeadLetter, store_dead_letters
from splitjudge.sinks.events.offsets import begin_batch
from splitjudge.sinks.judgments import queue
from splitjudge.sinks.totals.aggregates import publish_aggregates
from splitjudge.sinks.totals.trends import read_trends
from splitjudge.streams.ingest.admission import admit
from splitjudge.streams.upkeep import Upkeep
from tests.control.verdicts.conftest import Trial


@pytest.fixture
def trial(database):
    return Trial(database)


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


async def purge(trial, **limits):
    upkeep = Upkeep(trial.database, Settings(**limits), None, None)
    while await upkeep.purge():
        pass


async def admitted(trial, turns, **limits):
    async with trial.database.transaction() as db:
        standing, snapshot = await begin_batch(db, "group", "topic"), await read_snapshot(db)
        return (await admit(db, turns, standing, snapshot, Settings(**limits)))[0]


@pytest.mark.parametrize("limits", [{}, {"retention_days": 30}])
async def test_a_horizon_in_the_future_drops_nothing_and_is_taken_back(trial, limits):
    await trial.sql(
        "UPDATE retention SET rows_before = now() + '30 days',"
        " text_before = now() + '50 days', blanked_before = now() + '50 days'"
    )
    await trial.store(await admitted(trial, [trial.turn("a", 0, input="Text.")], **limits))
    await purge(trial, **limits)
    assert await trial.sql("SELECT input FROM analytics.runs") == [{"input": "Text."}]
    assert await trial.sql("SELECT FROM retention WHERE greatest(rows_before, text_before) < now()")


async def test_after_such_a_purge_a_replay_counts_nothing_twice_and_misses_nothing(trial):
    purged, dropped = (trial.turn("a", 0, time=ago(hours=n), input="Text.") for n in (2, 1))
    await trial.store([purged])
    await trial.sql("DELETE FROM runs; UPDATE retention SET rows_before = now() + '30 days'")
    await purge(trial, retention_days=30)
    assert await admitted(trial, [purged, dropped]) == [dropped]


async def test_a_judgment_that_ends_after_its_runs_text_was_purged_keeps_no_quote(trial):
    await trial.store([trial.turn("a", 0, run_id="r", time=ago(days=2), input="Text.")])
    await trial.call(queue.enqueue, [queue.Wanted("r", "rubric", None, "m")], requested=True)
    (job,) = await trial.call(queue.lease, True, 1)
    await purge(trial, text_retention_days=1)
    own = trial.turn(None, "a0", kind="eval-judge", input="Text.")
    await trial.call(queue.finish, [queue.Finished(job, Judgment("failed", "Text."), "m", own)])
    assert await trial.sql("SELECT reason FROM judgments") == [{"reason": "its reason was purged"}]
    assert await trial.sql("SELECT input FROM analytics.runs") == [{"input": None}] * 2


async def test_old_minutes_give_way_to_their_hours_and_the_totals_stay_exact(trial):
    hour = ago(days=20).replace(minute=0, second=0, microsecond=0)
    times = [hour + timedelta(minutes=n) for n in range(120)] + [ago(minutes=n) for n in (2, 4)]
    turns = [trial.turn("a", 0, time=time, metrics={"quality": 3}) for time in times]
    await trial.store(turns)
    await purge(trial)
    old = "SELECT FROM buckets WHERE width = 60 AND to_timestamp(start) < now() - interval '1 day'"
    assert await trial.sql(old) == []
    await trial.store([trial.turn("a", 0, time=hour, metrics={"quality": 3})])
    late = ScoreReported(run_id=turns[0].run_id, metric="quality", value=4, time=ago(days=0))
    await trial.store([late], FEEDBACK)
    for _ in range(2):
        found = await trial.sql(
            "SELECT seconds, count, total FROM analytics.minutes"
            " WHERE metric = 'quality' ORDER BY minute"
        )
        sums = [tuple(each.values()) for each in found]
        assert sums == [(3600, 61, 184), (3600, 60, 180), (60, 1, 3), (60, 1, 3)]
        await purge(trial)


async def test_hours_become_days_after_400_and_a_late_turn_joins_its_day(trial):
    day = ago(days=402).replace(hour=0, minute=0, second=0, microsecond=0)
    for hours in (range(48), [5]):
        await trial.store(trial.turn("a", 0, time=day + timedelta(hours=n)) for n in hours)
        await purge(trial)
    query = (
        "SELECT seconds, count FROM analytics.minutes WHERE metric = 'error_rate' ORDER BY minute"
    )
    assert [tuple(each.values()) for each in await trial.sql(query)] == [(86_400, 25), (86_400, 24)]
    trends, _ = await trial.call(read_trends, "bot", ["error_rate"], day, ago(days=0))
    assert [each.count for each in trends["error_rate"]] == [25, 24]


async def test_a_new_experiment_does_not_read_its_agents_past_buckets(trial):
    await trial.sql(
        "INSERT INTO buckets SELECT width, 'bot', n * width, 'past', 'a', 'error_rate', 1, 0"
        " FROM generate_series(1, 5000) n, unnest(ARRAY[60, 3600]) width; ANALYZE buckets"
    )
    await trial.launch()
    read = """
        SELECT seq_tup_read + idx_tup_fetch + pg_stat_get_xact_tuples_returned(
            'buckets_pkey'::regclass
        ) FROM pg_stat_xact_user_tables WHERE relname = 'buckets'
    """
    async with trial.database.transaction() as db:
        before = await value(db, read)
        await freshness(db, await get_experiment(db, "e"))
        assert await value(db, read) - before < 100


async def test_dead_letters_go_after_thirty_days(trial):
    letters = [DeadLetter("t", 0, days, ago(days=0), "bad", 1, b"x") for days in (29, 31)]
    await trial.call(store_dead_letters, letters)
    await trial.sql("""UPDATE dead_letters SET time = now() - "offset" * interval '1 day'""")
    await purge(trial)
    assert await trial.sql('SELECT "offset" FROM dead_letters') == [{"offset": 29}]


async def test_a_window_that_has_emptied_is_told_once_and_then_forgotten(trial):
    await trial.store([trial.turn("a", 0)])
    for days in (0, -2, -3):
        await trial.call(publish_aggregates, "bot", ago(days=days))
    told = await trial.sql("SELECT value::json->'runs' AS runs FROM outbox ORDER BY id")
    assert [each["runs"] for each in told] == [1, 1, 1, 0, 0, 0]
    assert await trial.sql("SELECT FROM published_aggregates") == []


async def test_a_segment_value_leaves_past_decisions_with_the_last_user_who_has_it(trial):
    await trial.launch(segments=["team"])
    tags = {"alone": "own", "one": "shared", "two": "shared"}
    await trial.store(trial.turn("a", user, tags={"team": team}) for user, team in tags.items())
    await trial.results()
    for user, left in (("alone", ["shared"]), ("one", ["shared"]), ("two", [])):
        await erase_user(trial.database, "test", user)
        copies = await trial.sql(
            "SELECT body FROM results UNION ALL SELECT body FROM announcements"
            " UNION ALL SELECT value::json FROM outbox WHERE topic = 'verdicts'"
        )
        values = [{each["value"] for each in copy["body"]["segments"]} for copy in copies]
        assert [sorted(each - {"[removed]"}) for each in values] == [left] * 3
