"""Applies an experiment's `environment` and `starts_at` to turns from before its launch."""

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import FALLBACKS, INPUT_TOKENS, METRICS, OUTPUT_TOKENS, TURN_METRICS
from ..database import Connection, Lock
from ..totals.fold import USER_TURN_COLUMNS

_RUNS = """
    agent = ANY(%(agents)s) AND experiment = %(experiment)s AND variant IS NOT NULL
    AND kind IN ('chat', 'kb')
"""
_MARK = f"""
    UPDATE runs SET outside = true
    WHERE {_RUNS} AND (environment <> %(environment)s OR time < %(starts_at)s)
"""
_TURN_SUMS = ", ".join(
    f"coalesce(sum({each.of_run}) FILTER (WHERE NOT fallback), 0),"
    f" count({each.of_run}) FILTER (WHERE NOT fallback)"
    for each in TURN_METRICS
)
_OF_THE_FIRST = ", ".join(
    f"(array_agg({column} ORDER BY time, run_id) FILTER (WHERE NOT fallback))[1]"
    for column in ("time", "run_id", "tags")
)
_COUNT_AGAIN = (
    "DELETE FROM user_turns WHERE experiment = %(experiment)s",
    "DELETE FROM user_scores WHERE experiment = %(experiment)s",
    "DELETE FROM left_out_sums WHERE experiment = %(experiment)s",
    f"""
    INSERT INTO user_turns (
        experiment, user_id, agent, variant, first_time, first_run, first_tags,
        {", ".join(USER_TURN_COLUMNS)}
    )
    SELECT experiment, user_id, agent, variant, {_OF_THE_FIRST},
        count(*) FILTER (WHERE fallback), {_TURN_SUMS}
    FROM runs WHERE {_RUNS} AND NOT outside GROUP BY 1, 2, 3, 4
    """,
    f"""
    INSERT INTO user_scores (experiment, user_id, agent, variant, metric, count, total, nonzero)
    SELECT experiment, user_id, agent, variant, metric,
        count(*), sum(value), count(nullif(value, 0))
    FROM runs, LATERAL (
        SELECT metric, value FROM scores WHERE run_id = runs.run_id AND counted
        UNION ALL
        SELECT key, value::float8 FROM jsonb_each(metrics)
        WHERE key <> ALL(%(built_in)s) AND NOT starts_with(key, 'rubric.')
            AND NOT EXISTS (SELECT FROM scores WHERE run_id = runs.run_id AND metric = key)
    ) each
    WHERE {_RUNS} AND NOT outside AND NOT fallback GROUP BY 1, 2, 3, 4, 5
    """,
    f"""
    UPDATE judgments SET of_fallback = true
    WHERE run_id IN (SELECT run_id FROM runs WHERE {_RUNS} AND outside)
    """,
    f"""
    DELETE FROM assignments WHERE ctid = ANY(ARRAY(
        SELECT entry.ctid FROM runs, LATERAL (
            SELECT ctid FROM assignments
            WHERE (experiment, user_id, first_time) = (runs.experiment, runs.user_id, runs.time)
            OFFSET 0
        ) entry WHERE {_RUNS} AND outside
    ))
    """,
)
# Whoever entered by what does not count enters with their earliest turn that does, if any.
_ENROL_AGAIN = (
    "DELETE FROM assignments WHERE experiment = %(experiment)s AND first_time < %(starts_at)s",
    f"""
    INSERT INTO assignments
    SELECT DISTINCT ON (user_id) experiment, user_id, variant, epoch, time, variant, epoch
    FROM runs WHERE {_RUNS} AND NOT outside ORDER BY user_id, time, variant, epoch
    ON CONFLICT DO NOTHING
    """,
)


async def apply_scope(db: Connection, experiment: Experiment) -> None:
    """For the launch's transaction. It waits for the batches in flight, and later ones see it."""
    plan = experiment.plan
    if not (plan.environment or plan.starts_at):
        return
    parameters = {
        "experiment": experiment.id,
        "agents": experiment.agents,
        "environment": plan.environment,
        "starts_at": plan.starts_at,
        "built_in": [*METRICS, INPUT_TOKENS, OUTPUT_TOKENS, FALLBACKS],
    }
    await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.ERASURE.value])
    # Whoever has a turn is enrolled, so a new id costs no scan of the runs.
    query = "SELECT FROM assignments WHERE experiment = %s LIMIT 1"
    if (await db.execute(query, [experiment.id])).rowcount:
        marked = (await db.execute(_MARK, parameters)).rowcount
        for step in (*(_COUNT_AGAIN if marked else ()), *_ENROL_AGAIN):
            await db.execute(step, parameters)
