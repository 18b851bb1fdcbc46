"""The exported JSON Schemas, and the example events that every release must still read."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import pytest
import yaml

from splitjudge.events.parser import parse_record
from splitjudge.policy.config_file import read_config
from splitjudge.schemas.json_schemas import FOLDER, MODELS, json_schema
from splitjudge.schemas.topics import TOPIC_OF
from splitjudge.schemas.traces import SpanTraced

EXAMPLES = sorted(FOLDER.with_name("examples").glob("*/*.jsonl"))
EVERY_KEY = Path(__file__).parents[2] / "examples" / "splitjudge.yaml"


@pytest.mark.parametrize("name", MODELS)
def test_the_exported_schema_is_current(name):
    assert json.loads((FOLDER / f"{name}.json").read_text()) == json_schema(name), "make schemas"


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_frozen_example_is_valid_and_keeps_its_fields(file):
    model = MODELS[file.stem]
    for line in file.read_bytes().splitlines():
        jsonschema.validate(json.loads(line), json_schema(file.stem))
        event = parse_record(line, TOPIC_OF[model], datetime.now(UTC))
        assert type(event) is model
        assert json.loads(line).keys() - {"type"} <= event.model_fields_set


def test_every_event_type_has_an_example():
    assert {MODELS[file.stem] for file in EXAMPLES} == set(TOPIC_OF) - {SpanTraced}


def test_the_example_configuration_shows_every_key():
    def keys(value):
        if isinstance(value, dict):
            return set(value) | keys(list(value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    schema = json_schema("config")
    models = (schema, *schema["$defs"].values())
    known = {key for model in models for key in model.get("properties", ())}
    # Keys that exclude others, or that let people in, are shown in comments.
    commented = set(re.findall(r"(?:[{,] ?|\n# )(\w+):\s", EVERY_KEY.read_text()))
    assert known <= keys(yaml.safe_load(EVERY_KEY.read_text())) | commented
    assert read_config(EVERY_KEY).experiments[0].id == "support-tone"
