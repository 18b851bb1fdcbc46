"""When each experiment is due for a round of analysis."""

from typing import LiteralString

from ..database import Connection, rows, value
from ..events.offsets import has_backlog
from .verdicts import FINGERPRINT

# After a round an experiment rests for as long as that took, up to this limit.
LONGEST_REST_SECONDS = 2
# Rounds begin at least this far apart. One that takes less is quick.
QUICK_SECONDS = 0.5
# Time alone changes a verdict too. With no new data, an experiment is analysed after this many
# seconds, or this many times the last rounds of all experiments together, if that is longer.
_IDLE = 10

_GIVEN = {"longest_rest": LONGEST_REST_SECONDS, "quick": QUICK_SECONDS, "idle": _IDLE}

_DUE_AT: LiteralString = """
    analysed_at + make_interval(
        secs => greatest(seconds + least(seconds, %(longest_rest)s), %(quick)s)
    )
"""

_DUE: LiteralString = f"""
    WITH live AS MATERIALIZED (
        SELECT id FROM experiments EXCEPT SELECT experiment FROM results WHERE final
    ), changed AS MATERIALIZED (
        SELECT experiment, sum(size) AS size FROM changes GROUP BY experiment
    ), idle AS (
        SELECT make_interval(
            secs => %(idle)s * greatest(sum(least(seconds, %(longest_rest)s)), 1)
        ) AS longest
        FROM results WHERE NOT final
    )
    SELECT id FROM idle, live JOIN experiments USING (id)
    LEFT JOIN results ON results.experiment = id
    LEFT JOIN changed ON changed.experiment = id
    WHERE (seconds < %(quick)s OR NOT %(only_quick)s) AND (
        analysed_at IS NULL OR {_DUE_AT} <= now() AND (
            size IS NOT NULL OR definition <> experiments.digest OR fingerprint <> {FINGERPRINT}
            OR end_offsets IS NOT NULL OR checkpoint IS NOT NULL
            OR analysed_at + idle.longest < now()
        )
    )
    ORDER BY (now() - analysed_at) * (coalesce(size, 0) + 1)::float8 DESC NULLS FIRST
"""


async def due(db: Connection, only_quick: bool = False) -> list[str]:
    """First those for which the most users have waited longest."""
    return [each["id"] for each in await rows(db, _DUE, _GIVEN | {"only_quick": only_quick})]


async def is_rested(db: Connection, experiment: str) -> bool:
    """Not if another process has just analysed it, or has fixed its results."""
    query = f"""
        SELECT NOT EXISTS (
            SELECT FROM results
            WHERE experiment = %(id)s AND (final OR {_DUE_AT} > clock_timestamp())
        )
    """
    return await value(db, query, _GIVEN | {"id": experiment})


async def gives_way(db: Connection, experiment: str) -> bool:
    """Behind a backlog, a round would slow the storing, and only a rollback could come of it.

    So the experiment rests many times as long, but never for longer than an idle one.
    """
    query = """
        SELECT analysed_at + make_interval(secs => seconds + %(idle)s * least(seconds, 1)) > now()
        FROM results WHERE experiment = %(id)s
    """
    return await has_backlog(db) and bool(await value(db, query, _GIVEN | {"id": experiment}))
