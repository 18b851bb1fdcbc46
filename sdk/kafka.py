"""Sending straight to Kafka, from the sender's thread."""

import asyncio
import contextlib
import socket
from collections.abc import Sequence
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError

from ..schemas.connections import kafka_options, requests_of
from ..schemas.limits import ANSWER_SECONDS
from ..schemas.settings import Settings
from .encoder import Record
from .logs import log
from .server import Rejection, Unavailable

_TIMEOUTS_IN_A_BATCH = 3
# Each fails a whole batch, also for one record in it.
_NEVER_TAKEN = (MessageSizeTooLargeError, RecordListTooLargeError)


class _Loop(asyncio.SelectorEventLoop):
    # asyncio resolves names in a thread pool, which is already shut when we flush at exit.
    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        return socket.getaddrinfo(host, port, **options)


class Kafka:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._runner = asyncio.Runner(loop_factory=_Loop)
        self._producer: AIOKafkaProducer | None = None
        self._failing = False

    def send(self, records: Sequence[Record]) -> dict[int, Rejection]:
        """The rejected events, by their index. The others are on every in-sync replica."""
        seconds = _TIMEOUTS_IN_A_BATCH * self._settings.kafka_request_seconds
        try:
            rejected = self._runner.run(asyncio.wait_for(self._send(records), seconds))
        except Exception as error:
            if not self._failing:
                log.warning(
                    "Kafka is not available; check the SPLITJUDGE_KAFKA_* settings (%r)", error
                )
            self._failing = True
            self._disconnect()
            raise Unavailable from None
        self._failing = False
        return rejected

    def close(self) -> None:
        self._disconnect()
        self._runner.close()

    async def _send(self, records: Sequence[Record]) -> dict[int, Rejection]:
        if self._producer is None:
            # Read afresh, so that a renewed certificate or token is used.
            self._producer = AIOKafkaProducer(**kafka_options(self._settings), acks="all")
            await self._producer.start()
        outcomes, prefix = [], self._settings.topic_prefix
        sizes = (len(key.encode()) + len(value) for _, key, value, _ in records)
        for request in requests_of(sizes, self._settings.kafka_request_bytes):
            deliveries = [
                await self._producer.send(topic.under(prefix), value, key.encode())
                for topic, key, value, _ in records[request]
            ]
            outcomes += await asyncio.gather(*deliveries, return_exceptions=True)
        rejected = {}
        for index, outcome in enumerate(outcomes):
            if isinstance(outcome, _NEVER_TAKEN):
                rejected[index] = Rejection(f"{type(outcome).__name__} from Kafka", may_fit=True)
            elif isinstance(outcome, BaseException):
                raise outcome
        return rejected

    def _disconnect(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            with contextlib.suppress(Exception):
                self._runner.run(asyncio.wait_for(producer.stop(), ANSWER_SECONDS))
