"""A key that is held to some agents sees and changes nothing of the others."""

import json
import re
import time

import httpx
import pytest
from fastapi import APIRouter

from splitjudge.api.access import OPEN_PATHS
from splitjudge.api.app import ROUTERS, open_app
from splitjudge.api.boundary.touches import RULES
from splitjudge.api.console.site import PAGES
from splitjudge.api.protocols import probes
from splitjudge.events.masks import digest
from splitjudge.policy.feedback_tokens import make_token
from splitjudge.schemas.agents import Agents
from tests.api.console.conftest import settle
from tests.api.console.teams import CRITERIA, Team
from tests.stack import in_own_loop, unique

WHOLE_INSTALLATION = {"GET /system", "DELETE /sessions/{id}", "GET /api/eval/stalls"}
# They answer for whatever is asked, with only the caller's own.
NARROWED = re.compile(r"/runs|/export/(runs|cases)|/thread|/assignments\?cursor|/events")
MAY = {
    "admin": ".*",
    "read": r"GET (?!.*/keys).*|POST .*/(forecasts|logout)",
    "reviewer": r".*/(audits.*|review|logout)",
    "ingest": r"GET .*/config|POST .*/(events|feedback|resolve|reports|traces|flags.*)",
}


def key_for(stack, role, *agents):
    return stack.post("/keys", {"name": unique(role), "role": role, "agents": agents})["key"]


def every_route():
    routers = [*ROUTERS, *(("", each.router) for each in (*PAGES, probes))]
    return {
        f"{method} {prefix}{route.path}"
        for prefix, router in routers
        for route in router.routes
        for method in route.methods
        if route.path not in OPEN_PATHS
    }


@pytest.fixture(scope="module")
def teams(site):
    user = unique("user")
    made = Team(site, user), Team(site, user)
    for team in made:
        team.finish()
    return made


def test_every_route_says_what_it_touches():
    """Add a new one to api/boundary/touches.py, and to `requests` in teams.py."""
    assert every_route() - WHOLE_INSTALLATION == RULES.keys()


def test_no_role_finds_or_changes_anything_of_another_team_on_any_route(site, teams):
    ours, theirs = teams
    assert {name.replace(":path", "") for name in every_route()} == ours.requests().keys()
    faults, found_by_all = [], set()

    def walk(key, team):
        client = site.client(key)
        for route, requests in team.requests().items():
            for address, body in requests:
                if key != site.key or route.startswith("GET"):
                    answer = client.request(route.split()[0], site.url + address, json=body)
                    yield route, f"{address} {json.dumps(body)}", answer

    for route, _, answer in walk(site.key, theirs):
        found_by_all |= {route} if theirs.marker in answer.text else set()
    assert len(found_by_all) >= 30

    keys = {role: key_for(site, role, f"{ours.marker}-*") for role in reversed(MAY)}
    logged = site.sql("SELECT FROM audit_log")
    for role, key in keys.items():
        for _, asked, answer in walk(key, theirs):
            is_aimed = theirs.marker in asked or theirs.audit in asked or "/report" in asked
            is_aimed &= not (NARROWED.search(asked) or "/reports? " in asked)
            # A form shows what was typed into it.
            shown = answer.text.replace(theirs.id, "") if theirs.id in asked else answer.text
            if theirs.marker in shown or answer.is_server_error:
                faults.append((role, asked, answer.status_code, "shows theirs"))
            if is_aimed and answer.status_code != 403:
                faults.append((role, asked, answer.status_code, "is not refused"))
    assert site.sql("SELECT FROM audit_log") == logged

    for role, key in keys.items():
        for route, asked, answer in walk(key, ours):
            may = re.fullmatch(MAY[role], route) and route not in WHOLE_INSTALLATION
            if answer.status_code not in ((200, 201, 202, 204, 409) if may else (403,)):
                faults.append((role, asked, answer.status_code, answer.text[:200]))
            if theirs.marker in answer.text:
                faults.append((role, asked, answer.status_code, "shows theirs"))
            if role == "reviewer" and re.search(r"\b(old|new)\b", answer.text):
                faults.append((role, asked, answer.status_code, "shows a variant"))
    assert not faults, "\n".join(map(str, faults))


def test_a_route_that_says_nothing_is_closed(site):
    async def statuses(*keys):
        async with open_app(site.settings) as app:
            router = APIRouter()
            router.get("/api/eval/new")(lambda: "everyone's")
            app.include_router(router)
            async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
                headers = ({"Authorization": f"Bearer {key}"} for key in keys)
                url = "http://self/api/eval/new"
                return [(await client.get(url, headers=each)).status_code for each in headers]

    held, whole = key_for(site, "admin", "some*"), key_for(site, "read", "*")
    assert in_own_loop(statuses(held, whole)) == [403, 200]


def test_a_cohort_is_served_to_each_team_and_steered_by_who_has_all_of_it(site):
    a, b, id = unique("a"), unique("b"), unique("cohort")
    prompts = [{"agent": agent, "name": "new", "content": f"For {agent}."} for agent in (a, b)]
    variants = [{"label": "old", "weight": 0}, {"label": "new", "prompts": {a: "new", b: "new"}}]
    config = {"prompts": prompts, "experiments": [{"id": id, "agent": a, "variants": variants}]}
    half, whole = (site.client(key_for(site, "admin", *each)) for each in ([a], [a, b]))
    assert [each.post("/config", json=config).status_code for each in (half, whole)] == [403, 200]

    served = half.get("/config").text
    assert f"For {a}." in served and b not in served
    answer = half.post("/assignments/resolve", json={"agent": a, "user_id": "u"})
    assert answer.json()["variant"] == "new" and b not in answer.text
    drawn = {"type": "assignment.made", "experiment": id, "user_id": "u", "variant": "new"}
    receipt = half.post("/events", json=[drawn, drawn | {"override": True}]).json()
    assert [each["index"] for each in receipt["rejected"]] == [1]
    assert half.get("/experiments").json() == {"experiments": []}
    for client, status in (half, 403), (whole, 200):
        assert client.get(f"/experiments/{id}/results").status_code == status
        assert client.post(f"/experiments/{id}", json={"action": "end"}).status_code == status


def test_an_event_counts_only_for_its_keys_agents_whenever_its_run_comes(site, teams):
    ours, theirs = teams
    sender, user = site.client(key_for(site, "ingest", ours.agent)), unique("user")
    foreign = [
        theirs.turn(0),
        ours.turn(0) | {"experiment": theirs.id},
        ours.turn(0) | {"experiments": {theirs.id: "new"}},
        {"type": "assignment.made", "experiment": theirs.id, "user_id": user, "variant": "new"},
        {"type": "score.reported", "run_id": theirs.run, "metric": "sold", "value": 1},
    ]
    assert sender.post("/events", json=foreign).json()["accepted"] == 0

    turns = [team.turn(20) | {"user_id": user, "message_id": user} for team in teams]
    early = [
        {"message_id": user, "user_id": user, "rating": 1, "only_agents": ["*"]},
        *({"type": "score.reported", "metric": "sold", "value": 1} | turn for turn in turns),
    ]
    assert sender.post("/events", json=early).json()["accepted"] == 3
    earlier = {"message_id": user, "user_id": user, "rating": 4, "time": 1e9}
    site.client(key_for(site, "ingest", theirs.agent)).post("/feedback", json=earlier)
    site.drain()
    site.send(*turns)
    settle(site)
    joined = [[each["value"] for each in site.run(turn["run_id"])["feedback"]] for turn in turns]
    assert joined == [[1, 1], [4]]


def test_an_outcome_counts_only_in_experiments_of_its_keys_agents(site):
    agents, user, variants = [unique("a"), unique("b")], unique("user"), ["old", "new"]
    plan = {"primary": unique("sold"), "variants": [{"label": each} for each in variants]}
    metric = {"name": plan["primary"], "better": "higher", "per_user": "sum"}
    experiments = [{"id": each, "agent": each} | plan for each in agents]
    site.apply({"metrics": [metric], "experiments": experiments})
    for agent in agents:
        site.post("/assignments/resolve", {"agent": agent, "user_id": user})
    outcome = {"outcome_id": user, "user_id": user, "metric": plan["primary"], "value": 7}
    for agent, counted in zip(agents, ([7, 0], [7, 7]), strict=True):
        site.client(key_for(site, "ingest", agent)).post("/events", json=[outcome, outcome])
        site.drain()
        exported = (site.get("/export/users", experiment=each) for each in agents)
        assert [each[plan["primary"]] for each in exported] == counted


def test_a_trace_makes_turns_only_for_its_keys_agents(site):
    own, other, trace = unique("a"), unique("b"), unique("")[1:] * 4

    def span(number, name, **attributes):
        attributes |= {"gen_ai.operation.name": "invoke_agent", "user.id": "u"}
        return {
            "traceId": trace,
            "spanId": f"{number:016}",
            "name": f"invoke_agent {name}",
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
        }

    spans = [span(1, own), span(2, other), span(3, own, **{"splitjudge.agent": other})]
    export = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    answer = site.client(key_for(site, "ingest", own)).post(f"{site.url}/v1/traces", json=export)
    assert answer.json()["partialSuccess"]["rejectedSpans"] == "1"
    site.run(f"{trace}-{1:016}")
    assert len(site.sql("SELECT FROM runs WHERE trace_id = %s", trace)) == 1
    assert site.sql("SELECT FROM notices WHERE cause = 'other_agent'")


def test_a_team_repeats_what_all_agents_share_and_cannot_change_it(site):
    name = unique("shared").replace("-", "_")
    team = site.client(key_for(site, "admin", "d*"))
    shared = {
        "metrics": [{"name": name, "better": "higher"}],
        "prices": [{"model": name, "input": 1, "output": 1}],
        "checks": [{"name": name, "regex": "Thanks"}],
        "access": [{"group": name, "role": "admin", "agents": ["d*"]}],
    }
    for section, entries in shared.items():
        assert team.post("/config", json={section: entries}).status_code == 403, section
    site.apply(shared)
    assert team.post("/config", json=shared).json()["changes"] == []
    default = {"id": "rubric_default", "criteria": CRITERIA}
    for config in (
        {"access": [{"group": name, "role": "admin"}]},
        {"access": None},
        {"rubrics": [default]},
    ):
        assert team.post("/config", json=config).status_code == 403
    edit = {"action": "update_rubric", "agent": "default", "criteria": CRITERIA}
    assert team.post("/benchmarks", json=edit).status_code == 403
    assert site.apply({})["changes"] == []
    assert site.apply({"access": None})["changes"] == [f"revoke access {name}"]


def test_nobody_makes_a_key_that_is_wider_than_their_own(site):
    prefix = unique("team")
    admin = site.client(key_for(site, "admin", f"{prefix}-*", "one"))
    for agents, status in (
        ([f"{prefix}-a*", "one"], 201),
        ([f"{prefix}*"], 403),
        (["one", "two"], 403),
        (["*"], 403),
        (None, 403),
        ([], 422),
    ):
        made = admin.post("/keys", json={"name": unique("key"), "agents": agents})
        assert made.status_code == status, agents
    for name in ("admin", "oidc:ann@example.com"):
        assert admin.post("/keys", json={"name": name, "agents": ["one"]}).is_client_error

    def last_use():
        (key,) = (each for each in admin.get("/keys").json()["keys"] if each["name"] == prefix)
        return key["last_used_at"]

    key = site.client(site.cli("keys", "create", prefix, "--agent", "one").stdout.strip())
    assert last_use() is None
    assert key.get("/config").is_success and last_use()
    assert admin.delete("/keys", params={"name": prefix}).is_success
    assert key.get("/config").status_code == 401


@pytest.mark.long
def test_keys_of_the_last_release_keep_what_they_could_do(new_stack, released):
    def statuses(key):
        client, turn = stack.client(key), {"run_id": "r", "user_id": "u", "agent": "any"}
        answers = (
            client.post("/events", json=[turn]),
            client.get("/config"),
            client.get("/runs/compare", params={"agent": "any"}),
            client.get(f"{stack.url}/system"),
            client.post("/config", json={"prices": [{"model": "m", "input": 1, "output": 1}]}),
        )
        return [each.status_code for each in answers]

    with new_stack(migrated=False) as stack:
        released.cli(stack, "migrate")
        ingest, read, admin = (
            released.cli(stack, "keys", "create", role, "--role", role).stdout.strip()
            for role in ("ingest", "read", "admin")
        )
        stack.start("serve")
        assert statuses(ingest) == [202, 503, 403, 403, 403]
        thumb = {"token": make_token(digest(ingest), "r", "u", time.time()), "rating": "up"}
        assert stack.client(None).post("/feedback", json=thumb).status_code == 200
        stack.cli("migrate")
        assert statuses(ingest) == [202, 200, 403, 403, 403]
        assert statuses(read) == [403, 200, 200, 200, 403]
        assert statuses(admin) == [202, 200, 200, 200, 200]


@pytest.mark.parametrize("pattern", ["a*", "a_c", "a%", "a?c", "[a]bc", "a\\*", "*c", "A*", "a*b*"])
def test_postgres_reads_a_pattern_as_the_server_does(site, pattern):
    for name in ("abc", "a_c", "a%", "a?c", "[a]bc", "a\\b", "a\nc", "a"):
        expected = bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name, re.S))
        assert (name in Agents.of([pattern])) == expected
        assert bool(site.sql("SELECT WHERE is_among(%s, %s)", name, [pattern])) == expected
