"""A default prompt that changes while an experiment runs, and what a ship may write."""

import pytest

from splitjudge.control.experiments import changes, prompts
from splitjudge.control.verdicts.rounds import refresh
from splitjudge.schemas.config.experiments import VariantSpec
from splitjudge.schemas.config.prompts import PromptSpec
from splitjudge.sdk import Client
from splitjudge.sinks.config.prompts import read_defaults
from tests.control.verdicts.conftest import Trial
from tests.stack import eventually

PARAMS_ALONE = [{"label": "old", "weight": 0}, {"label": "new", "params": {"k": 3}}]


def fix_the_default(shop):
    shop.prompts[0]["content"] = "FIXED"
    return shop.apply()["warnings"]


def ask(shop, user):
    return shop.stack.post("/assignments/resolve", {"user_id": user, "agent": shop.agent})


@pytest.mark.parametrize(("shipped", "params"), [("old", {}), ("new", {"k": 3})])
def test_a_prompt_that_no_variant_sets_is_the_default_of_the_day(shop, stack, shipped, params):
    shop.experiment |= {"agent": shop.agent, "variants": PARAMS_ALONE}
    shop.apply()
    assert shop.served("early") == (shop.id, "new", "OLD")
    assert fix_the_default(shop) == []
    assert shop.served("early") == (shop.id, "new", "FIXED")
    assert [ask(shop, user)["epoch"] for user in ("early", "late")] == [1, 2]
    with Client(stack.url, stack.key, deadline=60) as client:
        prompt = client.prompt(shop.agent, "early")
        assert (prompt.content, prompt.params) == ("FIXED", {"k": 3})
    shop.act("ship", shipped)
    assert shop.served("early") == (None, None, "FIXED")
    assert ask(shop, "early")["params"] == params


def test_a_default_that_comes_or_goes_is_followed_too(shop, stack):
    stack.post("/experiments", {"id": shop.id, "agent": shop.agent, "variants": PARAMS_ALONE})
    stack.apply({"prompts": shop.prompts})
    assert shop.served("u") == (shop.id, "new", "OLD")
    unset = {"action": "set_default", "agent": shop.agent, "name": "old", "version": None}
    stack.post("/prompts", unset)
    assert ask(shop, "u")["prompt"] is None


@pytest.mark.parametrize("label", ["old", "new"])
def test_a_ship_replaces_a_later_default_only_when_asked(shop, stack, label):
    shop.apply()
    [warning] = fix_the_default(shop)
    assert f"now old v2, which does not reach the users of {shop.id}" in warning
    assert shop.apply()["warnings"] == []
    refused = stack.api.post(f"/experiments/{shop.id}", json={"action": "ship", "variant": label})
    assert refused.status_code == 409 and "has since become old v2" in refused.text
    assert ask(shop, "u")["experiment"] == shop.id
    stack.cli("experiments", "ship", shop.id, label, "--replace")
    assert shop.served("u") == (None, None, label.upper())


def test_a_control_that_names_no_prompt_stays_as_it_was_measured_and_ships_nothing(shop):
    shop.experiment["variants"] = [{"label": "old"}, shop.variant("new", 0)]
    shop.apply()
    fix_the_default(shop)
    assert shop.served("u") == (shop.id, "old", "OLD")
    shop.act("ship", "old")
    assert shop.served("u") == (None, None, "FIXED")


async def test_auto_ship_waits_while_it_would_replace_a_later_default(database):
    trial = Trial(database)

    async def save(name, content, **keys):
        spec = PromptSpec(agent="bot", name=name, content=content, **keys)
        await trial.call(prompts.save_template, "test", spec)

    await save("old", "OLD", default=True)
    await save("new", "NEW")
    await trial.launch("ac", auto_ship=True)
    added = [VariantSpec(label="b", prompts={"bot": "new"})]
    await trial.call(changes.reweigh, "test", "e", {}, added)
    await trial.call(changes.disable_variant, "test", "e", "c")
    await save("old", "FIXED")
    await trial.users("a", 60, 3)
    await trial.users("b", 60, 5)
    results = await refresh(database, "e")
    assert (results.verdict.decision, results.rollout.waiting_for) == ("ship", ["replace"])
    assert "b would replace the default of bot, which has since become old v2" in (
        results.rollout.reason
    )
    await trial.call(prompts.set_default, "test", "bot", "old", 1)
    assert (await refresh(database, "e")).status == "shipped"
    assert (await trial.call(read_defaults))["bot"].prompt.content == "NEW"


def test_auto_ship_keeps_a_default_that_was_fixed_after_the_launch(shop, stack):
    variants = [each | {"weight": 50} for each in PARAMS_ALONE]
    plan = {"primary": "latency_ms", "min_users": 20, "min_duration": 0, "auto_ship": True}
    shop.experiment |= {"agent": shop.agent, "variants": variants} | plan
    shop.apply()
    fix_the_default(shop)
    named = {"agent": shop.agent, "experiment": shop.id}
    stack.send(
        *(
            named | {"run_id": user, "user_id": user, "variant": label, "latency_ms": latency + n}
            for label, latency in (("old", 900), ("new", 300))
            for n in range(40)
            for user in [f"{shop.id}-{label}{n}"]
        )
    )
    eventually(lambda: stack.get(f"/experiments/{shop.id}/results")["status"] == "shipped")
    assert shop.served("u") == (None, None, "FIXED")
    assert ask(shop, "u")["params"] == {"k": 3}
