"""Nobody's work is lost: not to a second tab, a reload or a slip."""

import pytest

from tests.api.console.browser import dialog, expect, press
from tests.api.console.conftest import launch, served, settle, turn
from tests.stack import unique

pytestmark = pytest.mark.slow


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def is_refused(page, words):
    expect(page.locator(".fault").filter(has_text=words)).to_be_visible()
    assert "status of 4" in page.errors.pop()


def test_a_prompts_draft_and_note_outlive_a_reload_and_another_tabs_save(page, site):
    id = launch(site)
    page.goto(f"/prompt?agent={id}&name=long")
    tab = second_tab(page)
    page.get_by_label("Text").fill("Mine.")
    page.get_by_label("Note").fill("Why I did it")
    tab.get_by_label("Text").fill("Theirs.")
    press(tab, "Save new version")
    expect(tab.get_by_text("Changes from v1 to v2")).to_be_visible()

    page.reload()
    expect(page.get_by_label("Text")).to_have_value("Mine.")
    press(page, "Save new version")
    is_refused(page, "saved v2 while you were editing")
    press(page, "Save mine over theirs")
    expect(page.get_by_text("Changes from v2 to v3")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="v3")).to_contain_text("Why I did it")
    expect(page.get_by_text("unsaved draft")).to_be_hidden()


def test_a_second_change_of_weights_is_told_of_the_first(page, site):
    id = launch(site)
    page.goto(f"/experiments/{id}")
    press(page, "Change weights")
    dialog(page).get_by_label("long").fill("10")
    site.post("/prompts", {"action": "batch_update_weights", "weights": {f"{id}/long": 70}})
    press(page, "Save weights")
    is_refused(page, "they are now long 70, short 50")
    press(page, "Discard mine")
    page.goto("/system")
    expect(page.locator("#changes tr").filter(has_text=id).first).to_contain_text(
        "long 50, short 50 → long 70, short 50"
    )


def test_a_rubric_is_not_overwritten_and_run_judge_says_which_it_uses(page, site, model):
    id = launch(site, "context_overlap")
    site.send(turn(id, "long", "u1", output="Because."))
    settle(site)
    page.goto(f"/agent?name={id}")
    tab = second_tab(page)
    page.get_by_label("Description").first.fill("Mine.")
    tab.get_by_label("Description").first.fill("Rhymes well.")
    press(tab, "Save rubric")
    expect(tab.locator("#rubric")).to_contain_text(f"rubric_{id} v1")

    press(page, "Run judge")
    expect(dialog(page)).to_contain_text("not saved yet, so the judge does not use them")
    press(dialog(page), "Run judge")
    expect(page.locator("#executions")).to_contain_text("4.00")
    assert "Rhymes well." in model.requests[-1].text
    expect(page.get_by_label("Description").first).to_have_value("Mine.")
    press(page, "Save rubric")
    is_refused(page, "v1 of this rubric was saved while you were editing")


def test_a_chat_prompt_is_written_whole_and_stray_spaces_make_no_twin(page, site):
    agent = unique("agent")
    page.goto("/prompts")
    for name in ("chat", " chat "):
        press(page, "New prompt")
        dialog(page).get_by_label("Agent").fill(f"{agent} ")
        dialog(page).get_by_label("Name").fill(name)
        dialog(page).get_by_label("Text").fill("You help {{customer}}.\n")
        press(page, "Add message")
        dialog(page).get_by_label("Text").last.fill("{{ question }}")
        dialog(page).get_by_label("Serve it").check()
        press(page, "Save prompt")
        expect(page.get_by_role("row").filter(has_text=agent)).to_have_count(1)
    is_refused(page, "chat")
    assert served(site, agent, "u1")["prompt"]["messages"] == [
        {"role": "system", "content": "You help {{customer}}.\n"},
        {"role": "user", "content": "{{ question }}"},
    ]

    page.goto(f"/prompt?agent={agent}&name=chat")
    expect(page.get_by_text("needs the variables customer, question")).to_be_visible()
    page.get_by_label("Role").last.select_option("assistant")
    press(page, "Save new version")
    press(dialog(page), "Save new version")
    expect(page.locator("ins")).to_have_text("assistant")


def test_a_new_experiment_starts_afresh_for_each_agent_with_two_prompts(page, site):
    first, second = unique("first"), unique("second")
    prompts = [
        {"agent": agent, "name": name, "content": name, "default": name == "old"}
        for agent in (first, second)
        for name in ("old", "new")
    ]
    site.apply({"prompts": prompts, "judging": [{"agent": second}]})
    page.goto(f"/new-experiment?agent={first}")
    page.get_by_role("textbox", name="Name").fill("for-the-first")
    page.get_by_label("Primary metric").select_option("latency_ms")
    page.goto(f"/new-experiment?agent={second}")
    expect(page.get_by_role("textbox", name="Name")).to_have_value("")
    expect(page.get_by_label("Primary metric")).to_have_value("rubric")
    expect(page.get_by_label("Ship on a model's scores")).to_have_value("")
    choices = page.get_by_label(f"Prompt for {second}")
    assert [each.input_value() for each in choices.all()] == ["", "new"]
    choices.last.select_option("")
    expect(page.get_by_text("Two variants have the same prompts")).to_be_visible()

    page.get_by_role("textbox", name="Name").fill("a/b")
    press(page, "Start experiment")
    is_refused(page, "Name: ")
    expect(page.get_by_role("textbox", name="Name")).to_have_attribute("aria-invalid", "true")
    page.goto(f"/new-experiment?agent={first}")
    expect(page.get_by_role("textbox", name="Name")).to_have_value("for-the-first")


def test_a_refresh_keeps_what_is_typed(page, site):
    id = launch(site, segments=["lang"])
    page.goto(f"/experiments/{id}")
    page.get_by_placeholder("Any tag").fill("plan")
    site.send(turn(id, "long", "u1", tags={"lang": "Welsh"}))
    expect(page.locator("#segments")).to_contain_text("Welsh")
    expect(page.get_by_placeholder("Any tag")).to_have_value("plan")
    expect(page.get_by_placeholder("Any tag")).to_be_focused()
