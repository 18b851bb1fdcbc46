"""Ratings and reported scores: stored always, and joined to their runs from both sides."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import LiteralString

from ...schemas.agents import ALL
from ...schemas.events import FeedbackSubmitted, ScoreReported
from ...schemas.limits import ROWS_AT_ONCE
from ..database import Connection, Row, as_json, rows, value
from ..totals.fold import Totals
from .scores import TAKEN_BACK, Score, facts_of, store_scores

# An id that more runs share is a constant, and no message's.
MOST_RUNS_OF_A_MESSAGE = 200

_UPSERT = """
    INSERT INTO feedback AS stored
        (target, by_message, author, metric, time, value, source, reason, only_agents)
    SELECT r->>0, (r->1)::boolean, r->>2, r->>3, (r->>4)::timestamptz, (r->5)::float8, r->>6, r->>7,
        ARRAY(SELECT jsonb_array_elements_text(r->8))
    FROM jsonb_array_elements(%s::jsonb) r
    ON CONFLICT (target, by_message, author, metric, only_agents) DO UPDATE SET
        time = excluded.time, value = excluded.value, source = excluded.source,
        reason = excluded.reason
    WHERE (excluded.time, excluded.value, excluded.source)
        > (stored.time, stored.value, stored.source)
    RETURNING target, CASE WHEN by_message THEN author END AS rater
"""

_JOIN: LiteralString = """
    WITH by_message AS (
        SELECT f.* FROM jsonb_array_elements(%(messages)s::jsonb) m, LATERAL (
            SELECT * FROM feedback WHERE target = m->>0 AND by_message AND author = m->>1 OFFSET 0
        ) f
    ), pairs AS (
        SELECT f.*, r.* FROM feedback f, LATERAL ({run} WHERE run_id = f.target OFFSET 0) r
        WHERE NOT f.by_message AND is_among(r.agent, f.only_agents)
            AND f.target = ANY(ARRAY(SELECT jsonb_array_elements_text(%(runs)s::jsonb)))
        UNION ALL
        SELECT f.*, r.* FROM by_message f, LATERAL (
            ({run} WHERE message_id = f.target AND user_id = f.author LIMIT %(most)s)
            UNION ALL
            ({run} WHERE parent_message_id = f.target AND user_id = f.author LIMIT %(most)s)
        ) r WHERE r.kind <> 'eval-judge' AND is_among(r.agent, f.only_agents)
    ), marked AS (
        UPDATE feedback f SET matched = true FROM pairs p
        WHERE NOT p.matched AND (f.target, f.by_message, f.author, f.metric, f.only_agents)
            = (p.target, p.by_message, p.author, p.metric, p.only_agents)
    )
    SELECT *, run_time < (SELECT text_before FROM retention) AS has_lost_its_text FROM pairs
""".replace(
    "{run}",
    """SELECT run_id, user_id, agent, experiment, variant, kind, fallback, group_id, environment,
        time AS run_time, (metrics -> f.metric)::float8 AS in_turn FROM runs""",
)


async def store_feedback(
    db: Connection, events: Iterable[FeedbackSubmitted | ScoreReported], totals: Totals
) -> None:
    ordered = sorted(map(_as_row, events), key=lambda each: each[:7])
    latest = list({(*each[:4], each[8]): each for each in ordered}.values())
    if not latest:
        return
    changed = await rows(db, _UPSERT, [as_json(latest)])
    found = await _join_targets(db, changed, totals)
    # A run that is being stored right now cannot see this feedback, nor we the run.
    unsure = [each for each in changed if each["rater"] or each["target"] not in found]
    if unsure:
        await db.execute(
            "INSERT INTO rechecks (target, rater)"
            " SELECT * FROM jsonb_to_recordset(%s::jsonb) AS r(target text, rater text)",
            [as_json(unsure)],
        )


async def join_feedback(
    db: Connection, run_ids: Collection[str], messages: Collection[tuple[str, str]], totals: Totals
) -> set[str]:
    """Scores the runs that stored feedback names, by id or by (message id, rater)."""
    if not run_ids and not messages:
        return set()
    named = {"runs": as_json(run_ids), "messages": as_json(messages)}
    pairs = await rows(db, _JOIN, named | {"most": MOST_RUNS_OF_A_MESSAGE})
    await store_scores(db, map(_as_score, pairs), totals)
    return {pair["run_id"] for pair in pairs}


async def recheck_feedback(db: Connection, totals: Totals) -> bool:
    """Joins what overlapping transactions missed. True if more is due."""
    due = await rows(
        db,
        """
        DELETE FROM rechecks WHERE id = ANY(ARRAY(
            SELECT id FROM rechecks WHERE horizon < pg_snapshot_xmin(pg_current_snapshot())
            ORDER BY id LIMIT %s
        ))
        RETURNING target, rater
        """,
        [ROWS_AT_ONCE],
    )
    await _join_targets(db, due, totals)
    return len(due) == ROWS_AT_ONCE


async def is_rechecking(db: Connection, before: datetime) -> bool:
    """Whether feedback from before then may yet be found to have a run."""
    query = "SELECT EXISTS (SELECT FROM rechecks JOIN feedback USING (target) WHERE time < %s)"
    return await value(db, query, [before])


async def date_rechecks(db: Connection) -> None:
    """Call it first in a transaction, whose id is then younger than any that missed these rows."""
    await db.execute("UPDATE rechecks SET horizon = pg_current_xact_id() WHERE horizon IS NULL")


async def _join_targets(db: Connection, targets: list[Row], totals: Totals) -> set[str]:
    run_ids = {each["target"] for each in targets if each["rater"] is None}
    messages = {(each["target"], each["rater"]) for each in targets if each["rater"]}
    return await join_feedback(db, run_ids, messages, totals)


def _as_row(event: FeedbackSubmitted | ScoreReported) -> tuple:
    agents = tuple(event.only_agents or [ALL])
    if isinstance(event, ScoreReported):
        key = event.run_id, False, "", event.metric
        return *key, event.time, event.value, "reported", None, agents
    key = event.run_id or event.message_id, event.run_id is None, event.user_id, "rating"
    rating = TAKEN_BACK if event.rating == "none" else event.rating
    return *key, event.time, rating, event.source, event.reason, agents


def _as_score(pair: Row) -> Score:
    return Score(
        run=facts_of(pair | {"time": pair["run_time"]}),
        metric=pair["metric"],
        value=pair["value"],
        source=pair["source"],
        time=pair["time"],
        author=pair["author"],
        reason=None if pair["has_lost_its_text"] else pair["reason"],
        in_turn=pair["in_turn"] if pair["source"] == "reported" else None,
    )
