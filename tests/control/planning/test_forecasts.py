import random
import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from splitjudge.control.experiments.changes import end
from splitjudge.control.planning.forecasts import ForecastRequest, forecast
from splitjudge.control.planning.spend import daily_costs
from splitjudge.sinks.runs import past_users
from tests.judges.conftest import rig, server, short_waits  # noqa: F401
from tests.judges.rig import EXPERIMENT, turn
from tests.model_server import USAGE, valid
from tests.stack import unique

PAGE = Path(__file__).parents[3] / "docs/recipes/planning.md"
DAY = 86_400


def past_turns(users=200, **fields):
    """One turn each, over ten days. The latencies have a standard deviation of 100."""
    now = datetime.now(UTC)
    return [
        turn(
            f"{fields.get('environment')}-{n}",
            time=now - timedelta(days=10 * n / users),
            **{"latency_ms": 400 + n % 2 * 200} | fields,
        )
        for n in range(users)
    ]


async def ask(rig, lift=10, judging=(), prices=(), **plan):  # noqa: F811
    variants = [{"label": "a"}, {"label": "b"}]
    spec = {"id": "e", "agent": "support", "primary": "latency_ms", "variants": variants} | plan
    config = {"experiments": [spec], "judging": judging, "prices": prices}
    request = ForecastRequest(config=config, lift=lift)
    (result,) = await rig.call(forecast, rig.settings, request)
    return result


def test_the_manuals_example_is_forecast_from_outcomes_and_starts_nothing(stack, tmp_path):
    agent, rng, now = unique("shop"), random.Random(1), time.time()
    for_user = [{"user_id": f"{agent}-{n}", "time": now - n * DAY / 200} for n in range(1, 2001)]
    kind = {"type": "turn.completed", "agent": agent}
    stack.produce("turns", *(each | kind | {"run_id": each["user_id"]} for each in for_user))
    kind = {"type": "outcome.recorded", "metric": "purchased"}
    buyers = rng.sample(for_user, 200)
    stack.produce("feedback", *(each | kind | {"outcome_id": each["user_id"]} for each in buyers))
    stack.drain()
    config, printed = re.findall(r"```(?:yaml|text)\n(.*?)```", PAGE.read_text(), re.DOTALL)[:2]
    (file := tmp_path / "splitjudge.yaml").write_text(config.replace("kiosk", agent))

    assert stack.cli("plan", file).stdout == printed.replace("kiosk", agent)
    assert not stack.sql("SELECT FROM experiments WHERE id LIKE %s", f"{agent}%")
    assert "above 0" in stack.cli("plan", file, "--lift", "0", status=2).stderr


async def test_it_reads_the_experiments_environment_and_scales_up_a_part(rig, monkeypatch):  # noqa: F811
    await rig.ingest(past_turns(1000, environment="production"))
    await rig.ingest(past_turns(environment="staging", latency_ms=5000))
    whole = await ask(rig, environment="production")
    assert whole.users == pytest.approx(4400, rel=0.05)
    assert whole.days == pytest.approx(whole.users / 100, rel=0.02)
    assert (whole.judged_turns, whole.judge_usd) == (0, 0)

    monkeypatch.setattr(past_users, "_TURNS_READ", 500)
    part = await ask(rig, environment="production", max_duration="P14D")
    assert (part.users, part.days) == pytest.approx((whole.users, whole.days), rel=0.05)
    assert part.notes == ["Its `max_duration` of 14 days would end it sooner."]


async def test_the_spend_is_what_the_model_charged_or_else_an_estimate(rig, server):  # noqa: F811
    server.script = lambda request: valid(request, score=2 + len(server.requests) % 2 * 2)
    await rig.policy(sample_rate=0.5)
    await rig.ingest(past_turns(100))
    await rig.judge_all()
    stored = await ask(rig, 0.1, primary="rubric")
    assert stored.judged_turns == pytest.approx(stored.users / 2, abs=1)
    assert stored.judge_tokens == pytest.approx(stored.judged_turns * USAGE["total_tokens"], 0.001)
    assert stored.judge_usd is None

    other = {"agent": "support", "sample_rate": 1, "model": "gpt-4o-mini"}
    in_file = await ask(rig, 0.1, [other], primary="rubric")
    assert in_file.users == pytest.approx(stored.users / 2, rel=0.01)
    assert 0.15 < in_file.judge_usd / in_file.judge_tokens * 1e6 < 0.6

    prices = [{"model": "gpt-4o-mini", "input": 2, "output": 2}]
    priced = await ask(rig, 0.1, [other], prices, primary="rubric")
    assert priced.judge_usd == pytest.approx(priced.judge_tokens * 2 / 1e6, rel=0.001)

    bound = await ask(rig, 0.1, [other | {"daily_tokens": 500}], primary="rubric")
    assert bound.judge_tokens == pytest.approx(500 * bound.days, rel=0.05)
    assert any("daily budget" in note for note in bound.notes)


async def test_it_says_why_it_has_no_figures(rig):  # noqa: F811
    await rig.ingest(past_turns(50, cost_usd=1))
    silent = [{"label": "a", "weight": 0}, {"label": "b"}]
    for arguments, problem in (
        ({"lift": None}, "set its `min_lift`, or pass --lift"),
        ({"agent": "new"}, "the agent new has no past runs"),
        ({"primary": "rubric"}, "no `judging` entry pays for rubric"),
        ({"primary": "rubric", "judging": [{"agent": "support"}]}, "`splitjudge backfill`"),
        ({"primary": "revenue"}, "0 past users of support have a value of revenue"),
        ({"primary": "cost_usd"}, "no spread in cost_usd"),
        ({"exposure": 0}, "nobody would enter"),
        ({"variants": silent}, "a weight above 0"),
    ):
        result = await ask(rig, **arguments)
        assert problem in result.problem
        assert result.users is None

    await rig.ingest([turn(f"now-{n}", agent="new", latency_ms=n) for n in range(50)])
    at_once = await ask(rig, agent="new")
    assert at_once.users and at_once.days is None


async def test_it_names_what_shortens_the_wait_most_and_the_audits(rig, server):  # noqa: F811
    server.script = lambda request: valid(request, score=2 + len(server.requests) % 2 * 2)
    await rig.policy(sample_rate=0.5)
    await rig.ingest(past_turns(100))
    await rig.judge_all()
    sampled = await ask(rig, 0.3, primary="rubric", exposure=80)
    assert sampled.sooner.startswith("`sample_rate: 1` would shorten the wait most, to about")
    assert 100 < sampled.audits < sampled.users
    exposed = await ask(rig, 3, primary="rubric", exposure=10)
    assert exposed.sooner.startswith("Exposing everyone") and exposed.audits == 100
    assert (await ask(rig, planned_users=1000)).sooner.startswith("`planned_users: 4000`")
    measured = await ask(rig, planned_users=3500)
    assert (measured.sooner, measured.audits) == (None, None)
    unseen = await ask(rig, planned_users=700, shadow=10)
    assert unseen.users == pytest.approx(measured.users / 5, rel=0.05)
    assert unseen.sooner.startswith("`shadow: 100` would shorten the wait most")


async def test_a_plan_by_group_says_what_its_groups_can_find(rig):  # noqa: F811
    assert "`group_id`" in (await ask(rig, unit="group")).problem
    turns = past_turns(400)
    await rig.ingest(e.model_copy(update={"group_id": f"g{n % 40}"}) for n, e in enumerate(turns))
    result = await ask(rig, unit="group")
    assert (result.past_groups, result.days) == (40, None)
    assert result.groups > 1000 and result.users == result.groups * 10
    (lift,) = re.fullmatch(r"Only 40 groups .* a lift of (.*)\.", result.notes[0]).groups()
    assert (await ask(rig, float(lift) * 1.1, unit="group")).days < 10


async def test_a_day_of_judging_is_priced_from_the_last_day(rig):  # noqa: F811
    async def said():
        return await rig.call(daily_costs, rig.settings, ["support"])

    await rig.policy(sample_rate=None, model="gpt-4o-mini")
    assert "not known until it has turns" in (await said())[0]
    await rig.ingest(turn(f"run-{n}", user_id=f"user-{n % 300}") for n in range(600))
    assert re.fullmatch(
        r".* about 60 turns and [\d,]+ tokens, and cost \$0.0\d.", (await said())[0]
    )
    await rig.apply(experiments=[EXPERIMENT | {"id": "unseen", "shadow": 20}])
    assert "about 174 turns" in (await said())[0]
    await rig.call(end, "test", "unseen")
    await rig.apply(experiments=[EXPERIMENT])
    assert "about 300 turns" in (await said())[0]
    await rig.policy(evaluators=["context_overlap"])
    assert await said() == []
