"""The alerts as they stand. Revision 1 of an announcement fires one, and 2 resolves it."""

from datetime import datetime

from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.results.alerts import Alert
from ..database import Connection, rows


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
        SELECT body FROM (
            SELECT DISTINCT ON (id) * FROM announcements
            WHERE topic = 'alerts' AND agent = coalesce(%s, agent) AND is_among(agent, %s)
            ORDER BY id, revision DESC
        ) latest
        WHERE revision = 1 OR time >= %s::timestamptz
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
        DELETE FROM announcements WHERE topic = 'alerts' AND id = ANY(ARRAY(
            SELECT id FROM announcements, retention
            WHERE topic = 'alerts' AND revision = 2 AND time < rows_before
        ))
        """
    )
