"""The built-in rubric and agents, read from the data files beside this module."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..schemas.config.prompts import PromptText
from ..schemas.config.rubrics import RubricSpec
from ..schemas.config.strict import Strict

_HERE = Path(__file__).parent


class BuiltInCase(Strict):
    id: str
    title: str
    input_prompt: str
    expected_output: str


class BuiltInAgent(Strict):
    agent: str
    prompt: PromptText
    rubric: RubricSpec
    cases: list[BuiltInCase]


@cache
def default_rubric(evaluator: str = "rubric") -> RubricSpec:
    return RubricSpec.model_validate(_read(_HERE / f"{evaluator}_default.yaml"))


@cache
def catalogue() -> list[BuiltInAgent]:
    paths = sorted((_HERE / "agents").glob("*.yaml"))
    return [BuiltInAgent.model_validate(_read(path)) for path in paths]


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())
