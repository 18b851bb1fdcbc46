"""Runs the worker or the judge as a process: its probes, its metrics and its shutdown."""

import asyncio
import gc
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import structlog
import uvloop
from prometheus_client import CONTENT_TYPE_LATEST

from ..schemas.errors import Refusal
from ..schemas.settings import Settings
from ..sinks.database import Database, OtherSchema, open_database
from ..sinks.schema import on_own_schema, require_migrated
from ..telemetry.listeners import listen
from ..telemetry.merging import exposition
from ..telemetry.progress import PROGRESS
from .loops import Pulse
from .reporter import Reporter

log = structlog.get_logger()

Role = Callable[[Database, Settings, Pulse], Awaitable[None]]

_STALLED_SECONDS = 120
# At Python's 700, a judge spends a seventh of its time on scanning the calls in flight.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def run_role(name: str, role: Role, settings: Settings, port: int) -> None:
    """SIGTERM cancels the role, which may tidy up until the deadline."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    pulse = Pulse()
    _serve_probes(settings.host, port, pulse)
    uvloop.run(_run(name, role, settings, pulse))


async def _run(name: str, role: Role, settings: Settings, pulse: Pulse) -> None:
    task = asyncio.current_task()
    assert task

    def drain() -> None:
        if not task.cancelling():
            log.info("stopping")
            exit_within(settings.drain_seconds)
            task.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, drain)
    try:
        async with open_database(settings) as database:
            async with database.transaction() as db:
                await require_migrated(db)
            await _work(name, role, on_own_schema(database), settings, pulse)
    except asyncio.CancelledError:
        if not task.cancelling():
            raise


async def _work(
    name: str, role: Role, database: Database, settings: Settings, pulse: Pulse
) -> None:
    """Ends when the database is migrated, to leave its partitions and leases to the new release."""
    reporter = Reporter(database, name, pulse)
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(reporter.run(ends_on=(OtherSchema,)))
            await role(database.limited_to(settings.database_connections - 1), settings, pulse)
    except ExceptionGroup as errors:
        error = errors.exceptions[0]
        await reporter.report_exit(error)
        raise Refusal(str(error)) if isinstance(error, OtherSchema) else error from None


def exit_within(seconds: float) -> None:
    """Nothing is lost by a hard exit: what was not committed is done again."""
    deadline = threading.Timer(seconds, os._exit, [1])
    deadline.daemon = True
    deadline.start()


def _serve_probes(host: str, port: int, pulse: Pulse) -> None:
    class Probes(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            alive = pulse.age < _STALLED_SECONDS
            match self.path.partition("?")[0]:
                case "/metrics":
                    self._answer(200, exposition())
                case "/healthz":
                    self._answer(*((200, b"ok") if alive else (503, b"stalled")))
                case "/readyz":
                    if stalled := PROGRESS.stalled():
                        self._answer(503, f"stalled: {', '.join(stalled)}".encode())
                    else:
                        ready = alive and pulse.has_beaten
                        self._answer(*((200, b"ok") if ready else (503, b"not ready")))
                case _:
                    self._answer(404, b"not found")

        def _answer(self, status: int, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_LATEST)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer((host, port), Probes, bind_and_activate=False)
    server.socket.close()
    try:
        server.socket = listen(host, port)
    except OSError as error:
        raise Refusal(f"cannot listen on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
    pulse.port = server.socket.getsockname()[1]
