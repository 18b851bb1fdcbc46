"""What each process says of itself, where one on another machine can read it."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from ..telemetry.progress import Stall
from .database import Connection, Row, as_json, rows


@dataclass(frozen=True)
class Models:
    """Those that a judge process asks."""

    model: str | None
    embedding_model: str | None
    # Why judging is paused, by model.
    pauses: dict[str, str]


@dataclass(frozen=True)
class JudgeState(Models):
    # How many are running; the rest is what they report.
    processes: int


async def describe_process(
    db: Connection,
    id: UUID,
    role: str,
    stalls: Iterable[Stall],
    models: Models | None,
    seconds: float,
) -> None:
    """It holds for so many seconds, since a process that has died takes nothing back."""
    await db.execute(
        """
        WITH lapsed AS (
            DELETE FROM processes WHERE id IN (
                SELECT id FROM processes WHERE until < now() AND id <> %(id)s FOR UPDATE SKIP LOCKED
            )
        )
        INSERT INTO processes VALUES (
            %(id)s, %(role)s, %(stalls)s, %(models)s, now() + make_interval(secs => %(seconds)s)
        )
        ON CONFLICT (id) DO UPDATE
        SET stalls = excluded.stalls, models = excluded.models, until = excluded.until
        """,
        {
            "id": id,
            "role": role,
            "stalls": as_json([each._asdict() for each in stalls]),
            "models": models and as_json(models),
            "seconds": seconds,
        },
    )


async def list_stalls(db: Connection) -> list[Row]:
    return await rows(
        db,
        """
        SELECT role, task, subject, cause, count(DISTINCT id) AS processes
        FROM processes, jsonb_to_recordset(stalls) stall (task text, subject text, cause text)
        WHERE until > now() GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
        """,
    )


async def judge_state(db: Connection) -> JudgeState:
    query = "SELECT models FROM processes WHERE models IS NOT NULL AND until > now() ORDER BY id"
    alive = [Models(**each["models"]) for each in await rows(db, query)]
    return JudgeState(
        processes=len(alive),
        model=next(filter(None, (each.model for each in alive)), None),
        embedding_model=next(filter(None, (each.embedding_model for each in alive)), None),
        pauses={model: why for each in alive for model, why in each.pauses.items()},
    )
