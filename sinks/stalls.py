"""What every process says of its stalled tasks, where one on another machine can read it."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from ..telemetry.progress import Stall
from .database import Connection, Row, as_json, rows


async def replace_stalls(
    db: Connection, process: UUID, role: str, stalls: Iterable[Stall], valid_for: timedelta
) -> None:
    await db.execute("DELETE FROM stalls WHERE process = %s OR until < now()", [process])
    await db.execute(
        """
        INSERT INTO stalls SELECT %s, r->>0, r->>1, %s, r->>2, now() + %s
        FROM jsonb_array_elements(%s::jsonb) r ON CONFLICT DO NOTHING
        """,
        [process, role, valid_for, as_json([*stalls])],
    )


async def list_stalls(db: Connection) -> list[Row]:
    return await rows(
        db,
        """
        SELECT role, task, subject, cause, count(*) AS processes FROM stalls WHERE until > now()
        GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
        """,
    )
