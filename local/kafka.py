"""Apache Kafka on loopback, without Docker."""

import base64
import os
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from ..schemas.topics import TOPICS
from .files import private_folder, write_private
from .jars import java, kafka_jars
from .ports import LOOPBACK, is_listening, remembered_port
from .processes import Child, Service

_LOGGING = Path(__file__).with_name("log4j2.properties")
_LISTENERS = ("CLIENT", "INTERNAL", "CONTROLLER")
_USER = "splitjudge"


class Broker:
    """One node, both broker and controller. It starts again on the same ports and data."""

    def __init__(self, number: int, directory: Path, heap_mb: int) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.number = number
        self.directory = directory
        self.ports = {
            listener: remembered_port(directory / f"{listener.lower()}.port")
            for listener in _LISTENERS
        }
        self.address = f"{LOOPBACK}:{self.ports['CLIENT']}"
        self.process: Child | None = None
        self._heap_mb = heap_mb
        self._file = directory / "server.properties"

    def configure(
        self, shared: Mapping[str, object], cluster_id: str, format_options: Sequence[str]
    ) -> None:
        data = self.directory / "data"
        listeners = ",".join(f"{name}://{LOOPBACK}:{port}" for name, port in self.ports.items())
        own = {"node.id": self.number, "log.dirs": "data", "listeners": listeners}
        write_private(self._file, "".join(f"{k}={v}\n" for k, v in {**own, **shared}.items()))
        if not (data / "meta.properties").exists():
            self._java(
                *("kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}"),
                *("--config", self._file.name, *format_options),
            ).finish()

    def launch(self) -> Child:
        self.process = self._java("kafka.Kafka", self._file.name)
        return self.process

    def is_ready(self) -> bool:
        # A broker opens this port last, once the controller has let it in.
        return is_listening(self.ports["CLIENT"])

    def start(self) -> None:
        self.launch().wait_until(self.is_ready)

    def stop(self, seconds: float = 30) -> None:
        if self.process:
            self.process.stop(seconds=seconds)

    def kill(self) -> None:
        if self.process:
            self.process.kill()

    def _java(self, *arguments: str) -> Child:
        command = [
            java(),
            f"-Xmx{self._heap_mb}m",
            "-XX:+UseSerialGC",
            # The optimising compiler doubles the cost of a start, and a broker mostly copies.
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-XX:+ExitOnOutOfMemoryError",
            f"-Dlog4j2.configurationFile={_LOGGING.as_uri()}",
            *arguments,
        ]
        environment = {**os.environ, "CLASSPATH": os.pathsep.join(map(str, kafka_jars()))}
        log = self.directory / "kafka.log"
        return Child("Kafka", command, log, cwd=self.directory, env=environment)


class Kafka(Service):
    """A cluster with its data in `directory`. After `stop` or `kill`, `start` brings it back.

    With a `password`, every listener asks for it. `properties` override the brokers' own. Clients
    use the listener CLIENT. `format_options` go to Kafka's storage tool, such as `--add-scram`.
    """

    durable = True

    def __init__(
        self,
        directory: Path,
        *,
        brokers: int = 1,
        heap_mb: int = 512,
        password: str | None = None,
        properties: Mapping[str, object] | None = None,
        format_options: Sequence[str] = (),
    ) -> None:
        self._directory = private_folder(directory).resolve()
        self._password = password
        self.brokers = [
            Broker(number, self._directory / f"broker-{number}", heap_mb)
            for number in range(1, brokers + 1)
        ]
        self.address = ",".join(broker.address for broker in self.brokers)
        self._properties = {**self._defaults(), **(properties or {})}
        self._format_options = format_options

    @property
    def login(self) -> dict[str, str]:
        """The settings that a client needs besides the address."""
        if self._password is None:
            return {"KAFKA_SECURITY_PROTOCOL": "PLAINTEXT"}
        return {
            "KAFKA_SECURITY_PROTOCOL": "SASL_PLAINTEXT",
            "KAFKA_SASL_MECHANISM": "PLAIN",
            "KAFKA_USERNAME": _USER,
            "KAFKA_PASSWORD": self._password,
        }

    def start(self) -> None:
        try:
            for broker in self.brokers:
                broker.configure(self._properties, self._cluster_id(), self._format_options)
            # None is ready until most of them have voted, so all are launched before any wait.
            for broker, process in [(broker, broker.launch()) for broker in self.brokers]:
                process.wait_until(broker.is_ready)
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        # The last nodes of a cluster have no quorum left to take their leave of.
        majority = len(self.brokers) // 2 + 1
        for left, broker in reversed(list(enumerate(self.brokers, start=1))):
            broker.stop(seconds=30 if left >= majority else 0)

    def kill(self) -> None:
        for broker in self.brokers:
            broker.kill()

    def _cluster_id(self) -> str:
        memo = self._directory / "cluster-id"
        if not memo.exists():
            write_private(memo, base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("="))
        return memo.read_text()

    def _defaults(self) -> dict[str, object]:
        copies = min(len(self.brokers), 3)
        in_sync = copies // 2 + 1
        protocol = self.login["KAFKA_SECURITY_PROTOCOL"]
        return {
            "process.roles": "broker,controller",
            "controller.quorum.voters": ",".join(
                f"{broker.number}@{LOOPBACK}:{broker.ports['CONTROLLER']}"
                for broker in self.brokers
            ),
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "INTERNAL",
            "listener.security.protocol.map": ",".join(f"{name}:{protocol}" for name in _LISTENERS),
            **(_asking_for(self._password) if self._password else {}),
            "auto.create.topics.enable": "false",
            "default.replication.factor": copies,
            "min.insync.replicas": in_sync,
            "offsets.topic.replication.factor": copies,
            "offsets.topic.num.partitions": 3,
            "transaction.state.log.replication.factor": copies,
            "transaction.state.log.min.isr": in_sync,
            "transaction.state.log.num.partitions": 3,
            "group.initial.rebalance.delay.ms": 0,
            # The default of 128 MB would be a quarter of the heap.
            "log.cleaner.dedupe.buffer.size": 16 * 2**20,
        }


def _asking_for(password: str) -> dict[str, str]:
    module = (
        "org.apache.kafka.common.security.plain.PlainLoginModule required"
        f' username="{_USER}" password="{password}" user_{_USER}="{password}";'
    )
    return {
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "sasl.mechanism.controller.protocol": "PLAIN",
        **{f"listener.name.{name.lower()}.plain.sasl.jaas.config": module for name in _LISTENERS},
    }


class InMemoryKafka(Service):
    """librdkafka's test cluster, inside this process: Kafka's protocol, but nothing is durable.

    It keeps about 5 MB a partition, does not compact, and creates a topic when it is first used.
    """

    durable = False
    login: ClassVar = {"KAFKA_SECURITY_PROTOCOL": "PLAINTEXT"}
    NOTICE = (
        "Kafka is librdkafka's in-memory cluster, not Apache Kafka: nothing in it is durable,"
        " and it can ask for no password."
    )
    # What the roles need in order to run on it. It gives every topic four partitions.
    VARIABLES: ClassVar = {"SPLITJUDGE_KAFKA_MANAGE_TOPICS": "false", "SPLITJUDGE_PARTITIONS": "4"}

    def __init__(self) -> None:
        self.address = ""

    def start(self) -> None:
        from confluent_kafka import Producer

        self._host = Producer({"test.mock.num.brokers": 1, "log_level": 3})
        [broker] = self._host.list_topics(timeout=30).brokers.values()
        self.address = f"{broker.host}:{broker.port}"

    def create_topics(self, prefix: str) -> None:
        for topic in TOPICS:
            self._host.list_topics(topic.under(prefix), timeout=30)

    def stop(self) -> None:
        del self._host
