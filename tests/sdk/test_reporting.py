import asyncio
import gc
import os
import subprocess
import sys
import uuid
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from splitjudge.events.parser import parse_record
from splitjudge.schemas.events import TurnCompleted
from splitjudge.sdk import Client
from splitjudge.sdk.encoder import Encoder
from splitjudge.sdk.logs import Warnings
from tests.sdk.scripted import eventually


@pytest.fixture
def sent(server, client):
    def last():
        assert client.flush(30)
        return server.events[-1]

    return last


def report(client, **fields):
    with client.turn(**{"agent": "support", "user_id": "u1", **fields}):
        pass


def test_a_turn_carries_what_was_served(server, client, sent):
    with client.turn(client.prompt("support", "u1"), input="q") as turn:
        turn.output = "a"
        turn.contexts.append("doc")
        turn.metrics["resolved"] = 1
    event = sent()
    assert event.pop("latency_ms") >= 0
    assert event.pop("time")
    assert event == {
        **{"type": "turn.completed", "run_id": turn.run_id, "user_id": "u1", "agent": "support"},
        **{"experiment": "tone", "variant": server.stored["u1"], "epoch": 1, "prompt_version": "3"},
        **{"fallback": False, "kind": "chat", "status": "ok", "trimmed": False},
        **{"input": "q", "output": "a", "contexts": ["doc"], "metrics": {"resolved": 1}},
    }
    client.score(run_id=turn.run_id, metric="refunded", value=0)
    assert sent()["metric"] == "refunded"


def test_a_fallback_is_marked_unless_the_caller_assigned_the_variant(client, sent):
    prompt = client.prompt("titles", "u1", "mine")
    with client.turn(prompt):
        pass
    assert sent()["fallback"]
    with client.turn(prompt, experiment="flag", variant="b"):
        pass
    assert (sent()["fallback"], sent()["experiment"], sent()["variant"]) == (False, "flag", "b")


@pytest.mark.parametrize(
    ("error", "status"), [(KeyError("k"), "error"), (asyncio.CancelledError(), "cancelled")]
)
def test_the_agents_exception_is_recorded_and_raised(client, sent, error, status):
    with pytest.raises(type(error)) as raised, client.turn(agent="a", user_id="u"):
        raise error
    assert raised.value is error
    assert sent()["status"] == status


class Unprintable:
    def __str__(self):
        raise RuntimeError


def test_odd_values_lose_as_little_as_possible(client, sent):
    user, stream = uuid.uuid4(), iter("abc")
    report(
        client,
        user_id=user,
        message_id=7,
        thread_id="t" * 300,
        input={"q": ["é", user]},
        output="half \ud83d and \0",
        reference=Unprintable(),
        contexts=[b"bytes", stream],
        cost_usd=float("nan"),
        input_tokens=-1,
        output_tokens=5,
        status="fine",
        metrics={"bad": float("inf"), "good": 1},
        tags={number: None if number == 0 else [number] for number in range(150)},
        misspelt=1,
    )
    event = sent()
    assert (event["user_id"], event["message_id"], len(event["thread_id"])) == (str(user), "7", 256)
    assert event["input"] == f'{{"q": ["é", "{user}"]}}'
    assert event["output"] == "half \ufffd and \ufffd"
    assert (event["reference"], event["contexts"][0]) == ("<Unprintable>", "bytes")
    assert not {"cost_usd", "input_tokens"} & event.keys()
    assert (event["output_tokens"], event["metrics"]) == (5, {"good": 1})
    assert (len(event["tags"]), event["tags"]["1"]) == (100, "[1]")
    assert list(stream) == ["a", "b", "c"]


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.binary() | st.uuids()
    | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.integers(), inner),
    max_leaves=4,
)  # fmt: skip
optional = sorted(TurnCompleted.model_fields.keys() - {"run_id", "agent", "time"})


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from(optional), anything, max_size=6))
def test_no_optional_value_costs_the_turn(fields):
    record = Encoder(None, Warnings()).record(TurnCompleted, {"run_id": 1, "agent": "a", **fields})
    assert parse_record(record.value, record.topic, datetime.now(UTC)).run_id == "1"


def test_an_event_that_cannot_be_saved_is_counted(client, caplog):
    client.feedback(run_id="r", user_id="u", rating=9)
    client.score(run_id="r", metric="m", value=float("nan"))
    assert client.dropped == 2
    assert "rating" in caplog.text


def test_nothing_unmasked_leaves_when_the_hook_fails(server, connect, caplog):
    def mask(text):
        if "raise" in text:
            raise ValueError(text)
        return None if "none" in text else text.replace("secret", "*")

    client = connect(mask=mask)
    report(client, input={"a": "secret"}, output="raise secret", contexts=["none secret", "secret"])
    client.feedback(run_id="r", user_id="u", rating=1, reason="secret")
    assert client.flush(30)
    assert (server.events[0]["input"], server.events[0]["contexts"]) == ('{"a": "*"}', ["", "*"])
    assert "secret" not in str(server.events) + caplog.text


def test_long_text_is_trimmed_and_requests_stay_small(server, client, sent):
    for _ in range(3):
        report(client, contexts=["é" * 600_000], input="q")
    assert (sent()["trimmed"], sent()["input"]) == (True, "q")
    assert max(server.sizes) <= 1_000_002


@pytest.mark.parametrize("status", [400, 403])
def test_a_server_that_refuses_every_batch_costs_no_event(server, client, sent, status):
    server.faults["events"] = status
    report(client, input="x" * 9000)
    assert not client.flush(0.3)
    server.faults.clear()
    assert len(sent()["input"]) == 9000


def test_an_empty_environment_is_the_clients_own(server, connect):
    client = connect(environment="staging")
    report(client, environment="")
    assert client.flush(30)
    assert server.events[0]["environment"] == "staging"


@pytest.mark.parametrize("limit", [{"buffer_events": 3}, {"buffer_bytes": 35_000}])
def test_an_outage_fills_a_bounded_buffer_which_is_sent_after_it(server, connect, caplog, limit):
    server.fail(503)
    client = connect(**limit)
    for number in range(5):
        report(client, run_id=number, input="x" * 10_000)
    assert not client.flush(0.1)
    server.faults.clear()
    assert client.flush(30)
    assert ([event["run_id"] for event in server.events], client.dropped) == (["0", "1", "2"], 2)
    assert caplog.text.count("the buffer is full") == 1


def test_a_forgotten_client_sends_its_events_and_ends(server):
    client = Client(server.url)
    sender = client._here().sender
    report(client)
    del client
    gc.collect()
    eventually(sender.ended.is_set)
    assert len(server.events) == 1


def test_without_settings_fallbacks_are_served(caplog):
    with Client() as client, client.turn(prompt := client.prompt("a", "u", "mine")):
        pass
    assert (prompt.content, client.dropped) == ("mine", 1)
    assert "SPLITJUDGE_URL is not set" in caplog.text


FORKING = """
import multiprocessing, os, sys
sys.modules.update(dict.fromkeys(["aiokafka", "langchain_core", "fastapi", "psycopg"]))
from splitjudge.sdk import Client
try:
    from splitjudge.sdk import EvalCallbackHandler
except ImportError as error:
    print(error, flush=True)

client = Client(deadline=30)
def answer(name):
    with client.turn(client.prompt("support", name), run_id=name):
        pass

answer("before")
if os.fork() == 0:
    answer("forked")
    sys.exit()
os.wait()
child = multiprocessing.get_context("fork").Process(target=answer, args=["pooled"])
child.start()
child.join()
answer("after")
"""


def test_the_base_install_survives_forks_and_flushes_at_each_exit(server):
    variables = os.environ | {"SPLITJUDGE_URL": server.url}
    printed = subprocess.check_output([sys.executable, "-c", FORKING], env=variables, text=True)
    assert "splitjudge[langchain]" in printed
    assert sorted((each["run_id"], each["experiment"]) for each in server.events) == [
        (name, "tone") for name in ("after", "before", "forked", "pooled")
    ]


def test_history_is_what_came_before_the_turn(client, sent):
    messages = [{"role": "user", "content": "hi"}]
    with client.turn(agent="a", user_id="u", history=messages):
        messages.append({"role": "assistant", "content": "its own answer"})
    assert sent()["history"] == messages[:1]


def test_run_ids_differ_and_begin_with_the_time(client, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 0x019B76DAA800 * 10**6)
    ids = {client.turn().run_id for _ in range(100)}
    assert (len(ids), {(id[:12], len(id)) for id in ids}) == (100, {("019b76daa800", 32)})
