import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from splitjudge.policy.variants import draw
from splitjudge.schemas.config.served import PromptVersion, Resolution, ServingConfig
from splitjudge.sdk import AsyncClient
from splitjudge.sdk.memory import Asker
from tests.sdk.scripted import eventually, variant


def content(client, user="u1", agent="support"):
    return client.prompt(agent, user_id=user, fallback="mine").content


def other_than_drawn(server, user):
    return "terse" if draw(server.split, user) == "control" else "control"


def test_a_miss_costs_one_lookup_even_from_many_threads(server, client):
    server.stored["u1"] = label = other_than_drawn(server, "u1")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: content(client), range(50))) == {label}
    assert len(server.lookups) == 1


def test_an_agent_outside_experiments_needs_no_lookup(server, client):
    stored = PromptVersion(name="plain", version=1, content="default")
    server.config.defaults["titles"] = Resolution(prompt=stored)
    eventually(lambda: content(client, agent="titles") == "default")
    del server.config.defaults["titles"]
    eventually(lambda: client.prompt("titles", "u1", "mine").fallback)
    assert server.lookups == []


def test_a_variant_with_only_params_is_no_fallback(server, client):
    server.split.variants[1].prompts = {}
    server.split.variants[1].params = {"index": {"k": 5}}
    server.stored["u1"] = "terse"
    prompt = eventually(lambda: (p := client.prompt("support", "u1", "mine")).params and p)
    assert (prompt.content, prompt.variant, prompt.fallback) == ("mine", "terse", False)
    prompt.params["index"]["k"] = 0
    assert client.prompt("support", "u1").params == {"index": {"k": 5}}


def test_disabling_enabling_and_shipping_reach_cached_users(server, client):
    server.stored |= {"u1": "terse", "u2": "terse"}
    assert content(client) == "terse"
    server.split.variants[1].disabled, server.split.epoch = True, 2
    eventually(lambda: content(client) == "control")
    assert [client.prompt("support", user).experiment for user in ("u1", "u2")] == [None, None]
    server.split.variants[1].disabled, server.split.epoch = False, 3
    eventually(lambda: content(client, "u2") == "terse")
    shipped = Resolution(prompt=PromptVersion(name="terse", version=3, content="shipped"))
    server.config = ServingConfig(defaults={"support": shipped})
    eventually(lambda: content(client) == "shipped")


def test_a_variant_newer_than_the_cached_configuration_is_served(server, connect, monkeypatch):
    monkeypatch.setattr("splitjudge.sdk.prompts._REFRESH_SECONDS", 60)
    client = connect()
    content(client)
    server.split.variants.append(variant("third"))
    server.stored["u2"] = "third"
    assert content(client, "u2") == "third"


def test_a_long_poll_brings_a_change_and_holds_up_no_lookup(server, connect):
    server.faults["long poll"] = "hang"
    client = connect()
    eventually(lambda: "long poll" in server.polls)
    server.split.variants.append(variant("third"))
    server.stored["u1"] = "third"
    assert content(client) == "third"
    server.split.variants[2].disabled = True
    server.faults = {"config": "hang"}
    eventually(lambda: content(client) == "control")


@pytest.mark.parametrize("fault", [504, "close"])
def test_a_proxy_that_cuts_long_polls_off_hides_no_change(server, client, caplog, fault):
    server.faults["long poll"], server.stored["u1"] = fault, "terse"
    assert content(client) == "terse"
    eventually(lambda: server.polls.count("long poll") > 1)
    server.split.variants[1].disabled = True
    eventually(lambda: content(client) == "control")
    assert [each for each in caplog.records if each.name == "splitjudge"] == []


def test_a_move_has_users_looked_up_again_and_an_outage_then_redraws_none(server, client):
    server.stored["u2"] = kept = other_than_drawn(server, "u2")
    label = other_than_drawn(server, "u1")
    assert (content(client) != label, content(client, "u2")) == (True, kept)
    server.move("u1", label)
    eventually(lambda: client._here().serving.config.experiments[0].moves_tag)
    assert content(client) == label
    server.fail(503)
    assert content(client, "u2") == kept


@pytest.mark.parametrize("fault", ["hang", "drip", "close", "html", 401, 503])
def test_only_the_first_call_waits_for_a_failing_server(server, connect, fault):
    server.fail(fault)
    client = connect(deadline=0.2)
    assert client.prompt("support", "u1", "mine").fallback
    # With nothing to wait on, a call cannot wait.
    assert client._here().serving.look_up(Asker("support", "u2"), {}) is None
    assert content(client, "u2") == "mine"


async def test_callers_who_left_before_the_first_configuration_are_not_enrolled(server, connect):
    server.faults["config"] = "hang"
    impatient, client = connect(deadline=0.05), connect(AsyncClient)
    assert content(impatient, "late") == "mine"
    cancelled = asyncio.create_task(client.prompt("support", "cancelled"))
    await asyncio.sleep(0)
    cancelled.cancel()
    await asyncio.wait([cancelled])
    server.faults.clear()
    eventually(lambda: not any(each._here().serving._lookups for each in (impatient, client)))
    assert server.lookups == []


def test_a_provisional_draw_is_sent_and_later_gives_way_in_the_whole_cohort(server, client):
    content(client, "warm")
    server.stored["u1"] = stored = other_than_drawn(server, "u1")
    server.faults["resolve"] = 503
    drawn = content(client)
    assert drawn != stored
    server.split.variants[0 if drawn == "control" else 1].weight = 0
    time.sleep(0.2)
    assert content(client, agent="router") == drawn
    assert client.flush(30)
    assert [(each["user_id"], each["variant"]) for each in server.of_type("assignment")] == [
        ("u1", drawn)
    ]
    server.faults.clear()
    eventually(lambda: content(client) == stored)
    assert content(client, agent="router") == stored


def test_lookups_resume_when_the_server_is_back(server, client):
    server.fail(503)
    content(client)
    server.faults.clear()
    eventually(lambda: client._here().serving.worth_waiting)
    server.stored["u2"] = label = other_than_drawn(server, "u2")
    assert content(client, "u2") == label


def test_a_remembered_user_is_asked_about_again_after_a_while(server, client, monkeypatch):
    first = content(client)
    server.stored["u1"] = other_than_drawn(server, "u1")
    monkeypatch.setattr("splitjudge.sdk.prompts._RECHECK_SECONDS", 0)
    assert content(client) == first
    eventually(lambda: content(client) != first)


def test_remembered_users_are_bounded(server, connect):
    client = connect(cached_users=10)
    content(client)
    server.fail(503)
    for number in range(500):
        content(client, number)
    memory = client._here().serving._memory
    assert len(memory._users) == len(memory.unsettled) == 10


@pytest.mark.parametrize(
    ("fault", "url", "told"),
    [
        (401, None, "SPLITJUDGE_API_KEY"),
        (404, None, "SPLITJUDGE_URL"),
        ("html", None, "SPLITJUDGE_URL"),
        (None, "no-scheme", "http://"),
    ],
)
def test_a_refused_key_or_a_wrong_url_warns_once(server, connect, caplog, fault, url, told):
    server.fail(fault)
    client = connect(url=url or server.url)
    with client.turn(client.prompt("support", "u1")):
        pass
    assert not client.flush(0.3)
    [warning] = [each.getMessage() for each in caplog.records if each.name == "splitjudge"]
    assert told in warning


async def test_the_async_client_leaves_the_loop_free(server, connect):
    server.faults["resolve"] = "hang"
    client = connect(AsyncClient)
    cancelled, waiting = (asyncio.create_task(client.prompt("support", 7)) for _ in range(2))
    await asyncio.sleep(0.05)
    cancelled.cancel()
    server.faults.clear()
    async with client, client.turn(await waiting) as turn:
        await client.feedback(run_id=turn.run_id, user_id=7, rating="up")
    assert server.of_type("turn")[0]["variant"] == server.stored["7"]
    assert server.of_type("feedback")[0]["rating"] == 5


def test_a_broken_environment_never_stops_the_agent(server, connect, monkeypatch, caplog):
    monkeypatch.setenv("SPLITJUDGE_LOG_LEVEL", "info")
    monkeypatch.setenv("SSL_CERT_FILE", "absent.pem")
    client = connect()
    assert content(client) != "mine" and client.flush(float("inf"))
    assert content(connect(url=server.url.replace("http", "https"))) == "mine"
    assert "SSL_CERT_FILE" in caplog.text
