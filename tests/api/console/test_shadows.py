"""A cheaper model, tried as a shadow: from the launch form to the live experiment."""

import pytest

from tests.api.console.browser import asks, dialog, expect, press
from tests.stack import eventually, unique

pytestmark = pytest.mark.slow


def pair(id, number):
    turn = {"type": "turn.completed", "agent": id, "experiment": id, "user_id": f"u{number}"}
    live = turn | {"run_id": f"{id}-{number}", "variant": "control", "cost_usd": 0.1}
    unseen = {"run_id": f"{id}-{number}-s", "variant": "challenger", "shadow_of": live["run_id"]}
    return live, live | unseen | {"cost_usd": 0.006}


def test_no_worse_but_cheaper_is_asked_answered_and_taken_live(page, site):
    page.goto(f"/new-experiment?agent={(id := unique('cheap'))}")
    page.get_by_label("Name", exact=True).fill(id)
    page.get_by_label("Question").select_option("cheaper")
    expect(page.get_by_label("Primary metric")).to_be_hidden()
    page.get_by_label("Hypothesis").fill("The <small> model will do.")
    page.get_by_label("Must stay as good").select_option("error_rate")
    page.get_by_label("Most that it may lose").fill("0.1")
    page.get_by_label("Fewest days before shipping").fill("0")
    page.get_by_label("Shadows").fill("100")
    press(page, "Start experiment")
    expect(dialog(page)).to_contain_text("are served the control from now on")
    press(dialog(page), "Start experiment")
    page.wait_for_url(f"**/experiments/{id}")
    press(page, "Go live")
    press(dialog(page), "Start the live experiment")
    asks(page, "The shadows do not show a win for challenger")
    page.goto("/prompts")
    shares = page.locator("section").filter(has_text=f"Cohorts of {id}").locator("td:last-child")
    expect(shares).to_have_text(["100%", "Unseen, for 100%"])
    page.goto("/assignments?user=u1")
    card = page.locator("section").filter(has_text=id)
    expect(card).to_contain_text("Everyone is served control")
    expect(card.get_by_role("button")).to_have_count(0)
    site.send(*(turn for number in range(100) for turn in pair(id, number)))

    def is_settled():
        results = site.get(f"/experiments/{id}/results")
        return results["variants"][1]["turns"] == 100 and results["verdict"]["decision"] == "ship"

    eventually(is_settled)
    page.goto(f"/experiments/{id}")
    expect(page.locator("#hypothesis")).to_contain_text("The <small> model will do.")
    for said in ("94% cheaper", "saves about $9.4 a day", "No user saw challenger"):
        expect(page.get_by_label("Verdict")).to_contain_text(said)
    expect(page.locator("#shadows")).to_contain_text("$0.6")
    press(page, "Go live")
    press(dialog(page), "Start the live experiment")
    page.wait_for_url(f"**/experiments/{id}-live")
    expect(page.locator(".milestone")).to_contain_text(f"It went live from {id} by")
    [live] = (
        each for each in site.get("/experiments")["experiments"] if each["id"] == f"{id}-live"
    )
    assert (live["plan"]["primary"], live["plan"]["shadow"]) == ("cost_usd", None)
    assert [each["margin"] for each in live["plan"]["guardrails"]] == [0.1]
    page.goto(f"/run?id={id}-0-s")
    expect(page.locator("main")).to_contain_text(f"It is a shadow of {id}-0")
