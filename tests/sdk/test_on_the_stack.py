"""The SDK and its examples, against the real roles."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from splitjudge.sdk import Client
from tests.sdk.test_exits import CLIENT, POOL
from tests.stack import eventually, unique
from tests.streams.faults.test_outbox import limit_records

ROOT = Path(__file__).parents[2]


def launch(stack, *agents):
    experiment = unique("tone")
    labels = ("control", "terse")
    stack.apply(
        {
            "prompts": [{"agent": a, "name": n, "content": n} for a in agents for n in labels],
            "experiments": [
                {
                    **{"id": experiment, "agent": agents[0], "primary": "rating"},
                    "variants": [
                        {"label": label, "weight": 50, "prompts": dict.fromkeys(agents, label)}
                        for label in labels
                    ],
                }
            ],
        }
    )
    return experiment


@pytest.mark.slow
def test_moving_disabling_and_shipping_reach_a_running_client(stack):
    agent, user = unique("agent"), unique("user")
    experiment = launch(stack, agent)
    with Client(stack.url, stack.key, deadline=60) as client:

        def served():
            prompt = client.prompt(agent, user)
            return prompt.content, prompt.variant

        asked = {"user_id": user, "agent": agent}
        assert served()[1] == stack.post("/assignments/resolve", asked)["variant"]
        for label in ("control", "terse"):
            stack.post("/assignments", asked | {"target_variant_id": f"{experiment}/{label}"})
            eventually(lambda label=label: served() == (label, label))
        stack.post(f"/experiments/{experiment}", {"action": "disable_variant", "variant": "terse"})
        eventually(lambda: served() == ("control", None))
        stack.post(f"/experiments/{experiment}", {"action": "ship", "variant": "control"})
        eventually(lambda: client.prompt(agent, unique("user")).experiment is None)
        assert served() == ("control", None)


@pytest.mark.slow
def test_the_examples_give_rated_runs(new_stack, monkeypatch):
    # The example's agents have fixed names, so it gets a stack of its own.
    with new_stack("worker", "serve") as stack:
        experiment = launch(stack, "support", "router")
        monkeypatch.setenv("SPLITJUDGE_URL", stack.url)
        monkeypatch.setenv("SPLITJUDGE_API_KEY", stack.key)
        example = runpy.run_path(str(ROOT / "examples" / "langgraph_agent.py"))
        monkeypatch.setitem(example["main"].__globals__, "Client", lambda: Client(deadline=60))
        example["main"]()
        stack.drain()
        ids = stack.sql("SELECT run_id FROM runs ORDER BY time")
        found = [stack.run(row["run_id"]) for row in ids]
        assert [
            (
                run["agent"],
                run["status"],
                run["experiment"],
                run["input_tokens"],
                len(each["spans"]),
            )
            for each in found
            for run in [each["run"]]
        ] == [
            ("router", "ok", experiment, 100, 1),
            ("support", "ok", experiment, 100, 1),
            ("support", "ok", experiment, 100, 1),
            ("approve", "interrupted", None, None, 0),
            ("approve", "ok", None, None, 0),
        ]
        assert len({each["run"]["variant"] for each in found[:3]}) == 1
        assert found[2]["run"]["contexts"] == [
            "Damaged orders are refunded within five working days."
        ]
        assert [len(each["feedback"]) for each in found] == [1] * 5

        # The plain example and the manual's snippets run as written.
        manual = (ROOT / "docs" / "python.md").read_text()
        snippets = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
        for source in [(ROOT / "examples" / "sdk_agent.py").read_text(), *snippets]:
            scope = {}
            exec(source, scope)
            assert "working days" in stack.run(scope["turn"].run_id)["run"]["output"]


STRAIGHT_TO_KAFKA = """
import sys
from splitjudge.sdk import Client
client = Client()
with client.turn(agent=sys.argv[1], user_id=sys.argv[1], run_id=sys.argv[1], output="é" * 600_000):
    pass
client.feedback(run_id=sys.argv[1], user_id=sys.argv[1], rating="down")
"""


def test_events_go_straight_to_kafka_by_the_time_of_exit(stack):
    name = unique("direct")
    variables = {key: value for key, value in stack.variables.items() if key != "SPLITJUDGE_URL"}
    done = subprocess.run(
        [sys.executable, "-c", STRAIGHT_TO_KAFKA, name],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    assert stack.run(name)["run"]["trimmed"]
    eventually(lambda: stack.run(name)["feedback"])
    assert name in dict(stack.consume("feedback"))


@pytest.mark.usefixtures("real_kafka")
def test_a_turn_over_the_topics_limit_is_cut_and_holds_up_no_other(new_stack, monkeypatch):
    with new_stack("serve") as stack:
        limit_records(stack, "turns", 500_000)
        for name, value in stack.variables.items():
            monkeypatch.setenv(name, value)
        for transport in ("kafka", "http"):
            with Client(stack.url, stack.key, transport=transport) as client:
                for number in range(401):
                    output = os.urandom(300_000 if number == 76 else 10).hex()
                    with client.turn(agent=transport, user_id="u", run_id=number, output=output):
                        pass
                assert (client.flush(60), client.dropped) == (True, 0)
            turns = [turn for _, turn in stack.consume("turns") if turn["agent"] == transport]
            assert {int(turn["run_id"]) for turn in turns} == set(range(401))
            assert {turn["run_id"] for turn in turns if turn["trimmed"]} == {"76"}


def test_the_last_turns_of_a_pool_that_its_block_ends_are_stored(stack, tmp_path):
    agent, script = unique("agent"), tmp_path / "agent.py"
    own = CLIENT.replace('"support"', repr(agent)).replace("run_id=number", "run_id=None")
    script.write_text(own + POOL)
    server = {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": stack.key}
    subprocess.run([sys.executable, script, "fork"], env=os.environ | server, check=True)
    stack.drain()
    assert stack.sql("SELECT count(*) FROM runs WHERE agent = %s", agent) == [{"count": 10}]
