"""Keeps slow calls in flight, while it leases further jobs and stores those that end."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from math import exp
from typing import Protocol

import structlog

from ...sinks.database import Connection
from ...sinks.judgments import leases
from ...telemetry.clock import Clock
from ...telemetry.progress import PROGRESS
from .jobs import Job

log = structlog.get_logger()

IDLE_SECONDS = 0.5


class Queue(Protocol):
    table: leases.Table

    async def take(self, most: int, held: Collection[int]) -> list[Job]:
        """Leases and prepares the next jobs, other than those with these ids."""
        ...

    async def perform(self, job: Job) -> None:
        """Sets `job.finished`, unless the job is to be handed back."""

    async def store(self, jobs: Collection[Job]) -> None:
        """Stores those that are finished, and hands back the others."""


class Lane:
    """At most `width` jobs are performed at once.

    While they end quickly, up to half as many again are leased ahead, so that no place waits for
    Postgres. That is also all that a crash can lose.
    """

    def __init__(self, queue: Queue, width: int, clock: Clock) -> None:
        self._queue, self._width, self._clock = queue, width, clock
        # Each from its lease until it is stored.
        self._held: dict[asyncio.Task[None], Job] = {}
        self._places, self._starting = asyncio.Semaphore(width), asyncio.Lock()
        self._waiting, self._is_draining = 0, False
        self._round_is_due = asyncio.Event()
        # About how many jobs have finished in the last IDLE_SECONDS, and when that was.
        self._pace, self._paced_at = 0.0, clock.monotonic()

    async def round(self) -> None:
        self._round_is_due.clear()
        await self.store_ended()
        if (free := self._width + self._ahead - len(self._held)) > 0:
            ids = [job.row["id"] for job in self._held.values()]
            await self._start(await self._queue.take(free, ids))
        with suppress(TimeoutError):
            async with asyncio.timeout(IDLE_SECONDS):
                await self._round_is_due.wait()

    async def store_ended(self) -> None:
        ended = {task: job for task, job in self._held.items() if task.done()}
        await self._queue.store(ended.values())
        for task in ended:
            del self._held[task]
        now = self._clock.monotonic()
        self._pace *= exp((self._paced_at - now) / IDLE_SECONDS)
        self._pace += sum(bool(job.finished) and not job.has_budget for job in ended.values())
        self._paced_at = now

    async def renew(self, db: Connection) -> None:
        await leases.renew(db, self._queue.table, [job.row for job in self._held.values()])

    async def drain(self, seconds: float) -> None:
        """Starts no further job, and breaks off those that take longer than this."""
        self._is_draining = True
        if self._held:
            await asyncio.wait(self._held, timeout=seconds)
            for task in self._held:
                task.cancel()
            # A request that is broken off notes itself, and is charged.
            await asyncio.wait(self._held)

    @property
    def _ahead(self) -> int:
        return int(min(self._pace, self._width) / 2)

    async def _start(self, jobs: list[Job]) -> None:
        # A budget knows only of what is stored, so no more than `width` may be unknown to it.
        room = self._width - sum(job.has_budget for job in self._held.values())
        too_many = []
        for job in jobs:
            room -= job.has_budget
            if job.has_budget and room < 0:
                too_many.append(job)
            else:
                self._held[asyncio.create_task(self._perform(job))] = job
        await self._queue.store(too_many)

    async def _perform(self, job: Job) -> None:
        if await self._take_a_place():
            try:
                # Started together, no request would leave until all were built, and the replies
                # would come back as one crowd.
                async with self._starting:
                    await asyncio.sleep(0)
                if not self._is_draining:
                    await self._queue.perform(job)
            except Exception as error:
                # It goes back to the queue, and may well fail there again.
                log.error("a judgment was handed back", exc_info=error)
                PROGRESS.failed("judge", error, job.row["evaluator"])
            finally:
                self._places.release()
        if self._waiting <= self._ahead / 2:
            self._round_is_due.set()

    async def _take_a_place(self) -> bool:
        """False if the calls have slowed down. Another judge may then be free for this job."""
        self._waiting += 1
        try:
            async with asyncio.timeout(leases.HEARTBEAT_SECONDS):
                return await self._places.acquire()
        except TimeoutError:
            return False
        finally:
            self._waiting -= 1
