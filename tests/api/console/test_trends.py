"""An agent's trends and alerts, in real Chromium."""

from urllib.parse import urlencode

import pytest

from benchmarks.watching import eventually
from splitjudge.schemas.durations import DAY, HOUR
from tests.api.console.browser import expect
from tests.api.console.hostile import markup
from tests.control.monitors.conftest import Traffic
from tests.stack import unique

pytestmark = pytest.mark.slow


def test_a_fall_shows_with_its_cause_and_leads_to_its_runs(page, site):
    from axe_playwright_python.sync_playwright import Axe

    agent, model = markup(unique("ag")), markup("model")
    traffic = Traffic(agent)
    before = traffic.turns(200, 2 * DAY, HOUR, output="Fine.", cost_usd=0.01)
    after = traffic.turns(40, 600, output="Awful.", model=model)
    ratings = traffic.ratings(before, 4.2) + traffic.ratings(after, 1.5)
    site.apply({"prompts": [{"agent": agent, "name": "terse", "content": "Hi.", "default": True}]})
    site.send(*before, *after)
    site.drain()
    site.send(*(each | {"type": "feedback.submitted"} for each in ratings))
    site.drain()
    eventually(lambda: site.get("/alerts", agent=agent)["alerts"])

    page.goto("/")
    page.locator(".alert").filter(has_text=agent).get_by_role("link", name="the trends").click()
    expect(page.locator(".alert")).to_contain_text(f"the model {model} was first seen")
    expect(page.locator("#trends figcaption")).to_contain_text(
        ["User rating", "Error rate", "Latency", "Cost per turn", "Turns 240"]
    )
    expect(page.get_by_label("Changes").get_by_role("listitem")).to_contain_text(
        [f"the model {model} was first seen", "the prompt became terse v1"]
    )
    rating = page.locator("figure[data-metric=rating]")
    expect(rating.locator(".mark")).to_have_count(2)
    assert page.locator("[data-injected]").count() == 0
    page.evaluate(Axe().axe_script)
    assert page.evaluate("async () => (await axe.run()).violations.map(rule => rule.id)") == []

    rating.locator("svg a").nth(2).click()
    expect(page.locator("main table")).to_contain_text("Fine.")
    expect(page.locator("main table")).not_to_contain_text("Awful.")
    page.goto(f"/agent?{urlencode({'name': agent})}")
    page.get_by_role("link", name="Day", exact=True).click()
    expect(page.locator("#trends [aria-current]")).to_have_text("Day")
    page.get_by_role("link", name="See the worst runs").click()
    expect(page.locator("main table")).to_contain_text("Awful.")
