"""Keeps each experiment's results: stores them, tells of new decisions, and applies rollbacks."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial
from weakref import WeakValueDictionary

from ...schemas.config.experiments import Experiment
from ...schemas.results.verdicts import IntervalPoint, Results, VariantResult
from ...sinks.analysis import contributions, schedule, verdicts
from ...sinks.analysis.checkpoints import Checkpoint, is_complete, is_passed
from ...sinks.config.configuration import begin_change, read_clock
from ...sinks.database import Connection, Database, Row
from ...sinks.events.offsets import EndOffsets
from ...stats.checks import Check
from ...telemetry import metrics
from ..experiments.changes import disable_variant, get_experiment
from ..experiments.rollouts import advance
from .facts import gather
from .like_for_like import with_like_for_like
from .limits import passed_limits
from .records import extend_history, record_decision
from .results import write_results

ROLLBACK_ACTOR = "auto_rollback"

# An experiment with fewer users is analysed whenever it is asked for.
SMALL_USERS = 10_000
# A worker renews results well within this time, so older ones mean that none runs.
_ABANDONED = timedelta(minutes=15)

# Where the input topics end now, or None if Kafka does not say. A round with no way to ask goes by
# the times that the workers note, which takes a few seconds longer.
AskKafka = Callable[[], Awaitable[EndOffsets | None]]

# A process's readers of one experiment queue here, where waiting takes no connection.
_readers: WeakValueDictionary[tuple[Database, str], asyncio.Lock] = WeakValueDictionary()


async def current_results(
    database: Database, experiment_id: str, ask_kafka: AskKafka | None = None
) -> Results:
    """Readers who ask at the same time share one analysis."""
    async with database.transaction() as db:
        await contributions.pass_on_outcomes(db)
    async with database.transaction() as db:
        asked_at = await read_clock(db)
        stored = await verdicts.stored(db, experiment_id)
    if stored:
        large = sum(each.users for each in stored.results.variants) >= SMALL_USERS
        kept_up = stored.current and asked_at - stored.results.analysed_at < _ABANDONED
        if stored.final or (large and kept_up):
            return stored.results
    async with _readers.setdefault((database, experiment_id), asyncio.Lock()):
        return await refresh(database, experiment_id, ask_kafka, asked_at)


async def stored_results(db: Connection, experiment_id: str) -> Results | None:
    """The latest analysis, however old: for lists of many experiments."""
    stored = await verdicts.stored(db, experiment_id)
    return stored.results if stored else None


async def interval_history(db: Connection, experiment_id: str) -> list[IntervalPoint]:
    """By variant, oldest first."""
    return await verdicts.history(db, experiment_id)


async def refresh(
    database: Database,
    experiment_id: str,
    ask_kafka: AskKafka | None = None,
    since: datetime | None = None,
) -> Results:
    """Analyses the experiment now, unless it has been `since` then. Processes take turns at it."""
    async with database.transaction() as db:
        await contributions.pass_on_outcomes(db)
    async with database.transaction() as db:
        await contributions.lock_analysis(db, experiment_id)
        stored = await verdicts.stored(db, experiment_id)
        if stored and (stored.final or (since and stored.results.analysed_at >= since)):
            return stored.results
        return await _round(db, experiment_id, stored, ask_kafka)


async def refresh_if_free(
    database: Database, experiment_id: str, ask_kafka: AskKafka | None = None
) -> bool:
    """For a worker, which has other experiments to go on to. False if it left this one."""
    async with database.transaction() as db:
        is_free = await contributions.lock_analysis(db, experiment_id, wait=False)
        if not (is_free and await schedule.is_rested(db, experiment_id)):
            return False
        if await schedule.gives_way(db, experiment_id):
            experiment = await get_experiment(db, experiment_id)
            if not await passed_limits(db, experiment):
                return False
        await _round(db, experiment_id, await verdicts.stored(db, experiment_id), ask_kafka)
    return True


async def with_sums(database: Database, experiment_id: str) -> Experiment:
    """Makes sure that its units' contributions are stored, also if it has long ended."""
    async with database.transaction() as db:
        experiment = await get_experiment(db, experiment_id)
        if await contributions.has_sums(db, experiment_id):
            return experiment
        await contributions.lock_analysis(db, experiment_id)
        await contributions.catch_up(db, experiment := await get_experiment(db, experiment_id))
    return experiment


async def stray_sums(database: Database, experiment_id: str) -> list[Row]:
    """Where a running experiment's kept sums differ from a reading of all its users.

    There is no such place, if nothing is being stored meanwhile.
    """
    await refresh(database, experiment_id)
    async with database.transaction() as db:
        return await contributions.stray_sums(db, await get_experiment(db, experiment_id))


async def _round(
    db: Connection,
    experiment_id: str,
    last: verdicts.Stored | None,
    ask_kafka: AskKafka | None,
    just_passed: Checkpoint | None = None,
) -> Results:
    """The sums, the results, what is done about them and its record commit together.

    Partitions and topics fall behind apart, so the stored events need not be a fair part of all.
    A new decision or a ramp's move therefore waits for all that was sent before it was reached.
    """
    began, now = time.monotonic(), await read_clock(db)
    # These come first, so that whatever changes meanwhile leads to another round.
    basis = await verdicts.basis(db, experiment_id)
    experiment = await get_experiment(db, experiment_id)
    assert basis
    complete = await is_complete(db, experiment)
    checkpoint = just_passed or (last.checkpoint if last else None)
    if is_caught_up := complete or bool(checkpoint and await is_passed(db, checkpoint)):
        await contributions.pass_on_outcomes(db)
    # A passed limit need not wait for all the users of a backlog.
    is_caught_up &= await contributions.catch_up(
        db, experiment, None if complete else partial(passed_limits, db, experiment)
    )
    facts = await gather(db, experiment, now, complete, is_caught_up, last and last.results)
    facts = await with_like_for_like(db, experiment, facts)
    results, standing = write_results(experiment, facts)
    seconds = time.monotonic() - began
    metrics.ANALYSIS_SECONDS.observe(seconds)

    is_due = bool(results.rollout and results.rollout.is_due)
    is_held = any(Check.UNREAD_EVENTS in each.checks for each in results.variants)
    if is_caught_up or not (is_due or is_held):
        checkpoint = None
    elif not (just_passed or (checkpoint and checkpoint.marks)):
        marks = await ask_kafka() if ask_kafka else None
        checkpoint = Checkpoint(checkpoint.time if checkpoint else now, marks)
        # What was stored during this round may not be in its sums.
        if await is_passed(db, checkpoint):
            return await _round(db, experiment_id, last, ask_kafka, checkpoint)

    harmful = _to_roll_back(experiment, results)
    if harmful or (is_due and is_caught_up):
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
    await verdicts.store(db, results, standing, checkpoint, basis, seconds, final=complete)
    changed = await record_decision(db, results)
    await extend_history(db, results, changed)
    if changed:
        metrics.VERDICTS.labels(results.verdict.decision).inc()
    return results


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
