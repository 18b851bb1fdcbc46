"""The examples on the manual's pages about prompts and rollouts run as written."""

import re
from functools import partial
from pathlib import Path

import pytest
import yaml

from splitjudge import sdk
from tests.stack import unique

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def follow(stack, monkeypatch):
    """Applies a page's first file and runs its first program, for an agent of its own."""
    monkeypatch.setattr(sdk, "Client", partial(sdk.Client, stack.url, stack.key, deadline=60))

    def run(page, agent):
        text = (DOCS / page).read_text().replace(agent, unique(agent))
        blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)))
        stack.apply(yaml.safe_load(blocks["yaml"]))
        scope = {}
        exec(blocks.get("python", ""), scope)
        return scope

    return run


def test_the_page_on_prompts(follow, stack):
    scope = follow("prompts.md", "helpdesk")
    assert [each["content"] for each in scope["messages"]] == [
        'You help Ada, from these documents: ["Refunds"]',
        "How long does a refund take?",
    ]
    assert stack.run(scope["turn"].run_id)["run"]["variables"]["customer"] == "Ada"


def test_the_page_on_rollouts(follow, stack):
    agent = follow("rollouts.md", "billing")["prompt"].agent
    rollout = stack.get(f"/experiments/{agent}-tone/results")["rollout"]
    assert (rollout["exposure"], rollout["waiting_for"]) == (5, ["hold", "min_users"])


@pytest.mark.parametrize(
    ("page", "agent"), [("experiments.md", "support"), ("prompts.md", "helpdesk")]
)
def test_every_recipe(stack, monkeypatch, page, agent):
    monkeypatch.setattr(sdk, "Client", partial(sdk.Client, stack.url, stack.key, deadline=60))
    text = (DOCS / page).read_text().replace(agent, name := unique(agent))
    text, scope = re.sub(r'"(u\d|cookie-7)"', rf'"\1-{name}"', text), {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "yaml":
            stack.apply(yaml.safe_load(block))
        elif language == "python":
            exec(block, scope)
    if page == "experiments.md":
        assert list(scope["prompt"].experiments) == [
            f"{name}-{x}" for x in ("length", "model", "index")
        ]
