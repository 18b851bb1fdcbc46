"""Keeps an experiment's sums in step with its users, at the cost of those who have changed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import LiteralString

from ...schemas.config.experiments import Experiment
from ..database import Connection, Row, row, value
from .contributions import CELLS, contribution, parameters

_CONTRIBUTED: LiteralString = "epoch, variant, segments, series, amounts, counts"
_PLACE: LiteralString = "tag, segment, variant, epoch, series, bin"

_CHANGED: LiteralString = """
    SELECT md5(user_id)::uuid AS member, user_id
    FROM (SELECT DISTINCT unnest(users) AS user_id FROM taken ORDER BY 1) users
    UNION ALL
    SELECT member, NULL FROM (
        SELECT unnest(erased) AS member FROM taken
        EXCEPT
        SELECT md5(unnest(users))::uuid FROM taken
        WHERE EXISTS (SELECT FROM taken WHERE erased <> '{}')
    ) forgotten
"""
_EVERYONE: LiteralString = """
    SELECT md5(user_id)::uuid AS member, user_id FROM assignments WHERE experiment = %(experiment)s
"""

# One statement sees one moment. Whatever commits later has left its own row in `changes`.
_CATCH_UP: LiteralString = f"""
    WITH taken AS (
        DELETE FROM changes WHERE experiment = %(experiment)s RETURNING users, erased
    ), signed AS MATERIALIZED (
        SELECT chosen.member, sides.* FROM ({{chosen}}) chosen, LATERAL (
            SELECT 1 AS sign, {_CONTRIBUTED} FROM ({{contribution}}) fresh
            UNION ALL
            SELECT -1, {_CONTRIBUTED} FROM contributions
            WHERE experiment = %(experiment)s AND member = chosen.member
            OFFSET 0
        ) sides
    ), kept AS (
        INSERT INTO contributions (experiment, member, {_CONTRIBUTED})
        SELECT %(experiment)s, member, {_CONTRIBUTED} FROM signed WHERE sign = 1
        ON CONFLICT (experiment, member) DO UPDATE SET ({_CONTRIBUTED}) = (
            excluded.epoch, excluded.variant, excluded.segments,
            excluded.series, excluded.amounts, excluded.counts
        )
    ), dropped AS (
        DELETE FROM contributions WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM contributions own
                WHERE experiment = %(experiment)s AND own.member = signed.member)
            FROM signed GROUP BY member HAVING sum(sign) < 0
        ))
    )
    INSERT INTO cells AS stored
    SELECT %(experiment)s, md5(ROW({_PLACE})::text)::uuid, * FROM ({CELLS}) added
    WHERE (users, count, total, squares) <> (0, 0, 0, 0)
    ON CONFLICT (experiment, id) DO UPDATE SET
        users = stored.users + excluded.users,
        count = stored.count + excluded.count,
        total = trim_scale(stored.total + excluded.total),
        squares = trim_scale(stored.squares + excluded.squares)
"""

_FROM_SCRATCH: LiteralString = f"""
    WITH signed AS (
        SELECT 1 AS sign, fresh.* FROM ({_EVERYONE}) chosen, LATERAL ({{contribution}}) fresh
    )
    {CELLS}
"""

# Those whose epoch or variant has come to be known since the last round.
_NOTE_REDEFINED: LiteralString = """
    INSERT INTO changes (experiment, size, users)
    SELECT %(experiment)s, count(*), array_agg(user_id) FROM assignments
    WHERE experiment = %(experiment)s AND (
        first_epoch > %(known_epochs)s OR first_variant = ANY(%(new_labels)s)
        OR first_time >= (%(epoch_starts)s::timestamptz[])[%(known_epochs)s::integer + 1]
    )
    HAVING count(*) > 0
"""

# A user who is not yet a member will be noted when they enter.
_PASS_ON_OUTCOMES: LiteralString = """
    WITH taken AS (DELETE FROM changes WHERE experiment IS NULL RETURNING metric, users)
    INSERT INTO changes (experiment, size, users)
    SELECT id, count(*), array_agg(user_id) FROM (
        SELECT id, unnest(users) AS user_id FROM taken, experiments
        WHERE coalesce(body -> 'better' -> metric, body -> 'measures' -> metric) IS NOT NULL
            AND NOT EXISTS (SELECT FROM results WHERE experiment = id AND final)
    ) used, LATERAL (
        SELECT FROM assignments WHERE experiment = id AND user_id = used.user_id OFFSET 0
    ) entered
    GROUP BY id
"""

# An experiment that is launched later begins by reading everyone.
_SWEEP: LiteralString = """
    WITH swept AS (
        DELETE FROM changes WHERE id = ANY(ARRAY(
            SELECT id FROM changes WHERE experiment IS NOT NULL AND experiment NOT IN (
                SELECT id FROM experiments EXCEPT SELECT experiment FROM results WHERE final
            )
            FOR UPDATE SKIP LOCKED
        ))
        RETURNING experiment, erased
    )
    DELETE FROM contributions WHERE ctid = ANY(ARRAY(
        SELECT own.ctid FROM swept, unnest(erased) forgotten, LATERAL (
            SELECT ctid FROM contributions
            WHERE experiment = swept.experiment AND member = forgotten OFFSET 0
        ) own
    ))
"""


async def take_turn(db: Connection, experiment: str, wait: bool = True) -> bool:
    """Until this transaction ends, nobody else analyses the experiment."""
    lock = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
    query = f"SELECT {lock}(hashtext('analysis'), hashtext(%s))"
    return await value(db, query, [experiment]) is not False


async def pass_on_outcomes(db: Connection) -> None:
    """Notes the users of new outcomes in each experiment that counts them."""
    if await value(db, "SELECT EXISTS (SELECT FROM changes WHERE experiment IS NULL)"):
        await db.execute("SELECT pg_advisory_xact_lock(hashtext('outcomes'), 0)")
        async with by_key(db):
            await db.execute(_PASS_ON_OUTCOMES)


async def sweep(db: Connection) -> None:
    """Drops the changes that no analysis will take. Erased users leave ended experiments too."""
    await db.execute(_SWEEP)


async def is_tallied(db: Connection, experiment: str) -> bool:
    return await row(db, "SELECT 1 FROM tallies WHERE experiment = %s", [experiment]) is not None


async def catch_up(db: Connection, experiment: Experiment) -> None:
    """After `take_turn`. The first time, it reads everyone."""
    given = parameters(experiment) | {"variants": len(experiment.variants)}
    known = await row(
        db, "SELECT epochs, variants FROM tallies WHERE experiment = %s", [experiment.id]
    )
    if known != {"epochs": given["epochs"], "variants": given["variants"]}:
        await _redefine(db, given, known)
    query = _CATCH_UP.replace("{chosen}", _CHANGED if known else _EVERYONE)
    async with by_key(db):
        await db.execute(query.replace("{contribution}", contribution(experiment)).encode(), given)
        await db.execute("DELETE FROM cells WHERE experiment = %(experiment)s AND users = 0", given)


async def _redefine(db: Connection, given: Row, known: Row | None) -> None:
    if known:
        since = {
            "known_epochs": known["epochs"],
            "new_labels": given["labels"][known["variants"] :],
        }
        await db.execute(_NOTE_REDEFINED, given | since)
    await db.execute(
        """
        INSERT INTO tallies VALUES (%(experiment)s, %(epochs)s, %(variants)s)
        ON CONFLICT (experiment) DO UPDATE
        SET epochs = excluded.epochs, variants = excluded.variants
        """,
        given,
    )


async def stray_cells(db: Connection, experiment: Experiment) -> list[Row]:
    """Where the kept sums differ from a reduction of everyone. There are none, once caught up."""
    query = f"""
        WITH whole AS ({_FROM_SCRATCH.replace("{contribution}", contribution(experiment))}),
        kept AS (
            SELECT {_PLACE}, users, count, total, squares FROM cells
            WHERE experiment = %(experiment)s
        )
        (SELECT 'missing' AS fault, * FROM (TABLE whole EXCEPT TABLE kept) missing)
        UNION ALL (SELECT 'extra', * FROM (TABLE kept EXCEPT TABLE whole) extra)
    """
    async with by_key(db):
        return await (await db.execute(query.encode(), parameters(experiment))).fetchall()


@asynccontextmanager
async def by_key(db: Connection) -> AsyncIterator[None]:
    """These queries only look up keys, but the statistics of a young table suggest otherwise."""
    await db.execute(
        "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;"
        " SET LOCAL enable_memoize = off; SET LOCAL work_mem = '32MB'"
    )
    yield
    await db.execute(
        "SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT;"
        " SET LOCAL enable_memoize TO DEFAULT; SET LOCAL work_mem TO DEFAULT"
    )
