"""Who changed what, and when."""

from ..database import Connection, Row, as_json, rows


async def log_change(
    db: Connection, actor: str, action: str, subject: str, **detail: object
) -> None:
    await db.execute(
        "INSERT INTO audit_log (actor, action, subject, detail) VALUES (%s, %s, %s, %s)",
        [actor, action, subject, as_json(detail)],
    )


async def list_changes(db: Connection, limit: int, before: int | None = None) -> list[Row]:
    """Newest first, starting below the entry with the id `before`."""
    return await rows(
        db,
        "SELECT * FROM audit_log WHERE id < %s ORDER BY id DESC LIMIT %s",
        [before or 2**63 - 1, limit],
    )


async def own_changes(db: Connection) -> list[Row]:
    """Those of this transaction, oldest first."""
    return await rows(db, "SELECT * FROM audit_log WHERE time = now() ORDER BY id")


async def milestones_of(db: Connection, experiment: str) -> list[Row]:
    """Its rollbacks, its end, and the experiments before and after it. Oldest first."""
    return await rows(
        db,
        """
        SELECT * FROM audit_log
        WHERE action IN ('roll_back', 'disable_variant', 'delete_variant', 'ship', 'end_experiment',
                'restart_experiment', 'go_live')
            AND (split_part(subject, '/', 1) = %(id)s
                OR action IN ('restart_experiment', 'go_live') AND detail ->> 'after' = %(id)s)
        ORDER BY id
        """,
        {"id": experiment},
    )
