"""`erase`: removes one user."""

from collections.abc import Iterable
from typing import LiteralString

from psycopg import sql

from ...schemas.fields import is_placeholder
from ...sinks.analysis.contributions import lock_analysis
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import begin_change
from ...sinks.database import Database
from ...sinks.events import erasure, segment_values
from ...sinks.events.dead_letters import erase_dead_letters
from ...sinks.events.links import ids_of
from ...sinks.events.scores import exposures_of
from ...sinks.judgments.reports import erase_from_reports
from ...sinks.texts.removal import erase_shared, spare_shared
from ...sinks.totals.fold import Totals
from ...sinks.totals.sums import add_totals
from ...sinks.traces.erasure import Mention, erase_from_traces, traces_naming
from ..verdicts.rounds import refresh


async def erase_user(database: Database, actor: str, user_id: str) -> int:
    """Returns how many runs went. If it is interrupted, running it again finishes the job."""
    async with database.transaction() as db:
        # In the order in which a launch takes the two locks. Later batches leave the user out.
        await begin_change(db)
        await erasure.hold_up_ingestion(db)
        ids = await ids_of(db, user_id)
        await erasure.remember_erased(db, (("user", id) for id in ids))
    # The account's id is the last, and its links go with it.
    runs = sum([await _erase_id(database, id) for id in ids])
    async with database.transaction() as db:
        # A new revision has the experiments analysed again.
        await begin_change(db)
        if is_placeholder(user_id):
            await erasure.admit_again(db, user_id)
        await log_change(db, actor, "erase_user", "a user", runs=runs)
    return runs


async def _erase_id(database: Database, user_id: str) -> int:
    await _run(database, erasure.BEFORE_THE_RUNS, user_id)
    async with database.transaction() as db:
        # Only their runs tell which cases of a report are theirs.
        await erase_from_reports(db, user_id)
    runs = await _erase_runs(database, user_id)
    await _erase_shared_texts(database, user_id)
    await _erase_traces(database, user_id)
    async with database.transaction() as db:
        totals = Totals()
        ratings = [each for each in await erasure.delete_ratings(db, user_id) if each.counted]
        exposures = await exposures_of(db, (rating.run for rating in ratings))
        for rating in ratings:
            for run in exposures[rating.run.run_id]:
                totals.add_score(run, rating.metric, -1, -rating.value)
        await add_totals(db, totals)
    async with database.transaction() as db:
        steps = await erasure.after_the_runs(db)
    await _run(database, steps, user_id)
    async with database.transaction() as db:
        await erase_dead_letters(db, user_id)
    await _erase_segments(database, user_id)
    return runs


async def _run(
    database: Database, steps: Iterable[LiteralString | sql.Composed], user_id: str
) -> None:
    """A transaction each, so that no row stays locked while another table is scanned."""
    for step in steps:
        async with database.transaction() as db:
            await db.execute(step, {"user": user_id})


async def _erase_runs(database: Database, user_id: str) -> int:
    count = 0
    while True:
        async with database.transaction() as db:
            if not (runs := await erasure.delete_runs(db, user_id)):
                return count
            traced = [Mention(**run, user_id=user_id) for run in runs if run["trace_id"]]
            await erase_from_traces(db, traced)
        count += len(runs)


async def _erase_shared_texts(database: Database, user_id: str) -> None:
    while True:
        # A document that many runs need is slow to look for, so ingestion goes on meanwhile.
        async with database.transaction() as db:
            if not await spare_shared(db, user_id):
                return
        has_more = True
        while has_more:
            async with database.transaction() as db:
                await erasure.hold_up_ingestion(db)
                has_more = await erase_shared(db, user_id, erasure.RUNS_AT_ONCE)


async def _erase_traces(database: Database, user_id: str) -> None:
    """Those whose spans name the user, but gave them no run."""
    async with database.transaction() as db:
        ids = await traces_naming(db, user_id)
    for first in range(0, len(ids), erasure.RUNS_AT_ONCE):
        async with database.transaction() as db:
            await erasure.hold_up_ingestion(db)
            some = ids[first : first + erasure.RUNS_AT_ONCE]
            await erase_from_traces(db, [Mention(id, None, None) for id in some])


async def _erase_segments(database: Database, user_id: str) -> None:
    async with database.transaction() as db:
        experiments = await segment_values.experiments_with_segments(db)
    for id in experiments:
        # Unless its results are final, this takes the user out of its sums.
        await refresh(database, id)
        async with database.transaction() as db:
            await lock_analysis(db, id)
            await segment_values.erase_segments(db, id, user_id)
