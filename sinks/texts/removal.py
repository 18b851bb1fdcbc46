"""Takes away text that has expired, or whose user is erased, but nothing that another run needs."""

from datetime import datetime
from typing import LiteralString, cast

from psycopg import errors

from ..database import Connection, rows, value
from .storing import SLOTS

# An index is more than its first page once its table has had a row, whatever was deleted since.
_EXPIRED_SLOTS = """
    SELECT ring.slot FROM unnest(%s::int[]) ring (slot), retention
    WHERE pg_relation_size(format('texts_%%s_pkey', ring.slot)) > current_setting('block_size')::int
        AND coalesce((
            SELECT time FROM texts WHERE slot = ring.slot ORDER BY time DESC LIMIT 1
        ), '-infinity') < text_before
        AND text_before > 'epoch'
"""
# Other queries wait behind one that asks for a whole table.
_LONGEST_WAIT = "SET LOCAL lock_timeout = '500ms'"

_DELETE_SHARED = """
    DELETE FROM shared_texts gone USING (
        SELECT slot, digest FROM shared_texts WHERE needed_until < %(before)s
        ORDER BY needed_until LIMIT %(most)s
    ) old
    WHERE (gone.slot, gone.digest) = (old.slot, old.digest) AND needed_until < %(before)s
"""

# Whoever brought a document, it may be left with nobody once these runs have gone.
_DELETE_OF_RUNS = """
    WITH gone AS (
        DELETE FROM texts USING (
            SELECT slot, time, run_id FROM runs WHERE run_id = ANY(%(runs)s) OFFSET 0
        ) run
        WHERE (texts.slot, texts.time, texts.run_id) = (run.slot, run.time, run.run_id)
        RETURNING texts.slot, context_digests
    )
    UPDATE shared_texts SET erase_with = %(user)s
    WHERE digest = ANY(ARRAY(SELECT DISTINCT unnest(context_digests) FROM gone))
        AND slot = ANY(ARRAY(SELECT DISTINCT slot FROM gone))
        AND erase_with IS DISTINCT FROM %(user)s
"""
_IS_NEEDED = """
    EXISTS (
        SELECT FROM texts WHERE slot = piece.slot AND context_digests @> ARRAY[piece.digest]
        OFFSET 0
    )
"""
_SPARE_SHARED = f"""
    WITH needed AS MATERIALIZED (
        SELECT slot, digest FROM shared_texts piece WHERE erase_with = %(user)s AND {_IS_NEEDED}
    )
    UPDATE shared_texts SET erase_with = NULL WHERE erase_with = %(user)s AND (slot, digest) IN (
        -- To wait for a batch, while it holds others of its rows, would be a deadlock.
        SELECT slot, digest FROM shared_texts JOIN needed USING (slot, digest)
        WHERE erase_with = %(user)s FOR UPDATE OF shared_texts SKIP LOCKED
    )
"""
_ERASE_SHARED = f"""
    DELETE FROM shared_texts piece WHERE erase_with = %(user)s AND NOT {_IS_NEEDED}
        AND digest = ANY(ARRAY(
            SELECT digest FROM shared_texts WHERE erase_with = %(user)s LIMIT %(most)s
        ))
"""


async def empty_expired_slot(db: Connection) -> bool:
    """Gives back the disk of a slot whose text has all expired. Commit at once if it is True."""
    if (slot := await value(db, _EXPIRED_SLOTS, [list(range(SLOTS))])) is None:
        return False
    tables = cast(LiteralString, f"texts_{slot}, shared_texts_{slot}")
    try:
        async with db.transaction():
            await db.execute(f"{_LONGEST_WAIT}; LOCK {tables}")
            # A batch may have written to it meanwhile.
            if await rows(db, _EXPIRED_SLOTS, [[slot]]):
                await db.execute(f"TRUNCATE {tables}")
    except (errors.LockNotAvailable, errors.InsufficientPrivilege):
        # As behind a backup. Its rows are then deleted one by one, and it is emptied later.
        return False
    return True


async def delete_expired_shared(db: Connection, before: datetime, most: int) -> bool:
    """Once the runs' own rows have gone. True if there may be more."""
    return (await db.execute(_DELETE_SHARED, {"before": before, "most": most})).rowcount == most


async def delete_texts(db: Connection, user_id: str, run_ids: list[str]) -> None:
    """Of runs that are about to be erased. What they shared is only marked."""
    await db.execute(_DELETE_OF_RUNS, {"user": user_id, "runs": run_ids})


async def spare_shared(db: Connection, user_id: str) -> bool:
    """Unmarks what other users' runs need. True if any other text is still marked."""
    await db.execute("SET LOCAL enable_seqscan = off")
    await db.execute(_SPARE_SHARED, {"user": user_id})
    query = "SELECT EXISTS (SELECT FROM shared_texts WHERE erase_with = %s)"
    return await value(db, query, [user_id])


async def erase_shared(db: Connection, user_id: str, most: int) -> bool:
    """With ingestion held up, which might else come to need a piece. True if there may be more."""
    return (await db.execute(_ERASE_SHARED, {"user": user_id, "most": most})).rowcount >= most
