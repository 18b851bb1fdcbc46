"""A review stores what its reviewer meant, since it corrects a verdict."""

import random
from itertools import pairwise

import pytest

from benchmarks.watching import eventually
from splitjudge.api.console.phrases import signed
from tests.api.console.browser import dialog, expect, held, press, signed_in
from tests.api.console.conftest import launch, settle, turn
from tests.model_server import valid

pytestmark = pytest.mark.slow

_WORDS = ["refunds", "invoices", "exports", "billing", "accounts", "upgrades"]


def judged(site, users, **fields):
    """An experiment on a scale of 0 to 1. The question tells a test which variant answered."""
    id, rng = launch(site, "context_overlap"), random.Random(3)
    site.send(
        *(
            turn(id, label, f"{label}{n}", contexts=[" ".join(_WORDS[: rng.randint(least, 6)])])
            | {"input": question, "output": " ".join(_WORDS), **fields}
            for label, question, least in (("long", "Why?", 1), ("short", "How?", 4))
            for n in range(users)
        )
    )
    settle(site)
    return id


def scores(site, id):
    query = "SELECT value FROM audits WHERE experiment = %s AND value >= 0 ORDER BY reviewed_at"
    return [each["value"] for each in site.sql(query, id)]


def shown_turn(page):
    """Once it can be scored."""
    expect(page.get_by_role("button", name="Skip", exact=True)).to_be_enabled()
    return page.locator("[data-audit]").get_attribute("data-audit")


def count_reaches(page, count):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"{count} reviewed")


def test_a_double_tap_or_a_held_key_scores_one_turn_and_a_score_can_be_undone(page, site):
    history = [
        {"role": "system", "content": "The secret prompt."},
        {"role": "user", "content": "I ordered a lamp."},
    ]
    id = judged(site, 3, history=history, tool_calls=[{"name": "track", "result": "In Leeds"}])
    page.goto(f"/experiments/{id}/review")
    told = page.locator("main").inner_text()
    assert "I ordered a lamp." in told and "In Leeds" in told and "secret" not in told
    assert not {"long", "short"} & set(told.split())

    page.get_by_role("button", name="0.5", exact=True).dblclick()
    count_reaches(page, 1)
    shown_turn(page)
    page.get_by_role("button", name="0.25", exact=True).focus()
    page.keyboard.down("Enter")
    count_reaches(page, 2)
    third = shown_turn(page)
    page.get_by_role("button", name="0.25", exact=True).focus()
    for _ in range(5):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.press("1")
    count_reaches(page, 3)
    assert scores(site, id) == [0.5, 0.25, 1]

    page.keyboard.press("u")
    count_reaches(page, 2)
    assert shown_turn(page) == third
    page.keyboard.press("0")
    count_reaches(page, 3)
    assert scores(site, id) == [0.5, 0.25, 0]

    fourth = shown_turn(page)
    with held(page, "**/api/eval/audits"):
        page.keyboard.type("1u0")
    query = "SELECT FROM audits WHERE id = %s AND value = 0"
    # Playwright passes requests on only while it is being called.
    eventually(lambda: page.title() and site.sql(query, fourth))
    assert scores(site, id) == [0.5, 0.25, 0, 0]

    with held(page, "**/review.js"):
        page.reload(wait_until="commit")
        expect(page.locator("body > header")).to_be_attached()
        expect(page.locator("h1")).to_have_css("visibility", "hidden")
    expect(page.locator("h1")).to_be_visible()


def test_two_reviewers_get_different_turns_and_the_first_score_stands(browser, page, site):
    id = judged(site, 2)
    page.goto(f"/experiments/{id}/review")
    with signed_in(browser, site.url, site.key) as other:
        other.goto(f"/experiments/{id}/review")
        assert shown_turn(other) != shown_turn(page)
        site.sql("UPDATE audits SET offered_at = '2000-01-01' WHERE id = %s", shown_turn(page))
        other.reload()
        assert shown_turn(other) == shown_turn(page)
        press(other, "1")
        count_reaches(other, 1)
    press(page, "0")
    expect(page.locator(".fault")).to_contain_text("has already scored this turn")
    assert "409" in page.errors.pop()
    assert scores(site, id) == [1]


def test_once_audits_discredit_the_judge_the_corrected_effect_is_shown(page, site):
    id, rng, questions = judged(site, 60), random.Random(3), []
    for _ in range(100):
        task = site.get("/audits/next", experiment=id)
        share = len(task["contexts"][0].split()) / len(_WORDS)
        truth = share * rng.uniform(0.9, 1) - (0.5 if task["input"] == "How?" else 0)
        site.post("/audits", {"audit_id": task["audit_id"], "value": truth})
        questions.append(task["input"])
    assert sum(a == b for a, b in pairwise(questions)) > 15, "the variants alternate"
    found = site.get(f"/experiments/{id}/results")["comparisons"][0]
    assert found["judge_biased"] and found["corrected"]["difference"] < 0 < found["difference"]
    corrected = signed(found["corrected"]["difference"], "context_overlap")

    page.goto("/")
    row = page.get_by_role("row").filter(has_text=id)
    expect(row.locator("td.number b")).to_have_text(corrected)
    expect(row).to_contain_text("Corrected by people's audits")
    row.get_by_role("link").click()
    expect(page.locator(".effect strong").last).to_have_text(corrected)
    expect(page.locator("#effect")).to_contain_text("the judge favours one variant")


def test_other_judges_are_priced_first_and_then_ranked(page, site, model):
    id = launch(site)
    site.send(*(turn(id, "long", str(n), output=f"Worth {1 + n % 2}.") for n in range(4)))
    settle(site)
    for _ in range(4):
        task = site.get("/audits/next", experiment=id)
        site.post("/audits", {"audit_id": task["audit_id"], "value": int(task["output"][-2])})
    page.goto(f"/experiments/{id}")
    page.get_by_role("link", name="Compare judges").click()
    page.get_by_label("Models").fill("strict")
    press(page, "Estimate")
    expect(page.locator("#estimate")).to_contain_text("That takes 4 judgments")
    assert len(site.get(f"/experiments/{id}/calibration")["candidates"]) == 1

    model.script = lambda request: valid(request, score=1 if "Worth 1" in request.text else 2)
    press(page, "Start judging")
    expect(dialog(page)).to_contain_text("Judgments that this pays for: 4")
    press(dialog(page), "Start judging")
    rows = page.locator("#ranking tbody tr")
    expect(rows).to_contain_text(["strict", "In use"])
    expect(rows.locator("td:nth-child(3)")).to_contain_text(["100%", "0%"])
    expect(page.get_by_text("waiting")).to_have_count(0)
