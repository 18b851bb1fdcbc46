"""The roles as subprocesses, started again when they exit, as Kubernetes would."""

import os
import signal
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from .ports import LOOPBACK, free_port
from .processes import WATCH_SECONDS, Child, Service

ROLES = ("worker", "judge", "serve")


def migrate(variables: Mapping[str, str], log: Path) -> None:
    _run(["migrate"], variables, log).finish()


class Role(Service):
    """One process of a role. `variables` are added to this process's environment.

    Once it has been ready, it is started again whenever it exits, unless `restart` is false.
    """

    def __init__(
        self,
        name: str,
        variables: Mapping[str, str],
        log: Path,
        *,
        port: int | None = None,
        restart: bool = True,
    ) -> None:
        self.name = name
        self.log = log
        self.port = port or free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.restarts = 0
        self.process: Child | None = None
        self._variables = variables
        self._restart = restart
        self._stopping = threading.Event()
        self._supervisor: threading.Thread | None = None

    def start(self) -> None:
        start_all([self])

    def stop(self) -> None:
        stop_all([self])

    def kill(self) -> None:
        """kill -9, for good. After `process.kill()` instead, it comes back by itself."""
        self._end_supervision()
        if self.process:
            self.process.kill()

    def is_ready(self) -> bool:
        try:
            with closing(HTTPConnection(LOOPBACK, self.port, timeout=5)) as connection:
                connection.request("GET", "/readyz")
                return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False

    def launch(self) -> Child:
        """Only starts the process: it neither waits for it nor restarts it."""
        self.process = _run([self.name, "--port", str(self.port)], self._variables, self.log)
        return self.process

    def _begin_supervision(self) -> None:
        if self._restart:
            self._stopping.clear()
            self._supervisor = threading.Thread(target=self._supervise, daemon=True)
            self._supervisor.start()

    def _supervise(self) -> None:
        while not self._stopping.wait(WATCH_SECONDS):
            if self.process and not self.process.running:
                self.process.kill()  # whatever it left behind
                self.launch()
                self.restarts += 1

    def _end_supervision(self) -> None:
        self._stopping.set()
        if self._supervisor:
            self._supervisor.join()


def start_all(roles: Iterable[Role]) -> None:
    """Starts the roles side by side. If one does not get ready, none is left running."""
    roles = list(roles)
    try:
        for role, process in [(role, role.launch()) for role in roles]:
            process.wait_until(role.is_ready)
            role._begin_supervision()
    except BaseException:
        for role in roles:
            role.kill()
        raise


def stop_all(roles: Iterable[Role]) -> None:
    """Lets the roles drain side by side."""
    roles = list(roles)
    for role in roles:
        role._end_supervision()
    processes = [role.process for role in roles if role.process]
    try:
        for process in processes:
            process.send(signal.SIGTERM)
        for process in processes:
            process.await_exit()
    finally:
        for process in processes:
            process.kill()


def _run(arguments: list[str], variables: Mapping[str, str], log: Path) -> Child:
    # PYTHONSAFEPATH keeps the modules of the user's working directory from hiding ours.
    environment = {**os.environ, "PYTHONSAFEPATH": "1", **variables}
    command = [sys.executable, "-m", "splitjudge.cli", *arguments]
    return Child(f"splitjudge {arguments[0]}", command, log, env=environment)
