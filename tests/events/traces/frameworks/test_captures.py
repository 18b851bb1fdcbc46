"""What each framework really exported, for two turns of which the first calls a tool."""

import re
from pathlib import Path

import pytest

from tests.events.traces.exports import Worker
from tests.events.traces.frameworks.capture import CAPTURES, EXAMPLES, MODES, PACKAGES
from tests.events.traces.frameworks.conversation import check_turns
from tests.events.traces.frameworks.servers import CLAUDE, GEMINI

DIFFERENCES = {
    # This instrumentation does not record cached tokens.
    "opentelemetry": {"cached": 0},
    "anthropic": {"model": CLAUDE},
    "google_adk": {"model": GEMINI},
    "crewai": {"remembers": False},
    "dspy": {"remembers": False},
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", PACKAGES)
def test_each_turn_is_one_run(name, mode):
    worker = Worker().take(*(CAPTURES / f"{name}.{mode}.jsonl").read_bytes().splitlines()).wait()
    check_turns(worker.turns, **DIFFERENCES.get(name, {}))
    assert (len(worker.wait(3600).turns), worker.notices) == (2, [])


def test_the_recipes_are_lines_of_the_examples_with_their_versions():
    page = (EXAMPLES.parents[1] / "docs/integrating.md").read_text()
    for section in page.split("\n## ")[:-1]:
        [recipe] = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
        [name] = re.findall(r"frameworks/(with_\w+\.\w+)", section) or ["exporter.py"]
        lines = {line.strip() for line in (EXAMPLES / name).read_text().splitlines()}
        assert {line.strip() for line in recipe.splitlines()} <= lines
        if packages := PACKAGES.get(Path(name).stem.removeprefix("with_")):
            assert re.split("==|@", packages.split()[0])[-1] in section
