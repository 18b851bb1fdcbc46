"""The cases that every client must pass."""

import json
from dataclasses import asdict
from functools import reduce
from pathlib import Path

import pytest

from splitjudge.policy.draw import position
from splitjudge.policy.variants import admits, draw
from splitjudge.schemas.config.served import ServingConfig, Split, Variant
from splitjudge.schemas.events import TurnCompleted
from splitjudge.schemas.fields import PLACEHOLDER_IDS
from splitjudge.sdk import AsyncClient, Client, Prompt, turns
from splitjudge.sdk.encoder import Encoder
from splitjudge.sdk.logs import Warnings
from splitjudge.sdk.values import as_attributes
from tests.sdk.scripted import eventually

CASES = json.loads((Path(__file__).parent / "cases.json").read_text(encoding="utf-8"))


def cases(kind):
    return pytest.mark.parametrize("case", CASES[kind], ids=lambda case: case.get("name"))


def split(seed="s", variants=(), **fields):
    return Split(id="e", seed=seed, epoch=1, external=False, agents=[], variants=variants, **fields)


def prompt(content, messages=None, **_):
    return Prompt("support", "u1", content, "p", 1, None, None, None, {}, False, messages)


def spelt_out(value):
    if isinstance(value, list):
        return [spelt_out(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "$repeat" in value:
        return value["$repeat"] * value["times"]
    return {name: spelt_out(each) for name, each in value.items()}


def at(fields, path):
    return reduce(lambda found, k: found[int(k) if k.isdigit() else k], path.split("."), fields)


@cases("position")
def test_position(case):
    assert position(case["seed"], case["user_id"]) == case["position"]


@cases("draw")
def test_draw(case):
    drawn = split(case["seed"], [Variant(label=label, weight=w) for label, w in case["weights"]])
    assert [[user, draw(drawn, user)] for user, _ in case["variants"]] == case["variants"]


@cases("exposure")
def test_exposure(case):
    limited = split(case["seed"], exposure=case["exposure"])
    assert admits(limited, case["user_id"], {}) == case["admitted"]


@cases("audience")
def test_audience(case):
    attributes = as_attributes(case["attributes"])
    assert admits(split(audience=case["audience"]), "u1", attributes) == case["admitted"]


@cases("users")
def test_users(case, server, client):
    for user in case["ids"]:
        with client.turn(served := client.prompt("support", user, "mine")):
            assert (served.content != "mine") == case["served"]
    assert client.flush(30)
    assert bool(server.lookups) == case["served"]
    for turn in server.events:
        assert (turn["user_id"] != "anonymous") == ("variant" in turn) == case["served"]


def test_the_cases_name_every_placeholder():
    assert set(CASES["users"][0]["ids"]) == PLACEHOLDER_IDS


@cases("lookups")
def test_lookups(case, server, connect):
    vars(server.split).update(case["split"])
    server.faults["resolve"] = 503
    client = connect()
    client.prompt("support", "u1")
    server.faults.clear()
    assert eventually(lambda: server.lookups)[0]["enrol_in"] == case["enrol_in"]
    assert client.flush(30)
    assert [each["experiment"] for each in server.of_type("assignment")] == case["enrol_in"]


def holds(found, expected):
    assert {name: found.get(name) for name in expected} == expected


@cases("stories")
@pytest.mark.parametrize("kind", [Client, AsyncClient])
async def test_stories(case, kind, server, connect):
    cast = CASES["cast"]
    *older, newest = (
        cast["splits"][id] | more | {"id": id, "rank": rank}
        for rank, (id, more) in enumerate(case["splits"].items())
    )
    # The newest is listed first, as when the oldest goes by group.
    server.config = ServingConfig(
        defaults=cast["defaults"], experiments=[newest], more_experiments=older
    )
    client = connect(kind)
    for step in case["steps"]:
        is_away, before = step.get("server") == "away", len(server.lookups)
        server.faults = {"resolve": 503} if is_away else {}
        server.draws = None if is_away else step.get("server")
        served = client.prompt("support", **step["ask"])
        served = served if kind is Client else await served
        holds(asdict(served), step["gets"])
        assert len(server.lookups) - before == bool(server.draws)
        holds(server.lookups[-1] if server.draws else {}, step.get("lookup", {}))
        with client.turn(served):
            pass
        assert client._here().sender.flush(30)
        holds(server.of_type("turn")[-1], step.get("turn", {}))
    for sent, expected in zip(server.of_type("assignment"), case["assignments"], strict=True):
        holds(sent, expected)


@cases("refusals")
def test_refusals(case, server, client):
    server.most_bytes, server.refusal = case["most_bytes"], case["status"]
    for number, size in enumerate(case["sizes"]):
        with client.turn(agent="a", user_id="u", run_id=number, input="x" * size, tags={"a": "b"}):
            pass
    assert client.flush(30)
    fates = ["lost"] * len(case["sizes"])
    for turn in server.events:
        assert turn["input"] and turn["tags"] == {"a": "b"}
        fates[int(turn["run_id"])] = "cut" if turn["trimmed"] else "whole"
    assert (fates, client.dropped) == (case["fates"], fates.count("lost"))


@cases("rendering")
def test_rendering(case, caplog, monkeypatch):
    monkeypatch.setattr(turns, "_warnings", Warnings())
    served = prompt(case["template"])
    assert served.render(**case["variables"]) == case["text"]
    assert served.content == case["template"]
    warning = f"A prompt of support has no value for {', '.join(case['missing'])}"
    assert caplog.messages == ([warning] if case["missing"] else [])


@cases("messages")
def test_messages(case):
    assert prompt(**case["prompt"]).render_messages(case["variables"]) == case["messages"]


@cases("media")
def test_media(case):
    fields = {"run_id": "r", "agent": "a", "user_id": "u", "input": spelt_out(case["given"])}
    sent = json.loads(Encoder(None, Warnings()).record(TurnCompleted, fields).value)
    assert (sent["input"], sent["trimmed"]) == (spelt_out(case["sent"]), False)


@cases("trimming")
def test_trimming(case):
    fields = spelt_out(case["fields"]) | {"run_id": "r", "agent": "a", "user_id": "u"}
    encoded = Encoder(None, Warnings()).record(TurnCompleted, fields).value
    sent = json.loads(encoded)
    assert len(encoded) <= 1_000_000
    assert sent.get("trimmed", False) == bool(case["cut"])
    for path in case["cut"]:
        given, kept = at(fields, path), at(sent, path)
        assert given.startswith(kept)
        assert 100_000 <= len(kept.encode()) < len(given.encode())
    for path in case["whole"]:
        assert at(sent, path) == at(fields, path)
