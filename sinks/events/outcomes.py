"""What users did outside any turn. The first stored with an id and a metric stands."""

from collections.abc import Collection, Sequence
from operator import attrgetter

from ...schemas.events import OutcomeRecorded
from ..database import Connection, Row, as_json, rows

_key_of = attrgetter("outcome_id", "metric")


async def store_outcomes(db: Connection, outcomes: Sequence[OutcomeRecorded]) -> int:
    """Returns how many were new."""
    if not outcomes:
        return 0
    inserted = await db.execute(
        """
        INSERT INTO outcomes (
            outcome_id, user_id, metric, value, time, environment, group_id, only_agents, thread_id
        )
        SELECT
            outcome_id, user_id, metric, value, time, environment, group_id, only_agents, thread_id
        FROM jsonb_populate_recordset(NULL::outcomes, %s::jsonb) ON CONFLICT DO NOTHING
        """,
        [as_json([vars(each) for each in sorted(outcomes, key=_key_of)])],
    )
    if inserted.rowcount < len(outcomes):
        await _add_agents(db, outcomes)
    return inserted.rowcount


async def _add_agents(db: Connection, outcomes: Sequence[OutcomeRecorded]) -> None:
    """Several teams' keys may report the same outcome, which then counts for all their agents."""
    await db.execute(
        """
        UPDATE outcomes SET only_agents = ARRAY(SELECT DISTINCT unnest(only_agents || again.agents))
        FROM (
            SELECT outcome_id, metric, user_id, value, array_agg(agent) AS agents
            FROM jsonb_populate_recordset(NULL::outcomes, %s::jsonb),
                unnest(coalesce(only_agents, '{*}')) agent
            GROUP BY 1, 2, 3, 4
        ) again
        WHERE (outcomes.outcome_id, outcomes.metric, outcomes.user_id, outcomes.value)
            = (again.outcome_id, again.metric, again.user_id, again.value)
            AND NOT only_agents @> again.agents
        """,
        [as_json([vars(each) for each in outcomes])],
    )


async def outcomes_of_thread(
    db: Connection, thread: str, users: Collection[str], agents: Collection[str], limit: int
) -> list[Row]:
    """Those of these users, under any of their ids, that count for one of these agents."""
    return await rows(
        db,
        """
        SELECT time, metric, value, user_id FROM outcomes WHERE thread_id = %s
            AND user_id IN (SELECT unnest(ids_of(id)) FROM unnest(%s::text[]) id)
            AND EXISTS (SELECT FROM unnest(%s::text[]) agent WHERE is_among(agent, only_agents))
        ORDER BY time, outcome_id, metric LIMIT %s
        """,
        [thread, list(users), list(agents), limit],
    )


async def stored_for_others(
    db: Connection, outcomes: Sequence[OutcomeRecorded]
) -> list[OutcomeRecorded]:
    """Those that repeat an outcome of another user."""
    found = await rows(
        db,
        """
        SELECT o.* FROM jsonb_array_elements(%s::jsonb) k, LATERAL (
            SELECT outcome_id, metric, user_id FROM outcomes
            WHERE outcome_id = k->>0 AND metric = k->>1 OFFSET 0
        ) o
        """,
        [as_json(list(map(_key_of, outcomes)))],
    )
    users = {(each["outcome_id"], each["metric"]): each["user_id"] for each in found}
    return [each for each in outcomes if users.get(_key_of(each), each.user_id) != each.user_id]


async def is_an_outcome(db: Connection, metric: str) -> bool:
    return bool(await rows(db, "SELECT true FROM outcomes WHERE metric = %s LIMIT 1", [metric]))
