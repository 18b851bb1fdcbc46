"""Everything on one machine: Kafka, Postgres and the roles, with their data in one directory."""

import errno
import fcntl
import shlex
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import httpx

from ..schemas.durations import MINUTE
from ..schemas.errors import Conflict, Refusal
from ..schemas.settings import ENV_PREFIX, load_settings
from .disk import trim
from .files import private_folder, remembered_secret, write_private
from .jars import kafka_jars
from .kafka import InMemoryKafka, Kafka
from .ports import LOOPBACK, is_free, remembered_port
from .postgres import Postgres
from .processes import WATCH_SECONDS
from .roles import ROLES, Role, migrate, start_all, stop_all


@dataclass(frozen=True)
class Stack:
    directory: Path
    variables: dict[str, str]
    kafka: Kafka | InMemoryKafka
    postgres: Postgres
    roles: dict[str, Role]

    @property
    def url(self) -> str:
        return self.variables[f"{ENV_PREFIX}URL"]

    @property
    def admin_key(self) -> str:
        return self.variables[f"{ENV_PREFIX}ADMIN_KEY"]

    @property
    def sign_in_link(self) -> str:
        return f"{self.url}/login#key={self.admin_key}"

    def open_api(self) -> httpx.Client:
        """As its admin. An answer that is no success raises."""
        return httpx.Client(
            base_url=f"{self.url}/api/eval",
            headers={"Authorization": f"Bearer {self.admin_key}"},
            timeout=MINUTE,
            trust_env=False,
            event_hooks={"response": [httpx.Response.raise_for_status]},
        )

    def keep_running(self) -> NoReturn:
        """Blocks until interrupted, keeps the logs short, and starts a service again if it dies."""
        brokers = self.kafka.brokers if isinstance(self.kafka, Kafka) else []
        services = (self.postgres, *brokers)
        while True:
            time.sleep(WATCH_SECONDS)
            for each in (*services, *self.roles.values()):
                if each.process:
                    trim(each.process.log)
            for service in services:
                if service.process and not service.process.running:
                    service.kill()
                    service.start()


@contextmanager
def local_stack(
    directory: Path,
    *,
    port: int | None = None,
    roles: Sequence[str] = ROLES,
    in_memory: bool = False,
    brokers: int = 1,
    heap_mb: int = 512,
    open_kafka: bool = False,
    variables: Mapping[str, str] | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Iterator[Stack]:
    """Starts and migrates the services, starts `roles`, and stops them all at the end.

    `port` is the server's, by default any free one. `variables` are further SPLITJUDGE_* settings.
    `open_kafka` asks for no password, which suits only made-up traffic.
    `directory/env` exists while the stack is ready. JarsUnavailable comes before anything starts.
    """
    directory = directory.resolve()
    kept = _own_choices()
    with _naming_a_full_disk(directory), ExitStack() as cleanup:
        cleanup.enter_context(_exclusive(directory))
        env_file = directory / "env"
        _remove_env(env_file)
        port = port or remembered_port(directory / "serve.port")
        if "serve" in roles and not is_free(port):
            raise Conflict(f"port {port} is in use or not allowed; choose another with --port")
        if not in_memory:
            kafka_jars()

        progress("Starting Postgres")
        postgres = cleanup.enter_context(Postgres(directory / "postgres"))
        progress("Starting Kafka")
        if in_memory:
            kafka = InMemoryKafka()
        else:
            password = None if open_kafka else remembered_secret(directory / "kafka-password")
            kafka = Kafka(directory / "kafka", brokers=brokers, heap_mb=heap_mb, password=password)
        cleanup.enter_context(kafka)

        key = kept.get("ADMIN_KEY") or remembered_secret(directory / "admin-key")
        ours = kept | {
            "KAFKA_BROKERS": kafka.address,
            "DATABASE_URL": postgres.url,
            "ADMIN_KEY": key,
            "URL": f"http://{LOOPBACK}:{port}",
            "API_KEY": key,
            # These overrule what the user's shell may hold for another cluster.
            **kafka.login,
            "KAFKA_MANAGE_TOPICS": "true",
            "REPLICATION_FACTOR": str(min(brokers, 3)),
        }
        variables = {
            **{ENV_PREFIX + name: value for name, value in ours.items()},
            **(variables or {}),
            **(InMemoryKafka.VARIABLES if in_memory else {}),
        }

        logs = private_folder(directory / "logs")
        progress("Creating tables and topics")
        migrate(variables, logs / "migrate.log")
        if isinstance(kafka, InMemoryKafka):
            kafka.create_topics(variables.get(f"{ENV_PREFIX}TOPIC_PREFIX", "splitjudge"))

        running = {
            name: Role(
                name,
                variables,
                logs / f"{name}.log",
                port=port if name == "serve" else remembered_port(directory / f"{name}.port"),
            )
            for name in roles
        }
        if running:
            progress(f"Starting {', '.join(running)}")
        cleanup.callback(stop_all, running.values())
        start_all(running.values())

        cleanup.callback(_remove_env, env_file)
        write_private(env_file, env_lines(variables))
        yield Stack(directory, variables, kafka, postgres, running)


def env_lines(variables: Mapping[str, str]) -> str:
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables.items())


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C or SIGTERM unwinds the block, and the code after it carries on."""
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, signal.default_int_handler) for number in numbers]
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _own_choices() -> dict[str, str]:
    """The user's settings that every other role or client of this stack must share."""
    settings = load_settings()
    if settings.host not in (LOOPBACK, "localhost", "0.0.0.0"):
        raise Refusal(f"a local stack needs {ENV_PREFIX}HOST to be {LOOPBACK} or 0.0.0.0")
    shared = {"topic_prefix", "consumer_group", "partitions", "admin_key"}
    return {
        name.upper(): str(settings.need(name))
        for name in sorted(shared & settings.model_fields_set)
    }


def _remove_env(path: Path) -> None:
    """Removes the settings of a stack that has stopped, but never a file of the user's own."""
    if path.is_dir() or (path.exists() and not path.read_bytes().startswith(ENV_PREFIX.encode())):
        raise Conflict(f"{path} is not splitjudge's; choose another directory with --dir")
    path.unlink(missing_ok=True)


@contextmanager
def _naming_a_full_disk(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise Refusal(
            f"the disk is full, with no space left for {error.filename or directory}."
            " Make room, and start again"
        ) from None


@contextmanager
def _exclusive(directory: Path) -> Iterator[None]:
    try:
        if not directory.exists():
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            (directory / ".gitignore").write_text("*\n")
        lock = (directory / "lock").open("a")
    except OSError as error:
        raise Refusal(f"cannot keep data in {directory}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(f"another splitjudge stack is running in {directory}") from None
        yield
