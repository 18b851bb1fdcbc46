"""A page says only what is so."""

import signal

import pytest

from splitjudge.events.notices import Cause, Notice
from splitjudge.sinks.database import open_database
from splitjudge.sinks.notices import add_notices
from tests.api.console.browser import dialog, expect, press
from tests.api.console.conftest import launch, rate, served, settle, turn
from tests.api.console.teams import CRITERIA
from tests.control.conftest import Shop
from tests.model_server import valid
from tests.stack import in_own_loop, unique

pytestmark = pytest.mark.slow


def rated(site, **ratings):
    """An experiment in which each variant's users give its rating, or one more."""
    id = unique("rated")
    plan = {"primary": "rating", "min_users": 20, "min_duration": 0, "assignment": "external"}
    variants = [{"label": label} for label in ratings]
    site.post("/experiments", {"id": id, "agent": id, "variants": variants} | plan)
    for label, rating in ratings.items():
        turns = [turn(id, label, f"{label}{n}") for n in range(60)]
        site.send(*turns, *(rate(each, rating + n % 2) for n, each in enumerate(turns)))
    site.drain()
    return id


def test_a_shipped_variant_shows_its_own_figure_and_an_ended_one_gives_no_advice(page, site):
    id = rated(site, control=2, best=4, second=3, bad=1)
    page.goto(f"/experiments/{id}")
    expect(page.get_by_label("Verdict")).to_contain_text("Ship best")
    expect(page.get_by_label("Verdict")).to_contain_text("Measured directly")
    expect(page.locator("#scores")).to_contain_text("60 users")
    expect(page.get_by_text("bad does harm, and is still served")).to_be_visible()
    press(page, "Roll back")
    expect(dialog(page).get_by_role("combobox")).to_have_value("bad")
    press(page, "Roll back now")
    expect(page.locator("#effect")).to_contain_text("Rolled back bad")
    expect(page.get_by_text("your own flag system assigns")).to_be_visible()

    press(page, "Ship")
    dialog(page).get_by_role("combobox").select_option("second")
    press(page, "Ship to everyone")
    expect(page.get_by_label("Verdict")).to_contain_text("Shipped second")
    expect(page.get_by_label("Verdict")).not_to_contain_text("best")
    expect(page.locator("#effect")).to_contain_text("best was better, and was not shipped")
    expect(page.get_by_text("Ship best")).to_have_count(0)
    variants = site.get(f"/experiments/{id}/results")["variants"]
    assert [(v["users"], v["metrics"]["rating"]["users"]) for v in variants] == [(60, 60)] * 4
    page.goto("/")
    expect(page.get_by_role("row").filter(has_text=id).locator(".number b")).to_have_text("+1.00")


def test_an_experiment_that_ended_in_harm_does_not_say_to_roll_back(page, site):
    id = rated(site, control=4, bad=1)
    site.post(f"/experiments/{id}", {"action": "end"})
    page.goto(f"/experiments/{id}")
    expect(page.get_by_label("Verdict")).to_contain_text("bad did harm")
    expect(page.get_by_text("Roll back")).to_have_count(0)


def test_after_a_rollback_a_user_is_told_the_prompt_that_they_get(page, site):
    id, other = launch(site), launch(site)
    mine = turn(id, "short", unique("user"))
    site.send(mine, rate(mine | {"run_id": "never-sent"}, 1))
    site.drain()
    site.post(f"/experiments/{id}", {"action": "disable_variant", "variant": "short"})
    page.goto(f"/assignments?user={mine['user_id']}")
    assert served(site, id, mine["user_id"])["prompt"]["name"] == "long"
    expect(page.locator("section").filter(has_text=id).locator(".served")).to_contain_text(
        "long v1"
    )
    for experiment, unmatched in ((id, "1"), (other, "0")):
        page.goto(f"/experiments/{experiment}")
        expect(page.locator("#health")).to_contain_text(f"Ratings with no turn{unmatched}")


def test_an_agent_over_its_budget_is_marked_wherever_it_shows(page, site):
    id = launch(site)
    site.send(turn(id, "long", "u1", output="Because."))
    settle(site)
    site.apply({"judging": [{"agent": id, "daily_tokens": 10}]})
    for address in ("/agents", "/system"):
        page.goto(address)
        expect(page.get_by_role("row").filter(has_text=id).first).to_contain_text("Over budget")
    expect(page.locator("#judge header .good")).to_have_count(0)
    for address in (f"/agent?name={id}", f"/experiments/{id}"):
        page.goto(address)
        expect(page.locator(".notice.warn")).to_contain_text(["before midnight"])


def test_a_stall_shows_as_delay(page, site):
    site.send(turn(unique("agent"), "long", "u1"))
    site.drain()
    worker = site.roles["worker"].process
    worker.send(signal.SIGSTOP)
    try:
        site.send(turn(unique("agent"), "long", "u1"))
        site.sql(
            "UPDATE offsets SET seen_at = now() - interval '10 minutes'"
            " WHERE ctid IN (SELECT ctid FROM offsets FOR UPDATE SKIP LOCKED)"
        )
        page.goto("/system")
    finally:
        worker.send(signal.SIGCONT)
    expect(page.locator("#lag")).to_contain_text("The workers are behind")
    expect(page.locator("#lag td.bad")).to_have_text("10 minutes")


def test_old_figures_get_a_banner_while_the_server_hangs(page, site):
    page.clock.install()
    page.goto("/system")
    hung = []
    page.route("**/system", lambda route: hung.append(route))
    with page.expect_request("**/system"):
        page.clock.fast_forward(10_000)
    page.clock.fast_forward(9000)
    expect(page.locator("#stale")).to_be_visible()
    page.unroute("**/system")
    page.clock.fast_forward(10_000)
    expect(page.locator("#stale")).to_be_hidden()


def test_after_a_ship_a_newer_version_can_be_made_the_default_and_then_none(page, site):
    id = launch(site)
    site.api.put("/prompts", json={"agent": id, "name": "short", "content": "Newer."})
    site.post(f"/experiments/{id}", {"action": "ship", "variant": "short"})
    page.goto(f"/prompt?agent={id}&name=short")
    expect(page.get_by_role("heading", level=1)).to_contain_text("v1 is the default")
    press(page, "Make v2 the default")
    press(dialog(page), "Make v2 the default")
    expect(page.get_by_role("heading", level=1)).to_contain_text("v2 is the default")
    assert served(site, id, "anyone")["prompt"]["content"] == "Newer."

    press(page, "Delete")
    expect(dialog(page)).to_contain_text("in place of the live default, short v2")
    press(dialog(page), "Cancel")
    press(page, "Unset the default")
    press(dialog(page), "Unset the default")
    expect(page.get_by_role("status")).to_contain_text("no default now")
    assert served(site, id, "anyone")["prompt"] is None


def test_what_could_not_be_read_or_trusted_is_said(page, site):
    id, service = launch(site, "context_overlap"), unique("shop")
    site.send(turn(id, "long", "undefined"), turn(id, "long", "tester", environment="staging"))
    site.drain()
    page.goto(f"/experiments/{id}")
    nameless = f"{id}: turns with no user, which are in no experiment: 1."
    expect(page.locator(".notice.warn").filter(has_text=nameless)).to_be_visible()
    elsewhere = page.locator("#health .notice.info").filter(has_text="staging")
    expect(elsewhere).to_contain_text("among its environments in the configuration file")

    async def note():
        async with open_database(site.settings) as database, database.transaction() as db:
            await add_notices(db, [Notice(Cause.NO_TURN, service)])

    in_own_loop(note())
    for address in ("/agents", "/system"):
        page.goto(address)
        expect(page.locator(".notice.warn").filter(has_text=service).first).to_be_visible()


def test_a_check_is_shown_as_a_score_and_a_cap_beside_its_mean(page, site):
    check, spent = unique("polite"), unique("spent")
    site.apply(
        {"checks": [{"name": check, "regex": "please"}], "metrics": [{"name": spent, "cap": 10}]}
    )
    id = launch(site, f"check.{check}")
    site.send(
        turn(id, "long", "u1", output="Wait, please.", metrics={spent: 5}),
        turn(id, "short", "u2", output="Wait.", metrics={spent: 500}),
    )
    settle(site)
    page.goto(f"/experiments/{id}")
    expect(page.locator("#scores")).to_contain_text("Checks and plug-ins")
    expect(page.locator("#scores tr").filter(has_text=spent)).to_contain_text("1 capped")
    expect(page.get_by_text("Scores appear as")).to_have_count(0)
    page.get_by_role("link", name="See where short does worst").click()
    expect(page.locator("#worst [data-side=short] .finding")).to_contain_text("Wait.")


def test_the_ship_dialog_asks_before_it_replaces_a_later_default(page, site):
    shop = Shop(site)
    shop.apply()
    shop.prompts[0]["content"] = "FIXED"
    shop.apply()
    page.goto(f"/experiments/{shop.id}")
    press(page, "Ship")
    expect(dialog(page)).to_contain_text("Shipping new would replace the default of")
    press(page, "Ship to everyone")
    expect(dialog(page).locator(".fault")).to_contain_text("Replace the later default")
    assert "status of 409" in page.errors.pop()
    dialog(page).get_by_label("Replace the later default").check()
    press(page, "Ship to everyone")
    expect(page.get_by_label("Verdict")).to_contain_text("Shipped new")
    assert shop.served("anyone") == (None, None, "NEW")


@pytest.mark.parametrize(("choice", "stored"), [("", None), ("false", False)])
def test_the_launch_form_writes_only_what_a_person_chose(page, site, choice, stored):
    page.goto(f"/new-experiment?agent={(id := unique('form'))}")
    page.get_by_role("textbox", name="Name").fill(id)
    for label in ("Ship on a model's scores", "Roll back automatically"):
        page.get_by_label(label).select_option(choice)
    press(page, "Start experiment")
    press(dialog(page), "Start experiment")
    page.wait_for_url(f"**/experiments/{id}")
    [shown] = (each for each in site.get("/experiments")["experiments"] if each["id"] == id)
    assert (shown["auto_rollback"], shown["plan"]["require_audits"]) == (stored, stored)
    assert shown["environments"] == ["production"]


def test_reports_and_the_audit_log_say_what_they_are_about(page, site):
    agent = unique("agent")
    check = {"metric": "rubric", "kind": "minimum", "outcome": "failed", "reason": "too low"}
    for day, where in enumerate(["a main", "a main", "a fix", "b main"]):
        report = dict(zip(("dataset", "branch"), where.split(), strict=True))
        report |= {"time": 1e9 + day * 86_400, "agent": agent, "outcome": "failed"}
        means = {"rubric": {"mean": day + 1, "scored": 1, "total": 1}}
        id = site.post("/reports", report | {"metrics": means, "checks": [check]})["id"]
    page.goto(f"/agent?name={agent}")
    expect(page.locator("#reports figcaption")).to_have_text(["Rubric score · a · main"])
    page.goto(f"/report?id={id}")
    expect(page.locator("#gate")).to_contain_text("Rubric score: too low")

    for share in (0.5, 0.25):
        site.apply({"judging": [{"agent": agent, "sample_rate": share}]})
    page.goto("/system")
    expect(page.locator("#changes")).to_contain_text("sample rate 0.5 → sample rate 0.25")


def test_stray_spaces_find_and_move_the_user_who_was_meant(page, site):
    id, user = launch(site), unique("user")
    asked = turn(id, "long", user)
    site.send(asked, turn(id, "long", f"{user}2"), rate(asked, "down"))
    site.drain()
    page.goto("/assignments")
    page.get_by_label("User id").fill(f"{user} ")
    press(page, "Find")
    page.wait_for_url(f"**/assignments?user={user}")
    moved = site.api.post(
        "/assignments", json={"user_id": f"{user} ", "cohort_label": f"{id}/short"}
    )
    assert "only by spaces" in moved.json()["detail"]

    page.goto("/runs")
    press(page, "Thumbs down")
    expect(page.locator("#runs")).to_contain_text(user)
    page.get_by_label("Agent").fill(f" {id} ")
    page.get_by_label("Status").select_option("ok")
    press(page, "Thumbs down")
    page.wait_for_url(f"**/runs?agent={id}&status=ok&metric=rating&max=2")
    expect(page.locator("#runs tbody tr")).to_have_count(1)


def test_a_search_goes_by_the_scores_that_count_and_finds_errors(page, site, model):
    id, user = launch(site), unique("user")
    good = turn(id, "long", user, output="Gladly.")
    site.send(good, turn(id, "long", user, input=None, status="error", error="Quota exceeded"))
    settle(site)
    model.script = lambda request: valid(request, score=1)
    site.post("/benchmarks", {"action": "update_rubric", "agent": id, "criteria": CRITERIA})
    site.post("/judge", {"run_id": good["run_id"], "latest_rubric": True})
    site.send(rate(good, 1, user_id="admin:ann", source="admin_manual"))
    settle(site)
    page.goto(f"/agent?name={id}")
    result = page.get_by_role("row").filter(has_text="Gladly.")
    expect(result.locator("b")).to_have_text("4.00")
    expect(result).to_contain_text("On request, not counted: 1.00")

    rows = page.locator("#runs tbody tr")
    found = {"metric=rubric&max=2": 0, "metric=rating&max=2": 0, "metric=rubric": 1, "": 2}
    for filters, count in (found | {"q=quota": 1}).items():
        page.goto(f"/runs?user_id={user}&{filters}")
        assert rows.count() == count, filters
    expect(page.locator("#export")).to_contain_text("no input: 1 on this page")
    exported = site.api.get("/export/cases", params={"agent": id})
    assert exported.headers["Splitjudge-Warning"].endswith("left out of the cases: 1")


def test_a_run_shows_each_rating_and_each_experiment_that_a_search_goes_by(page, site):
    agent = launch(site, "context_overlap")
    variants = [{"label": "large"}, {"label": "small", "params": {"model": "small"}}]
    model = {"id": f"{agent}-model", "agent": agent, "primary": "rating", "variants": variants}
    site.post("/experiments", model | {"unit": "group"})
    both = {"experiments": {agent: "long", model["id"]: "small"}, "thread_id": agent}
    run = turn(agent, "long", "ann", **both)
    site.send(run, rate(run, "down"), rate(run, "up", user_id="bob"))
    site.drain()

    page.goto(f"/runs?agent={agent}&variant=small")
    press(page, "Thumbs down")
    page.wait_for_url("**max=2")
    row = page.locator("#runs tbody tr")
    for said in ("1.00, 5.00", "long, small", "Not counted in"):
        expect(row).to_contain_text(said)
    page.goto(f"/runs?experiment={model['id']}")
    expect(row.locator(".name small")).to_have_text(f"{agent} · small")
    page.goto(f"/runs?experiment={agent}")
    expect(row).not_to_contain_text("Not counted")
    page.goto(f"/run?id={run['run_id']}")
    for said in (f"Experiment{model['id']}small", f"It does not count in {model['id']}"):
        expect(page.locator("main")).to_contain_text(said)
    page.goto("/agents")
    expect(page.get_by_role("row").filter(has_text=agent).get_by_role("link")).to_have_count(3)
    page.goto(f"/experiments/{model['id']}")
    expect(page.locator("#health")).to_contain_text("turns with no group do not count")


def test_an_agents_links_keep_its_environment_and_period(page, site):
    agent = unique("agent")
    site.send(
        *(
            {"run_id": unique("run"), "user_id": "u", "agent": agent}
            | {"environment": where, "input": f"Asked in {where}."}
            for where in ("production", "staging")
        )
    )
    site.drain()
    page.goto(f"/agent?name={agent}&period=day")
    for name in ("staging", "Benchmark datasets", "Month", "Online executions"):
        with page.expect_navigation():
            page.get_by_role("link", name=name).first.click()
    expect(page.locator("#trends [aria-current]")).to_have_text("Month")
    expect(page.locator("#trends")).to_contain_text("Of staging")
    page.get_by_role("link", name="Find runs").click()
    expect(page.locator("#runs")).to_contain_text("Asked in staging.")
