"""Other packages' evaluators. Each runs in processes of its own, where it can harm no other."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from importlib.metadata import entry_points

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_json

from ...schemas.characters import clean_text
from ...schemas.config.evaluators import EvaluatorPin
from ...schemas.errors import Refusal
from ...schemas.metrics import PLUGIN
from ...schemas.results.judgments import Judgment, Sample
from ...schemas.settings import ENV_PREFIX
from .base import Evaluator, Means

GROUP = "splitjudge.evaluators"
HOSTS_PER_PLUGIN = 4

_START_SECONDS = 120
# Ours, and those in which our clients of Postgres, OpenAI and Amazon MSK find their credentials.
_WITHHELD = re.compile(
    rf"{ENV_PREFIX}|PG|OPENAI_\w*(KEY|HEADERS)$|AWS_\w*(KEY|TOKEN|CREDENTIALS)", re.IGNORECASE
)
_JUDGMENT = TypeAdapter(Judgment)


class Description(BaseModel):
    """A host's first line."""

    version: str = ""
    scale: tuple[float, float] = (0, 1)
    needs_model: bool = False
    of_conversations: bool = False
    fault: str | None = None


_descriptions: dict[str, Description] = {}


def installed_plugins() -> list[str]:
    """It imports none of them."""
    return sorted(PLUGIN + name for name in entry_points(group=GROUP).names)


def describe(name: str) -> Description:
    """Starts the plug-in, the first time that it is asked for. That can take seconds."""
    if name in _descriptions:
        return _descriptions[name]
    if name not in installed_plugins():
        return Description(fault=f"no installed package offers {name}")
    command, environment = _host_command(name, _START_SECONDS)
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as host:
        assert host.stdout
        found = _read_description(name, host.stdout.readline())
    if not found.fault:
        _descriptions[name] = found
    return found


def pin_plugin(name: str) -> EvaluatorPin:
    found = describe(name)
    if found.fault:
        raise Refusal(found.fault)
    return EvaluatorPin(**found.model_dump(exclude={"fault"}))


class Plugin(Evaluator):
    """Stands for a plug-in. Its host, which has the plug-in itself, says what a sample lacks."""

    needs = ()
    reads_context = True

    def __init__(self, name: str, pin: EvaluatorPin | None) -> None:
        self.name, self._pin = name, pin
        self.scale = pin.scale if pin else self.scale
        self.of_conversations = bool(pin and pin.of_conversations)

    async def judge(self, sample: Sample, means: Means | None) -> Judgment:
        assert means
        return await means.hosts.judge(self.name, self._pin, sample)


class _Host:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self.description = Description()

    async def read(self) -> bytes:
        assert self._process.stdout
        return await self._process.stdout.readline()

    async def judge(self, sample: Sample) -> Judgment:
        assert self._process.stdin
        self._process.stdin.write(to_json(sample.rewritten(clean_text)) + b"\n")
        if not (line := await self.read()):
            raise EOFError
        return _JUDGMENT.validate_json(line)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    async def stop(self) -> None:
        # The group holds whatever the plug-in has started.
        with suppress(ProcessLookupError):
            if self.is_alive:
                os.killpg(self._process.pid, signal.SIGKILL)
        await self._process.wait()


class Hosts:
    """The plug-ins' processes: started as they are needed, and replaced if they hang or die."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._idle: defaultdict[str, list[_Host]] = defaultdict(list)
        self._places = defaultdict(lambda: asyncio.Semaphore(HOSTS_PER_PLUGIN))

    async def judge(self, name: str, pin: EvaluatorPin | None, sample: Sample) -> Judgment:
        async with self._places[name]:
            idle = self._idle[name] = [each for each in self._idle[name] if each.is_alive]
            if not idle and name not in installed_plugins():
                return Judgment("skipped", describe(name).fault or "")
            host = idle.pop() if idle else await self._start(name)
            try:
                judgment = await self._ask(host, name, pin, sample)
            except BaseException as error:
                await host.stop()
                if isinstance(error, TimeoutError):
                    return Judgment("failed", f"it gave no score in {self._seconds:g} s")
                if isinstance(error, EOFError):
                    return Judgment("failed", "its process died")
                raise
            if host.description.fault:
                await host.stop()
            else:
                self._idle[name].append(host)
            return judgment

    async def close(self) -> None:
        await asyncio.gather(*(host.stop() for idle in self._idle.values() for host in idle))
        self._idle.clear()

    async def _start(self, name: str) -> _Host:
        command, environment = _host_command(name, self._seconds)
        pipe = asyncio.subprocess.PIPE
        return _Host(
            await asyncio.create_subprocess_exec(
                *command, env=environment, stdin=pipe, stdout=pipe, start_new_session=True
            )
        )

    async def _ask(
        self, host: _Host, name: str, pin: EvaluatorPin | None, sample: Sample
    ) -> Judgment:
        if not host.description.version:
            host.description = _read_description(name, await host.read())
        if fault := host.description.fault:
            return Judgment("skipped", fault)
        if pin and pin.version != (version := host.description.version):
            return Judgment(
                "skipped", f"version {pin.version} is pinned, but {version} is installed"
            )
        async with asyncio.timeout(self._seconds):
            return await host.judge(sample)


def _host_command(name: str, seconds: float) -> tuple[list[str], dict[str, str]]:
    """A host finds the same packages as this process, and none of its settings or secrets."""
    limits = str(_START_SECONDS), str(seconds)
    command = [sys.executable, "-P", "-m", f"{__package__}.host", name, *limits]
    inherited = {key: each for key, each in os.environ.items() if not _WITHHELD.match(key)}
    return command, inherited | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def _read_description(name: str, line: bytes) -> Description:
    if not line:
        return Description(fault=f"{name} died or hung as it started")
    return Description.model_validate_json(line)
