"""The judge role: leases pending judgments, judges them, and stores each exactly once."""

import asyncio
from contextlib import suppress
from functools import partial

from ...judges.evaluators.plugins import HOSTS_PER_PLUGIN, installed_plugins
from ...judges.judge import Judge
from ...schemas.settings import Settings
from ...sinks.config.configuration import read_revision
from ...sinks.database import Database, Transient
from ...sinks.judgments import leases
from ...sinks.judgments.leases import HEARTBEAT_SECONDS
from ...sinks.processes import Models
from ...telemetry.progress import PROGRESS
from ..loops import LONG_PATIENCE_SECONDS, Chore, Pulse, run_chores
from .calibrations import CandidateScores
from .jobs import Job, Judgments, Preparer
from .lanes import IDLE_SECONDS, Lane
from .pauses import Pauses

_MODEL_FREE_BATCH = 500
# The share of the time to stop in which calls may finish; the rest is for storing them.
_DRAIN_SHARE = 0.7


async def keep_judging(database: Database, settings: Settings, pulse: Pulse) -> None:
    """Runs until it is cancelled. Then calls in flight get time to finish, and are stored."""
    async with Judge(settings, pulse.clock) as judge:
        await _Process(database, settings, judge, pulse).run()


class _Process:
    def __init__(self, database: Database, settings: Settings, judge: Judge, pulse: Pulse) -> None:
        self._database, self._settings, self._judge, self._pulse = database, settings, judge, pulse
        self._revision = 0
        self._pauses = Pauses(pulse.clock)
        pulse.models = lambda: Models(
            settings.judge_model, settings.embedding_model, self._pauses.reasons
        )
        judgments = partial(Judgments, database, judge, Preparer(settings, judge), self._pauses)
        lane, plugins = partial(Lane, clock=pulse.clock), installed_plugins()
        self._lanes = [
            ("judge", lane(judgments(with_model=True), settings.judge_concurrency)),
            *(("judge", lane(judgments(only=name), 2 * HOSTS_PER_PLUGIN)) for name in plugins),
            ("calibrate", lane(CandidateScores(database, judge), settings.judge_concurrency)),
        ]
        self._model_free = judgments(but=plugins)
        self._batch: list[Job] = []

    async def run(self) -> None:
        heartbeat = Chore("judge_heartbeat", self._beat, every=HEARTBEAT_SECONDS)
        resume = partial(self._pauses.probe_due, self._judge)
        chores = [
            *(Chore(name, lane.round, every=0) for name, lane in self._lanes),
            Chore("judge_without_model", self._judge_without_models, every=IDLE_SECONDS),
            Chore("judge_resume", resume, every=IDLE_SECONDS, patience=LONG_PATIENCE_SECONDS),
        ]
        beating = asyncio.create_task(run_chores([heartbeat], self._pulse.clock))
        try:
            await run_chores(chores, self._pulse.clock)
        finally:
            seconds = self._settings.drain_seconds * _DRAIN_SHARE
            await asyncio.gather(*(lane.drain(seconds) for _, lane in self._lanes))
            beating.cancel()
            # Without Postgres the leases run out, and another process takes them over.
            with suppress(*Transient):
                for _, lane in self._lanes:
                    await lane.store_ended()
                await self._model_free.store(self._batch)
            await asyncio.wait([beating])

    async def _judge_without_models(self) -> bool:
        self._batch = self._batch or await self._model_free.take(_MODEL_FREE_BATCH, ())
        for job in self._batch:
            if not job.finished:
                await self._model_free.perform(job)
                # Long texts must not hold up the heartbeat.
                await asyncio.sleep(0)
        await self._model_free.store(self._batch)
        stored, self._batch = self._batch, []
        return bool(stored) and stored[0].row["was_full"]

    async def _beat(self) -> None:
        self._pulse()
        # A pause that lasts shows on /readyz.
        (PROGRESS.expect if self._pauses.reasons else PROGRESS.made)("judge_model")
        async with self._database.transaction() as db:
            revision = await read_revision(db)
            if revision != self._revision:
                self._revision = revision
                self._pauses.clear()
            for _, lane in self._lanes:
                await lane.renew(db)
            await leases.renew(db, "judgments", [job.row for job in self._batch])
