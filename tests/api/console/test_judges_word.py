"""A judge that flatters the challenger, through Kafka, all three roles and the console."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.api.console.browser import expect
from tests.api.console.conftest import launch, settle, turn
from tests.model_server import valid
from tests.stack import eventually, unique

pytestmark = pytest.mark.slow

SOON = {"min_users": 50, "min_duration": 0, "segments": ["language"]}


def by_how_it_seems(request):
    return valid(request, int(re.findall(r"Seems (\d)", request.text)[-1]))


def flattered(site, model, **plan):
    """People would score the challenger a point lower, and the judge scores it a point higher."""
    model.script = by_how_it_seems
    id = launch(site, **SOON, **plan)
    site.send(
        *(
            turn(id, label, f"{label}{n}", output=f"Seems {seems + n % 2}, is {worth + n % 2}")
            | {"tags": {"language": "en"}, "cost_usd": (cost + n % 2) / 100}
            for label, seems, worth, cost in (("long", 3, 3, 5), ("short", 4, 2, 1))
            for n in range(60)
        )
    )
    settle(site)
    return id


def audit(site, id):
    for _ in range(100):
        task = site.get("/audits/next", experiment=id)
        site.post("/audits", {"audit_id": task["audit_id"], "value": int(task["output"][-1])})
    return site.get(f"/experiments/{id}/results")


def test_its_word_ships_nothing_and_no_page_says_more(page, site, model):
    id = flattered(site, model, auto_ship=True)
    results = site.get(f"/experiments/{id}/results")
    verdict = results["verdict"]
    assert (results["status"], verdict["decision"]) == ("running", "wait")
    assert verdict["evidence"] == "judge"
    assert "the judge finds rubric better by 1" in verdict["reason"]
    assert "about 100 more audits" in verdict["reason"]
    page.goto("/")
    expect(page.get_by_role("row").filter(has_text=id)).not_to_contain_text("Corrected")
    page.goto(f"/experiments/{id}")
    expect(page.locator("main")).not_to_contain_text("Corrected by people's audits")
    expect(page.locator("#segments .toned.good")).to_have_count(1)

    results = audit(site, id)
    assert results["comparisons"][0]["judge_biased"] and results["status"] != "shipped"
    assert results["verdict"]["evidence"] == "audited"
    page.reload()
    expect(page.locator("#segments")).to_contain_text("no segment is corrected")
    expect(page.locator("#segments .toned.good")).to_have_count(0)


def test_its_word_on_a_guardrail_ships_nothing(site, model):
    plan = {"primary": "cost_usd", "guardrails": [{"metric": "rubric", "margin": 0.2}]}
    id = flattered(site, model, auto_ship=True, **plan)
    results = site.get(f"/experiments/{id}/results")
    assert (results["verdict"]["decision"], results["verdict"]["evidence"]) == ("wait", "judge")
    assert "audits_needed" in results["variants"][1]["checks"]
    verdict = audit(site, id)["verdict"]
    assert (verdict["decision"], verdict["evidence"]) == ("roll_back", "audited")

    trusting = {"id": f"{id}-2", "agent": f"{id}-2", "auto_ship": True, "require_audits": False}
    variants = [{"label": "a"}, {"label": "b"}]
    refused = site.api.post("/experiments", json=trusting | plan | {"variants": variants})
    assert refused.is_client_error and "require_audits" in refused.text


@pytest.mark.parametrize("unit", ["user", "group"])
def test_its_word_on_shadows_ships_nothing(site, model, unit):
    model.script = by_how_it_seems
    id, now = unique("shadowed"), datetime.now(UTC)
    variants = [{"label": "long"}, {"label": "short"}]
    plan = {"shadow": 100, "unit": unit, "starts_at": (now - timedelta(hours=1)).isoformat()}
    site.apply(
        {
            "judging": [{"agent": id, "evaluators": ["rubric"]}],
            "experiments": [{"id": id, "agent": id, "variants": variants} | plan | SOON],
        }
    )
    turns = []
    for n in range(100):
        same = {"group_id": f"g{n}", "tags": {"language": "en"}}
        same["time"] = (now - timedelta(minutes=10)).isoformat()
        live = turn(id, "long", f"u{n}", output=f"Seems {3 + n % 2}, is {3 + n % 2}", **same)
        said = {"output": f"Seems {4 + (n % 3 > 0)}, is {1 + n % 2}", "shadow_of": live["run_id"]}
        turns += [live, turn(id, "short", f"u{n}", **said, **same)]
    site.send(*turns)

    def judged():
        results = site.get(f"/experiments/{id}/results")
        users = [each["metrics"].get("rubric", {}).get("users") for each in results["variants"]]
        return users == [100, 100] and results

    results = eventually(judged)
    assert (results["verdict"]["decision"], results["verdict"]["evidence"]) == ("wait", "judge")
    assert "judged_better" in results["variants"][1]["checks"]
    verdict = audit(site, id)["verdict"]
    assert (verdict["decision"], verdict["evidence"]) == ("roll_back", "audited")
