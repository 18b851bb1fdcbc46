"""Stored results, the history of their intervals, and each change of decision."""

from dataclasses import dataclass

from ...schemas.results.verdicts import IntervalPoint, Results, VerdictRecord
from ..database import Connection, row, rows

# Changes with the audits. All else that a verdict is made from leaves a row in `changes`.
FINGERPRINT = """md5(concat((
    SELECT (count(value), sum(value::numeric), max(reviewed_at)) FROM audits
    WHERE experiment = experiments.id
)))"""


@dataclass(frozen=True)
class Basis:
    """Digests of what an analysis was made from."""

    definition: str
    fingerprint: str


@dataclass(frozen=True)
class Stored:
    results: Results
    final: bool
    # The experiment itself has not changed since.
    current: bool


async def basis(db: Connection, experiment: str) -> Basis | None:
    query = f"""
        SELECT experiments.digest AS definition, {FINGERPRINT} AS fingerprint
        FROM experiments WHERE id = %s
    """
    found = await row(db, query, [experiment])
    return Basis(**found) if found else None


async def stored(db: Connection, experiment: str) -> Stored | None:
    found = await row(
        db,
        """
        SELECT results.body, final, definition = experiments.digest AS current
        FROM results JOIN experiments ON id = experiment WHERE id = %s
        """,
        [experiment],
    )
    return Stored(Results(**found.pop("body")), **found) if found else None


async def store(
    db: Connection, results: Results, made_from: Basis, seconds: float, final: bool
) -> None:
    """Keeps them, unless final ones are stored. Holds the row until the commit."""
    await db.execute(
        """
        INSERT INTO results VALUES (%s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (experiment) DO UPDATE
        SET (body, definition, fingerprint, final, analysed_at, seconds) = (
            excluded.body, excluded.definition, excluded.fingerprint,
            excluded.final, excluded.analysed_at, excluded.seconds
        )
        WHERE NOT results.final
        """,
        [
            results.experiment,
            results.model_dump_json(),
            made_from.definition,
            made_from.fingerprint,
            final,
            results.analysed_at,
            seconds,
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
    query = "SELECT body FROM decisions WHERE experiment = %s ORDER BY revision DESC LIMIT %s"
    return [VerdictRecord(**each["body"]) for each in await rows(db, query, [experiment, limit])]


async def add_decision(db: Connection, record: VerdictRecord, notify: bool) -> None:
    await db.execute(
        """
        INSERT INTO decisions (experiment, revision, time, body, notify_at)
        VALUES (%s, %s, %s, %s, %s)
        """,
        [
            record.id,
            record.revision,
            record.time,
            record.model_dump_json(),
            record.time if notify else None,
        ],
    )
