"""Whether all that happened before an experiment's end has been stored."""

from datetime import datetime, timedelta

from ...schemas.config.experiments import Experiment
from ..database import Connection, as_json, value
from ..events.feedback import is_rechecking
from ..events.offsets import EndOffsets, has_stored, stored_through
from ..traces.parts import is_assembling

# The marks of a topic that has been replaced are never reached, so the time decides in the end.
_GIVE_UP_ON_MARKS = timedelta(minutes=1)


async def note_ending(db: Connection, experiment: str, marks: EndOffsets | None) -> None:
    """Call it in the transaction that ends the experiment."""
    if marks:
        query = "UPDATE experiments SET end_offsets = %s WHERE id = %s AND end_offsets IS NULL"
        await db.execute(query, [as_json(marks), experiment])


async def is_complete(db: Connection, experiment: Experiment) -> bool:
    ended_at = experiment.ended_at
    if ended_at is None or not await _has_read_all(db, experiment.id, ended_at):
        return False
    return not (await is_assembling(db, ended_at) or await is_rechecking(db, ended_at))


async def _has_read_all(db: Connection, experiment: str, ended_at: datetime) -> bool:
    marks = await value(db, "SELECT end_offsets FROM experiments WHERE id = %s", [experiment])
    through = await stored_through(db)
    if not marks:
        return through is None or through > ended_at
    if await has_stored(db, marks):
        return True
    # A partition that was never read holds nothing back by its time.
    all_begun = await has_stored(db, [(mark[0], mark[1], min(mark[2], 1), None) for mark in marks])
    return all_begun and bool(through and through > ended_at + _GIVE_UP_ON_MARKS)
