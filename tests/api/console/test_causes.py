"""From a verdict to the turns behind it, and on to a wider rollout or a restart."""

import json
import re

import pytest

from tests.api.console.browser import asks, dialog, expect, press
from tests.api.console.conftest import launch, rate, settle, turn
from tests.model_server import valid
from tests.stack import unique

pytestmark = pytest.mark.slow


def test_a_variants_page_leads_to_its_worst_turns_errors_and_complaints(page, site, model):
    id = launch(site, starts_at=1.6e9)
    model.script = lambda request: valid(request, score=1 if "Go away" in request.text else 5)
    rude = turn(id, "short", "ann", output="Go away, 100%.", thread_id=id, tags={"lang": "de"})
    rude |= {"input": "And my refund?", "trace_id": id}
    opening = rude | {"run_id": unique("run"), "input": "Hello?", "output": "Hi.", "time": 1.7e9}
    fine = [turn(id, label, label, output="Gladly, 1000.") for label in ("long", "short")]
    errors = ["Timed out after 31 s", "Timed out after 7 s", "No such tool"]
    span = {"type": "span.recorded", "trace_id": id}
    site.send(
        *(rude, opening, *fine),
        *(turn(id, "short", error, status="error", error=error) for error in errors),
        *(rate(rude, "down", reason="Rude"), rate(opening, 2, reason=" rude. ")),
        *(rate(fine[0], "down", reason="Slow"), rate(fine[1], "up", reason="Fine")),
        *(span | {"span_id": str(n), "name": f"step {n}"} for n in range(25)),
        span | {"span_id": "inner", "parent_span_id": "24", "name": "lookup"},
    )
    settle(site)

    page.goto(f"/experiments/{id}")
    page.get_by_role("link", name="See where short does worst").click()
    worst = page.locator("#worst [data-side=short]").first.locator(".finding").first
    expect(worst).to_contain_text(re.compile(r"1.00.*Go away.*A scripted reasoning", re.DOTALL))
    expect(page.locator("#worst [data-side=long]").first).to_contain_text("Gladly")
    expect(page.locator("#errors [data-side=short] .finding")).to_have_text(
        [re.compile(r"2\s+Timed out"), re.compile(r"1\s+No such tool")]
    )
    expect(page.locator("#complaints .finding")).to_have_text(
        [re.compile(r"2\s+[Rr]ude"), re.compile(r"1\s+Slow")]
    )

    page.get_by_role("link", name="2 poor ratings").click()
    rows = page.locator("#runs tbody tr")
    expect(rows).to_have_count(2)
    page.get_by_label("Metric").fill("")
    press(page, "Find")
    expect(page.locator(".fault")).to_have_text(
        "“Metric”: is required with “At least” or “At most”."
    )
    assert "422" in page.errors.pop()
    page.get_by_label("At most").fill("")
    page.get_by_label("Text").fill("100%")
    page.get_by_label("Tag").fill("lang:de")
    press(page, "Find")
    page.wait_for_url(f"**/runs?agent={id}&experiment={id}&variant=short&tag=lang%3Ade&q=100%25")
    expect(rows).to_have_count(1)

    with page.expect_download() as download:
        page.get_by_role("link", name="Cases as JSON Lines").click()
    assert json.loads(download.value.path().read_text())["question"] == rude["input"]

    page.get_by_role("link", name="Conversation").click()
    expect(page.locator(".said .text")).to_have_text(
        ["Hello?", "Hi.", rude["input"], rude["output"]]
    )
    expect(page.locator("#chosen")).to_contain_text("ann rated it 1 of 5: Rude")
    page.locator("#chosen").get_by_role("link", name="Open the run").click()
    expect(page.locator("#spans li")).to_have_count(26)
    expect(page.locator("#spans li:has(#span-24) li")).to_contain_text("lookup")

    page.goto(f"/experiments/{id}")
    figures = page.locator("a.figure").evaluate_all("links => links.map(each => each.href)")
    assert [each for each in set(figures) if not page.request.get(each).ok] == []
    page.locator("#variants tr").last.get_by_role("link", name="6", exact=True).click()
    expect(rows).to_have_count(6)


def test_any_tag_splits_the_effect_and_a_declared_one_is_always_shown(page, site):
    id = launch(site, "context_overlap", primary="latency_ms", segments=["lang"], min_users=5)
    site.send(
        *(
            turn(id, label, f"{label}{n}", tags={"lang": lang, "team": lang.upper()})
            | {"latency_ms": n + (500 if (label, lang) == ("short", "de") else 0)}
            for label in ("long", "short")
            for n, lang in enumerate(["en", "de"] * 15)
        )
    )
    site.drain()
    page.goto(f"/experiments/{id}")
    panel = page.locator("#segments")
    expect(panel.get_by_role("row").filter(has_text="langde")).to_contain_text("+500 ms")
    expect(panel).not_to_contain_text("for exploring")
    panel.get_by_label("Tag").fill("team")
    press(panel, "Split")
    expect(panel).to_contain_text("for exploring")
    panel.get_by_role("link", name="+500 ms").click()
    expect(page.locator("#runs tbody tr")).to_have_count(15)


def test_a_ramp_is_launched_held_resumed_and_restarted(page, site):
    agent, id = unique("agent"), unique("ramp")
    texts = {"old": "Help.", "new": "Help {{customer}}."}
    prompts = [{"agent": agent, "name": n, "content": c} for n, c in texts.items()]
    site.apply({"prompts": prompts})
    page.goto(f"/new-experiment?agent={agent}")
    page.get_by_role("textbox", name="Name").fill(id)
    for row, name in enumerate(texts):
        page.get_by_label(f"Prompt for {agent}").nth(row).select_option(name)
    for exposure in ("5", "100"):
        press(page, "Add ramp step")
        page.get_by_label("Step's exposure").last.fill(exposure)
    page.get_by_label("Hours to hold").first.fill("2")
    press(page, "Limit the audience")
    page.get_by_label("Attribute").fill("plan")
    page.get_by_label("Is one of").fill("pro, team")
    press(page, "Start experiment")
    press(dialog(page), "Start experiment")
    rollout = page.locator("#rollout")
    expect(rollout).to_contain_text("The step to 100% waits for the hold to end")
    expect(rollout.locator("[aria-current]")).to_have_text("5%for 2 hours")
    expect(rollout).to_contain_text("pro, team")
    expect(page.locator(".notice").filter(has_text="customer")).to_have_count(1)

    press(page, "Set exposure")
    dialog(page).get_by_label("Exposure").fill("20")
    press(page, "Save exposure")
    asks(page, "The exposure rises from 5%", "Save exposure")
    expect(rollout).to_contain_text("waits for a person to resume")
    expect(page.locator("#history")).to_contain_text("Exposure: 20% by admin")
    press(page, "Resume")
    press(dialog(page), "Resume")
    expect(rollout).to_contain_text("waits for the hold to end")
    press(page, "Ship automatically")
    press(dialog(page), "Ship automatically")
    asks(page, "automatic shipping gives the winner", "Ship automatically")
    expect(rollout).to_contain_text("Automatic shippingOn")

    press(page, "Restart")
    press(page, "Start again")
    asks(page, "needs {{customer}}", "Start again")
    page.wait_for_url(f"**/experiments/{id}-2")
    expect(rollout).to_contain_text("The exposure is 5%, step 1 of 2")
    page.locator(".milestone").get_by_role("link", name=id, exact=True).click()
    expect(page.locator(".milestone").last).to_contain_text(f"restarted as {id}-2 by admin")

    site.post(f"/experiments/{id}-2", {"action": "set_exposure", "exposure": 20})
    page.goto("/prompts")
    shares = page.locator("section").filter(has_text=f"Cohorts of {id}-2").locator("td:last-child")
    expect(shares).to_have_text(["10%", "10%"])
    page.goto("/")
    row = page.get_by_role("row").filter(has_text=f"{id}-2")
    expect(row).to_contain_text("The rollout waits for a person")
