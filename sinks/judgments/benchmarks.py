"""Stored benchmark cases, each with its latest run and that run's judgment."""

from collections.abc import Collection, Sequence

from ...schemas.results.benchmarks import Case, StoredCase
from ..database import Connection, Row, as_json, rows, value
from .leases import IS_FREE, LEASE_SECONDS, TAKE


async def list_cases(
    db: Connection, agent: str | None = None, id: str | None = None
) -> list[StoredCase]:
    found = await rows(
        db,
        """
        SELECT c.*, coalesce(leased_until > now(), false) AS running, (
            SELECT json_build_object(
                'run_id', r.run_id, 'time', r.time, 'latency_ms', r.latency_ms,
                'status', coalesce(j.status, 'error'), 'score', j.score,
                'reason', coalesce(j.reason, r.error)
            )
            FROM runs r LEFT JOIN judgments j ON j.run_id = r.run_id AND j.evaluator = 'rubric'
            WHERE r.run_id = c.last_run_id ORDER BY j.id DESC LIMIT 1
        ) AS result
        FROM benchmark_cases c WHERE agent = coalesce(%s, agent) AND id = coalesce(%s, id)
        ORDER BY agent, position
        """,
        [agent, id],
    )
    return [StoredCase.model_validate(each) for each in found]


async def add_cases(db: Connection, cases: Sequence[Case]) -> int:
    """Returns how many had a new id."""
    added = await db.execute(
        """
        INSERT INTO benchmark_cases (id, agent, title, input_prompt, expected_output, contexts,
            history, variables, source_run_id, source_user_id)
        SELECT id, agent, title, input_prompt, expected_output, contexts,
            history, variables, source_run_id, source_user_id
        FROM jsonb_populate_recordset(NULL::benchmark_cases, %s::jsonb) ON CONFLICT DO NOTHING
        """,
        [as_json(cases)],
    )
    return added.rowcount


async def replace_case(db: Connection, case: Case, version: int, keeps_result: bool) -> bool:
    """False if it is no longer at that version."""
    replaced = await db.execute(
        """
        UPDATE benchmark_cases old SET version = old.version + 1,
            last_run_id = CASE WHEN %s THEN old.last_run_id END,
            (title, input_prompt, expected_output, contexts, history, variables) = (new.title,
                new.input_prompt, new.expected_output, new.contexts, new.history, new.variables)
        FROM jsonb_populate_record(NULL::benchmark_cases, %s::jsonb) new
        WHERE old.id = new.id AND old.version = %s
        """,
        [keeps_result, as_json(case), version],
    )
    return bool(replaced.rowcount)


async def lease_cases(db: Connection, ids: Collection[str]) -> list[Row]:
    """Those that were free."""
    return await rows(
        db,
        f"UPDATE benchmark_cases SET {TAKE} WHERE id = ANY(%(ids)s) AND {IS_FREE}"
        " RETURNING id, attempts",
        {"ids": list(ids), "seconds": LEASE_SECONDS},
    )


async def count_cases(db: Connection, agent: str) -> int:
    return await value(db, "SELECT count(*) FROM benchmark_cases WHERE agent = %s", [agent])


async def remove_case(db: Connection, id: str) -> bool:
    return bool(await value(db, "DELETE FROM benchmark_cases WHERE id = %s RETURNING true", [id]))


async def note_installed(db: Connection, ids: Collection[str]) -> set[str]:
    """Returns those that were never installed before."""
    new = await rows(
        db,
        "INSERT INTO applied SELECT 'cases', unnest(%s::text[]), '{}'"
        " ON CONFLICT DO NOTHING RETURNING name AS id",
        [list(ids)],
    )
    return {each["id"] for each in new}


async def note_last_run(db: Connection, id: str, run_id: str) -> bool:
    """False if the case is gone."""
    query = (
        "UPDATE benchmark_cases SET last_run_id = %s, leased_until = NULL WHERE id = %s"
        " RETURNING true"
    )
    return bool(await value(db, query, [run_id, id]))


async def is_waiting(db: Connection, run_ids: Collection[str]) -> bool:
    """Whether a judge has yet to finish any of these runs."""
    return await value(
        db,
        "SELECT EXISTS (SELECT FROM judgments WHERE run_id = ANY(%s) AND status = 'pending')",
        [list(run_ids)],
    )
