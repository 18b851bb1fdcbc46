"""Who enters an experiment through a client, and what that costs in requests."""

import pytest

from splitjudge.policy.variants import admits
from splitjudge.schemas.config.served import PromptVersion, Resolution
from tests.sdk.scripted import eventually

USERS = [f"user-{number}" for number in range(40)]


@pytest.fixture(autouse=True)
def with_a_default(server):
    default = PromptVersion(name="plain", version=1, content="default")
    server.config.defaults = dict.fromkeys(("support", "router"), Resolution(prompt=default))


def variants(client, agent="support"):
    return {user: client.prompt(agent, user).variant for user in USERS}


def expose(server, client, exposure):
    server.split.exposure = exposure
    serving = client._here().serving
    eventually(lambda: [each.exposure for each in serving.config.experiments] == [exposure])


def test_users_outside_get_the_default_and_are_asked_about_once(server, client):
    expose(server, client, 30)
    first = variants(client)
    assert {user for user in USERS if first[user]} == set(server.stored)
    outsider = client.prompt("support", next(user for user in USERS if not first[user]))
    assert (outsider.content, outsider.experiment, outsider.fallback) == ("default", None, False)
    assert variants(client) == first
    assert len(server.lookups) == len(USERS)


def test_raising_lets_in_at_once_and_lowering_puts_nobody_out(server, connect):
    server.split.exposure = 30
    client, other = connect(), connect()
    first = variants(client)
    assert variants(other) == first
    expose(server, other, 100)
    expose(server, client, 100)
    everyone = variants(client)
    assert all(first[user] in (None, everyone[user]) and everyone[user] for user in USERS)
    expose(server, other, 0)
    assert variants(other) == variants(connect()) == everyone


def test_a_user_enters_when_their_attributes_fit_and_then_stays(server, connect):
    server.split.audience = {"plan": ["pro"]}
    client = connect()

    def served(agent, plan):
        attributes = {"plan": plan, "email": "ada@example.com"}
        return client.prompt(agent, "u1", attributes=attributes).variant

    assert [served("support", "free"), served("router", "trial")] == [None, None]
    label = served("support", "pro")
    assert label
    assert [served("support", "free"), served("router", "free")] == [label, label]
    assert {name for asked in server.lookups for name in asked["attributes"]} == {"plan"}


def test_in_an_outage_only_those_admitted_are_drawn(server, client):
    expose(server, client, 30)
    server.faults = {"resolve": 503}
    admitted = {user for user in USERS if admits(server.split, user, {})}
    assert {user for user, label in variants(client).items() if label} == admitted
    assert client.flush(30)
    assert {each["user_id"] for each in server.of_type("assignment")} == admitted
    # One entered earlier, at a higher exposure.
    server.stored[early := min(set(USERS) - admitted)] = "terse"
    server.faults = {}
    eventually(lambda: client.prompt("support", early).variant == "terse")


@pytest.mark.parametrize("attributes", ["pro", 7, {"plan": ["pro"]}])
def test_unusable_attributes_leave_the_user_outside(server, connect, caplog, attributes):
    server.split.audience = {"plan": ["pro"]}
    assert connect().prompt("support", "u1", attributes=attributes).content == "default"
    assert "attributes must map" in caplog.text
