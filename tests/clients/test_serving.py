"""Who is served what, and who is enrolled: both clients against the real roles."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from splitjudge.control.experiments.changes import get_experiment
from splitjudge.local.roles import Role
from splitjudge.sinks.database import open_database
from splitjudge.sinks.events.scope import left_out
from tests.clients.test_typescript import launch
from tests.stack import eventually, in_own_loop, unique

pytestmark = pytest.mark.slow

RELEASED = ("released", "released-typescript")
USERS = [f"user-{number}" for number in range(40)]

# Each reads lines of users, and prints the variant and the prompt's name for each of them.
PYTHON = """
import json, sys
from splitjudge.sdk import Client
given = json.loads(sys.argv[1])
client = Client(given["url"], given["key"], environment=given["where"], deadline=given["seconds"])
for line in sys.stdin:
    prompts = [client.prompt(given["agent"], user) for user in json.loads(line)]
    print(json.dumps([[each.variant, each.name] for each in prompts]), flush=True)
"""
TYPESCRIPT = """
import { createInterface } from "node:readline";
const { url, key, agent, where, seconds } = given;
const options = { environment: where ?? undefined, deadlineMs: seconds * 1000 };
const client = new Client({ url, apiKey: key, ...options });
for await (const line of createInterface(process.stdin)) {
  const served = [];
  for (const userId of JSON.parse(line)) served.push(await client.prompt(agent, { userId }));
  console.log(JSON.stringify(served.map((each) => [each.variant, each.name])));
}
"""


@pytest.fixture(scope="module")
def server(stack):
    """The clients' own, so that it can be frozen while the stack's takes changes."""
    with Role("serve", stack.variables, stack.directory / "clients.log", restart=False) as role:
        yield role


@pytest.fixture
def start(request, stack, server):
    """Starts a client of one kind, and gives a function from users to what each is served."""

    def command(given):
        if request.param == "typescript":
            project = request.getfixturevalue("project")
            return {"args": project.node(TYPESCRIPT, given), "cwd": project.folder}
        if request.param == "released-typescript":
            project, release = map(request.getfixturevalue, ("project", "released"))
            source = (release.root / "clients/typescript/src/index.ts").as_uri()
            node, *options, program = project.node(TYPESCRIPT, given)
            program = program.replace('from "splitjudge"', f'from "{source}"')
            return {"args": [node, "--import", "tsx", *options, program], "cwd": project.folder}
        release = request.param == "released" and request.getfixturevalue("released")
        variables = os.environ | (release.variables if release else {})
        return {"args": [sys.executable, "-c", PYTHON, json.dumps(given)], "env": variables}

    def start(agent, where=None, seconds=60):
        given = {"url": server.url, "key": stack.key, "agent": agent}
        options = command(given | {"where": where, "seconds": seconds})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        running = cleanup.enter_context(subprocess.Popen(**options, **pipes))
        cleanup.callback(running.kill)

        def serve(users):
            print(json.dumps(users), file=running.stdin, flush=True)
            return dict(zip(users, map(tuple, json.loads(next(running.stdout))), strict=True))

        serve([])
        return serve

    with ExitStack() as cleanup:
        yield start


def clients(*others):
    return pytest.mark.parametrize("start", ["python", "typescript", *others], indirect=True)


@contextmanager
def frozen(server):
    server.process.send(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send(signal.SIGCONT)


def lookups(server):
    counts = r'request_seconds_count\{route="[^"]*/resolve".* (\S+)'
    return sum(map(float, re.findall(counts, httpx.get(f"{server.url}/metrics").text)))


def members(stack, experiment):
    found = stack.sql("SELECT user_id, variant FROM assignments WHERE experiment = %s", experiment)
    return {each["user_id"]: each["variant"] for each in found}


def others(stack, experiment):
    async def read():
        async with open_database(stack.settings) as database, database.transaction() as db:
            return (await left_out(db, await get_experiment(db, experiment))).clients

    return in_own_loop(read())


def inside(served):
    return {user: variant for user, (variant, _) in served.items() if variant}


def move(stack, agent, user, label):
    asked = {"user_id": user, "agent": agent, "target_variant_id": f"{agent}/{label}"}
    return stack.api.post("/assignments", json=asked)


@clients(*RELEASED)
def test_production_is_never_served_another_environments_experiment(stack, server, start):
    agent = launch(stack, environment="staging")
    for where in (None, "Prod"):
        serve = start(agent, where, seconds=1)
        eventually(lambda serve=serve: serve(["first"]) == {"first": (None, "plain")})
        assert set(serve(USERS[:20]).values()) == {(None, "plain")}
        with frozen(server):
            assert set(serve(USERS[20:]).values()) == {(None, "plain")}
    assert members(stack, agent) == {}


@clients(*RELEASED)
def test_a_client_outside_production_gets_the_defaults(stack, start):
    agent = launch(stack, exposure=50)
    served = inside(start(agent, "PRODUCTION")(USERS))
    assert 0 < len(served) < len(USERS)
    assert set(start(agent, "staging")([*USERS, "tester"]).values()) == {(None, "plain")}
    assert members(stack, agent) == served
    assert others(stack, agent) == ["staging"]


@pytest.mark.parametrize("start", RELEASED, indirect=True)
def test_a_released_client_serves_what_the_server_would_in_an_outage_too(stack, server, start):
    agent = launch(stack, exposure=70)
    serve = start(agent, seconds=1)
    eventually(lambda: serve([None]) == {None: (None, "plain")})
    served = serve(USERS[:20])
    with frozen(server):
        served |= serve(USERS)
    assert len(set(served.values())) == 4
    for user in USERS:
        answer = stack.post("/assignments/resolve", {"agent": agent, "user_id": user})
        assert served[user] == (answer["variant"], answer["prompt"]["name"])

    stack.post(f"/experiments/{agent}", {"action": "disable_variant", "variant": "emoji"})
    eventually(lambda: "emoji" not in {name for _, name in serve(USERS).values()})


@clients()
def test_each_listed_environment_is_served_and_enrols(stack, start):
    agent = launch(stack, environment=["staging", "품질 & qa"])
    served = start(agent, "staging")(USERS[:20]) | start(agent, "품질 & qa")(USERS[20:])
    assert members(stack, agent) == inside(served)
    assert len(inside(served)) == len(USERS)


@clients()
def test_only_those_who_were_served_during_an_outage_become_members(stack, server, start):
    agent = launch(stack, exposure=10)
    serve = start(agent, seconds=0.5)
    eventually(lambda: serve([None]) == {None: (None, "plain")})
    before = lookups(server)
    with frozen(server):
        served = inside(serve([f"user-{number}" for number in range(300)]))
        # Another client has no configuration yet, and serves its fallback.
        assert start(agent, seconds=0.1)(["early"]) == {"early": (None, None)}
        stack.post(f"/experiments/{agent}", {"action": "set_exposure", "exposure": 100})
    assert 10 < len(served) < 60
    eventually(lambda: lookups(server) >= before + 300)
    stack.drain()
    assert members(stack, agent) == served


@clients()
def test_placeholders_get_the_defaults(stack, start):
    agent = launch(stack)
    assert set(start(agent)(["undefined", "null", "None"]).values()) == {(None, "plain")}
    assert members(stack, agent) == {}


def test_resolve_enrols_no_placeholder_and_nobody_whom_the_caller_would_not_serve(stack):
    agent = launch(stack)
    for asked in (
        {"user_id": "undefined"},
        {"user_id": "u1", "enrol_in": []},
        {"user_id": "u1", "enrol_in": ["an-earlier-experiment"]},
        {"user_id": "u1", "environment": "staging"},
    ):
        answer = stack.post("/assignments/resolve", {"agent": agent, **asked})
        assert (answer["experiment"], answer["prompt"]["name"]) == (None, "plain")
    assert "names nobody" in move(stack, agent, "null", "chat").text
    assert members(stack, agent) == {}


def test_made_up_environments_are_noted_only_so_far(stack):
    agent = launch(stack)
    for name in ["nul\0", "x" * 300, *range(30)]:
        assert agent not in str(stack.get("/config", environment=name)["experiments"])
    assert len({*others(stack, agent)} - {"(others)"}) == 20


@clients()
def test_a_move_reaches_a_client_and_the_configuration_names_nobody(stack, start):
    agent, user = launch(stack), unique("moved")
    serve = start(agent)
    label = "emoji" if serve([user])[user][0] == "chat" else "chat"
    assert move(stack, agent, user, label).is_success
    eventually(lambda: serve([user])[user][0] == label)
    assert user not in stack.api.get("/config").text


# Each reads a line of [user, group, guest], reports a turn for each, and prints its experiments.
REPORTING = {
    "python": """
import json, sys
from splitjudge.sdk import Client
given = json.loads(sys.argv[1])
client = Client(given["url"], given["key"], deadline=given["seconds"])
for line in sys.stdin:
    served = []
    for user, group, guest in json.loads(line):
        prompt = client.prompt(given["agent"], user, group_id=group, guest_id=guest)
        with client.turn(prompt):
            served.append(prompt.experiments)
    print(json.dumps(served), flush=True)
""",
    "typescript": """
import { createInterface } from "node:readline";
const client = new Client({ url: given.url, apiKey: given.key, deadlineMs: given.seconds * 1000 });
for await (const line of createInterface(process.stdin)) {
  const served = [];
  for (const [userId, groupId, guestId] of JSON.parse(line)) {
    const prompt = await client.prompt(given.agent, { userId, groupId, guestId });
    client.turn(prompt).end();
    served.push(prompt.experiments);
  }
  console.log(JSON.stringify(served));
}
""",
}


def by_group(stack, agent):
    variants = [{"label": label, "params": {"index": label}} for label in ("words", "vectors")]
    plan = {"agent": agent, "primary": "rating", "unit": "group", "variants": variants}
    return stack.post("/experiments", plan | {"id": f"{agent}-index"})["id"]


@pytest.mark.parametrize("kind", REPORTING)
def test_groups_guests_and_two_experiments_are_stored_as_served(stack, server, kind, request):
    agent = launch(stack)
    index = by_group(stack, agent)
    given = {"url": server.url, "key": stack.key, "agent": agent, "seconds": 1}
    options = {"args": [sys.executable, "-c", REPORTING[kind], json.dumps(given)]}
    if kind == "typescript":
        project = request.getfixturevalue("project")
        options = {"args": project.node(REPORTING[kind], given), "cwd": project.folder}
    guests = [(None, None, f"{agent}-g{n}") for n in range(16)]
    logins = [(f"{agent}-u{n}", f"org-{n % 4}", f"{agent}-g{n}") for n in range(16)]
    with subprocess.Popen(
        **options, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as run:
        request.addfinalizer(run.kill)

        def serve(people):
            print(json.dumps(people), file=run.stdin, flush=True)
            return json.loads(next(run.stdout))

        eventually(lambda: serve([("first", None, None)]) != [{}])
        before, after = serve(guests[:12]), serve(logins[:2])
        with frozen(server):
            before += serve(guests[12:])
            after += serve(logins[2:])
        stored = "SELECT * FROM analytics.exposures WHERE agent = %s AND user_id LIKE %s"
        eventually(lambda: len(stack.sql(stored, agent, f"{agent}-u%")) == 32)
    assert [{agent: each[agent]} for each in after] == before
    assert all(each[index] == after[n % 4][index] for n, each in enumerate(after))
    exposures = stack.sql(stored, agent, f"{agent}-u%")
    links = {tuple(each.values()) for each in stack.sql("SELECT user_id, guest_id FROM links")}
    for (user, group, guest), served in zip(logins, after, strict=True):
        theirs = [each for each in exposures if each["user_id"] == user and each["counted"]]
        assert {each["experiment"]: each["variant"] for each in theirs} == served
        assert (theirs[0]["group_id"], (user, guest) in links) == (group, True)
        asked = {"agent": agent, "user_id": user, "group_id": group}
        assert stack.post("/assignments/resolve", asked)["experiments"] == served


@pytest.mark.parametrize("start", ["released"], indirect=True)
def test_a_released_client_draws_no_group_by_user(stack, server, start):
    agent = unique("agent")
    stack.apply({"prompts": [{"agent": agent, "name": "plain", "content": "Hi", "default": True}]})
    index, serve = by_group(stack, agent), start(agent, seconds=1)
    eventually(lambda: serve(["first"]) == {"first": (None, "plain")})
    with frozen(server):
        assert set(serve(USERS).values()) == {(None, "plain")}
    assert members(stack, index) == {}
