"""Child processes that cannot outlive this one."""

import os
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ..schemas.errors import Refusal
from .disk import is_full, read_end

START_SECONDS = 180
# How often a process that should be running is looked at.
WATCH_SECONDS = 1

# Leads the child's process group, and signals that group when its input closes. The kernel closes
# it however we die, kill -9 included, and unlike PR_SET_PDEATHSIG this is not tied to a thread.
_GUARD = 'trap "" QUIT; read _; kill -s "$0" 0'


class StartFailed(Refusal):
    """A local service or role did not come up."""


class Service(ABC):
    """It runs for as long as a `with` block does."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Child:
    """A running command, with its output appended to `log`. `options` are Popen's.

    It has a process group of its own, so Ctrl-C reaches only us and we choose the order to stop in.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        *,
        kill_signal: signal.Signals = signal.SIGKILL,
        **options: Any,
    ) -> None:
        self.name = name
        self.log = log
        self._kill_signal = kill_signal
        self._killing = threading.Lock()
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, kill_signal.name.removeprefix("SIG")],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            with log.open("ab") as output:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    process_group=self._guard.pid,
                    **options,
                )
        except OSError as error:
            self._guard.communicate()
            raise StartFailed(f"{name} did not start: {error}") from None

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def wait_until(self, ready: Callable[[], bool], seconds: float = START_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running:
                raise self._failure("exited")
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready in {seconds:g} s")
            time.sleep(0.1)

    def finish(self) -> None:
        """Waits for a command that is meant to end, and to succeed."""
        try:
            if self._process.wait() != 0:
                raise self._failure("failed")
        finally:
            self.kill()

    def send(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def stop(self, number: signal.Signals = signal.SIGTERM, seconds: float = 30) -> None:
        self.send(number)
        self.await_exit(seconds)

    def await_exit(self, seconds: float = 30) -> None:
        """Gives it time to end, then kills it."""
        try:
            self.send(signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
        finally:
            self.kill()

    def kill(self) -> None:
        with self._killing:
            if self._guard.returncode is None:  # until it is reaped, no other group has its id
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._guard.pid, self._kill_signal)
                    os.killpg(self._guard.pid, signal.SIGCONT)
                self._guard.kill()
                self._guard.communicate()
        self._process.wait()

    def _failure(self, what: str) -> StartFailed:
        if is_full(self.log.parent):
            # The log may lack even that, or end with what the service did next.
            return StartFailed(
                f"{self.name} {what}: the disk is full, with no space left for {self.log.parent}."
                " Make room, and start again"
            )
        lines = read_end(self.log, 20_000).decode(errors="replace").splitlines()
        # Indented lines are the frames of a stack trace.
        last = next((line for line in reversed(lines) if line[:1].strip()), "no output")
        return StartFailed(f"{self.name} {what}: {last[:500]} (see {self.log})")
