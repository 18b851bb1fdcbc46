"""The JSON Schemas in json/. `make schemas` writes them, and a test keeps them current."""

import json
from pathlib import Path

from pydantic import BaseModel

from .config.file import ConfigFile
from .records import AggregateRecord, DeadLetterRecord, ScoreRecord
from .results.alerts import Alert
from .results.verdicts import VerdictRecord
from .topics import TOPIC_OF
from .traces import SpanTraced

FOLDER = Path(__file__).with_name("json")

# By the name of the event type, or of the output topic.
MODELS: dict[str, type[BaseModel]] = {
    **{model.model_fields["type"].default: model for model in TOPIC_OF if model is not SpanTraced},
    "scores": ScoreRecord,
    "aggregates": AggregateRecord,
    "verdicts": VerdictRecord,
    "alerts": Alert,
    "dead-letters": DeadLetterRecord,
    "config": ConfigFile,
}


def json_schema(name: str) -> dict:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | MODELS[name].model_json_schema(by_alias=False)


if __name__ == "__main__":
    for each in MODELS:
        (FOLDER / f"{each}.json").write_text(json.dumps(json_schema(each), indent=2) + "\n")
