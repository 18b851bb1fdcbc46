"""Which experiments are due for a round of analysis, and what it should cost."""

from datetime import timedelta
from typing import NamedTuple

from ..database import Connection, rows, value
from .verdicts import FINGERPRINT

# Roughly what it takes to read one user again.
_SECONDS_A_USER = 1e-4
# Time alone changes a verdict too. With no new data, an experiment is analysed this often, or
# less often if that would take over a tenth of the time.
_IDLE_EVERY = timedelta(seconds=10)
_IDLE_REST = 10


class Due(NamedTuple):
    experiment: str
    seconds: float


async def due(db: Connection) -> list[Due]:
    """First those for which the most users have waited longest."""
    query = f"""
        WITH live AS MATERIALIZED (
            SELECT id FROM experiments EXCEPT SELECT experiment FROM results WHERE final
        ), changed AS MATERIALIZED (
            SELECT experiment, sum(size) AS size FROM changes GROUP BY experiment
        )
        SELECT id, coalesce(seconds, 0) + %(a_user)s * CASE
            WHEN epochs IS NULL THEN (
                SELECT count(*) FROM (SELECT FROM assignments WHERE experiment = id LIMIT 1e5) few
            ) ELSE coalesce(size, 0)
        END AS seconds
        FROM live JOIN experiments USING (id)
        LEFT JOIN results ON results.experiment = id
        LEFT JOIN tallies ON tallies.experiment = id
        LEFT JOIN changed ON changed.experiment = id
        WHERE coalesce(rested_at <= now(), true) AND (
            epochs IS NULL OR analysed_at IS NULL OR size > 0
            OR definition <> experiments.digest OR fingerprint <> {FINGERPRINT}
            OR EXISTS (SELECT FROM endings WHERE experiment = id)
                AND now() - analysed_at > interval '1 s'
            OR now() - analysed_at > greatest(%(idle)s, make_interval(
                secs => %(rest)s * (SELECT sum(seconds) FROM results WHERE NOT final)
            ))
        )
        ORDER BY (now() - analysed_at) * (coalesce(size, 0) + 1)::float8 DESC NULLS FIRST
    """
    given = {"a_user": _SECONDS_A_USER, "idle": _IDLE_EVERY, "rest": _IDLE_REST}
    return [Due(each["id"], each["seconds"]) for each in await rows(db, query, given)]


async def is_rested(db: Connection, experiment: str) -> bool:
    """Not if another process has just analysed it, or has fixed its results."""
    query = """
        SELECT NOT EXISTS (
            SELECT FROM tallies WHERE experiment = %(id)s AND rested_at > clock_timestamp()
            UNION ALL SELECT FROM results WHERE experiment = %(id)s AND final
        )
    """
    return await value(db, query, {"id": experiment})


async def rest(db: Connection, experiment: str, seconds: float) -> None:
    """They count from the start of this round."""
    await db.execute(
        "UPDATE tallies SET rested_at = now() + make_interval(secs => %s) WHERE experiment = %s",
        [seconds, experiment],
    )
