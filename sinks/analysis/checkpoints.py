"""Whether all that had been sent by some moment is stored: an experiment's end, or a decision."""

from datetime import datetime, timedelta
from typing import NamedTuple

from ...schemas.config.experiments import Experiment
from ..database import Connection, as_json, value
from ..events.feedback import is_rechecking
from ..events.offsets import EndOffsets, has_stored, stored_through
from ..traces.parts import is_assembling

# The marks of a topic that has been replaced are never reached, so the time decides in the end.
_GIVE_UP_ON_MARKS = timedelta(minutes=1)


class Checkpoint(NamedTuple):
    time: datetime
    # Where Kafka stood then, if it could be asked.
    marks: EndOffsets | None


async def note_ending(db: Connection, experiment: str, marks: EndOffsets | None) -> None:
    """Call it in the transaction that ends the experiment."""
    if marks:
        query = "UPDATE experiments SET end_offsets = %s WHERE id = %s AND end_offsets IS NULL"
        await db.execute(query, [as_json(marks), experiment])


async def is_complete(db: Connection, experiment: Experiment) -> bool:
    if experiment.ended_at is None:
        return False
    marks = await value(db, "SELECT end_offsets FROM experiments WHERE id = %s", [experiment.id])
    return await is_passed(db, Checkpoint(experiment.ended_at, marks))


async def is_passed(db: Connection, checkpoint: Checkpoint) -> bool:
    if not await _has_read_all(db, *checkpoint):
        return False
    time = checkpoint.time
    return not (await is_assembling(db, time) or await is_rechecking(db, time))


async def _has_read_all(db: Connection, time: datetime, marks: EndOffsets | None) -> bool:
    through = await stored_through(db)
    if not marks:
        return through is None or through > time
    if await has_stored(db, marks):
        return True
    # A partition that was never read holds nothing back by its time.
    all_begun = await has_stored(db, [(mark[0], mark[1], min(mark[2], 1), None) for mark in marks])
    return all_begun and bool(through and through > time + _GIVE_UP_ON_MARKS)
