"""Several experiments on one agent."""

from collections import Counter

import pytest

from splitjudge.policy.draw import position


def second(shop, **more):
    variants = [{"label": "large"}, {"label": "small", "params": {"model": "small"}}]
    plan = {"id": f"{shop.id}-model", "agent": shop.agent, "primary": "rating"}
    return plan | {"variants": variants} | more


def ask(shop, user, **more):
    return shop.stack.post("/assignments/resolve", {"user_id": user, "agent": shop.agent} | more)


def draw_in(shop, id, user, **more):
    return ask(shop, user, enrol_in=[id], **more)["draws"][id]


def listed(shop, id):
    return next(each for each in shop.stack.get("/experiments")["experiments"] if each["id"] == id)


@pytest.fixture
def model(shop, stack):
    shop.experiment["variants"] = [shop.variant("old", 50), shop.variant("new", 50)]
    shop.apply()
    return stack.post("/experiments", second(shop))["id"]


def test_one_answer_merges_independent_draws(shop, stack, model):
    seen = Counter()
    for number in range(60):
        answer = ask(shop, f"u{number}")
        tone, size = answer["experiments"][shop.id], answer["experiments"][model]
        assert (answer["experiment"], answer["variant"]) == (shop.id, tone)
        assert answer["prompt"]["name"] == tone
        assert answer["params"] == ({"model": "small"} if size == "small" else {})
        assert (size == "small") == (position(model, f"u{number}") >= 0.5)
        seen[tone, size] += 1
    assert len(seen) == 4
    assert len(stack.get("/assignments", agent=shop.agent, limit=1000)["assignments"]) == 120
    assert listed(shop, shop.id)["beside"] == [model]
    config = stack.get("/config")
    assert shop.id in [each["id"] for each in config["experiments"]]
    assert model in [each["id"] for each in config["more_experiments"]]
    assert model not in [each["id"] for each in config["experiments"]]


def test_a_clash_names_the_other_experiment_and_the_key(shop, stack, model):
    def refused(path, body):
        answer = stack.api.post(path, json=body)
        assert answer.status_code == 409, answer.text
        return answer.json()["detail"]

    said = refused("/experiments", shop.experiment | {"id": f"{shop.id}-2"})
    assert f"the prompt of {shop.agent} is set by the running experiment {shop.id};" in said
    said = refused("/experiments", second(shop, id=f"{shop.id}-2", environment=["eu", "Prod"]))
    assert f"the key model of {shop.agent} is set by the running experiment {model}" in said
    added = {"action": "create_variant", "label": "x", "params": {"model": "tiny"}}
    assert model in refused("/prompts", added | {"experiment": shop.id})
    idle = second(shop, id=f"{shop.id}-3", variants=[{"label": "a"}, {"label": "b"}])
    assert "would split users alike" in refused("/experiments", idle | {"seed": model})
    staged = second(shop, id=f"{shop.id}-4", environment="staging")
    stack.apply({"experiments": [staged]})
    assert model in refused(
        "/config", {"experiments": [staged | {"environment": ["staging", "prod"]}]}
    )
    shop.act("end")
    stack.post("/experiments", shop.experiment | {"id": f"{shop.id}-5"})
    restart = {"action": "restart", "id": f"{shop.id}-6"}
    assert f"{shop.id}-5" in refused(f"/experiments/{shop.id}", restart)


@pytest.mark.parametrize(
    "act",
    [
        {"action": "ship", "variant": "new"},
        {"action": "disable_variant", "variant": "new"},
        {"action": "set_exposure", "exposure": 10},
        {"action": "restart"},
        {"action": "end"},
    ],
    ids=lambda act: act["action"],
)
def test_a_change_to_one_moves_nobody_in_the_other_and_starts_one_epoch(shop, stack, model, act):
    users = [f"u{number}" for number in range(8)]
    before = [draw_in(shop, model, user) for user in users]
    more = {"id": f"{shop.id}-again"} if act["action"] == "restart" else {}
    stack.post(f"/experiments/{shop.id}", act | more)
    assert [draw_in(shop, model, user) for user in users] == before
    assert draw_in(shop, model, "late")["epoch"] == 2
    if act["action"] == "ship":
        assert {ask(shop, user)["prompt"]["name"] for user in users} == {"new"}
    weights = {"action": "batch_update_weights", "weights": {f"{model}/small": 1}, "base_epoch": 1}
    stack.post("/prompts", weights)


def test_shipped_params_reach_the_users_of_the_other(shop, stack, model):
    tone = ask(shop, "u")["variant"]
    stack.post(f"/experiments/{model}", {"action": "ship", "variant": "small"})
    answer = ask(shop, "u")
    assert (answer["experiments"], answer["params"]) == ({shop.id: tone}, {"model": "small"})
    [split] = [each for each in stack.get("/config")["experiments"] if each["id"] == shop.id]
    assert split["default_params"] == {shop.agent: {"model": "small"}}
