"""Experiments that were launched under the old defaults. record_plans.py wrote the files."""

import json

import pytest

from tests.upgrade.record import STORED
from tests.upgrade.record_plans import CHAT, config
from tests.upgrade.test_stored import assert_holds, load

ANSWERS = json.loads((STORED / "plans.json").read_text())


@pytest.fixture(scope="module")
def upgraded(new_stack):
    with new_stack(migrated=False) as stack:
        load(stack, "plans.sql")
        stack.cli("migrate")
        stack.start("serve", "worker")
        yield stack


def listed(answer):
    return {each["id"]: each for each in answer["experiments"]}


def counts(results):
    return [
        (each["users"], each["turns"], each["metrics"].get("bought", {}).get("mean"))
        for each in results["variants"]
    ]


def test_an_ended_one_keeps_its_results_and_the_others_count_as_they_did(upgraded):
    path = "/experiments/shipped/results"
    assert_holds(upgraded.get(path), ANSWERS[path], path)
    for id in ("plain", "written"):
        path = f"/experiments/{id}/results"
        assert counts(upgraded.get(path)) == counts(ANSWERS[path])
    [policy] = upgraded.sql("SELECT body FROM policies")
    assert config("")["judging"][0].items() <= policy["body"].items()


def test_they_keep_their_keys_when_their_file_is_applied_again(upgraded):
    assert upgraded.apply(config("After."))["changes"] == []
    now, before = listed(upgraded.get("/experiments")), listed(ANSWERS["/experiments"])
    for id, key in ((id, key) for id in before for key in ("plan", "auto_rollback", "ramp")):
        assert_holds(now[id][key], before[id][key], key)
    assert list(now["written"]["epochs"][0]["weights"]) == ["zebra", "b"]
    assert now["written"]["variants"][1]["prompts"]["written"]["messages"] == CHAT
    assert list(now["plain"]["variants"][1]["params"]) == ["top_p", "k"]

    turn = {"run_id": "r", "user_id": "u", "agent": "plain", "experiment": "plain", "variant": "b"}
    upgraded.send(turn | {"environment": "staging", "time": "2021-01-01T00:00Z"})
    assert not upgraded.run("r")["run"]["outside"]


def test_a_default_that_changed_before_the_upgrade_is_followed_and_not_replaced(upgraded):
    now = listed(upgraded.get("/experiments"))
    assert {each["prompts"]["plain"]["content"] for each in now["plain"]["variants"]} == {"After."}
    assert (len(now["plain"]["epochs"]), len(now["written"]["epochs"])) == (2, 1)
    ship = upgraded.api.post("/experiments/written", json={"action": "ship", "variant": "b"})
    assert ship.status_code == 409
    # auto_ship would be refused for it today, which must not keep anyone from stepping in.
    upgraded.post("/experiments/written", {"action": "set_exposure", "exposure": 1})


def test_a_restart_gets_the_new_defaults(upgraded):
    again = upgraded.post("/experiments/shipped", {"action": "restart", "id": "again"})
    assert (again["auto_rollback"], again["plan"]["require_audits"]) == (None, None)
    assert (again["environments"], again["counts_from"]) == (["production"], again["started_at"])
    assert [each["sets"] for each in again["variants"]] == [[], ["shipped"]]
