"""What fires an alert and what must not, on real Postgres."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from splitjudge.control.monitors.changes import changes_of
from splitjudge.schemas.durations import DAY, HOUR, WEEK
from splitjudge.schemas.errors import Refusal
from splitjudge.sinks.config.configuration import read_snapshot
from splitjudge.sinks.events.erasure import after_the_runs
from splitjudge.sinks.events.retention import close_before
from splitjudge.sinks.monitors.alerts import purge_monitors
from splitjudge.sinks.totals.trends import read_trends

FALLEN, BACK = ("rating", "worse", "firing"), ("rating", "worse", "resolved")


async def test_one_user_another_environment_and_the_judges_own_runs_fire_nothing(bot):
    await bot.with_a_past()
    await bot.send(20, HOUR, rating=3.9)
    await bot.send(300, 600, rating=1, errors=1, user_id="heavy")
    await bot.send(100, 600, rating=1, errors=1, environment="staging")
    await bot.send(100, 600, errors=1, kind="eval-judge")
    assert await bot.states() == []


async def test_a_content_heavy_user_hides_no_fall_and_turns_without_a_user_count_apart(bot):
    await bot.with_a_past()
    await bot.send(600, 600, rating=5, user_id="heavy")
    await bot.send(30, 600, rating=2, user_id="anonymous")
    assert await bot.states() == [FALLEN]


@pytest.mark.parametrize(("entry", "kind"), [({}, "worse"), ({"above": 0.2}, "bound")])
async def test_users_who_fill_a_sample_hide_nobodys_errors(bot, entry, kind):
    await bot.apply(monitors=[{"agent": "bot", "metric": "error_rate"} | entry])
    await bot.with_a_past()
    await bot.send(40, 900, 600, errors=1)
    await bot.send(600, 600, 500, user_id="heavy too")
    await bot.send(5001, 500, user_id="heavy")
    assert ("error_rate", kind, "firing") in await bot.states()


async def test_an_agent_whose_turns_all_have_one_user_id_is_watched_too(bot):
    await bot.with_a_past(user_id="service")
    await bot.send(30, 600, rating=2, user_id="service")
    assert await bot.states() == [FALLEN]


async def test_a_daily_dip_is_usual_but_not_at_another_hour(bot):
    for day in (4, 3, 2, 1):
        await bot.send(120, day * DAY + 2 * HOUR, day * DAY - HOUR, rating=2.8)
        await bot.send(240, day * DAY - HOUR, (day - 1) * DAY + 2 * HOUR, rating=4)
    await bot.send(60, HOUR / 2, rating=2.8)
    assert await bot.states() == []
    await bot.send(60, -6 * HOUR + 600, -6 * HOUR, rating=2.8)
    assert await bot.states(later=6 * HOUR) == [FALLEN]


async def test_an_alert_names_this_agents_changes_and_no_others(bot):
    await bot.with_a_past()
    prompts = [
        {"agent": agent, "name": name, "content": "Hi.", "default": True}
        for agent, name in (("bot", "terse"), ("bot/other", "secret"))
    ]
    cohort = [{"label": "a"}, {"label": "b", "prompts": {"bot": "terse", "bot/other": "secret"}}]
    shared = {"id": "secret-test", "agent": "bot", "primary": "rating", "variants": cohort}
    await bot.apply(prompts=prompts, experiments=[shared])
    await bot.send(40, 600, rating=2, model="new-model")
    [alert] = await bot.look()
    assert abs(alert.since.timestamp() - (time.time() - 600)) < HOUR
    for words in ("bot: rating fell from 3.9", "model new-model was", "prompt became terse v1"):
        assert words in alert.text
    assert "an experiment with other agents was started" in alert.text
    assert "secret" not in alert.text and "user-" not in alert.model_dump_json()
    assert "old-model" not in str(
        await bot.call(changes_of, await bot.call(read_snapshot), "bot", datetime(2020, 1, 1))
    )


async def test_a_name_that_only_one_user_has_is_in_no_alert_and_goes_with_them(bot):
    await bot.with_a_past()
    await bot.send(30, 600, rating=2)
    await bot.send(1, 300, 300, user_id="ann", model="tuned-for-ann")
    [alert] = await bot.look()
    assert "the model of one user was first seen" in alert.text
    async with bot.database.transaction() as db:
        for statement in await after_the_runs(db):
            await db.execute(statement, {"user": "ann"})
    assert await bot.sql("SELECT name FROM sightings") == [{"name": "old-model"}]


async def test_a_third_alert_in_a_day_stays_and_a_week_makes_a_fall_usual(bot):
    await bot.with_a_past()
    for number in range(3):
        await bot.send(30, 3000 - 800 * number, 2600 - 800 * number, rating=2)
        assert await bot.states() == [FALLEN, *[BACK] * number]
        await bot.send(60, 2600 - 800 * number, 2200 - 800 * number, rating=4.2)
        await bot.look()
    assert await bot.states() == [FALLEN, BACK, BACK]

    await bot.send(300, 0, -WEEK - 60, rating=2)
    newest, *_ = await bot.look(later=WEEK + 60)
    assert (newest.state, newest.accepted) == ("resolved", True)
    assert "has not recovered" in newest.text
    assert await bot.states(later=WEEK + 60) == [BACK] * 3


async def test_traffic_that_stops_is_an_alert_unless_the_workers_are_behind(bot):
    await bot.with_a_past(until=4 * HOUR)
    assert await bot.states(behind=4 * HOUR) == await bot.states(later=20, behind=4 * HOUR) == []
    assert await bot.states() == []
    [alert] = await bot.look(later=20)
    assert (alert.metric, alert.kind) == ("turns", "stopped") and "no turn has come" in alert.text
    await bot.send(1, 0, rating=4)
    assert await bot.states() == [("turns", "stopped", "resolved")]


async def test_a_night_without_traffic_is_no_alert(bot):
    for day in range(3):
        await bot.send(200, day * DAY + 20 * HOUR, day * DAY + 8 * HOUR, rating=4)
    assert await bot.states() == await bot.states(later=20) == []


async def test_turns_that_are_sent_every_night_are_not_missed_by_day(bot):
    await bot.with_a_past(until=8 * HOUR)
    last_upload = "now() - interval '8 hours'"
    await bot.sql(f"UPDATE runs SET written_at = date_bin('1 day', time, {last_upload}) + '1 day'")
    assert await bot.states() == await bot.states(later=20) == []


async def test_a_weekend_is_known_when_last_weeks_runs_are_purged(bot):
    await bot.send(100, 9 * DAY, WEEK + 4 * HOUR)
    await bot.with_a_past(until=4 * HOUR)
    await bot.look()
    await bot.call(close_before, datetime.now(UTC) - timedelta(days=5))
    assert await bot.states() == await bot.states(later=20) == []


async def test_scores_that_stop_are_an_alert_until_their_monitor_is_turned_off(bot):
    await bot.with_a_past(until=4 * HOUR)
    await bot.send(50, 4 * HOUR)
    await bot.look()
    assert await bot.states(later=20) == [("rating", "stopped", "firing")]
    await bot.apply(monitors=[{"agent": "bot", "metric": "rating", "enabled": False}])
    [alert] = await bot.look()
    assert alert.state == "resolved" and "no longer watched" in alert.text


async def test_a_conversation_is_not_missed_until_it_could_have_ended(bot):
    policy = {"agent": "bot", "evaluators": ["conversation"]}
    await bot.with_a_past(until=4 * HOUR)
    await bot.send(50, 4 * HOUR)
    for table in ("scores", "buckets"):
        await bot.sql(f"UPDATE {table} SET metric = 'conversation' WHERE metric = 'rating'")
    for idle, states in (("PT6H", []), ("PT30M", [("conversation", "stopped", "firing")])):
        await bot.apply(judging=[policy | {"idle": idle}])
        await bot.look()
        assert await bot.states(later=20) == states


async def test_a_bound_needs_no_past_and_a_window_without_values_is_no_recovery(bot):
    await bot.apply(monitors=[{"agent": "bot", "metric": "rating", "below": 3.5, "window": 600}])
    await bot.send(50, 3000, 1000, rating=1)
    await bot.send(2, 300, rating=1)
    assert await bot.states() == []
    await bot.send(20, 300, rating=4.5)
    await bot.send(200, 300, rating=1, user_id="heavy")
    assert await bot.states() == []
    await bot.send(40, 200, rating=2)
    [alert] = await bot.look()
    assert "below its bound of 3.5" in alert.text
    assert await bot.states(later=800) == [("rating", "bound", "firing")]
    await bot.send(20, -700, -800, rating=4.5)
    assert await bot.states(later=800) == [("rating", "bound", "resolved")]


async def test_latency_and_an_own_metric_are_watched_only_with_an_entry(bot):
    await bot.with_a_past(metrics={"waste": 0})
    await bot.send(30, 600, rating=4, latency_ms=2000, metrics={"waste": 1})
    assert await bot.states() == []
    monitors = [{"agent": "bot", "metric": metric} for metric in ("latency_ms", "waste")]
    await bot.apply(metrics=[{"name": "waste", "better": "lower"}], monitors=monitors)
    assert await bot.states() == [("latency_ms", "worse", "firing"), ("waste", "worse", "firing")]


async def test_a_fall_is_seen_behind_more_unjudged_turns_than_a_sample_holds(bot):
    await bot.with_a_past()
    await bot.send(40, 900, 600, rating=2)
    await bot.send(5200, 600)
    assert await bot.states() == [FALLEN]


async def test_retention_takes_resolved_alerts_and_names_and_leaves_the_baseline(bot):
    await bot.with_a_past()
    await bot.send(30, 3000, 2000, rating=2)
    await bot.look()
    await bot.send(60, 2000, 1000, rating=4.2)
    assert await bot.states() == [BACK]
    await bot.call(close_before, datetime.now(UTC))
    await bot.call(purge_monitors)
    await bot.sql("DELETE FROM runs")
    assert await bot.sql("SELECT FROM announcements UNION ALL SELECT FROM sightings") == []
    await bot.send(30, -1, -30, rating=2)
    assert await bot.states() == [FALLEN]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"metric": "rubrik"}, "not declared"),
        ({"metric": "error_rate", "above": 20}, "from 0 to 1"),
        ({"metric": "rating", "below": 4, "above": 3}, "less than above"),
        ({"metric": "turns", "below": 5}, "takes no bound"),
    ],
)
async def test_an_entry_that_could_not_work_is_refused(bot, entry, reason):
    with pytest.raises((Refusal, ValidationError), match=reason):
        await bot.apply(monitors=[{"agent": "bot"} | entry])


async def test_a_trend_counts_each_value_once_at_any_step(bot):
    await bot.send(100, 20 * DAY, 2 * DAY, latency_ms=100)
    await bot.send(50, 20 * HOUR, 3 * HOUR, latency_ms=200)
    await bot.send(10, 3000, latency_ms=300)
    await bot.send(7, 3000, latency_ms=9, environment="staging")
    now = datetime.now(UTC)
    for hours, count, total in ((1, 10, 3000), (24, 60, 13_000), (720, 160, 23_000)):
        since = now - timedelta(hours=hours)
        trends, step = await bot.call(read_trends, "bot", ["latency_ms"], since, now)
        points = trends["latency_ms"]
        assert sum(each.count for each in points) == count
        assert sum(each.count * each.mean for each in points) == pytest.approx(total)
        assert step == {1: 60, 24: 300, 720: 21_600}[hours]
