"""Makes aiokafka fetch only what is asked for, and unpacks a bounded amount of it at a time.

Left to itself, it keeps one fetch of every partition in memory, where the records grow old.
"""

from collections.abc import Awaitable, Callable
from itertools import count, groupby
from typing import Any

from aiokafka import ConsumerRecord
from aiokafka.protocol.fetch import FetchRequest

# The larger a batch, the more of its turns share a user, whose rows are then written once.
FETCH_BYTES = 10 * 1024 * 1024
# While a fetch is too much for one batch, the other partitions still get this much.
_BYTES_BESIDE_IT = 1024 * 1024
_MOST_RECORDS = 10_000
# Kafka's limits count compressed bytes. These bound what is unpacked of them at a time.
_MOST_BYTES = 12 * 1024 * 1024
_RECORDS_AT_A_STEP = 32
# Once read, each JSON object takes about as much memory as this many bytes of text.
_BYTES_AN_OBJECT = 100

# By topic and partition.
Fetched = dict[Any, list[ConsumerRecord]]
# From these partitions, within so many seconds, at most so many records.
Drain = Callable[[set[Any], float, int], Awaitable[Fetched]]


class Fetches:
    def __init__(self, fetcher: Any, drain: Drain) -> None:
        self._fetcher, self._drain = fetcher, drain
        self._wanted: set[Any] = set()
        self._last_served: dict[Any, int] = {}
        self._sequence = count(1)
        self._plan_all, fetcher._get_actions_per_node = fetcher._get_actions_per_node, self._plan

    async def take(self, partitions: set[Any], timeout: float) -> Fetched:
        self._wanted = partitions
        self._fetcher._notify(self._fetcher._wait_consume_future)
        try:
            fetched = await self._unpack(partitions, timeout)
        finally:
            if not self._has_more():
                self._wanted = set()
        for tp in fetched:
            self._last_served[tp] = next(self._sequence)
            if tp in self._fetcher._records:
                self._fetcher._records.move_to_end(tp)
        return fetched

    async def _unpack(self, partitions: set[Any], timeout: float) -> Fetched:
        """Only the first step waits."""
        fetched: Fetched = {}
        taken, size, step = 0, 0, 1
        while taken < _MOST_RECORDS and size < _MOST_BYTES:
            if not (found := await self._drain(partitions, timeout, step)):
                break
            before, timeout = size, 0
            for tp, records in found.items():
                fetched.setdefault(tp, []).extend(records)
                taken += len(records)
                size += sum(map(_weight, records))
            is_large = (size - before) * _RECORDS_AT_A_STEP > step * _MOST_BYTES // 4
            step = 1 if is_large else min(2 * step, _RECORDS_AT_A_STEP)
        return fetched

    def _has_more(self) -> bool:
        return not self._wanted.isdisjoint(self._fetcher._records)

    def _plan(self, assignment: Any) -> tuple[Any, ...]:
        requests, *other_actions = self._plan_all(assignment)
        narrowed = [(node, self._narrowed(request)) for node, request in requests]
        return [(node, request) for node, request in narrowed if request.topics], *other_actions

    def _narrowed(self, request: FetchRequest) -> FetchRequest:
        """Kafka fills a fetch in the order asked, so whoever has waited longest comes first."""
        asked = [(topic, each) for topic, partitions in request.topics for each in partitions]
        wanted = [(topic, each) for topic, each in asked if (topic, each[0]) in self._wanted]
        wanted.sort(key=lambda pair: self._last_served.get((pair[0], pair[1][0]), 0))
        runs = groupby(wanted, key=lambda pair: pair[0])
        request._topics = [(topic, [each for _, each in run]) for topic, run in runs]
        if self._has_more():
            request._max_bytes = _BYTES_BESIDE_IT
        return request


def _weight(record: ConsumerRecord) -> int:
    raw = record.value or b""
    return len(raw) + _BYTES_AN_OBJECT * raw.count(b"{")
