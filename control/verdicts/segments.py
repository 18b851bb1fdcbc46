"""An experiment's effects for each value of any tag."""

import asyncio
from weakref import WeakKeyDictionary

from ...schemas.results.verdicts import Results
from ...sinks.analysis.reduction import begin_snapshot, reduce
from ...sinks.analysis.users import segments_by
from ...sinks.database import Database
from .comparisons import write_segments
from .rounds import AskKafka, current_results, with_sums

# Each such reading goes through all of an experiment's users, so a process makes few at a time.
_AT_A_TIME = 2
_readings: WeakKeyDictionary[Database, asyncio.Semaphore] = WeakKeyDictionary()


async def results_by(
    database: Database, experiment_id: str, tag: str, ask_kafka: AskKafka | None = None
) -> Results:
    """It holds no lock while it reads, so it delays no verdict."""
    results = await current_results(database, experiment_id, ask_kafka)
    segments = [each for each in results.segments if each.tag == tag]
    if not segments:
        async with _readings.setdefault(database, asyncio.Semaphore(_AT_A_TIME)):
            experiment = await with_sums(database, experiment_id)
            async with database.transaction() as db:
                await begin_snapshot(db)
                sums = await reduce(db, experiment)
                found = await segments_by(db, experiment, tag, sums)
        segments = write_segments(experiment, sums, found, results.comparisons)
    return results.model_copy(update={"segments": segments})
