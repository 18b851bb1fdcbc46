"""The worker's chores beside ingestion. Each that must run only once takes a lock."""

from collections.abc import Awaitable, Callable
from datetime import datetime

from ..events.masks import digest
from ..schemas.durations import MINUTE
from ..schemas.limits import ROWS_AT_ONCE
from ..schemas.settings import Settings
from ..sinks.config.configuration import SnapshotCache
from ..sinks.database import Connection, Database, Lock, try_lock, value
from ..sinks.events import retention
from ..sinks.events.dead_letters import trim_dead_letters
from ..sinks.events.feedback import date_rechecks, recheck_feedback
from ..sinks.events.offsets import hold_off_erasure
from ..sinks.judgments.history import bound_backlog, count_pending
from ..sinks.kafka import outbox
from ..sinks.monitors.alerts import purge_monitors
from ..sinks.texts.removal import empty_expired_slot
from ..sinks.totals.aggregates import publish_aggregates
from ..sinks.totals.buckets import agent_activity, merge_hours, trim_minutes
from ..sinks.totals.fold import Totals
from ..sinks.totals.sums import add_totals
from ..telemetry import metrics
from ..telemetry.clock import REAL_TIME, Clock
from .backlog import giving_way
from .ingest.sticky import StickyTable
from .monitors import show_monitors


class Upkeep:
    """Each step returns True when it has more to do at once."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        table: StickyTable,
        snapshots: SnapshotCache,
        clock: Clock = REAL_TIME,
    ) -> None:
        self._database, self._settings, self._clock = database, settings, clock
        self._table, self._snapshots = table, snapshots
        self._published: dict[str, object] = {}
        self._pruned_for: object = None
        self._is_purging = False

    async def recheck_feedback(self) -> bool:
        async with self._database.transaction() as db:
            if not await try_lock(db, Lock.RECHECKS):
                return False
            await date_rechecks(db)
            await hold_off_erasure(db)
            totals = Totals()
            more = await recheck_feedback(db, totals)
            await add_totals(db, totals)
        return more

    async def publish_aggregates(self) -> None:
        """An agent's windows change with its totals, and as each minute passes."""
        async with self._database.transaction() as db:
            activity, now = await agent_activity(db), await _now(db)
        for each in activity:
            agent, state = each["agent"], (each["fingerprint"], now.timestamp() // MINUTE)
            if self._published.get(agent) != state:
                async with self._database.transaction() as db:
                    if not await try_lock(db, Lock.AGGREGATES):
                        return
                    await publish_aggregates(db, agent, await _now(db))
                self._published[agent] = state

    async def watch_queues(self) -> None:
        async with self._database.transaction() as db:
            await bound_backlog(db, self._settings.judge_backlog)
            metrics.JUDGE_BACKLOG.set(await count_pending(db))
            metrics.OUTBOX_DEPTH.set(await outbox.depth(db))
            await show_monitors(db)

    async def prune_table(self) -> None:
        """Entries leave when their experiment ends, or their user is erased."""
        async with self._database.transaction() as db:
            snapshot = await self._snapshots.get(db)
        ended = {id for id in snapshot.experiments if not snapshot.is_running(id)}
        erased = snapshot.erased_users
        state = ended, erased, self._table.data.recoveries
        if (ended or erased) and state != self._pruned_for:
            self._table.forget(
                lambda experiment, user_id: (
                    experiment in ended or (bool(erased) and digest(user_id) in erased)
                )
            )
        self._pruned_for = state
        await self._table.flush()

    async def purge(self) -> bool:
        """Applies the retention limits, and trims what is never kept for long."""
        if not self._is_purging:
            await self._move_horizons()
            while await self._alone(empty_expired_slot):
                pass
        return await giving_way(self._database, self._purge_a_slice, self._clock)

    async def _purge_a_slice(self) -> bool:
        self._is_purging = False
        for step in (_purge_expired, _trim_minutes, _trim_the_rest):
            self._is_purging |= await self._alone(step)
        return self._is_purging

    async def _alone(self, step: Callable[[Connection], Awaitable[bool]]) -> bool:
        async with self._database.transaction() as db:
            await db.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.RETENTION.value])
            return await step(db)

    async def _move_horizons(self) -> None:
        limits = self._settings.retention_days, self._settings.text_retention_days
        async with self._database.transaction() as db:
            await retention.take_back_future(db)
            if any(limits):
                now = await _now(db)
                await retention.close_before(db, *(retention.cutoff(days, now) for days in limits))


async def _purge_expired(db: Connection) -> bool:
    """What a horizon has closed, whichever worker moved it."""
    if await value(db, "SELECT greatest(rows_before, text_before) = 'epoch' FROM retention"):
        return False
    # A scan would compare every row with each of a slice's ids.
    await db.execute("SET LOCAL enable_seqscan = off")
    return await retention.purge_text(db) or await retention.purge_rows(db)


async def _trim_minutes(db: Connection) -> bool:
    return await trim_minutes(db, ROWS_AT_ONCE) or await merge_hours(db, ROWS_AT_ONCE)


async def _trim_the_rest(db: Connection) -> bool:
    await purge_monitors(db)
    return await trim_dead_letters(db, ROWS_AT_ONCE)


async def _now(db: Connection) -> datetime:
    return await value(db, "SELECT now()")
