"""Stored results, the history of their intervals, and each change of decision."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pydantic import BaseModel

from ...schemas.results.verdicts import IntervalPoint, Results, VerdictRecord
from ...stats.design import Claim
from ..database import Connection, as_json, row, rows, value
from .checkpoints import Checkpoint

# By challenger, what earlier rounds have shown.
Standing = Mapping[str, Collection[Claim]]

# Changes with the audits. All else that a verdict is made from leaves a row in `changes`.
FINGERPRINT = """md5(concat((
    SELECT (count(value), sum(value::numeric), max(reviewed_at)) FROM audits
    WHERE experiment = experiments.id
)))"""


class Basis(NamedTuple):
    """Digests of what an analysis was made from."""

    definition: str
    fingerprint: str


class Stored(BaseModel):
    results: Results
    final: bool
    # The experiment itself has not changed since.
    current: bool
    # A decision, or a ramp's move, waits until this is passed.
    checkpoint: Checkpoint | None


async def basis(db: Connection, experiment: str) -> Basis | None:
    query = f"""
        SELECT experiments.digest AS definition, {FINGERPRINT} AS fingerprint
        FROM experiments WHERE id = %s
    """
    found = await row(db, query, [experiment])
    return Basis(**found) if found else None


async def stored(db: Connection, experiment: str) -> Stored | None:
    query = """
        SELECT results.body AS results, final, definition = digest AS current, checkpoint
        FROM results JOIN experiments ON id = experiment WHERE id = %s AND results.body IS NOT NULL
    """
    found = await row(db, query, [experiment])
    return Stored(**found) if found else None


async def read_standing(db: Connection, experiment: str) -> Standing:
    found = await value(db, "SELECT standing FROM results WHERE experiment = %s", [experiment])
    return {label: [Claim(*each) for each in claims] for label, claims in found.items()}


async def store(
    db: Connection,
    results: Results,
    standing: Standing,
    checkpoint: Checkpoint | None,
    made_from: Basis,
    seconds: float,
    final: bool,
) -> None:
    """In the row that `catch_up` has made, unless that is final."""
    await db.execute(
        """
        UPDATE results
        SET (body, standing, checkpoint, definition, fingerprint, final, analysed_at, seconds)
            = (%s, %s, %s, %s, %s, %s, %s, %s)
        WHERE experiment = %s AND NOT final
        """,
        [
            results.model_dump_json(),
            as_json(standing),
            checkpoint and as_json(checkpoint),
            *made_from,
            final,
            results.analysed_at,
            seconds,
            results.experiment,
        ],
    )


async def history(db: Connection, experiment: str) -> list[IntervalPoint]:
    query = "SELECT * FROM interval_history WHERE experiment = %s ORDER BY variant, time"
    return [IntervalPoint(**each) for each in await rows(db, query, [experiment])]


async def last_point(db: Connection, experiment: str, variant: str) -> IntervalPoint | None:
    query = """
        SELECT * FROM interval_history WHERE experiment = %s AND variant = %s
        ORDER BY time DESC LIMIT 1
    """
    found = await row(db, query, [experiment, variant])
    return IntervalPoint(**found) if found else None


async def add_point(db: Connection, experiment: str, point: IntervalPoint) -> None:
    await db.execute(
        """
        INSERT INTO interval_history VALUES (
            %(experiment)s, %(variant)s, %(time)s, %(users)s, %(difference)s, %(low)s, %(high)s
        ) ON CONFLICT DO NOTHING
        """,
        {"experiment": experiment, **point.model_dump()},
    )


async def decisions(db: Connection, experiment: str, limit: int) -> list[VerdictRecord]:
    """Newest first."""
    query = """
        SELECT body FROM announcements WHERE (topic, id) = ('verdicts', %s)
        ORDER BY revision DESC LIMIT %s
    """
    return [VerdictRecord(**each["body"]) for each in await rows(db, query, [experiment, limit])]
