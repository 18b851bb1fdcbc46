"""A role's second process, which starts and ends with the first and reports through it."""

import asyncio
import logging
import multiprocessing
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Self

import uvloop

from ..schemas.settings import Settings
from ..sinks.database import Database, open_database
from ..sinks.schema import on_own_schema
from ..telemetry import merging
from ..telemetry.progress import PROGRESS
from .loops import Chore, Pulse
from .roles import exit_within

Work = Callable[[Database, Settings], Awaitable[None]]

_REPORT_SECONDS = 1


class Companion:
    """Forks, so that the child shares what is imported. Enter it before any thread is started.

    One pipe joins the two. The child begins at the parent's word, sends its metrics and stalled
    tasks each second, and stops when the pipe closes, as it does however the parent ends.
    """

    def __init__(self, name: str, work: Work, settings: Settings) -> None:
        self._name, self._work, self._settings = name, work, settings

    def __enter__(self) -> Self:
        self._pipe, far_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=self._be_the_child, args=[far_end], name=self._name
        )
        self._process.start()
        far_end.close()
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        self._process.join(self._settings.drain_seconds)
        self._process.kill()

    async def follow(self, pulse: Pulse) -> None:
        """Raises ChildProcessError if the child ends. If it is cancelled, the child stops."""

        async def listen() -> None:
            PROGRESS.expect(self._name)
            while self._pipe.poll():
                samples, stalls = self._pipe.recv()
                merging.adopt(samples)
                PROGRESS.adopt(stalls)
                PROGRESS.made(self._name)
                pulse.note_companion()

        pulse.note_companion()
        try:
            self._pipe.send("begin")
            chore = Chore(self._name, listen, every=_REPORT_SECONDS / 4, ends_on=(Exception,))
            await chore.run(pulse.clock)
        except (EOFError, OSError):
            raise ChildProcessError(f"the {self._name} process has ended") from None
        finally:
            self._pipe.close()

    def _be_the_child(self, pipe: Connection) -> None:
        self._pipe.close()
        # A signal to the whole group must not look like a crash to the parent.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        try:
            with suppress(EOFError, asyncio.CancelledError):
                pipe.recv()
                uvloop.run(self._work_and_report(pipe))
        except Exception:
            logging.exception("crashed")
            sys.exit(1)

    async def _work_and_report(self, pipe: Connection) -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def stop_with_the_parent() -> None:
            pipe.poll(None)
            exit_within(self._settings.drain_seconds)
            loop.call_soon_threadsafe(task.cancel)

        async def report() -> None:
            # In a thread, since the pipe fills up while the parent is frozen.
            with suppress(OSError):
                await asyncio.to_thread(pipe.send, (merging.samples(), PROGRESS.stalls()))

        threading.Thread(target=stop_with_the_parent, daemon=True).start()
        async with open_database(self._settings) as database, asyncio.TaskGroup() as tasks:
            tasks.create_task(Chore(self._name, report, every=_REPORT_SECONDS).run())
            await self._work(on_own_schema(database), self._settings)
