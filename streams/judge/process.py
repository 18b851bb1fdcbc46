"""The judge role: leases pending judgments, judges them, and stores each exactly once."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import structlog

from ...judges.evaluators.plugins import HOSTS_PER_PLUGIN, installed_plugins
from ...judges.judge import Judge, JudgeUnavailable
from ...schemas.settings import Settings
from ...sinks.config.configuration import read_revision
from ...sinks.database import Connection, Database, Row, Transient
from ...sinks.judgments import leases, queue
from ...sinks.judgments.processes import forget_process, note_process
from ...telemetry.progress import PROGRESS
from ..loops import LONG_PATIENCE_SECONDS, Chore, Pulse, run_chores
from .calibrations import Calibrator
from .jobs import Job, Preparer, perform, store
from .pauses import Pauses

log = structlog.get_logger()

_IDLE_SECONDS = 0.5
_HEARTBEAT_SECONDS = 2
_MODEL_FREE_BATCH = 500
# The share of the time to stop in which calls may finish; the rest is for storing them.
_DRAIN_SHARE = 0.7


async def keep_judging(database: Database, settings: Settings, pulse: Pulse) -> None:
    """Runs until it is cancelled. Then calls in flight get time to finish, and are stored."""
    async with Judge(settings, pulse.clock) as judge:
        process = _Process(database, settings, judge, pulse)
        slow = partial(Chore, every=_IDLE_SECONDS, patience=LONG_PATIENCE_SECONDS)
        chores = [
            *(Chore("judge", partial(process.turn, lane), every=0) for lane in process.lanes),
            slow("calibrate", process.calibrator.judge_some),
            Chore("judge_without_model", process.judge_without_models, every=_IDLE_SECONDS),
            slow("judge_resume", lambda: process.pauses.probe_due(judge)),
            Chore("judge_heartbeat", process.beat, every=_HEARTBEAT_SECONDS),
        ]
        try:
            await run_chores(chores, pulse.clock)
        finally:
            await process.drain()


@dataclass
class _Lane:
    """Judgments that take their time: those that need a model, or one plug-in's."""

    plugin: str | None
    width: int
    # A job keeps its place until it is stored. So no more than `width` judgments can be lost to a
    # crash, or be unknown to the budget.
    calling: dict[asyncio.Task[None], Job] = field(default_factory=dict)
    a_call_ended: asyncio.Event = field(default_factory=asyncio.Event)


class _Process:
    def __init__(self, database: Database, settings: Settings, judge: Judge, pulse: Pulse) -> None:
        self._database = database
        self._settings = settings
        self._judge = judge
        self._pulse = pulse
        self._id = uuid4()
        self._preparer = Preparer(settings, judge)
        self._revision = 0
        self.pauses = Pauses(pulse.clock)
        self.calibrator = Calibrator(database, settings, judge)
        self._plugins = installed_plugins()
        self.lanes = [
            _Lane(None, settings.judge_concurrency),
            *(_Lane(name, 2 * HOSTS_PER_PLUGIN) for name in self._plugins),
        ]
        self._starting = asyncio.Lock()
        self._batch: list[Job] = []

    async def turn(self, lane: _Lane) -> None:
        """One round: stores the judgments that have ended, and starts others in their places."""
        lane.a_call_ended.clear()
        ended = {task: job for task, job in lane.calling.items() if task.done()}
        await store(self._database, ended.values())
        for task in ended:
            del lane.calling[task]
        if len(lane.calling) < lane.width:
            async with self._database.transaction() as db:
                jobs = await self._preparer.prepare(db, await self._lease(db, lane))
            for job in jobs:
                lane.calling[asyncio.create_task(self._call(lane, job))] = job
        with suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_SECONDS):
                await lane.a_call_ended.wait()

    async def judge_without_models(self) -> bool:
        if not self._batch:
            async with self._database.transaction() as db:
                leased = await queue.lease(db, False, _MODEL_FREE_BATCH, but=self._plugins)
                jobs = await self._preparer.prepare(db, leased)
            self._batch = jobs
        for job in self._batch:
            if not job.finished:
                await perform(self._judge, job)
                # Long texts must not hold up the heartbeat.
                await asyncio.sleep(0)
        await store(self._database, self._batch)
        stored, self._batch = self._batch, []
        return bool(stored) and stored[0].row["was_full"]

    async def beat(self) -> None:
        self._pulse()
        # A pause that lasts shows on /readyz.
        (PROGRESS.expect if self.pauses.reasons else PROGRESS.made)("judge_model")
        async with self._database.transaction() as db:
            revision = await read_revision(db)
            if revision != self._revision:
                self._revision = revision
                self.pauses.clear()
            await note_process(db, self._id, self._settings, self.pauses.reasons)
            await leases.renew(db, "judgments", [job.row for job in self._held()])
            await self.calibrator.renew(db)

    async def drain(self) -> None:
        if calling := [task for lane in self.lanes for task in lane.calling]:
            beating = Chore("judge_heartbeat", self.beat, every=_HEARTBEAT_SECONDS)
            heartbeat = asyncio.create_task(beating.run(self._pulse.clock))
            await asyncio.wait(calling, timeout=self._settings.drain_seconds * _DRAIN_SHARE)
            heartbeat.cancel()
            for task in calling:
                task.cancel()
            # A request that is broken off notes itself, and is charged.
            await asyncio.wait(calling)
        # Without Postgres the leases run out, and another process takes them over.
        with suppress(*Transient):
            await store(self._database, self._held())
            await self.calibrator.store()
            async with self._database.transaction() as db:
                await forget_process(db, self._id)

    def _held(self) -> list[Job]:
        return [*(job for lane in self.lanes for job in lane.calling.values()), *self._batch]

    async def _lease(self, db: Connection, lane: _Lane) -> list[Row]:
        free, held = (
            lane.width - len(lane.calling),
            [job.row["id"] for job in lane.calling.values()],
        )
        blocked = self.pauses.blocked_lines
        return await queue.lease(db, lane.plugin is None, free, held, blocked, only=lane.plugin)

    async def _call(self, lane: _Lane, job: Job) -> None:
        # Started together, no request would leave until all were built, and the replies would
        # come back as one crowd that waits to be stored.
        async with self._starting:
            await asyncio.sleep(0)
        try:
            await perform(self._judge, job)
        except JudgeUnavailable as error:
            self.pauses.begin(error, queue.line_of(job.row))
        except Exception as error:
            # It goes back to the queue, and may well fail there again.
            log.error("a judgment was handed back", exc_info=error)
            PROGRESS.failed("judge", error, job.row["evaluator"])
        lane.a_call_ended.set()
