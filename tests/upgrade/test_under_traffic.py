"""The changelog's steps, from each released commit, while that commit's SDK serves and reports."""

import json
import os
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import contextmanager

import pytest

from splitjudge.local.roles import ROLES, Role
from tests.released import unpack
from tests.stack import eventually
from tests.upgrade.recordings import COMMITS, settle

pytestmark = pytest.mark.long

CONFIG = {
    "prompts": [{"agent": "support", "name": n, "content": f"Be {n}."} for n in ("long", "short")],
    "judging": [{"agent": "support", "evaluators": ["context_overlap"], "sample_rate": 1}],
    "experiments": [
        {
            "id": "tone",
            "primary": "rating",
            "variants": [{"label": n, "prompts": {"support": n}} for n in ("long", "short")],
        }
    ],
}
# Old and new users, until its input closes. It prints each turn's run, user and variant.
AGENT = """
import json, random, select, sys
from splitjudge.sdk import Client
client, served = Client(), []
while not client.prompt("support", "user-0").variant:
    pass
while not select.select([sys.stdin], [], [], 0.02)[0]:
    user = f"user-{random.randrange(len(served) + 1)}"
    prompt = client.prompt("support", user)
    with client.turn(prompt, input="Which?") as turn:
        turn.output, turn.contexts = "apple fjord", ["apple"]
    client.feedback(run_id=turn.run_id, user_id=user, rating=4)
    served.append([turn.run_id, user, prompt.variant])
assert client.flush(120)
print(json.dumps(served))
"""


@contextmanager
def producing(stack):
    """Another agent's turns, straight to Kafka. Gives their ids."""
    sent, done = [], threading.Event()

    def produce():
        while not done.wait(0.02):
            turn = {"run_id": f"direct-{len(sent)}", "user_id": "u", "agent": "direct"}
            stack.produce("turns", turn | {"type": "turn.completed"})
            sent.append(turn["run_id"])

    thread = threading.Thread(target=produce)
    thread.start()
    try:
        yield sent
    finally:
        done.set()
        thread.join()


def let_traffic_pass(stack):
    """Until the SDK has sent some more."""

    def sent():
        ends = stack.end_offsets()
        return sum(end for (topic, _), end in ends.items() if topic == stack.topic("feedback"))

    goal = sent() + 100
    eventually(lambda: sent() > goal)


@pytest.mark.parametrize("commit", COMMITS)
def test_no_event_is_lost_or_counted_twice_and_no_user_changes_variant(new_stack, tmp_path, commit):
    released = unpack(tmp_path, commit) or pytest.skip(f"needs commit {commit}")
    with new_stack(migrated=False, table_dir=tmp_path / "state") as stack:
        released.cli(stack, "migrate")
        key = released.cli(stack, "keys", "create", "k", "--role", "ingest").stdout.split()[-1]
        old = dict(zip(ROLES, released.start(stack, *ROLES), strict=True))
        stack.apply(CONFIG)
        server = {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": key}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        variables = os.environ | released.variables | server
        new_serve = Role("serve", stack.variables, tmp_path / "serve.log", port=old["serve"].port)
        with subprocess.Popen([sys.executable, "-c", AGENT], env=variables, **pipes) as agent:
            try:
                with producing(stack) as direct:
                    let_traffic_pass(stack)
                    old["serve"].stop()
                    new_serve.start()
                    let_traffic_pass(stack)
                    old["worker"].stop()
                    old["judge"].stop()
                    assert stack.consume("sticky-changelog")
                    let_traffic_pass(stack)
                    stack.cli("migrate")
                    stack.start("worker", "judge")
                    let_traffic_pass(stack)
                served = json.loads(agent.communicate()[0])
                settle(stack)
                assert_whole(stack, served, direct)
            finally:
                agent.kill()
                new_serve.kill()


def assert_whole(stack, served, direct):
    stored = stack.sql(
        "SELECT run_id, user_id, variant FROM analytics.runs WHERE agent = 'support'"
    )
    assert sorted(list(each.values()) for each in stored) == sorted(served)
    totals = stack.sql(
        "SELECT agent || ' ' || metric AS name, sum(count) FROM analytics.minutes GROUP BY 1"
    )
    expected = {
        f"support {each}": len(served) for each in ("error_rate", "rating", "context_overlap")
    }
    expected["direct error_rate"] = len(direct)
    assert expected.items() <= {each["name"]: each["sum"] for each in totals}.items()
    assert not stack.sql("SELECT reason FROM dead_letters")

    variants = defaultdict(set)
    for _, user, variant in served:
        variants[user].add(variant)
    members = stack.sql("SELECT user_id, variant FROM analytics.assignments")
    assert variants == {each["user_id"]: {each["variant"]} for each in members}
    assert len(stack.latest("scores")) == 2 * len(served)

    def analysed():
        return [each["turns"] for each in stack.get("/experiments/tone/results")["variants"]]

    eventually(lambda: sum(analysed()) == len(served))
