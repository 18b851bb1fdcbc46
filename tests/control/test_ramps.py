"""A ramp on real Postgres: when it moves, and what it waits for."""

import asyncio
import json
from datetime import timedelta

import httpx
import pytest

from benchmarks import ramps
from splitjudge.control.experiments import changes, rollouts
from splitjudge.control.verdicts.rounds import refresh
from splitjudge.control.verdicts.webhooks import send_webhooks
from splitjudge.schemas.config.experiments import VariantSpec
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.config.configuration import write_experiment
from splitjudge.sinks.config.prompts import read_defaults
from tests.control.verdicts.conftest import Trial

RAMP = [{"exposure": 5, "hold": "PT1H"}, {"exposure": 25, "hold": "PT1H"}, {"exposure": 100}]


class Ramped(Trial):
    async def fill(self, quality=3, count=60):
        await self.users("a", count, 3)
        await self.users("b", count, quality)

    async def pass_an_hour(self):
        experiment = await self.call(changes.get_experiment, "e")
        experiment.exposures[-1].started_at -= timedelta(hours=1)
        await self.call(write_experiment, experiment)

    async def standing(self):
        rollout = (await refresh(self.database, "e")).rollout
        return rollout.exposure, rollout.waiting_for

    async def log(self):
        query = "SELECT actor, action FROM audit_log WHERE actor <> 'test' ORDER BY id"
        return [tuple(each.values()) for each in await self.sql(query)]


@pytest.fixture
def trial(database):
    return Ramped(database)


async def test_a_good_variant_is_widened_step_by_step_and_shipped_and_each_is_told(trial):
    await trial.launch(ramp=RAMP, auto_ship=True)
    assert await trial.standing() == (5, ["hold", "min_users"])
    await trial.fill(quality=5)
    assert (await trial.results()).verdict.decision == "ship"
    for exposure in (5, 25):
        assert await trial.standing() == (exposure, ["hold"])
        await trial.pass_an_hour()
        await asyncio.gather(*(refresh(trial.database, "e") for _ in range(4)))
    results = await refresh(trial.database, "e")
    assert (results.status, results.verdict.decision) == ("shipped", "ship")
    assert await trial.log() == [("ramp", "ramp_step")] * 2 + [("auto_ship", "ship")]

    texts = []

    def receive(request):
        texts.append(json.loads(request.content)["text"])
        return httpx.Response(200)

    settings = Settings(webhook_url="http://127.0.0.1/hook", url="https://me:secret@example.com/")
    async with httpx.AsyncClient(transport=httpx.MockTransport(receive)) as client:
        await send_webhooks(trial.database, settings, client)
    told = ("is 5%, step 1 of 3", "is 25%, step 2 of 3", "is 100%, step 3 of 3", "b was shipped")
    assert all(each in text for each, text in zip(told, texts, strict=True))
    assert texts[0].endswith(" <https://example.com/experiments/e|Open the experiment>")


async def test_a_step_waits_for_users_with_a_value(trial):
    await trial.launch(ramp=RAMP)
    await trial.pass_an_hour()
    await trial.users("a", 30, 3)
    await trial.users("b", 19, 3)
    await trial.store(trial.turn("b", number) for number in range(19, 30))
    reason = (await trial.results()).rollout.reason
    assert "waits for 20 users with a value of quality in each variant (b has 19)" in reason


@pytest.mark.parametrize(("auto_rollback", "wait"), [(True, "challenger"), (False, "decision")])
async def test_a_harmful_variant_never_leaves_the_first_step(trial, auto_rollback, wait):
    await trial.launch(ramp=RAMP, auto_rollback=auto_rollback)
    await trial.pass_an_hour()
    await trial.fill(quality=1)
    assert [await trial.standing() for _ in range(2)] == [(5, [wait])] * 2


async def test_the_others_go_on_when_one_is_rolled_back(trial):
    await trial.launch("abc", ramp=RAMP, auto_rollback=True)
    await trial.pass_an_hour()
    await trial.fill()
    await trial.users("c", 60, 1)
    await trial.standing()
    assert await trial.standing() == (25, ["hold"])


async def test_a_step_waits_for_healthy_data(trial):
    await trial.launch(ramp=RAMP)
    await trial.pass_an_hour()
    await trial.fill()
    await trial.store(trial.turn("b", f"a{number}") for number in range(15))
    assert await trial.standing() == (5, ["health"])


async def test_a_persons_exposure_holds_the_ramp_and_the_ship(trial):
    await trial.launch(ramp=RAMP, auto_ship=True)
    await trial.fill(quality=5)
    await trial.call(rollouts.set_exposure, "test", "e", 100)
    await trial.pass_an_hour()
    assert await trial.standing() == (100, ["resume"])
    await trial.call(rollouts.resume, "test", "e")
    assert (await refresh(trial.database, "e")).status == "shipped"


async def test_a_winner_in_staging_ships_itself_only_there(trial):
    await trial.launch("ac", environment="staging", auto_ship=True)
    await trial.call(changes.reweigh, "test", "e", {}, [VariantSpec(label="b", params={"k": 1})])
    await trial.call(changes.disable_variant, "test", "e", "c")
    await trial.users("a", 60, 3, environment="staging")
    await trial.users("b", 60, 5, environment="staging")
    assert (await refresh(trial.database, "e")).status == "shipped"
    assert (await trial.call(read_defaults, "staging"))["bot"].params == {"k": 1}
    assert await trial.call(read_defaults) == {}


@pytest.mark.parametrize(("auto_ship", "quality"), [(False, 5), (True, 3)])
async def test_only_auto_ship_ships_and_only_on_that_verdict(trial, auto_ship, quality):
    await trial.launch(ramp=[{"exposure": 100}], auto_ship=auto_ship)
    await trial.fill(quality)
    assert await trial.standing() == (100, ["verdict"] * auto_ship)
    assert await trial.log() == []


@pytest.mark.parametrize(
    ("start", "end"), [("2999-01-01T00:00Z", "2999-01-01T01:00"), ("9999-12-31T23:30Z", "9999")]
)
async def test_the_first_hold_runs_from_the_start(trial, start, end):
    await trial.launch(ramp=RAMP, starts_at=start)
    assert (await trial.results()).rollout.hold_ends_at.isoformat().startswith(end)


def test_in_simulation_a_trend_ships_nothing_and_harm_reaches_few():
    assert sum(ramps.run(seed, 0).decision == "ship" for seed in range(10)) == 0
    assert ramps.run(0, 0.2)[:2] == ("ship", 100)
    decision, exposure, reached = ramps.run(0, -1)
    assert (decision, exposure) == ("roll_back", 5)
    assert reached < 0.035
