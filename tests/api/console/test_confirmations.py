"""An action goes by what is so now, and asks about whatever the person was not told."""

import pytest

from tests.api.console.browser import asks, dialog, expect, press
from tests.api.console.conftest import served
from tests.api.console.test_statements import rated
from tests.stack import unique

pytestmark = pytest.mark.slow

CONFIRMED = "Splitjudge-Confirmed"


def agent_with(site, *names):
    """The first prompt is its default."""
    agent = unique("agent")
    prompts = [{"name": name, "content": name, "default": name == names[0]} for name in names]
    site.apply({"prompts": [each | {"agent": agent} for each in prompts]})
    return agent


def make_default(site, agent, name):
    site.post("/prompts", {"action": "set_default", "agent": agent, "name": name, "version": 1})


def test_no_default_changes_unless_the_person_was_told(page, site):
    agent = agent_with(site, "old", "new", "spare")

    def live():
        return served(site, agent, "anyone")["prompt"]["content"]

    page.goto(f"/prompt?agent={agent}&name=old")
    page.get_by_label("Text").fill("Edited.")
    page.get_by_label("Note").fill("Why")
    make_default(site, agent, "new")
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("Why")
    expect(page.get_by_label("Serve it to everyone")).not_to_be_checked()

    press(page, "Make v1 the default")
    expect(dialog(page)).to_contain_text("get old v1 at once, in place of the live default, new v1")
    make_default(site, agent, "spare")
    press(dialog(page), "Make v1 the default")
    asks(page, "in place of the live default, spare v1", "Make v1 the default")
    assert "409" in page.errors.pop()
    expect(page.locator("h1")).to_contain_text("v1 is the default")
    press(page, "Save new version")
    asks(page, "get old v2 at once")
    assert live() == "old"

    page.goto(f"/prompt?agent={agent}&name=new")
    make_default(site, agent, "new")
    press(page, "Delete")
    asks(page, "get the fallback in your code at once, in place of the live default")

    page.goto("/prompts")
    press(page, "New prompt")
    for label, value in (("Agent", agent), ("Name", "blank"), ("Text", " \n")):
        dialog(page).get_by_label(label, exact=True).fill(value)
    expect(page.locator("#agents option[value=chatAgent]")).to_have_count(0)
    dialog(page).get_by_label("Serve it").check()
    press(page, "Save prompt")
    expect(dialog(page).get_by_role("alert")).to_have_text("Text: has nothing but spaces.")
    assert "422" in page.errors.pop()
    dialog(page).get_by_label("Text").fill("Filled.")
    press(page, "Save prompt")
    asks(page, "get blank v1 at once, in place of the live default, new v1")
    assert live() == "new"


def test_a_program_may_ask_to_be_asked(site):
    agent = agent_with(site, "old", "new")
    edit = {"agent": agent, "name": "old", "content": "Edited.", "default": True}

    def put(after=None):
        confirmed = after.headers[CONFIRMED] if after else "none"
        return site.api.put("/prompts", json=edit, headers={CONFIRMED: confirmed})

    first = put()
    make_default(site, agent, "new")
    second = put(first)
    assert (first.status_code, second.status_code) == (202, 409)
    assert "the live default, new v1" in second.json()["detail"]
    assert served(site, agent, "anyone")["prompt"]["content"] == "new"
    assert put(second).json()["default_version"] == 2


def test_a_launch_says_what_each_variant_gets_now(page, site):
    agent = agent_with(site, "old", "new")
    page.goto(f"/new-experiment?agent={agent}")
    expect(page.get_by_label("Primary metric")).to_contain_text("Error rate")
    expect(page.locator("[name=also][value=chatAgent]")).to_have_count(0)
    page.get_by_role("textbox", name="Name").fill(agent)
    site.api.put("/prompts", json={"agent": agent, "name": "new", "content": "Newer."})
    press(page, "Start experiment")
    expect(dialog(page)).to_contain_text(f"control gets old v1 for {agent}. challenger gets new v2")
    site.post("/prompts", {"action": "set_default", "agent": agent, "name": "new", "version": 2})
    press(dialog(page), "Start experiment")
    asks(page, "control and challenger get the same prompts and params")
    assert "409" in page.errors.pop()
    assert served(site, agent, "anyone")["experiment"] is None

    page.get_by_label("Or by a percentage").fill("5")
    press(page, "Start experiment")
    expect(page.locator(".fault")).to_contain_text("give margin or percentage, not both")
    assert "422" in page.errors.pop()


def test_adding_a_variant_and_restarting_say_what_would_be_compared(page, site):
    agent = agent_with(site, "old", "new", "later", "{{customer}}")
    variants = [{"label": "control"}, {"label": "new", "prompts": {agent: "new"}}]
    site.post("/experiments", {"id": agent, "variants": variants})
    page.goto("/prompts")
    make_default(site, agent, "later")
    card = page.locator("section").filter(has_text=f"Cohorts of {agent}")
    press(card, "Add variant")
    dialog(page).get_by_label("Label").fill("third")
    dialog(page).get_by_label("Prompt for").select_option("{{customer}}")
    press(card, "Add and serve")
    asks(page, "needs {{customer}}, which the control does not")
    dialog(page).get_by_label("Prompt for").select_option(label="The default")
    press(card, "Add and serve")
    asks(page, "third gets old v1, as at the launch, and not today's default", "Add and serve")
    expect(card.get_by_role("row").last).to_contain_text("old v1")

    site.post(f"/experiments/{agent}", {"action": "ship", "variant": "new", "replace": True})
    page.goto(f"/experiments/{agent}")
    press(page, "Restart")
    press(page, "Start again")
    asks(page, "control and new get the same prompts and params")
    again = site.post(f"/experiments/{agent}", {"action": "restart", "id": f"{agent}-2"})
    assert "A/A test" in again["warnings"][0]


def test_harm_is_told_in_the_list_and_before_a_ship(page, site):
    id = rated(site, control=3, good=4, bad=1)
    page.goto(f"/experiments/{id}")
    press(page, "Ship")
    expect(dialog(page).locator(".notice:visible")).to_have_count(0)
    dialog(page).get_by_label("Variant").select_option("bad")
    expect(dialog(page).locator(".notice:visible")).to_contain_text("bad does harm")
    page.goto("/")
    row = page.get_by_role("row").filter(has_text=id)
    expect(row).to_contain_text("bad does harm, and is still served")
    shipped = site.post(f"/experiments/{id}", {"action": "ship", "variant": "bad"})
    assert shipped["warnings"] == ["bad does harm: the verdict is to roll it back."]
