"""Prompts, weights and the acts on an experiment, through the routes."""

from concurrent.futures import ThreadPoolExecutor

from splitjudge.cli.remote import open_api, request
from splitjudge.sinks.kafka import backlog
from tests.control.conftest import Shop
from tests.stack import eventually, unique


def test_weight_zero_keeps_its_users_and_applying_again_leaves_it(shop):
    shop.apply()
    assert shop.served("early") == (shop.id, "new", "NEW")
    shop.weigh(old=100, new=0)
    assert shop.apply()["changes"] == []
    assert shop.served("early") == (shop.id, "new", "NEW")
    assert shop.served("late") == (shop.id, "old", "OLD")


def test_a_disabled_variants_users_get_the_control_outside_the_experiment(shop):
    shop.apply()
    shop.served("early")
    shop.act("disable_variant", "new")
    shop.experiment["variants"][1]["weight"] = 70
    assert "disabled, and stays so" in shop.apply()["warnings"][0]
    assert shop.served("early") == (None, None, "OLD")
    assert shop.weigh(new=10).status_code == 409


def test_shipping_gives_everyone_the_version_that_was_measured(shop, stack):
    shop.apply()
    stack.api.put("/prompts", json=shop.prompts[1] | {"content": "EDITED"}).raise_for_status()
    assert shop.served("early") == (shop.id, "new", "NEW")
    shop.act("ship", "new")
    assert shop.apply()["changes"] == []
    assert shop.served("anyone") == (None, None, "NEW")
    assert stack.api.post("/experiments", json=shop.experiment).status_code == 409


def test_an_edit_is_a_new_version_and_history_stays(shop, stack):
    stack.apply({"prompts": shop.prompts})
    edit = shop.prompts[0] | {"content": "OLDER", "note": "Shorter."}
    stack.api.put("/prompts", json=edit).raise_for_status()
    stack.apply({"prompts": shop.prompts})
    templates = stack.get("/prompts", agent=shop.agent)["templates"]
    (history,) = (each["versions"] for each in templates if each["name"] == "old")
    assert {(v["version"], v["content"], v["note"]) for v in history} == {
        (1, "OLD", None),
        (2, "OLDER", "Shorter."),
    }
    assert shop.served("anyone") == (None, None, "OLDER")


def test_a_batch_of_weights_is_all_or_nothing(shop):
    shop.apply()
    assert shop.weigh(old=30, missing=70).status_code == 404
    assert shop.weigh(old=0, new=0).is_client_error
    assert shop.weights() == {"old": 0, "new": 100}


def test_a_refused_file_changes_nothing(shop, stack):
    shop.apply()
    shop.prompts[0]["content"] = "CHANGED"
    shop.experiment["primary"] = "latency_ms"
    refusal = stack.api.post("/config", json=shop.file)
    assert refusal.status_code == 409 and "pinned primary" in refusal.text
    assert "CHANGED" not in stack.api.get("/prompts", params={"agent": shop.agent}).text


def test_an_agent_is_in_one_running_experiment(shop, stack):
    shop.apply()
    second = shop.experiment | {"id": unique("second")}
    assert stack.api.post("/experiments", json=second).status_code == 409
    shop.act("end")
    assert stack.api.post("/experiments", json=second).status_code == 201


def test_deleting_a_variant_keeps_its_runs(shop, stack):
    shop.apply()
    turn = {"run_id": unique("run"), "user_id": "u", "agent": shop.agent}
    stack.send(turn | {"experiment": shop.id, "variant": "new"})
    stack.run(turn["run_id"])
    stack.api.delete("/prompts", params={"variant_id": f"{shop.id}/new"}).raise_for_status()
    assert shop.weights().keys() == {"old"}
    (row,) = stack.get("/runs/compare", agent=shop.agent)["variants"]
    assert (row["variant"], row["runs"]) == ("new", 1)


def test_a_built_in_or_served_template_cannot_be_deleted(shop, stack):
    shop.apply()
    built_in = stack.get("/prompts", agent="chatAgent")["templates"][0]["name"]
    statuses = [
        stack.api.delete("/prompts", params={"agent": agent, "name": name}).status_code
        for agent, name in [("chatAgent", built_in), (shop.agent, "new"), (shop.agent, "third")]
    ]
    assert statuses == [403, 409, 200]


def test_one_draw_decides_a_cohort_and_an_admin_moves_one_agent_or_all(shop, stack):
    other, user = unique("other"), unique("user")
    shop.prompts += [each | {"agent": other} for each in shop.prompts]
    shop.experiment["agent"] = shop.agent
    shop.experiment["variants"][0]["label"] = control = unique("control")
    for variant in shop.experiment["variants"]:
        variant["prompts"][other] = variant["prompts"][shop.agent]
    shop.apply()

    def prompts():
        return shop.served(user)[2], shop.served(user, other)[2]

    assert prompts() == ("NEW", "NEW")
    move = {"user_id": user, "agent": other, "target_variant_id": f"{shop.id}/{control}"}
    stack.post("/assignments", move)
    assert prompts() == ("NEW", "OLD")
    stack.post("/assignments", {"user_id": user, "cohort_label": control})
    assert prompts() == ("OLD", "OLD")


def test_concurrent_first_requests_agree_while_the_weights_swing(shop, stack):
    shop.apply()
    with ThreadPoolExecutor(9) as pool:
        for number in range(10):
            swing = pool.submit(shop.weigh, old=100 - number % 2 * 100, new=number % 2 * 100)
            assert len(set(pool.map(shop.served, [f"u{number}"] * 8))) == 1
            swing.result().raise_for_status()
    stack.drain()
    draws = {str(made) for _, made in stack.consume("assignments") if shop.id in str(made)}
    assert len(draws) == 10


def test_after_an_override_the_table_the_topic_and_postgres_agree(shop, stack):
    shop.apply()
    shop.served(user := unique("user"))
    move = {"user_id": user, "agent": shop.agent, "target_variant_id": f"{shop.id}/old"}
    stack.post("/assignments", move)
    stack.drain()

    def in_table():
        return dict(stack.consume("sticky-changelog"))[f"{shop.id}/{user}"]

    eventually(lambda: in_table()["variant"] == "old")
    published = [made for key, made in stack.consume("assignments") if key == user]
    assert [(each["variant"], each["override"]) for each in published] == [
        ("new", False),
        ("old", True),
    ]
    assert [each["variant"] for each in stack.get("/assignments", user_id=user)["assignments"]] == [
        "old"
    ]
    shop.act("end")
    eventually(lambda: in_table() is None)


def test_every_change_is_in_the_audit_log(shop, stack):
    shop.apply()
    shop.weigh(old=50)
    shop.act("ship", "old")
    logged = stack.sql("SELECT * FROM audit_log WHERE subject ^@ %s ORDER BY id", shop.id)
    assert [(each["actor"], each["action"]) for each in logged] == [
        ("admin", action) for action in ("start_experiment", "set_weights", "ship")
    ]


def test_the_configuration_has_an_etag(shop, stack):
    headers = {"If-None-Match": stack.api.get("/config").headers["etag"]}
    assert stack.api.get("/config", headers=headers).status_code == 304
    shop.apply()
    assert stack.api.get("/config", headers=headers).status_code == 200


def test_a_cohort_keeps_the_params_that_each_agent_was_shipped(shop, stack):
    other = unique("other")
    shop.prompts += [each | {"agent": other} for each in shop.prompts]
    earlier = [{"label": "a"}, {"label": "b", "params": {"model": "big"}}]
    stack.post("/experiments", {"id": other, "agent": other, "variants": earlier})
    stack.post(f"/experiments/{other}", {"action": "ship", "variant": "b"})
    shop.experiment["agent"] = shop.agent
    shop.experiment["variants"][1] |= {"prompts": {other: "new"}, "params": {"k": 3}}

    def params():
        asked = ({"user_id": "u", "agent": agent} for agent in (shop.agent, other))
        return [stack.post("/assignments/resolve", each)["params"] for each in asked]

    shop.apply()
    assert params() == [{"k": 3}, {"model": "big", "k": 3}]
    shop.act("ship", "old")
    assert params() == [{}, {"model": "big"}]


async def test_the_verdict_at_the_end_holds_the_turns_before_it_and_none_after(
    shop, stack, monkeypatch
):
    # The route runs in this process, so that it waits however slow the machine is.
    monkeypatch.setattr(backlog, "_KAFKA_SECONDS", 60)
    monkeypatch.setattr(backlog, "_CATCH_UP_SECONDS", 60)

    def send():
        about = {"agent": shop.agent, "experiment": shop.id, "variant": "new"}
        stack.send(*(about | {"run_id": unique("run"), "user_id": user} for user in range(50)))

    shop.apply()
    async with open_api(stack.settings) as api:
        send()
        await request(api, "POST", f"/experiments/{shop.id}", json={"action": "end"})
    send()
    stack.drain()
    assert stack.get(f"/experiments/{shop.id}/results")["variants"][1]["turns"] == 50


def test_a_file_applied_for_the_first_time_undoes_no_ship(shop, stack):
    for prompt in shop.prompts:
        stack.post("/prompts", {"action": "create_template", **prompt})
    stack.post("/experiments", shop.experiment)
    shop.act("ship", "new")
    shop.apply()
    assert shop.served("anyone") == (None, None, "NEW")


def test_a_late_variant_gets_the_default_of_the_launch_and_is_pinned_too(shop, stack):
    shop.apply()
    shop.prompts[0]["content"] = "EDITED"
    shop.apply()
    stack.post("/prompts", {"action": "create_variant", "experiment": shop.id, "label": "late"})
    shop.weigh(new=0, late=100)
    assert shop.served("anyone") == (shop.id, "late", "OLD")
    shop.experiment["variants"].append(shop.variant("third", 100) | {"label": "late"})
    assert "launch pinned" in stack.api.post("/config", json=shop.file).json()["detail"]


def test_a_late_variant_never_serves_a_deleted_default(shop, stack):
    shop.experiment["variants"][0] = shop.variant("third", 0)
    shop.apply()
    stack.api.delete("/prompts", params={"agent": shop.agent, "name": "old"}).raise_for_status()
    late = {"action": "create_variant", "experiment": shop.id, "label": "late"}
    assert "old, has been deleted" in stack.api.post("/prompts", json=late).json()["detail"]


def test_a_move_by_label_passes_over_a_disabled_variant(shop, stack):
    other, label = Shop(stack), unique("label")
    for each in (shop, other):
        each.experiment["variants"][1]["label"] = label
        each.apply()
    other.act("disable_variant", label)
    [move] = stack.post("/assignments", {"user_id": "u", "cohort_label": label})["assignments"]
    assert (move["experiment"], move["user_id"]) == (shop.id, "u")
