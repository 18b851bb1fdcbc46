"""Markers for every text and id field of a model, and a search for them in every table."""

import re
import zlib
from collections import defaultdict
from contextlib import suppress

from psycopg import sql

_MARKER = re.compile(r"zq-([a-z]+)-(\w+)-qz")


def marker(person, field):
    return f"zq-{person}-{field}-qz"


def filled(model, person, unique=""):
    """The model's JSON, with a marker that names the field wherever the schema takes text."""
    schema = model.model_json_schema(by_alias=False)

    def fill(node, field):
        if "$ref" in node:
            return fill(schema["$defs"][node["$ref"].rpartition("/")[2]], field)
        if "anyOf" in node:
            return fill(node["anyOf"][0], field)
        if "const" in node or "enum" in node:
            return node.get("const") or node["enum"][0]
        if "properties" in node:
            return {name: fill(each, field or name) for name, each in node["properties"].items()}
        match node.get("type", "string"):
            case "object":
                return {marker(person, field): fill(node["additionalProperties"], field)}
            case "array":
                return [fill(each, field) for each in node.get("prefixItems") or [node["items"]]]
            case "string":
                is_own = field.endswith("_id") and field != "user_id"
                return None if "format" in node else marker(person, field) + unique * is_own
        return False if node["type"] == "boolean" else 1

    return fill(schema, "")


def places(stack, person):
    """By field, the tables that hold one of the person's markers."""
    tables = stack.sql(
        "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
        " WHERE relkind IN ('r', 'm') AND nspname NOT IN ('pg_catalog', 'information_schema')"
    )
    found = defaultdict(set)
    for table in tables:
        query = sql.SQL("SELECT t::text FROM {} t").format(sql.Identifier(*table.values()))
        for row in stack.sql(query):
            for whose, field in _MARKER.findall(_readable(row["t"])):
                if whose == person:
                    found[field].add(table["relname"])
    return dict(found)


def _readable(row):
    """Postgres has undone its own compression. Bytes come as hex, and may be compressed too."""
    texts = [row]
    for digits in re.findall(r"\\x((?:[0-9a-f]{2})+)", row):
        raw = bytes.fromhex(digits)
        with suppress(zlib.error):
            raw = zlib.decompress(raw, zlib.MAX_WBITS | 32)
        texts.append(raw.replace(b"\0", b"").decode(errors="replace"))
    return "\n".join(texts)
