"""Whole conversations on a running stack: the verdict, a thread's page, audits and exports."""

import json
import time

import pytest

from benchmarks.watching import eventually
from tests.model_server import valid

from .conftest import launch, turn

pytestmark = pytest.mark.slow

HOUR = 3600


def talk(id, variant, user, *outputs, began, **fields):
    fields["thread_id"] = f"{id}-thread"
    return [
        turn(id, variant, user, input=f"{id} {n}?", output=each, time=began + 30 * n, **fields)
        for n, each in enumerate(outputs)
    ]


def by_conversation(site, model, **plan):
    model.script = lambda request: valid(request, score=5 if "Solved." in request.text else 1)
    id = launch(site, "conversation", starts_at=time.time() - 9 * HOUR, **plan)
    policy = {"agent": id, "evaluators": ["conversation"], "idle": "PT2S"}
    site.apply({"judging": [policy]})
    return id


def test_a_challenger_that_asks_first_and_solves_more_ships(site, model, page):
    from playwright.sync_api import expect

    id, turns = by_conversation(site, model, min_duration=0, require_audits=False), []
    for number in range(200):
        began = time.time() - 8 * HOUR + 60 * number
        guess = "Solved." if number % 5 < 3 else "Try again."
        turns += talk(id, "long", f"a{number}", guess, began=began)
        answer = "Solved." if number % 5 < 4 else "Try again."
        turns += talk(id, "short", f"b{number}", "Which one?", "Since when?", answer, began=began)
    site.send(*turns)

    def all_are_judged():
        results = site.get(f"/experiments/{id}/results")
        scored = [each["metrics"].get("conversation", {}) for each in results["variants"]]
        assert [each.get("users") for each in scored] == [200, 200]
        assert results["verdict"]["decision"] == "ship", results["verdict"]["reason"]
        return [each["mean"] for each in scored]

    assert eventually(all_are_judged, 180) == pytest.approx([3.4, 4.2])
    assert sum(id in each.text for each in model.requests) == 400

    page.goto(f"/experiments/{id}")
    expect(page.locator("#worst")).to_contain_text("Try again.")
    page.goto(f"/experiments/{id}/review")
    expect(page.locator("#answer")).to_contain_text("The whole conversation")
    expect(page.locator("#answer")).to_contain_text(f"{id} 0?")


def test_a_thread_is_shown_and_exported_whole(site, model, page):
    from playwright.sync_api import expect

    id, began = by_conversation(site, model), time.time() - HOUR
    guest, user = f"{id}-guest", f"{id}-user"
    (first,) = talk(id, "long", guest, "Please log in.", began=began)
    (last,) = talk(id, "long", user, "Solved.", began=began + 60, guest_id=guest)
    sale = {"type": "outcome.recorded", "metric": "revenue", "thread_id": last["thread_id"]}
    own = sale | {"outcome_id": f"{id}-1", "user_id": guest, "value": 42}
    site.send(first, last, own, sale | {"outcome_id": f"{id}-2", "user_id": "else", "value": 77})
    site.drain()
    eventually(lambda: site.run(last["run_id"])["judgments"][0]["status"] == "scored")

    page.goto(f"/thread?id={last['thread_id']}&user={user}")
    expect(page.locator(".conversation")).to_contain_text("Please log in.")
    expect(page.locator("#judgments")).to_contain_text("resolved 5, effort 5")
    expect(page.locator("#outcomes tbody tr")).to_contain_text(["42"])
    expect(page.locator("#outcomes tbody tr")).to_have_count(1)

    exported = site.api.get("/export/cases", params={"agent": id}).text.splitlines()
    assert {each["answer"]: each["history"] for each in map(json.loads, exported)} == {
        "Please log in.": None,
        "Solved.": [
            {"role": "user", "content": first["input"]},
            {"role": "assistant", "content": "Please log in."},
        ],
    }
