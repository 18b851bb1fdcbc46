"""Tells Postgres which of this process's tasks are stalled, and how a judge's models are doing."""

import asyncio
from contextlib import suppress
from uuid import uuid4

import psycopg

from ..schemas.durations import MINUTE
from ..sinks.database import Database
from ..sinks.judgments.leases import HEARTBEAT_SECONDS, LEASE_SECONDS
from ..sinks.processes import describe_process
from ..telemetry.progress import PROGRESS, Stall, kind_of
from .loops import Chore, Pulse

# Longer than Kubernetes waits to start a process that keeps exiting.
_EXIT_VALID_SECONDS = 10 * MINUTE


class Reporter:
    """It needs a connection that the stalled tasks cannot take."""

    def __init__(self, database: Database, role: str, pulse: Pulse | None = None) -> None:
        self._database, self._role, self._pulse, self._id = database, role, pulse, uuid4()
        self._has_news = False

    async def run(self, ends_on: tuple[type[Exception], ...] = ()) -> None:
        try:
            await Chore("postgres", self._report, every=HEARTBEAT_SECONDS, ends_on=ends_on).run()
        finally:
            if self._has_news:
                await self._last_report([])

    async def report_exit(self, error: Exception) -> None:
        await self._last_report([Stall("exit", "", kind_of(error))])

    async def _report(self) -> None:
        # An empty transaction still finds out whether the schema is this release's.
        async with self._database.transaction() as db:
            # This loop's own stall is over, if it got here.
            stalls = [each for each in PROGRESS.stalls() if each.task != "postgres"]
            models = self._pulse and self._pulse.models()
            self._has_news |= bool(stalls or models)
            if self._has_news:
                await describe_process(db, self._id, self._role, stalls, models, LEASE_SECONDS)
        self._has_news = bool(stalls or models)

    async def _last_report(self, stalls: list[Stall]) -> None:
        with suppress(psycopg.Error, TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS), self._database.transaction() as db:
                await describe_process(db, self._id, self._role, stalls, None, _EXIT_VALID_SECONDS)
