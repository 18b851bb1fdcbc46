"""Which agents a stored thing belongs to."""

from collections.abc import Collection
from typing import Literal, LiteralString

from ..database import Connection, rows

Kind = Literal["experiment", "run", "audit", "report", "case", "key"]

_OF_EXPERIMENT = "ARRAY(SELECT json_array_elements_text(body->'agents')) AS agents"
_QUERIES: dict[Kind, LiteralString] = {
    "experiment": f"SELECT id, {_OF_EXPERIMENT} FROM experiments WHERE id = ANY(%s)",
    "run": "SELECT run_id AS id, ARRAY[agent] AS agents FROM runs WHERE run_id = ANY(%s)",
    "audit": f"""
        SELECT audits.id, {_OF_EXPERIMENT} FROM audits JOIN experiments e ON e.id = experiment
        WHERE audits.id = ANY(%s)
    """,
    "report": "SELECT id, ARRAY[agent] AS agents FROM reports WHERE id = ANY(%s)",
    "case": "SELECT id, ARRAY[agent] AS agents FROM benchmark_cases WHERE id = ANY(%s)",
    "key": "SELECT name AS id, coalesce(agents, '{*}') AS agents FROM keys WHERE name = ANY(%s)",
}


async def owners_of(
    db: Connection, kind: Kind, ids: Collection[str | int]
) -> dict[str | int, list[str]]:
    """By id, of those that exist."""
    found = await rows(db, _QUERIES[kind], [list(ids)]) if ids else []
    return {each["id"]: each["agents"] for each in found}


async def agents_by_experiment(db: Connection) -> dict[str, list[str]]:
    found = await rows(db, f"SELECT id, {_OF_EXPERIMENT} FROM experiments")
    return {each["id"]: each["agents"] for each in found}
