"""One run, and its spans."""

from typing import LiteralString

from ...schemas.agents import Agents
from ..database import Connection, Row, row, rows

SHOWN_SPANS = 20
# With its text, all its experiments, those that leave it out, and whether the oldest does.
_WHOLE_RUNS = """
    SELECT runs.*, input, output, reference, tool_calls, variables,
        coalesce(contexts, shared_items(runs.slot, context_digests)) AS contexts,
        coalesce(history, shared_items(runs.slot, history_digests)) AS history,
        coalesce(experiments, '{{}}') AS experiments, coalesce(outside_of, '{{}}') AS outside_of,
        coalesce(runs.experiment = ANY(outside_of), false) AS outside
    -- `run_texts` would look each run up again, and for a long page by reading them all.
    FROM ({query}) runs, text_at(runs.slot, runs.time, runs.run_id), LATERAL (
        SELECT json_object_agg(experiment, variant ORDER BY experiment)
                FILTER (WHERE variant IS NOT NULL) AS experiments,
            array_agg(experiment ORDER BY experiment) FILTER (WHERE outside) AS outside_of
        FROM exposures WHERE run_id = runs.run_id
    ) exposed
    ORDER BY {order}
"""


def whole_runs(
    query: LiteralString, order: LiteralString = "runs.time, runs.run_id"
) -> LiteralString:
    """Of a query for `runs.*`. So text is put together only for the runs that it finally gives."""
    return _WHOLE_RUNS.format(query=query, order=order)


async def read_run(db: Connection, run_id: str) -> Row | None:
    return await row(db, whole_runs("SELECT * FROM runs WHERE run_id = %s"), [run_id])


async def spans_of(db: Connection, run: Row, agents: Agents, limit: int = SHOWN_SPANS) -> list[Row]:
    """The first spans below the run's own, or of its whole trace if it names no span.

    Spans name no agent, so a trace that has a run of others than these agents shows none.
    """
    return await rows(
        db,
        """
        WITH RECURSIVE trace AS (
            SELECT span_id, parent_span_id FROM spans WHERE trace_id = %(trace_id)s
        ), below AS (
            SELECT span_id FROM trace
            WHERE %(span_id)s::text IS NULL OR parent_span_id = %(span_id)s
            UNION
            SELECT trace.span_id FROM trace JOIN below ON trace.parent_span_id = below.span_id
        )
        SELECT * FROM spans WHERE trace_id = %(trace_id)s AND span_id IN (SELECT * FROM below)
            AND NOT EXISTS (
                SELECT FROM runs WHERE trace_id = %(trace_id)s AND NOT is_among(agent, %(agents)s)
            )
        ORDER BY time, span_id LIMIT %(limit)s
        """,
        {
            "trace_id": run["trace_id"],
            "span_id": run["span_id"],
            "limit": limit,
            "agents": agents.listed,
        },
    )
