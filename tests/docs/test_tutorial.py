"""The tutorial, on a stack that stands in for its first step."""

import pytest

from splitjudge.local.roles import ROLES
from tests.stack import eventually

from .pages import as_a_client, blocks, follow

pytestmark = pytest.mark.slow


def test_the_tutorial_leads_to_a_verdict_and_the_readmes_agent_runs(new_stack, tmp_path):
    _install, _point, *steps, results, ship = blocks("docs/tutorial.md")
    with new_stack(*ROLES) as stack:
        variables = as_a_client(stack)
        follow(steps, tmp_path, variables)
        eventually(
            lambda: stack.get("/experiments/quoting/results")["verdict"]["decision"] == "ship"
        )
        shown, _ = follow([results, ship], tmp_path, variables)
        assert "Ship quoting" in shown
        follow([each for each in blocks("README.md") if each[0] == "python"], tmp_path, variables)
        [run] = eventually(lambda: stack.get("/runs/page", user_id="u1")["runs"])
        assert run["output"]
        [compared] = follow(blocks("docs/api.md")[:1], tmp_path, variables)
        assert '"variant":"quoting"' in compared
