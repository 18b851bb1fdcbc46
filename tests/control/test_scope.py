"""Whose traffic counts, and what a plan that sets no optional key does."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from splitjudge.control.experiments.changes import get_experiment
from splitjudge.policy.environments import counts_in
from splitjudge.sinks.database import open_database
from splitjudge.sinks.events.scope import left_out
from tests.control.conftest import Shop
from tests.stack import eventually, in_own_loop, unique


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def turn(shop, user, **fields):
    named = {"agent": shop.agent, "experiment": shop.id, "variant": "new"}
    return named | {"run_id": unique("run"), "user_id": user} | fields


def send(shop, *events):
    shop.stack.send(*events)
    shop.stack.drain()


def counted(shop):
    """The users and the turns of the challenger."""
    variant = shop.stack.get(f"/experiments/{shop.id}/results")["variants"][1]
    return variant["users"], variant["turns"]


def stored(shop):
    """The experiment, and what it has left out."""

    async def read():
        async with open_database(shop.stack.settings) as database, database.transaction() as db:
            experiment = await get_experiment(db, shop.id)
            return experiment, await left_out(db, experiment)

    return in_own_loop(read())


def refusal(shop, **keys):
    file = shop.file | {"experiments": [shop.experiment | keys]}
    answer = shop.stack.api.post("/config", json=file)
    assert answer.is_client_error
    return answer.json()["detail"]


@pytest.mark.parametrize(
    ("environments", "inside", "outside"),
    [
        (["production"], [None, "", "prod", "PRODUCTION", "Prod"], ["staging", "(malformed)"]),
        (["PROD", "eu"], [None, "production", "EU"], ["us"]),
        (["staging"], ["Staging"], [None, "production"]),
        (None, [None, "staging"], []),
    ],
)
def test_the_rule_for_environments(environments, inside, outside):
    assert [each for each in inside + outside if counts_in(environments, each)] == inside


def test_only_production_counts_until_the_key_gains_a_name(shop):
    shop.apply()
    names = [None, "prod", "PRODUCTION", "staging", "staging", {"name": "staging"}]
    send(shop, *(turn(shop, f"u{n}", environment=name) for n, name in enumerate(names)))
    assert counted(shop) == (3, 3)
    assert stored(shop)[1][:3] == ({"staging": 2, "(malformed)": 1}, 0, None)

    assert "write [production, staging]" in refusal(shop, environment="staging")
    shop.experiment["environment"] = ["production", "staging"]
    assert shop.apply()["changes"] == [f"set environments {shop.id}"]
    send(shop, turn(shop, "u3", environment="staging"))
    assert counted(shop) == (5, 6)
    assert stored(shop)[1].environments == {"(malformed)": 1}
    assert "can only gain names" in refusal(shop, environment=None)


def test_no_name_is_production_and_the_record_of_names_is_bounded(shop):
    shop.experiment["environment"] = "staging"
    shop.apply()
    made_up = (turn(shop, "u", environment=f"pod-{n}") for n in range(100))
    send(shop, turn(shop, "u"), *made_up, turn(shop, "tester", environment="staging"))
    assert counted(shop) == (1, 1)
    names = stored(shop)[1].environments
    assert (names["production"], sum(names.values())) == (1, 101) and len(names) < 25


def test_a_rehearsal_is_left_out_and_a_slow_clock_is_not(shop, stack):
    send(shop, turn(shop, "stored"), turn(shop, "both", variant="old"))
    stack.send(turn(shop, "on its way"))
    shop.apply()
    slow = int(time.time()) - 300
    stack.produce("turns", turn(shop, "by kafka", time=slow, epoch=1), timestamp=slow * 1000)
    stack.produce("turns", turn(shop, "delayed", time=slow), timestamp=slow * 1000)
    late = turn(shop, "late", time=(first := ago(days=3)), epoch=1)
    send(shop, late, turn(shop, "both"), turn(shop, "slow", time=slow))
    entered = stack.sql("SELECT user_id, variant FROM assignments WHERE experiment = %s", shop.id)
    assert {tuple(each.values()) for each in entered} == {
        (user, "new") for user in ("both", "by kafka", "slow")
    }
    assert counted(shop) == (3, 3)
    assert stored(shop)[1][:3] == ({}, 5, datetime.fromisoformat(first))


def test_a_start_that_is_set_later_counts_as_one_set_at_launch(stack):
    start, earlier, shops = ago(days=5), ago(days=3), [Shop(stack) for _ in range(2)]
    at_launch, later = shops
    at_launch.experiment["starts_at"] = start
    for shop in shops:
        judging = {"agent": shop.agent, "evaluators": ["context_overlap"], "sample_rate": 1}
        stack.apply({"judging": [judging]})
        texts = {"output": "red or not", "contexts": ["red"], "metrics": {"depth": 2}}
        drawn = {"type": "assignment.made", "experiment": shop.id, "variant": "new"}
        for users, step in ((range(3), shop.apply), (range(2, 5), stack.drain)):
            turns = [turn(shop, n, time=earlier, latency_ms=n, **texts) for n in users]
            score = {"type": "score.reported", "metric": "depth", "value": 7}
            send(
                shop,
                *turns,
                turn(shop, users[0], time=ago(days=9), variant="old"),
                turn(shop, users[1], time=earlier, environment="staging", latency_ms=1e6),
                drawn | {"user_id": f"silent-{users[0]}", "time": earlier},
                {"run_id": turns[0]["run_id"], "user_id": users[0], "rating": 4},
                score | {"run_id": turns[1]["run_id"]},
            )
            step()
        send(shop, turn(shop, 0, **texts))
    assert counted(later) == (1, 1)
    assert "to take earlier turns in" in refusal(later, starts_at=ago(days=-1))
    later.experiment["starts_at"] = start
    later.apply()

    def standing(shop):
        new = stack.get(f"/experiments/{shop.id}/results")["variants"][1]
        means = {name: (m["count"], round(m["mean"], 9)) for name, m in new["metrics"].items()}
        return new["users"], means, stored(shop)[1][:2]

    for shop in shops:
        eventually(lambda shop=shop: standing(shop)[1].get("context_overlap", [0])[0] == 7)
    users, means, left = standing(later)
    assert (users, means, left) == standing(at_launch)
    assert (users, means["rating"], means["depth"][0], left) == (7, (2, 4), 7, ({"staging": 2}, 2))
    assert "set once" in refusal(later, starts_at=ago(days=30))


def test_audits_are_required_wherever_a_model_decides(shop, stack):
    shop.experiment |= {"guardrails": [{"metric": "rubric", "margin": 0.1}], "auto_ship": True}
    assert "a model scores rubric" in refusal(shop, require_audits=False)
    shop.experiment |= {"require_audits": True, "environment": "production"}
    shop.apply()
    # Keys that only say the default can be taken out.
    shop.experiment |= {"require_audits": None, "environment": None}
    assert shop.apply()["changes"] == []
    assert "pinned require_audits" in refusal(shop, require_audits=False, auto_ship=False)
    experiment, _ = stored(shop)
    assert (experiment.model_judged, experiment.requires_audits) == (["rubric"], True)
    assert experiment.auto_rollback is None


def test_a_written_false_outlasts_the_command_and_a_restart(shop, stack, tmp_path):
    shop.experiment |= {"primary": "rubric", "require_audits": False, "auto_rollback": False}
    (tmp_path / "c.yaml").write_text(json.dumps(shop.file))
    stack.cli("apply", tmp_path / "c.yaml")
    again = stack.post(f"/experiments/{shop.id}", {"action": "restart", "id": unique("again")})
    assert (again["auto_rollback"], again["plan"]["require_audits"]) == (False, False)
