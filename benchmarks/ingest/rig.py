"""One Kafka and one Postgres, fresh topics and tables for each measurement, and a stopwatch."""

import asyncio
import os
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg
from confluent_kafka.admin import AdminClient

from splitjudge.control.admin.installation import migrate
from splitjudge.local.roles import Role
from splitjudge.schemas.settings import Settings

from ..watching import Watcher
from .traffic import CONFIG


@dataclass(frozen=True)
class Rate:
    per_second: float
    # CPU microseconds for each event.
    own: float
    postgres: float
    kafka: float


class Rig(Watcher):
    """splitjudge's topics and tables, with its server up and an experiment running."""

    def __init__(self, stack, cleanup):
        self.stack, self._cleanup = stack, cleanup
        name = f"bench-{uuid.uuid4().hex[:8]}"
        ours = {"topic_prefix": name, "consumer_group": name, "database_url": self.new_database()}
        super().__init__(stack.variables | {f"SPLITJUDGE_{k.upper()}": v for k, v in ours.items()})
        asyncio.run(migrate(Settings(kafka_brokers=stack.kafka.address, **ours)))
        cleanup.callback(self._drop_topics)
        self.serve = self.start("serve")
        headers = {"Authorization": f"Bearer {stack.admin_key}"}
        self.api = cleanup.enter_context(
            httpx.Client(base_url=f"{self.serve.url}/api/eval", headers=headers, timeout=60)
        )
        self.api.post("/config", json=CONFIG).raise_for_status()

    def role(self, name):
        role = Role(name, self.variables, self.stack.directory / "logs" / f"{name}.log")
        self._cleanup.callback(role.kill)
        return role

    def start(self, name):
        (role := self.role(name)).start()
        return role

    def new_database(self):
        name = f"bench_{uuid.uuid4().hex[:8]}"
        self._administer(f"CREATE DATABASE {name}")
        self._cleanup.callback(self._administer, f"DROP DATABASE {name} WITH (FORCE)")
        return urlsplit(self.stack.postgres.url)._replace(path=name).geturl()

    def checkpoint(self):
        """So that no measurement pays for writing out the one before."""
        self._administer("CHECKPOINT")

    def time(self, processes, stored, is_done, seconds=3600):
        """From the first stored event until `is_done`, so that no contender's start-up counts."""
        before = stored()
        while (first := stored()) == before:
            assert all(each.running for each in processes), f"see {processes[0].log}"
            time.sleep(0.01)
        groups = processes, [self.stack.postgres.process], [self.stack.kafka.brokers[0].process]
        began, cpu_before = time.monotonic(), list(map(cpu_seconds, groups))
        while not is_done() and time.monotonic() < began + seconds:
            assert all(each.running for each in processes), f"see {processes[0].log}"
            time.sleep(0.05)
        took, cpu = time.monotonic() - began, list(map(cpu_seconds, groups))
        events = stored() - first
        spent = (1e6 * (end - start) / events for start, end in zip(cpu_before, cpu, strict=True))
        return Rate(events / took, *spent)

    def time_worker(self, worker):
        """Until every record is stored and joined, and its scores are on their topic."""
        ends = self.end_offsets()
        with self.connect() as db:

            def stored():
                return int(value(db, "SELECT coalesce(sum(next_offset), 0) FROM offsets"))

            def is_done():
                queued = "SELECT EXISTS (SELECT FROM outbox UNION ALL SELECT FROM rechecks)"
                return stored() == sum(ends.values()) and not value(db, queued)

            self.checkpoint()
            return self.time([worker.launch()], stored, is_done)

    def connect(self, url=None):
        return psycopg.connect(url or self.variables["SPLITJUDGE_DATABASE_URL"], autocommit=True)

    def _administer(self, statement):
        with self.connect(self.stack.postgres.url) as db:
            db.execute(statement)

    def _drop_topics(self):
        admin = AdminClient(self.kafka)
        ours = [name for name in admin.list_topics().topics if name.startswith(self.topic(""))]
        for deletion in admin.delete_topics(ours).values():
            deletion.result()


class ReleasedRig(Rig):
    """The release's roles, on tables that the release has made."""

    def __init__(self, stack, cleanup, release):
        self._release = release
        super().__init__(stack, cleanup)

    def start(self, name):
        if name == "serve":
            self.variables |= self._release.variables
            self.variables["SPLITJUDGE_DATABASE_URL"] = self.new_database()
            migrate = [sys.executable, "-m", "splitjudge.cli", "migrate"]
            subprocess.run(
                migrate, env=os.environ | self.variables, check=True, capture_output=True
            )
        return super().start(name)


@contextmanager
def new_rig(stack):
    with ExitStack() as cleanup:
        yield Rig(stack, cleanup)


def value(db, query, *parameters):
    return db.execute(query, parameters or None).fetchone()[0]


def cpu_seconds(children):
    """Of these processes and their descendants, also those that have ended."""
    total = 0
    for child in children:
        parent = psutil.Process(child.pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def megabytes(child):
    """With its descendants, whose pages count only where they are not shared."""
    parent = psutil.Process(child.pid)
    own = sum(each.memory_full_info().uss for each in parent.children(recursive=True))
    return (parent.memory_info().rss + own) / 1e6
