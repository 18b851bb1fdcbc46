"""Tells the `scores` topic which of a judge's scores have ceased to count, or count again."""

from collections.abc import Collection

from ...policy.questions import asked_by, question_of
from ...policy.snapshot import Snapshot
from ...schemas.metrics import family
from ...schemas.topics import SCORES
from ..database import Connection, as_json, rows, value
from ..events.scores import FOR_EXPERIMENT, Score, exposures_of, facts_of, score_record
from ..kafka.outbox import publish

_TAKE = """
    WITH taken AS (
        DELETE FROM reranked_users
        WHERE id = ANY(ARRAY(
            SELECT id FROM reranked_users WHERE NOT is_relinked ORDER BY id LIMIT %s
        ))
        RETURNING experiment, user_id
    )
    SELECT experiment, ARRAY(
        SELECT run_id FROM picks WHERE (experiment, account_id) = (taken.experiment, taken.user_id)
    ) AS run_ids, count(*)
    FROM taken GROUP BY experiment, user_id
"""
_MARK = """
    WITH changed AS MATERIALIZED (
        SELECT score.ctid FROM jsonb_to_recordset(%(turns)s::jsonb)
            turn (experiment text COLLATE "C", run_id text COLLATE "C"),
        LATERAL (
            SELECT s.ctid FROM scores s
            WHERE run_id = turn.run_id AND source = 'judge' AND counted AND author = CASE
                WHEN turn.experiment = (SELECT experiment FROM runs WHERE run_id = turn.run_id)
                THEN '' ELSE %(prefix)s || turn.experiment
            END AND superseded = EXISTS (
                SELECT FROM judged_scores
                WHERE (run_id, experiment, metric) = (s.run_id, turn.experiment, s.metric) OFFSET 0
            )
            OFFSET 0
        ) score
    ), marked AS (
        UPDATE scores SET superseded = NOT superseded, revision = revision + 1
        WHERE ctid = ANY(ARRAY(TABLE changed)) RETURNING *
    )
    SELECT run.*, metric, value, author, revision, evaluator_version, superseded,
        marked.time AS scored_at
    FROM marked, LATERAL (
        SELECT run_id, user_id, group_id, agent, experiment, variant, kind, fallback, time
        FROM runs WHERE run_id = marked.run_id OFFSET 0
    ) run
"""


async def announce_reranked(db: Connection, snapshot: Snapshot, most: int) -> bool:
    """True if more users wait. One process does it at a time."""
    if not await value(db, "SELECT pg_try_advisory_xact_lock(hashtext('reranked_users'), 0)"):
        return False
    users = await rows(db, _TAKE, [most])
    turns = {(each["experiment"], run_id) for each in users for run_id in each["run_ids"]}
    await announce(db, snapshot, turns)
    return sum(each["count"] for each in users) == most


async def announce(db: Connection, snapshot: Snapshot, turns: Collection[tuple[str, str]]) -> None:
    """Each is an experiment, and the id of a run that it counts."""
    if not turns:
        return
    given = as_json([{"experiment": experiment, "run_id": run_id} for experiment, run_id in turns])
    marked = await rows(db, _MARK, {"turns": given, "prefix": FOR_EXPERIMENT})
    exposures, records = await exposures_of(db, map(facts_of, marked)), []
    for each in marked:
        run, metric, author = facts_of(each), each["metric"], each["author"]
        own = author.removeprefix(FOR_EXPERIMENT) or run.experiment
        asking = asked_by(
            snapshot, run.agent, question_of(snapshot, run.agent, own, family(metric))
        )
        version, time = each["evaluator_version"], each["scored_at"]
        score = Score(run, metric, each["value"], "judge", time, author, version)
        exposed = [e for e in exposures[run.run_id] if e.experiment in asking]
        record = score_record(score, each["revision"], exposed)
        records.append((run.user_id, record.model_copy(update={"superseded": each["superseded"]})))
    await publish(db, SCORES, records)
