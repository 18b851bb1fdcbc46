"""Shadows: the challengers answer some users' turns again, unseen."""

from splitjudge.schemas.events import FeedbackSubmitted
from splitjudge.schemas.topics import FEEDBACK
from splitjudge.sinks.judgments.context import read_samples


def shadow(trial, live, variant="b", **fields):
    return trial.turn(variant, live.user_id, shadow_of=live.run_id, **fields)


async def test_a_shadow_enters_nothing_that_is_live(trial):
    await trial.launch()
    said = {"thread_id": "t", "input": "Open?", "cost_usd": 1, "metrics": {"quality": 1}}
    live = trial.turn("a", "u", output="Yes.", message_id="m", **said)
    unseen = shadow(trial, live, output="No.", message_id="m", **said)
    later = trial.turn("a", "u", **said)
    await trial.store([live, unseen, later])
    rated = {"user_id": "u", "rating": 5, "time": live.time}
    ratings = [{"message_id": "m"}, {"run_id": unseen.run_id}]
    await trial.store([FeedbackSubmitted(**rated, **each) for each in ratings], FEEDBACK)
    totals = await trial.sql("SELECT metric, sum(total) FROM analytics.minutes GROUP BY 1")
    assert {each["metric"]: each["sum"] for each in totals} == {
        "cost_usd": 2,
        "quality": 2,
        "error_rate": 0,
        "rating": 5,
    }
    history = (await trial.call(read_samples, [later.run_id]))[later.run_id].history
    assert [each["content"] for each in history] == ["Open?", "Yes."]
    results = await trial.results()
    assert ([each.turns for each in results.variants], results.health.mixed_users) == ([2, 0], 0)
