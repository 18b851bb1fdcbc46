"""Tells Postgres which of this process's tasks are stalled, for `doctor` to read."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

import psycopg

from ..sinks.database import Database
from ..sinks.stalls import replace_stalls
from ..telemetry.progress import PROGRESS, Stall, kind_of
from .loops import Chore

_EVERY_SECONDS = 2
_VALID_FOR = timedelta(seconds=15)
# Longer than Kubernetes waits to start a process that keeps exiting.
_EXIT_VALID_FOR = timedelta(minutes=10)


class Reporter:
    """It needs a connection that the stalled tasks cannot take."""

    def __init__(self, database: Database, role: str) -> None:
        self._database, self._role, self._id = database, role, uuid4()
        self._reported: list[Stall] = []

    async def run(self, ends_on: tuple[type[Exception], ...] = ()) -> None:
        await Chore("postgres", self._report, every=_EVERY_SECONDS, ends_on=ends_on).run()

    async def report_exit(self, error: Exception) -> None:
        stalls = [Stall("exit", "", kind_of(error))]
        with suppress(psycopg.Error, TimeoutError):
            async with asyncio.timeout(_EVERY_SECONDS), self._database.transaction() as db:
                await replace_stalls(db, self._id, self._role, stalls, _EXIT_VALID_FOR)

    async def _report(self) -> None:
        # An empty transaction still finds out whether the schema is this release's.
        async with self._database.transaction() as db:
            # This loop's own stall is over, if it got here.
            stalls = [each for each in PROGRESS.stalls() if each.task != "postgres"]
            if stalls or self._reported:
                await replace_stalls(db, self._id, self._role, stalls, _VALID_FOR)
        self._reported = stalls
