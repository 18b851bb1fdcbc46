"""What users did outside any turn. The first stored with an id and a metric stands."""

from collections.abc import Sequence
from operator import attrgetter

from ...schemas.events import OutcomeRecorded
from ..database import Connection, as_json, rows

_key_of = attrgetter("outcome_id", "metric")


async def store_outcomes(db: Connection, outcomes: Sequence[OutcomeRecorded]) -> int:
    """Returns how many were new."""
    if not outcomes:
        return 0
    inserted = await db.execute(
        """
        INSERT INTO outcomes
            (outcome_id, user_id, metric, value, time, environment, group_id, only_agents)
        SELECT outcome_id, user_id, metric, value, time, environment, group_id, only_agents
        FROM jsonb_populate_recordset(NULL::outcomes, %s::jsonb) ON CONFLICT DO NOTHING
        """,
        [as_json([vars(each) for each in sorted(outcomes, key=_key_of)])],
    )
    return inserted.rowcount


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
