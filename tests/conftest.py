"""Real Kafka and Postgres for the tests, and a fresh database and topic prefix for each user."""

import os
import uuid
import warnings
from contextlib import ExitStack, contextmanager
from functools import cached_property
from urllib.parse import urlsplit

import psycopg
import pytest
from confluent_kafka.admin import AdminClient

from splitjudge.local.jars import JarsUnavailable
from splitjudge.local.kafka import InMemoryKafka, Kafka
from splitjudge.local.postgres import Postgres

pytest_plugins = ["tests.stack"]


def pytest_configure():
    # A developer's own settings would point the tests at their data.
    for name in list(os.environ):
        if name.upper().startswith("SPLITJUDGE_") and not name.startswith("SPLITJUDGE_TEST_"):
            del os.environ[name]


class Services:
    """Each service starts when it is first asked for, and runs until the session ends.

    SPLITJUDGE_TEST_KAFKA_BROKERS and SPLITJUDGE_TEST_DATABASE_URL name running ones instead, and
    SPLITJUDGE_TEST_CONTAINERS=1 asks for testcontainers.
    """

    def __init__(self, directory, cleanup):
        self._directory = directory
        self._cleanup = cleanup
        self._containers = os.environ.get("SPLITJUDGE_TEST_CONTAINERS") == "1"

    @cached_property
    def postgres_url(self):
        if url := os.environ.get("SPLITJUDGE_TEST_DATABASE_URL"):
            return url
        if self._containers:
            from testcontainers.postgres import PostgresContainer

            container = PostgresContainer("postgres:16", driver=None)
            container.with_command("-c max_connections=300")
            return self._cleanup.enter_context(container).get_connection_url()
        return self._throwaway(Postgres(self._directory / "postgres")).url

    @property
    def kafka_brokers(self):
        return self.in_memory.address if self.in_memory else self._kafka

    @property
    def durable(self):
        """False on the in-memory cluster, which proves nothing about faults."""
        return self.in_memory is None

    @property
    def in_memory(self):
        return self._kafka if isinstance(self._kafka, InMemoryKafka) else None

    @cached_property
    def _kafka(self):
        """A real broker's address, or else the in-memory cluster."""
        if brokers := os.environ.get("SPLITJUDGE_TEST_KAFKA_BROKERS"):
            return brokers
        if self._containers:
            from testcontainers.kafka import KafkaContainer

            container = KafkaContainer().with_kraft()
            return self._cleanup.enter_context(container).get_bootstrap_server()
        try:
            return self._throwaway(Kafka(self._directory / "kafka")).address
        except JarsUnavailable as error:
            if os.environ.get("CI"):
                raise
            warnings.warn(f"{error}. {InMemoryKafka.NOTICE}", stacklevel=1)
            return self._cleanup.enter_context(InMemoryKafka())

    def _throwaway(self, service):
        service.start()
        self._cleanup.callback(service.kill)
        return service


@pytest.fixture(scope="session")
def services(tmp_path_factory):
    with ExitStack() as cleanup:
        yield Services(tmp_path_factory.mktemp("services"), cleanup)


@pytest.fixture
def real_kafka(services):
    if not services.durable:
        pytest.skip("needs Apache Kafka, not the in-memory cluster")


@pytest.fixture(scope="session")
def new_environment(services):
    """`with new_environment() as variables`: settings for an empty database and unused topics.

    `new_environment(kafka=False)` leaves Kafka out, so that no broker is started for it.
    """

    @contextmanager
    def create(kafka=True):
        name = f"test_{uuid.uuid4().hex[:12]}"
        variables = {
            "SPLITJUDGE_TOPIC_PREFIX": name.replace("_", "-"),
            "SPLITJUDGE_CONSUMER_GROUP": name.replace("_", "-"),
            "SPLITJUDGE_PARTITIONS": "2",
        }
        with ExitStack() as cleanup:
            if kafka:
                variables["SPLITJUDGE_KAFKA_BROKERS"] = services.kafka_brokers
                if services.durable:
                    cleanup.callback(_drop_topics, services.kafka_brokers, name.replace("_", "-"))
                else:
                    variables |= InMemoryKafka.VARIABLES
                    services.in_memory.create_topics(variables["SPLITJUDGE_TOPIC_PREFIX"])
            server = services.postgres_url
            _execute(server, f"CREATE DATABASE {name}")
            cleanup.callback(_execute, server, f"DROP DATABASE {name} WITH (FORCE)")
            variables["SPLITJUDGE_DATABASE_URL"] = urlsplit(server)._replace(path=name).geturl()
            yield variables

    return create


@pytest.fixture
def environment(new_environment):
    with new_environment() as variables:
        yield variables


def _execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


def _drop_topics(brokers, prefix):
    admin = AdminClient({"bootstrap.servers": brokers, "log_level": 3})
    if topics := [name for name in admin.list_topics(timeout=60).topics if name.startswith(prefix)]:
        for deletion in admin.delete_topics(topics).values():
            deletion.result()
