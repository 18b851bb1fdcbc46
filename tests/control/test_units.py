"""Whole groups, and guests who log in."""

import json

import pytest

from splitjudge.policy.draw import position
from tests.control.test_sharing import ask, draw_in, listed
from tests.stack import unique


def variant(shop, user, **more):
    return ask(shop, user, **more)["variant"]


def rows(shop):
    query = "SELECT user_id, group_id, first_variant FROM assignments WHERE experiment = %s"
    return {tuple(each.values()) for each in shop.stack.sql(query, shop.id)}


def move(shop, label, **whom):
    return shop.stack.post("/assignments", {"cohort_label": f"{shop.id}/{label}"} | whom)


def hashed_to(seed, is_high, prefix):
    while (position(seed, id := unique(prefix)) >= 0.5) != is_high:
        pass
    return id


@pytest.fixture
def groups(shop):
    shop.experiment["unit"] = "group"
    return shop


def test_colleagues_keep_the_groups_draw_and_a_person_has_each_groups(groups, stack):
    groups.apply()
    assert groups.id not in json.dumps(stack.get("/config")["experiments"])
    assert variant(groups, "ann", group_id="acme") == "new"
    groups.weigh(old=100, new=0)
    later = ask(groups, "bob", group_id="acme")
    assert (later["variant"], later["epoch"]) == ("new", 1)
    assert variant(groups, "ann", group_id="globex") == "old"
    for nobody in (None, "", "undefined"):
        assert ask(groups, "ann", group_id=nobody)["outside"]
    stack.drain()
    expected = {("ann", "acme", "new"), ("bob", "acme", "new"), ("ann", "globex", "old")}
    assert rows(groups) == expected
    page = stack.get("/assignments", experiment=groups.id, limit=1)
    assert [each["group_id"] for each in page["assignments"]] == ["acme", "globex"]
    page = stack.get("/assignments", experiment=groups.id, cursor=page["next_cursor"])
    assert [each["user_id"] for each in page["assignments"]] == ["bob"]


def test_exposure_and_audience_admit_whole_groups(groups):
    groups.experiment |= {"exposure": 50, "audience": {"plan": "pro"}}
    groups.apply()
    inside, outside = (hashed_to(f"exposure:{groups.id}", high, "org") for high in (False, True))
    pro = {"attributes": {"plan": "pro"}}
    assert variant(groups, "free", group_id=inside) is None
    assert {variant(groups, f"u{n}", group_id=outside, **pro) for n in range(8)} == {None}
    assert {variant(groups, f"u{n}", group_id=inside, **pro) for n in range(8)} == {"new"}
    assert variant(groups, "free", group_id=inside) == "new"
    move(groups, "old", user_id="tester")
    assert variant(groups, "tester", group_id=outside, **pro) is None
    assert variant(groups, "tester", group_id=inside) == "old"


def test_a_group_is_moved_as_a_whole_and_a_person_alone(groups, stack):
    groups.apply()
    assert variant(groups, "ann", group_id="acme") == "new"
    move(groups, "old", user_id="ann")
    assert draw_in(groups, groups.id, "ann", group_id="acme")["personal"]
    assert [variant(groups, user, group_id="acme") for user in ("ann", "bob")] == ["old", "new"]
    move(groups, "old", group_id="acme")
    event = {"type": "assignment.made", "experiment": groups.id, "variant": "old", "override": True}
    stack.send(event | {"user_id": "eve", "group_id": "globex"})
    stack.drain()
    asked = [("bob", "acme"), ("cy", "acme"), ("cy", "globex"), ("eve", "initech")]
    assert [variant(groups, u, group_id=g) for u, g in asked] == ["old", "old", "old", "new"]
    found = stack.sql("SELECT user_id, group_id FROM overrides WHERE experiment = %s", groups.id)
    assert {tuple(each.values()) for each in found} == {("ann", ""), ("", "acme"), ("", "globex")}
    moved = "SELECT overridden FROM analytics.assignments WHERE experiment = %s AND user_id = 'bob'"
    assert stack.sql(moved, groups.id) == [{"overridden": True}]


@pytest.mark.parametrize(("written", "least"), [({}, 10), ({"min_users": 100}, 100)])
def test_a_file_with_groups_can_be_applied_again(groups, stack, tmp_path, written, least):
    groups.experiment |= written
    file = tmp_path / "splitjudge.yaml"
    file.write_text(json.dumps(groups.file))
    stack.cli("apply", file)
    assert groups.apply()["changes"] == []
    groups.experiment["variants"][0]["weight"] = 5
    assert groups.apply()["changes"] == [f"set weights {groups.id}"]
    assert listed(groups, groups.id)["plan"]["min_users"] == least


def test_the_earlier_draw_stands_and_a_shared_device_chains_nobody(shop, stack):
    shop.apply()
    guest, early, ann, bob, phone = map(unique, ("guest", "early", "ann", "bob", "phone"))
    assert [variant(shop, None, guest_id=guest), variant(shop, early)] == ["new", "new"]
    shop.weigh(old=100, new=0)
    assert [variant(shop, ann), variant(shop, phone)] == ["old", "old"]
    assert [variant(shop, ann, guest_id=guest), variant(shop, ann)] == ["new", "new"]
    assert [variant(shop, early, guest_id=phone), variant(shop, phone)] == ["new", "new"]
    assert variant(shop, bob, guest_id=guest) == "old"
    stack.drain()
    assert [variant(shop, id) for id in (guest, ann, bob)] == ["new", "new", "old"]
    links = stack.sql("SELECT guest_id FROM links WHERE user_id = ANY(%s)", [ann, bob])
    assert links == [{"guest_id": guest}]
    move(shop, "old", user_id=ann)
    assert variant(shop, guest) == "old"


def test_logging_in_is_no_second_chance_to_enter(shop):
    shop.experiment["exposure"] = 50
    shop.apply()
    guest, user = (hashed_to(f"exposure:{shop.id}", high, "id") for high in (True, False))
    served = [variant(shop, guest), variant(shop, user, guest_id=guest), variant(shop, user)]
    assert served == [None] * 3


def test_a_new_user_keeps_what_the_client_served(shop):
    shop.apply()
    assert variant(shop, "u1", served={shop.id: "old"}) == "old"
    assert variant(shop, "u1", served={shop.id: "new"}) == "old"
    assert variant(shop, "u2", served={shop.id: "no such"}) == "new"


def test_an_erased_guest_is_not_linked_again(shop, stack):
    shop.apply()
    guest, user = unique("guest"), unique("user")
    variant(shop, guest)
    stack.cli("erase", guest)
    shop.weigh(old=100, new=0)
    assert variant(shop, user, guest_id=guest) == "old"
    assert variant(shop, guest, guest_id=unique("other")) is None
    stack.drain()
    assert stack.sql("SELECT * FROM links WHERE %s IN (guest_id, user_id)", guest) == []
