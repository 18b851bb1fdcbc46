"""The turns that an experiment has judged. Experiments that ask the same share one judgment."""

from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import NamedTuple

from ...policy.questions import asked_by, question_of
from ...policy.sample import group_in, priority_of
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ...schemas.metrics import needs_model
from ..database import Connection, as_json, rows, value
from .pairs import live_picks
from .threads import conversations_of

# An older turn waits behind live ones, of which a hard limit may be in need.
_LIVE = timedelta(hours=1)

# A judgment is filed under the oldest of its run's experiments that ask the same, so that two
# samplers at once come to the same row. The upsert also waits for a judge that is finishing it.
_QUEUE = """
    WITH wanted AS MATERIALIZED (
        SELECT turn.*, run.*, question.*, filed.*
        FROM jsonb_to_recordset(%(turns)s::jsonb) turn (
            run_id text COLLATE "C", account_id text, variant text, group_id text, priority float8,
            began timestamptz
        ), LATERAL (
            SELECT user_id, agent, time FROM runs WHERE run_id = turn.run_id OFFSET 0
        ) run, jsonb_to_recordset(%(questions)s::jsonb) question (
            evaluator text, rubric_id text, rubric_version integer, model text,
            needs_model boolean, asked_by text[]
        ), LATERAL (
            SELECT experiment AS filed_under, variant AS filed_variant
            FROM (SELECT * FROM exposures WHERE run_id = turn.run_id OFFSET 0) exposure
            WHERE experiment = ANY(asked_by)
            ORDER BY NOT EXISTS (
                SELECT FROM judgments
                WHERE (run_id, evaluator, coalesce(experiment, ''))
                    = (turn.run_id, question.evaluator, exposure.experiment) AND NOT requested
                OFFSET 0
            ), array_position(asked_by, experiment)
            LIMIT 1
        ) filed
    ), judged AS (
        INSERT INTO judgments AS stored (
            run_id, user_id, agent, experiment, variant, backfilled,
            evaluator, rubric_id, rubric_version, model, needs_model
        )
        SELECT run_id, user_id, agent, filed_under, filed_variant,
            coalesce(time < now() - %(live)s::interval, false),
            evaluator, rubric_id, rubric_version, model, needs_model
        FROM wanted ORDER BY run_id, evaluator
        ON CONFLICT (run_id, evaluator, coalesce(experiment, '')) WHERE NOT requested DO UPDATE
        SET (
            status, reason, finished_at, attempts, backfilled, rubric_id, rubric_version, model
        ) = (
            SELECT 'pending', NULL, NULL, 0, excluded.backfilled,
                excluded.rubric_id, excluded.rubric_version, excluded.model
            WHERE stored.status = ANY(%(again)s)
            UNION ALL
            SELECT stored.status, stored.reason, stored.finished_at, stored.attempts,
                stored.backfilled, stored.rubric_id, stored.rubric_version, stored.model
            WHERE stored.status <> ALL(%(again)s)
        )
        RETURNING id, run_id, evaluator, status, scores, tokens, cost_usd
    ), picked AS (
        INSERT INTO picks (
            judgment_id, priority, experiment, run_id, evaluator, user_id, account_id, variant,
            group_id, status, scores, tokens, cost_usd, began
        )
        SELECT id, priority, %(experiment)s, run_id, evaluator, user_id, account_id, variant,
            group_id, status, scores, tokens, cost_usd, began
        FROM judged JOIN wanted USING (run_id, evaluator)
        ON CONFLICT (run_id, experiment, evaluator) DO UPDATE
        SET priority = CASE WHEN picks.priority IS NOT NULL THEN excluded.priority END
        RETURNING run_id, priority, xmax = 0 AS is_new
    )
    SELECT count(DISTINCT run_id) FROM picked WHERE is_new AND priority IS NOT NULL
"""


class Pick(NamedTuple):
    run_id: str
    # Its user, as the panel lists them.
    account_id: str
    variant: str
    group_id: str | None


async def queue_picks(
    db: Connection,
    snapshot: Snapshot,
    experiment: Experiment,
    picks: Iterable[Pick],
    *,
    live: timedelta | None = _LIVE,
    again: Collection[str] = ("skipped",),
) -> int:
    """Returns how many turns are new to it. A judgment of a status in `again` is tried anew."""
    turns = [
        each._asdict()
        | {"group_id": group_in(experiment, each.group_id), "priority": priority_of(each.run_id)}
        for each in {each.run_id: each for each in picks}.values()
    ]
    if turns and snapshot.is_of_conversations:
        found = await conversations_of(db, (each["run_id"] for each in turns))
        # One that has gone on is sampled again once it is quiet.
        turns = [
            each | {"priority": whole.priority, "began": whole.began}
            for each in turns
            if (whole := found.get(each["run_id"])) and whole.last_run == each["run_id"]
        ]
    if not turns:
        return 0
    if experiment.plan.shadow:
        turns += await live_picks(db, turns, experiment.control.label)
    questions = []
    for evaluator in snapshot.policies[experiment.agent].evaluators:
        question = question_of(snapshot, experiment.agent, experiment.id, evaluator)
        questions.append(
            {
                "evaluator": evaluator,
                "rubric_id": question.rubric and question.rubric.id,
                "rubric_version": question.rubric and question.rubric.version,
                "model": question.model,
                "needs_model": needs_model(evaluator),
                "asked_by": asked_by(snapshot, experiment.agent, question),
            }
        )
    given = {"turns": as_json(turns), "questions": as_json(questions), "again": list(again)}
    return await value(db, _QUEUE, given | {"experiment": experiment.id, "live": live})


async def counting_picks(
    db: Connection, experiment: str, run_ids: Collection[str], of_conversations: bool
) -> dict[Pick, set[str]]:
    """Those of these turns that count, each with the evaluators that have answered or will."""
    found = await rows(
        db,
        """
        SELECT run_id, account_id, variant, group_id,
            array_agg(evaluator) FILTER (WHERE status NOT IN ('skipped', 'failed')) AS settled
        FROM (SELECT * FROM ranked_picks WHERE run_id = ANY(%s) OFFSET 0) picks
        WHERE experiment = %s AND (began IS NOT NULL) = %s
        GROUP BY 1, 2, 3, 4 HAVING NOT bool_and(superseded)
        """,
        [list(run_ids), experiment, of_conversations],
    )
    return {Pick(*key): set(settled or ()) for *key, settled in (e.values() for e in found)}
