"""Groups, guests, staging and a second experiment, from the console."""

import pytest

from tests.api.console.browser import dialog, expect, press
from tests.api.console.conftest import launch
from tests.stack import unique

pytestmark = pytest.mark.slow


def test_a_second_experiment_by_group_is_launched_explained_and_moved(page, site):
    agent = launch(site)
    page.goto(f"/new-experiment?agent={agent}")
    expect(page.locator("main")).to_contain_text(f"cannot set the prompt of {agent}")
    page.get_by_label("Name", exact=True).fill(index := f"{agent}-index")
    page.get_by_label("Draw and compare").select_option("group")
    page.get_by_label("Params").last.fill('{"index": "vectors"}')
    press(page, "Start experiment")
    press(dialog(page), "Start experiment")
    page.wait_for_url(f"**/experiments/{index}")
    plan = site.get("/experiments")["experiments"][0]["plan"]
    assert (plan["unit"], plan["min_users"]) == ("group", 10)
    page.goto("/")
    expect(page.locator("main")).to_contain_text(f"Shares an agent with {index}")

    guest, user = unique("guest"), unique("user")
    asked = {"agent": agent, "user_id": user, "guest_id": guest, "group_id": "acme"}
    site.post("/assignments/resolve", {"agent": agent, "user_id": guest})
    served = site.post("/assignments/resolve", asked)["experiments"]
    page.goto(f"/assignments?user={user}")
    also = f"they also have {served[agent]} in {agent}."
    for said in (f"is one user with {guest}", f"linked id {guest} draws", "group acme draws", also):
        expect(page.locator("main")).to_contain_text(said)
    label = "control" if served[index] == "challenger" else "challenger"
    card = page.locator("section").filter(has_text=f"{index} with acme")
    card.get_by_label("Move the whole group").select_option(label)
    press(card, "Move the whole group")
    press(dialog(page), "Move the whole group")
    expect(card).to_contain_text("leaves their whole group out")
    colleague = {"agent": agent, "user_id": "bob", "group_id": "acme"}
    assert site.post("/assignments/resolve", colleague)["experiments"][index] == label


def test_a_prompt_is_tried_in_staging_and_promoted(page, site):
    agent = unique("agent")
    prompts = [{"name": "live", "default": True}, {"name": "draft"}]
    site.apply({"prompts": [each | {"agent": agent, "content": "Help."} for each in prompts]})

    def names():
        found = (site.get("/config", environment=where) for where in ("staging", "production"))
        return [each["defaults"][agent]["prompt"]["name"] for each in found]

    page.goto(f"/prompt?agent={agent}&name=draft")
    press(page, "Serve in one environment")
    press(dialog(page), "Serve it there")
    expect(page.locator("h1")).to_contain_text("v1 is the default in staging")
    assert names() == ["draft", "live"]
    page.goto("/prompts")
    press(page.locator("#environments tr").filter(has_text=agent), "Promote to production")
    press(dialog(page), "Promote to production")
    expect(page.get_by_role("status")).to_have_text("Production has it now.")
    assert names() == ["draft", "draft"]
