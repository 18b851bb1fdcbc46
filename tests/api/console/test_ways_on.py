"""Sessions end, and no page is a dead end."""

import threading

import httpx
import pytest

from tests.api.console.browser import dialog, expect, press, signed_in
from tests.api.console.conftest import new_key
from tests.stack import unique

pytestmark = pytest.mark.slow


def test_a_session_ends_on_signing_out_on_expiry_and_by_an_admins_hand(browser, page, site):
    key = new_key(site, "read")

    def opens(cookie):
        return httpx.get(f"{site.url}/", cookies={cookie["name"]: cookie["value"]}).is_success

    def sign_out(reader, name):
        press(reader, "Sign out")
        reader.wait_for_url("**/login")

    def expire(reader, name):
        site.sql("UPDATE sessions SET expires_at = now() WHERE key_name = %s", name)

    def end(reader, name):
        page.goto("/system")
        press(page.locator("#sessions tr").filter(has_text=name), "End")
        expect(page.get_by_role("status")).to_contain_text("has ended")

    for close in (sign_out, expire, end):
        with signed_in(browser, site.url, key) as reader:
            [copy] = reader.context.cookies()
            assert key not in copy["value"] and opens(copy)
            close(reader, reader.locator(".top small").inner_text().split()[0])
            assert not opens(copy), close.__name__


def test_benchmark_cases_are_imported_from_a_file(page):
    page.goto(f"/agent?name={unique('agent')}&tab=benchmarks")
    press(page, "Import cases")
    for text in (b"colour,size\nred,2\n", b"\xef\xbb\xbfquestion,ground_truth\r\nWhy?,So.\r\n"):
        file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": text}
        dialog(page).get_by_label("File").set_input_files(file)
        press(page, "Import")
        if b"colour" in text:
            expect(dialog(page).get_by_role("alert")).to_contain_text("question")
            assert "422" in page.errors.pop()
    expect(page.get_by_role("status")).to_have_text("Cases read: 1. New among them: 1.")
    expect(page.locator("#executions")).to_contain_text("Why?")


def test_every_dead_letter_and_report_can_be_reached_down_to_its_cases(page, site):
    agent = unique("agent")
    site.produce("turns", *(f"{agent} is not JSON {n}".encode() for n in range(27)))
    cases = [
        {
            "id": str(n),
            "question": f"Question {n}?",
            "answer": "No.",
            "scores": {"rubric": 5 - n / 10},
        }
        for n in range(30)
    ]
    report = {"time": 1e9, "agent": agent, "outcome": "failed", "cases": cases}
    report["metrics"] = {"rubric": {"mean": 3.55, "scored": 30, "total": 30}}
    ids = [site.post(f"/reports?text={n == 0}", report)["id"] for n in range(26)]
    site.drain()

    page.goto("/system")
    letters = page.locator("#dead-letters code").filter(has_text=agent)
    seen = letters.all_inner_texts()
    page.get_by_label("Pages of dead letters").get_by_role("link", name="Older").click()
    page.wait_for_url("**letters_before**")
    assert len(set(seen + letters.all_inner_texts())) == 27

    page.goto(f"/report?id={ids[1]}")
    expect(page.locator("#cases")).to_contain_text("Their text was not published")
    expect(page.locator("#cases")).not_to_contain_text("Question")
    page.goto(f"/agent?name={agent}")
    page.get_by_label("Pages of reports").get_by_role("link", name="Older").click()
    page.get_by_role("link", name=f"Report {ids[0]}", exact=True).click()
    expect(page.locator("#cases summary").first).to_have_text("2.10 Question 29?")
    page.get_by_role("link", name="Next").click()
    page.get_by_text("5.00 Question 0?").click()
    expect(page.locator("details[open]")).to_contain_text("No.")


def test_a_diff_shows_a_change_that_is_far_down_or_has_no_ink(page, site):
    agent, rules = unique("agent"), "Follow this rule.\n" * 300
    for ending in ("Be kind.", "Be\N{NO-BREAK SPACE}kind. "):
        site.apply({"prompts": [{"agent": agent, "name": "p", "content": rules + ending}]})
    page.goto(f"/prompt?agent={agent}&name=p")
    expect(page.locator("ins")).to_have_text("Be[U+00A0]kind.·")
    expect(page.locator("ins")).to_be_in_viewport()


def test_a_case_has_variables_is_run_once_at_a_time_and_is_edited(page, site, model):
    agent, answer = unique("agent"), threading.Event()
    prompt = {"agent": agent, "name": "p", "content": "Help {{customer}}.", "default": True}
    site.apply({"prompts": [prompt]})
    page.goto(f"/agent?name={agent}&tab=benchmarks")
    press(page, "Add case")
    dialog(page).get_by_label("Question").fill("Why?")
    dialog(page).get_by_label("Value of customer").fill("Ann")
    press(page, "Save case")

    model.script = lambda request: answer.wait(60) and None
    try:
        site.post("/benchmarks", {"action": "create", "agent": agent, "input_prompt": "Since?"})
        press(page, "Run all")
        expect(dialog(page)).to_contain_text("for every case: 2")
        [later] = (c for c in site.get("/benchmarks", agent=agent)["cases"] if not c["variables"])
        site.post("/benchmarks", {"action": "delete", "id": later["id"]})
        press(dialog(page), "Run all")
        expect(dialog(page)).to_contain_text("for every case: 1")
        assert "409" in page.errors.pop()
        press(dialog(page), "Run all")
        expect(page.locator("#progress")).to_contain_text("1 case to answer")
        expect(page.get_by_role("button", name="Run all", disabled=True)).to_be_visible()
        assert site.api.post("/benchmarks/run", json={"agent": agent}).status_code == 409
    finally:
        answer.set()
    expect(page.locator("#executions")).to_contain_text("4.00")
    assert any("Help Ann." in each.text for each in model.requests)

    page.get_by_role("link", name="Why?").click()
    page.get_by_label("Value of customer").fill("Bob")
    press(page, "Save case")
    expect(page.get_by_role("status")).to_have_text("The case is saved.")
    [case] = site.get("/benchmarks", agent=agent)["cases"]
    assert (case["variables"], case["result"]) == ({"customer": "Bob"}, None)
    stale = {"action": "update", "id": case["id"], "title": "Mine", "base_version": 1}
    assert site.api.post("/benchmarks", json=stale).status_code == 409
