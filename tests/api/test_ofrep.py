"""OpenFeature's remote evaluation protocol, with OpenFeature's own provider as the peer."""

import re
from pathlib import Path

import pytest
from openfeature import api
from openfeature.contrib.provider.ofrep import OFREPProvider
from openfeature.evaluation_context import EvaluationContext
from openfeature.flag_evaluation import FlagType
from openfeature.hook import HookContext
from openfeature.provider import Metadata
from openfeature.telemetry import create_evaluation_event

from tests.events.traces.exports import AGENT, attributes_of, span, turns_of
from tests.stack import eventually, unique

FLAGS = "/ofrep/v1/evaluate/flags"


@pytest.fixture(scope="module")
def key(stack):
    printed = stack.cli("keys", "create", unique("flags"), "--role", "ingest").stdout
    return next(word for word in printed.split() if word.startswith("sj_"))


@pytest.fixture
def evaluate(stack, key):
    headers = {"Authorization": f"Bearer {key}"}
    provider = OFREPProvider(stack.url, headers_factory=lambda: headers, timeout=60)
    api.set_provider_and_wait(provider)
    yield lambda agent, user, **attributes: api.get_client().get_object_details(
        agent, {"own": True}, EvaluationContext(user, attributes)
    )
    api.clear_providers()


@pytest.fixture
def post(stack, key):
    client = stack.client(key)
    return lambda path="", **request: client.post(f"{stack.url}{FLAGS}{path}", **request)


def launch(stack, agent=None, **plan):
    experiment = unique("tone")
    agent = agent or experiment
    prompts = [{"name": "plain", "default": True}, {"name": "terse"}]
    variants = [{"label": p["name"], "prompts": {agent: p["name"]}} for p in prompts]
    stack.apply(
        {
            "prompts": [{"agent": agent, "content": p["name"], **p} for p in prompts],
            "experiments": [{"id": experiment, "primary": "rating", "variants": variants, **plan}],
        }
    )
    return experiment


def entered(stack, experiment):
    found = stack.get("/assignments", experiment=experiment)["assignments"]
    return {each["user_id"]: each["variant"] for each in found}


def test_the_provider_gets_each_user_s_stored_variant(stack, evaluate):
    agent = unique("지원 agent")
    experiment = launch(stack, agent, seed="fixed")
    flags = {user: evaluate(agent, user) for user in ("u1", "u2", "u3", "42", "김민준", "😀")}
    assert entered(stack, experiment) == {user: flag.variant for user, flag in flags.items()}
    assert {(flag.variant, flag.reason) for flag in flags.values()} == {
        ("plain", "SPLIT"),
        ("terse", "SPLIT"),
    }
    for user, flag in flags.items():
        assert flag.value == stack.post("/assignments/resolve", {"user_id": user, "agent": agent})
    stack.post(f"/experiments/{experiment}", {"action": "disable_variant", "variant": "terse"})
    assert {evaluate(agent, user).value["prompt"]["name"] for user in flags} == {"plain"}


def test_the_context_gives_the_attributes_and_the_environment(stack, evaluate):
    agent = launch(stack, audience={"plan": ["pro"], "beta": [True]}, environment="production")
    inside = {"plan": "pro", "beta": True, "address": {"city": "Seoul"}}
    outsider = evaluate(agent, "free", plan="free", beta=True)
    assert (outsider.variant, outsider.error_code) == ("", None)
    assert (outsider.value["experiment"], outsider.value["prompt"]["name"]) == (None, "plain")
    for user, where in (("tester", "staging"), ("undefined", "production")):
        assert evaluate(agent, user, environment=where, **inside).value == {
            name: value for name, value in outsider.value.items() if name != "outside"
        }
    variant = evaluate(agent, "pro", environment="production", **inside).variant
    assert entered(stack, agent) == {"pro": variant}
    assert evaluate(agent, "pro", plan="free").variant == variant


def test_another_environments_experiment_is_served_by_neither_route(stack, post):
    agent = launch(stack, environment="staging")
    for where, experiment in ((None, None), ("prod", None), ("staging", agent)):
        asked = {"context": {"targetingKey": "u1", "environment": where}}
        [flag] = [each for each in post(json=asked).json()["flags"] if each["key"] == agent]
        assert entered(stack, agent) == {}
        assert post(f"/{agent}", json=asked).json() == flag
        assert flag["value"]["experiment"] == experiment


def test_the_provider_is_told_why_it_gets_its_default(stack, evaluate):
    agent = launch(stack)
    flags = [evaluate("no/such", "u1"), evaluate(agent, None), evaluate(agent, "x" * 257)]
    assert [(flag.value, flag.error_code) for flag in flags] == [
        ({"own": True}, code)
        for code in ("FLAG_NOT_FOUND", "TARGETING_KEY_MISSING", "INVALID_CONTEXT")
    ]


@pytest.mark.parametrize("path", ["", "/support"])
def test_a_bad_request_is_answered_in_the_protocol_s_words(stack, post, path):
    for body, code in [
        ("{", "PARSE_ERROR"),
        ("[" * 100_000, "PARSE_ERROR"),
        ("[]", "INVALID_CONTEXT"),
        ('{"context": "u1"}', "INVALID_CONTEXT"),
        ('{"context": {"targetingKey": {}}}', "INVALID_CONTEXT"),
        ("", "TARGETING_KEY_MISSING"),
    ]:
        answer = post(path, content=body)
        assert (answer.status_code, answer.json()["errorCode"]) == (400, code)
    assert stack.client(None).post(f"{stack.url}{FLAGS}{path}").status_code == 401


def test_the_bulk_route_stores_nothing_and_its_user_enters_with_a_turn(stack, post):
    agent, user = launch(stack), unique("user")
    asked = {"context": {"targetingKey": user}}
    answer = post(json=asked)
    [flag] = [each for each in answer.json()["flags"] if each["key"] == agent]
    assert entered(stack, agent) == {}
    assert post(json=asked, headers={"If-None-Match": answer.headers["ETag"]}).status_code == 304
    served = {name: flag["value"][name] for name in ("experiment", "variant", "epoch")}
    stack.send({"run_id": user, "user_id": user, "agent": agent, **served})
    assert eventually(lambda: entered(stack, agent)) == {user: flag["variant"]}
    assert post(f"/{agent}", json=asked).json() == flag


def test_the_manual_s_program_gives_a_run_in_the_experiment(stack, key, monkeypatch):
    agent = launch(stack)
    monkeypatch.setenv("SPLITJUDGE_URL", stack.url)
    monkeypatch.setenv("SPLITJUDGE_API_KEY", key)
    manual = (Path(__file__).parents[2] / "docs" / "other-languages.md").read_text()
    [source] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(source.replace('"support"', f'"{agent}"'), {})
    api.clear_providers()
    stack.drain()
    # Rather than wait for more spans of the trace.
    stack.sql("UPDATE traces SET due_at = now() WHERE due_at > now() AND 'u1' = ANY(user_ids)")
    query = "SELECT experiment, variant, output FROM analytics.runs WHERE agent = %s"
    assert eventually(lambda: stack.sql(query, agent)) == [
        {
            "experiment": agent,
            "variant": entered(stack, agent)["u1"],
            "output": "Five working days.",
        }
    ]


def test_a_flag_carries_a_group_a_guest_and_every_experiment_to_a_trace(stack, evaluate):
    agent = launch(stack)
    variants = [{"label": "a b", "weight": 0}, {"label": "c d", "params": {"k": 1}}]
    plan = {"agent": agent, "primary": "rating", "unit": "group", "variants": variants}
    index = stack.post("/experiments", plan | {"id": f"{agent} index"})["id"]
    guest, user = unique("guest"), unique("user")
    first = evaluate(agent, guest)
    flag = evaluate(agent, user, group_id="acme", guestId=guest)
    assert flag.value["experiments"] == {agent: first.variant, index: "c d"}
    assert stack.sql("SELECT FROM links WHERE (guest_id, user_id) = (%s, %s)", guest, user)
    # What OpenFeature's hooks put on a span.
    told = create_evaluation_event(
        HookContext(
            agent, FlagType.OBJECT, {}, EvaluationContext(user), provider_metadata=Metadata("ofrep")
        ),
        flag,
    )
    event = {"name": told.name, "attributes": attributes_of(told.attributes)}
    named = {"gen_ai.agent.name": agent, "user.id": user, "splitjudge.group_id": "acme"}
    [turn] = turns_of(span(1, AGENT | named, events=[event]))
    assert (turn.experiments, turn.group_id) == (flag.value["experiments"], "acme")


def test_the_key_may_come_in_its_own_header(stack, key):
    request = {"json": {"context": {"targetingKey": "u1"}}, "headers": {"X-API-Key": key}}
    assert stack.client(None).post(f"{stack.url}{FLAGS}/{launch(stack)}", **request).is_success
