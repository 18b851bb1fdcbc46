"""The Avro schemas in avro/. `make schemas` writes them, and a test keeps them current."""

import json
from pathlib import Path
from typing import Any

from .events import BaseEvent
from .json_schemas import MODELS, json_schema

FOLDER = Path(__file__).with_name("avro")
EVENTS = [name for name, model in MODELS.items() if issubclass(model, BaseEvent)]

# A choice of words is a string, so that a new one breaks no reader.
_SCALARS = {
    "null": "null",
    "boolean": "boolean",
    "integer": "long",
    "number": "double",
    "string": "string",
}
_FLAT = list(_SCALARS.values())
# Avro has no type for any JSON. What is nested deeper is sent as text.
_ANY = [*_FLAT, {"type": "array", "items": _FLAT}, {"type": "map", "values": _FLAT}]
_TIME = {"type": "long", "logicalType": "timestamp-millis"}


def avro_schema(name: str) -> dict[str, Any]:
    schema = json_schema(name)
    return {"namespace": "splitjudge"} | _record(schema, schema.get("$defs", {}))


def _record(model: dict[str, Any], parts: dict[str, Any]) -> dict[str, Any]:
    fields = [
        {"name": name, "type": _type(each, parts)}
        | ({"default": each["default"]} if "default" in each else {})
        | ({"doc": each["description"]} if "description" in each else {})
        for name, each in model["properties"].items()
    ]
    return {"type": "record", "name": model["title"], "fields": fields}


def _type(node: dict[str, Any], parts: dict[str, Any]) -> Any:
    if "$ref" in node:
        part = parts[node["$ref"].rpartition("/")[2]]
        return _record(part, parts) if part else _ANY
    if "anyOf" in node:
        options = [_type(each, parts) for each in node["anyOf"]]
        # A time may also be a number in JSON, and an id a whole one.
        lenient = "double" if _TIME in options else "long" if "string" in options else None
        # A default is of its union's first type.
        kept = sorted((each for each in options if each != lenient), key=lambda o: o != "null")
        return kept if len(kept) > 1 else kept[0]
    if node["type"] == "array":
        return {"type": "array", "items": _type(node["items"], parts)}
    if node["type"] == "object":
        return {"type": "map", "values": _type(node["additionalProperties"], parts)}
    return _TIME if node.get("format") == "date-time" else _SCALARS[node["type"]]


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for each in EVENTS:
        (FOLDER / f"{each}.avsc").write_text(json.dumps(avro_schema(each), indent=2) + "\n")
