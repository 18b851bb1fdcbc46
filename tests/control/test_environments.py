"""Defaults by environment, and their way to production."""

import pytest

from tests.control.test_sharing import ask, second

EVERYWHERE = (None, "Prod", "Staging", "dev")


def contents(shop):
    return [ask(shop, "null", environment=where)["prompt"]["content"] for where in EVERYWHERE]


def post(shop, action, **body):
    return shop.stack.api.post("/prompts", json={"action": action, "agent": shop.agent} | body)


@pytest.fixture
def staged(shop, stack):
    shop.prompts[2]["default_in"] = ["staging"]
    stack.apply({"prompts": shop.prompts})
    return shop


def test_an_environment_has_its_own_default_until_that_is_unset(staged, stack):
    assert contents(staged) == ["OLD", "OLD", "THIRD", "OLD"]
    for where, name in (("", "old"), ("staging", "third")):
        defaults = stack.get("/config", environment=where)["defaults"]
        assert defaults[staged.agent]["prompt"]["name"] == name
    post(staged, "set_default", name="new", version=1, environment="PROD")
    assert contents(staged) == ["NEW", "NEW", "THIRD", "OLD"]
    assert stack.apply({"prompts": staged.prompts})["changes"] == []
    del staged.prompts[2]["default_in"]
    stack.apply({"prompts": staged.prompts})
    assert contents(staged) == ["NEW", "NEW", "OLD", "OLD"]
    stack.api.delete("/prompts", params={"agent": staged.agent, "name": "new"})
    assert contents(staged) == ["OLD"] * 4


def test_two_defaults_of_one_environment_are_refused(staged, stack):
    staged.prompts[1]["default_in"] = ["STAGING"]
    assert "appears 2 times" in stack.api.post("/config", json={"prompts": staged.prompts}).text


def test_an_edit_of_a_promoted_prompt_stays_in_staging(staged, stack):
    promote = {"environment": "staging", "prompt": "third v1"}
    assert post(staged, "promote_default", **promote).is_success
    staged.prompts[2]["content"] = "DRAFT"
    stack.apply({"prompts": staged.prompts})
    assert contents(staged) == ["THIRD", "THIRD", "DRAFT", "THIRD"]
    assert post(staged, "promote_default", **promote).status_code == 409
    assert post(staged, "promote_default", environment="dev").status_code == 404


def test_a_file_that_names_both_gives_an_edit_to_both(shop, stack):
    shop.prompts[0]["default_in"] = ["staging"]
    for text in ("OLD", "EDITED"):
        shop.prompts[0]["content"] = text
        stack.apply({"prompts": shop.prompts})
    assert contents(shop) == ["EDITED"] * 4


def test_a_ship_in_staging_leaves_production_alone(staged, stack):
    live = stack.post("/experiments", staged.experiment | {"id": f"{staged.id}-live"})["id"]
    staged.experiment["environment"] = "staging"
    staged.experiment["variants"] = [
        {"label": "old"},
        staged.variant("new", 0) | {"params": {"k": 1}},
    ]
    staged.apply()
    answer = ask(staged, "u", environment="staging")
    assert (answer["experiments"], answer["prompt"]["name"]) == ({staged.id: "old"}, "third")
    assert ask(staged, "u")["experiments"] == {live: "new"}
    before = stack.get("/config")["defaults"][staged.agent], ask(staged, "late")["epoch"]
    staged.act("ship", "new")
    assert (stack.get("/config")["defaults"][staged.agent], ask(staged, "later")["epoch"]) == before
    assert contents(staged) == ["OLD", "OLD", "NEW", "OLD"]
    assert ask(staged, "u", environment="staging")["params"] == {"k": 1}
    promoted = post(staged, "promote_default", environment="staging").json()
    assert (promoted["prompt"]["name"], promoted["params"]) == ("new", {"k": 1})


def test_a_ship_replaces_promoted_params_only_when_asked(shop, stack):
    stack.apply({"prompts": shop.prompts, "experiments": [second(shop)]})
    stack.post("/experiments", second(shop, id=shop.id, environment="staging"))
    shop.act("ship", "small")
    post(shop, "promote_default", environment="staging")
    refused = stack.api.post(
        f"/experiments/{shop.id}-model", json={"action": "ship", "variant": "small"}
    )
    assert refused.status_code == 409 and "the default of model" in refused.text


def controls(shop):
    answers = (ask(shop, "u", environment=where) for where in (None, "Staging"))
    return [(each["variant"], each["prompt"]["content"]) for each in answers]


@pytest.mark.parametrize("first", ["staging", "production", ["staging", "production"]])
def test_each_environment_of_an_experiment_starts_from_its_own_default(staged, stack, first):
    staged.experiment["variants"] = [{"label": "old"}, staged.variant("new", 0)]
    for staged.experiment["environment"] in first, ["staging", "production"]:
        staged.apply()
    assert controls(staged) == [("old", "OLD"), ("old", "THIRD")]
    for where, name in (("", "old"), ("staging", "third")):
        splits = stack.get("/config", environment=where)["experiments"]
        [control] = [each["variants"][0] for each in splits if each["id"] == staged.id]
        assert control["prompts"][staged.agent]["name"] == name
    post(staged, "set_default", name="third", version=None, environment="staging")
    deletion = stack.api.delete("/prompts", params={"agent": staged.agent, "name": "third"})
    assert deletion.status_code == 409


def test_a_ship_does_not_replace_a_later_default_of_any_of_its_environments(staged, stack):
    staged.experiment["environment"] = ["production", "staging"]
    staged.experiment["variants"] = [{"label": "old"}, staged.variant("new", 0)]
    staged.apply()
    staged.prompts[2]["content"] = "DRAFT"
    assert "in staging is now third v2" in staged.apply()["warnings"][0]
    assert controls(staged) == [("old", "OLD"), ("old", "THIRD")]
    refused = stack.api.post(f"/experiments/{staged.id}", json={"action": "ship", "variant": "new"})
    assert refused.status_code == 409 and "in staging" in refused.text


def test_a_default_that_reaches_the_users_of_any_environment_begins_an_epoch(staged, stack):
    experiment = second(staged, environment=["production", "staging"])
    stack.apply({"experiments": [experiment]})
    staged.prompts[2]["content"] = "DRAFT"
    stack.apply({"prompts": staged.prompts})
    answers = (ask(staged, "u", environment=where) for where in (None, "staging"))
    assert [(e["epoch"], e["prompt"]["content"]) for e in answers] == [(2, "OLD"), (2, "DRAFT")]
