"""Keeps each experiment's results: stores them, tells of new decisions, and applies rollbacks."""

import asyncio
import time
from datetime import datetime, timedelta
from functools import partial
from weakref import WeakValueDictionary

from ...schemas.config.experiments import Experiment
from ...schemas.results.verdicts import IntervalPoint, Results, VariantResult
from ...sinks.analysis import schedule, tallies, verdicts
from ...sinks.analysis.endings import is_complete
from ...sinks.config.configuration import begin_change
from ...sinks.database import Connection, Database, Row, value
from ...telemetry import metrics
from ..experiments.changes import disable_variant, get_experiment
from ..experiments.rollouts import advance
from .depths import with_depths
from .facts import gather
from .limits import passed_limits
from .records import extend_history, record_decision
from .results import write_results

ROLLBACK_ACTOR = "auto_rollback"

# An experiment with fewer users is analysed whenever it is asked for.
SMALL_USERS = 10_000
# A worker renews results well within this time, so older ones mean that none runs.
_ABANDONED = timedelta(minutes=15)

# A process's readers of one experiment queue here, where waiting takes no connection.
_readers: WeakValueDictionary[tuple[Database, str], asyncio.Lock] = WeakValueDictionary()


async def current_results(database: Database, experiment_id: str) -> Results:
    """Readers who ask at the same time share one analysis."""
    async with database.transaction() as db:
        await tallies.pass_on_outcomes(db)
    async with database.transaction() as db:
        asked_at = await _now(db)
        stored = await verdicts.stored(db, experiment_id)
    if stored:
        large = sum(each.users for each in stored.results.variants) >= SMALL_USERS
        kept_up = stored.current and asked_at - stored.results.analysed_at < _ABANDONED
        if stored.final or (large and kept_up):
            return stored.results
    async with _readers.setdefault((database, experiment_id), asyncio.Lock()):
        return await refresh(database, experiment_id, asked_at)


async def stored_results(db: Connection, experiment_id: str) -> Results | None:
    """The latest analysis, however old: for lists of many experiments."""
    stored = await verdicts.stored(db, experiment_id)
    return stored.results if stored else None


async def interval_history(db: Connection, experiment_id: str) -> list[IntervalPoint]:
    """By variant, oldest first."""
    return await verdicts.history(db, experiment_id)


async def refresh(database: Database, experiment_id: str, since: datetime | None = None) -> Results:
    """Analyses the experiment now, unless it has been `since` then. Processes take turns at it."""
    async with database.transaction() as db:
        await tallies.pass_on_outcomes(db)
    async with database.transaction() as db:
        await tallies.take_turn(db, experiment_id)
        stored = await verdicts.stored(db, experiment_id)
        if stored and (stored.final or (since and stored.results.analysed_at >= since)):
            return stored.results
        return await _round(db, experiment_id)


async def refresh_if_free(database: Database, experiment_id: str) -> bool:
    """For a worker, which has other experiments to go on to. False if it left this one."""
    async with database.transaction() as db:
        is_free = await tallies.take_turn(db, experiment_id, wait=False)
        if is_due := is_free and await schedule.is_rested(db, experiment_id):
            await _round(db, experiment_id)
    return is_due


async def tally(database: Database, experiment_id: str) -> Experiment:
    """Makes sure that its units' contributions are stored, also if it has long ended."""
    async with database.transaction() as db:
        experiment = await get_experiment(db, experiment_id)
        if await tallies.is_tallied(db, experiment_id):
            return experiment
        await tallies.take_turn(db, experiment_id)
        await tallies.catch_up(db, experiment := await get_experiment(db, experiment_id))
    return experiment


async def stray_sums(database: Database, experiment_id: str) -> list[Row]:
    """Where a running experiment's kept sums differ from a reading of all its users.

    There is no such place, if nothing is being stored meanwhile.
    """
    await refresh(database, experiment_id)
    async with database.transaction() as db:
        return await tallies.stray_cells(db, await get_experiment(db, experiment_id))


async def _round(db: Connection, experiment_id: str) -> Results:
    """The sums, the results, what is done about them and its record commit together."""
    began, now = time.monotonic(), await _now(db)
    # These three come first, so that whatever changes meanwhile leads to another round.
    basis = await verdicts.basis(db, experiment_id)
    experiment = await get_experiment(db, experiment_id)
    assert basis
    complete = await is_complete(db, experiment)
    if complete:
        await tallies.pass_on_outcomes(db)
    # A passed limit need not wait for all the users of a backlog.
    await tallies.catch_up(
        db, experiment, None if complete else partial(passed_limits, db, experiment)
    )
    facts = await with_depths(db, experiment, await gather(db, experiment, now, complete))
    results, standing = write_results(experiment, facts)
    seconds = time.monotonic() - began
    metrics.ANALYSIS_SECONDS.observe(seconds)

    harmful = _to_roll_back(experiment, results)
    if harmful or (results.rollout and results.rollout.is_due):
        await begin_change(db)
        if await get_experiment(db, experiment_id) != experiment:
            # Somebody changed it meanwhile. The next analysis decides afresh.
            return results
        for harm in harmful:
            experiment = await disable_variant(
                db, ROLLBACK_ACTOR, experiment_id, harm.label, harm=harm
            )
        if not harmful:
            experiment = await advance(db, experiment, results)
        results, standing = write_results(experiment, facts)
    await verdicts.store(db, results, basis, seconds, final=complete)
    if standing != facts.standing:
        await tallies.keep_standing(db, experiment_id, standing)
    changed = await record_decision(db, results)
    await extend_history(db, results, changed)
    if changed:
        metrics.VERDICTS.labels(results.verdict.decision).inc()
    return results


async def _now(db: Connection) -> datetime:
    return await value(db, "SELECT clock_timestamp()")


def _to_roll_back(experiment: Experiment, results: Results) -> list[VariantResult]:
    """Left unsaid, it acts where it does the assigning, and not on a model's word alone."""
    is_asked = experiment.auto_rollback
    acts = experiment.plan.assignment == "internal" if is_asked is None else is_asked
    if not acts or experiment.status != "running":
        return []
    return [
        each
        for each in results.variants
        if each.decision == "roll_back"
        and not each.disabled
        and (is_asked or each.evidence != "judge")
    ]
