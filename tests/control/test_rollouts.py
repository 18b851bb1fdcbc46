"""Exposure, audiences, ramps and restarts, as people and clients meet them."""

from collections import Counter

import pytest

from splitjudge.policy.variants import admits, draw
from splitjudge.schemas.config.served import Split, Variant
from tests.stack import unique

USERS = [f"user-{number}" for number in range(60)]
RAMP = [{"exposure": 5, "hold": "PT1H"}, {"exposure": 25, "hold": "P1D"}, {"exposure": 100}]


@pytest.fixture
def shop(shop):
    shop.experiment["variants"] = [shop.variant("old", 50), shop.variant("new", 50)]
    return shop


def act(shop, action, **fields):
    return shop.stack.api.post(f"/experiments/{shop.id}", json={"action": action, **fields})


def shown(shop):
    return next(e for e in shop.stack.get("/experiments")["experiments"] if e["id"] == shop.id)


def standing(shop):
    experiment = shown(shop)
    return experiment["exposure"], experiment["ramp_held"]


def entered(shop):
    found = shop.stack.sql("SELECT user_id FROM assignments WHERE experiment = %s", shop.id)
    return {each["user_id"] for each in found}


def resolve(shop, user, **fields):
    return shop.stack.post("/assignments/resolve", {"user_id": user, "agent": shop.agent, **fields})


@pytest.mark.parametrize("seed", ["support-tone", "a", "말투"])
def test_those_who_enter_at_any_exposure_are_split_evenly(seed):
    variants = [Variant(label=label, weight=50) for label in "ab"]
    split = Split(id="e", seed=seed, epoch=1, external=False, agents=[], variants=variants)
    for split.exposure in (5, 10, 50):
        users = (f"user-{number}" for number in range(10_000))
        drawn = Counter(draw(split, user) for user in users if admits(split, user, {}))
        expected = 50 * split.exposure
        assert all(abs(drawn[label] - expected) < 4 * expected**0.5 for label in "ab")


def test_raising_the_exposure_moves_nobody_and_lowering_it_puts_nobody_out(shop):
    shop.experiment["exposure"] = 10
    shop.apply()
    first = {user: shop.served(user) for user in USERS}
    inside = {user for user in USERS if first[user][0]}
    assert entered(shop) == inside
    assert len(inside) < 25
    assert {first[user] for user in first.keys() - inside} == {(None, None, "OLD")}
    shop.experiment["exposure"] = 100
    assert shop.apply()["changes"] == [f"set exposure {shop.id}"]
    later = {user: shop.served(user) for user in USERS}
    assert all(later[user] == first[user] for user in inside)
    assert entered(shop) == set(USERS)
    act(shop, "set_exposure", exposure=0).raise_for_status()
    assert shop.apply()["changes"] == []
    assert {user: shop.served(user) for user in USERS} == later
    assert shop.served("newcomer") == (None, None, "OLD")
    assert len(shown(shop)["epochs"]) == 1


def test_an_audience_is_judged_on_entry_and_attributes_are_not_stored(shop, stack):
    shop.experiment["audience"] = {"plan": ["pro", "team"], "beta": True}
    shop.apply()
    for attributes in (None, {"plan": "pro"}, {"plan": "free", "beta": True}, {"plan": ["pro"]}):
        assert resolve(shop, "u1", attributes=attributes)["experiment"] is None
    assert entered(shop) == set()
    secret = unique("secret")
    label = resolve(shop, "u1", attributes={"plan": "pro", "beta": True, "mail": secret})["variant"]
    assert label
    assert resolve(shop, "u1", attributes={"plan": "free"})["variant"] == label
    for table in ("assignments", "outbox", "audit_log"):
        assert not stack.sql(f"SELECT 1 FROM {table} t WHERE strpos(t::text, %s) > 0", secret)
    shop.experiment["audience"] = {}
    assert "launch pinned audience" in stack.api.post("/config", json=shop.file).text


def test_who_comes_before_the_start_is_served_and_not_enrolled(shop):
    shop.experiment["starts_at"] = "2999-01-01T00:00Z"
    shop.apply()
    for enrol_in in (None, []):
        assert resolve(shop, "u1", enrol_in=enrol_in)["experiment"] == shop.id
    assert entered(shop) == set()


def test_a_persons_exposure_holds_the_ramp_until_they_resume(shop, stack):
    shop.experiment["ramp"] = RAMP
    shop.apply()
    assert standing(shop) == (5, False)
    server = {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": stack.key}
    assert "held" in stack.cli("experiments", "expose", shop.id, 1, **server).stdout
    shop.apply()
    assert standing(shop) == (1, True)
    act(shop, "resume").raise_for_status()
    assert standing(shop) == (5, False)
    shop.experiment["exposure"] = 40
    assert "is held at 40%" in shop.apply()["warnings"][0]
    del shop.experiment["exposure"]
    shop.apply()
    assert standing(shop) == (40, False)
    assert [each["exposure"] for each in shown(shop)["exposures"]] == [5, 1, 5, 40, 40]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({}, {"ramp": RAMP}, (5, False)),
        ({"exposure": 10}, {"ramp": RAMP}, (10, False)),
        ({"ramp": RAMP}, {"ramp": RAMP[1:]}, (25, False)),
        ({"ramp": RAMP}, {"exposure": 50}, (50, False)),
        ({"ramp": RAMP}, {}, (5, False)),
        ({"ramp": RAMP, "auto_ship": True}, {"auto_ship": True}, (5, True)),
        ({"ramp": RAMP, "exposure": 1}, {"ramp": RAMP[1:]}, (25, False)),
        ({"exposure": 10}, {}, (100, False)),
        ({"exposure": 10, "auto_ship": True}, {"exposure": 50, "auto_ship": True}, (50, False)),
        ({"auto_ship": True}, {"exposure": 0, "auto_ship": True}, (0, True)),
    ],
)
def test_a_file_changes_the_rollout(shop, before, after, expected):
    plain = shop.experiment
    for shop.experiment in (plain | before, plain | after):
        shop.apply()
    assert standing(shop) == expected


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"exposure": 101}, "exposure"),
        ({"ramp": [{"exposure": 50}, {"exposure": 5}]}, "above the one before"),
        ({"audience": {"plan": []}}, "audience"),
        ({"exposure": 10, "assignment": "external"}, "your flag system"),
        ({"auto_ship": True, "primary": "rubric", "require_audits": False}, "require_audits"),
    ],
)
def test_what_cannot_work_is_refused(shop, stack, keys, told):
    shop.experiment |= keys
    answer = stack.api.post("/config", json=shop.file)
    assert answer.status_code == 422
    assert told in answer.text


def test_auto_ship_on_a_models_word_is_refused_later_too(shop):
    shop.experiment |= {"primary": "rubric", "require_audits": False}
    shop.apply()
    assert "require_audits" in act(shop, "set_auto_ship", auto_ship=True).text
    assert not shown(shop)["auto_ship"]


def test_a_restart_runs_the_plan_afresh_with_todays_prompts(shop, stack):
    shop.experiment |= {"seed": "s", "starts_at": "2020-01-01T00:00Z", "ramp": RAMP, "min_users": 7}
    shop.apply()
    act(shop, "set_exposure", exposure=100).raise_for_status()
    shop.served("u1")
    shop.act("disable_variant", "new")
    stack.api.put("/prompts", json=shop.prompts[1] | {"content": "FIXED {{name}}"})
    assert act(shop, "restart", id=shop.id).status_code == 409
    assert shown(shop)["status"] == "running"
    server = {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": stack.key}
    done = stack.cli("experiments", "restart", shop.id, new_id := unique("again"), **server)
    assert "needs {{name}}" in done.stderr
    assert shown(shop)["status"] == "ended"
    shop.id = new_id
    new = shown(shop)
    assert [new["plan"][key] for key in ("seed", "starts_at", "min_users")] == [None, None, 7]
    assert (standing(shop), shop.weights()) == ((5, False), {"old": 50, "new": 50})
    assert new["variants"][1]["prompts"][shop.agent]["content"] == "FIXED {{name}}"
    assert entered(shop) == set()
