"""Each change of an alert: stored, published and queued for the webhook in one transaction."""

from datetime import datetime

from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.results.alerts import Alert
from ...schemas.topics import ALERTS
from ..database import Connection, rows
from ..kafka.outbox import publish


async def add_change(db: Connection, alert: Alert) -> None:
    await db.execute("UPDATE alerts SET is_latest = false WHERE id = %s", [alert.id])
    await db.execute(
        "INSERT INTO alerts (id, revision, agent, time, body, notify_at)"
        " VALUES (%s, %s, %s, %s, %s, now())",
        [alert.id, alert.revision, alert.agent, alert.time, alert.model_dump_json()],
    )
    await publish(db, ALERTS, [(alert.id, alert)])


async def list_alerts(
    db: Connection,
    agent: str | None = None,
    *,
    among: Agents = EVERY_AGENT,
    resolved_since: datetime | None = None,
    limit: int | None = None,
) -> list[Alert]:
    """As they stand: those that fire, and then any that were resolved, each newest first."""
    query = """
        SELECT body FROM alerts
        WHERE is_latest AND coalesce(agent = %s, true) AND is_among(agent, %s)
            AND (revision = 1 OR time >= %s::timestamptz)
        ORDER BY revision, time DESC, id LIMIT %s
    """
    found = await rows(db, query, [agent, among.listed, resolved_since, limit])
    return [Alert(**each["body"]) for each in found]


async def purge_monitors(db: Connection) -> None:
    """What is as old as the runs that retention takes. An alert that fires stays."""
    await db.execute(
        """
        WITH names AS (
            DELETE FROM sightings WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM sightings WHERE last_seen < (SELECT rows_before FROM retention)
                FOR UPDATE SKIP LOCKED
            ))
        )
        DELETE FROM alerts WHERE id = ANY(ARRAY(
            SELECT id FROM alerts, retention WHERE revision = 2 AND time < rows_before
        ))
        """
    )
