"""The Faust table of sticky assignments: a cache of what Postgres has settled.

A missing or stale entry only costs a write that changes nothing, so the changelog is written
without waiting, and a worker may lose its disk.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import faust
import structlog
from aiokafka.errors import KafkaError
from faust.types import TP
from msgspec import json

from ...events.masks import digest
from ...sinks.events.assignments import Member, Sticky
from ...sinks.kafka.producer import Producer

log = structlog.get_logger()


class StickyTable(faust.Table):
    """Keys are `<experiment>/<user id>`, and values a Sticky as a JSON object.

    Memory holds only what ingestion asks: since when each is known, in a dict for each partition.
    """

    def __init__(self, app: Any, *, producer: Producer, directory: Path | None, **options: Any):
        super().__init__(app, **options)
        self._producer = producer
        self._directory = directory
        self._entries: defaultdict[int, dict[str, float | None]] = defaultdict(dict)
        self._applied: dict[int, int] = {}
        self.recoveries = 0

    def since(self, partition_of: Mapping[str, int], member: Member) -> float | None:
        """When the user was first seen in the experiment, if the table knows."""
        return self._entries[partition_of[member[1]]].get("/".join(member))

    async def remember(
        self, partition_of: Mapping[str, int], settled: Mapping[Member, Sticky]
    ) -> None:
        """Call it only after the commit."""
        for member, sticky in settled.items():
            partition, key = partition_of[member[1]], "/".join(member)
            self._entries[partition][key] = sticky.since
            if not await self._log(partition, key, json.encode(sticky)):
                return

    async def forget(self, is_gone: Callable[[str, str], bool]) -> None:
        for partition, entries in list(self._entries.items()):
            for key in [key for key in entries if is_gone(*key.split("/", 1))]:
                if not await self._log(partition, key, None):
                    return
                entries.pop(key, None)

    def begin_again(self) -> None:
        """The changelog is another log. Faust must not look for the old one's offsets in it."""
        self._entries.clear()
        self._applied.clear()
        recovery: Any = self.app.tables.recovery  # type: ignore[attr-defined]
        for offsets in (recovery.active_offsets, recovery.active_highwaters):
            for tp in offsets:
                offsets[tp] = -1

    async def _log(self, partition: int, key: str, entry: bytes | None) -> bool:
        try:
            producer = await self._producer.client.connect()
            await producer.send(self.changelog_topic_name, entry, key.encode(), partition)
        except KafkaError as error:
            log.warning("the table's changelog was not written", error=type(error).__name__)
            return False
        return True

    def apply_changelog_batch(self, batch: Iterable[Any]) -> None:
        for event in batch:
            (changes,) = event.value
            entries = self._entries[changes.partition]
            for record in changes.records:
                if record.value is None:
                    entries.pop(record.key.decode(), None)
                else:
                    entries[record.key.decode()] = json.decode(record.value)["since"]
            self._applied[changes.partition] = changes.end - 1

    async def on_recovery_completed(self, active_tps: set[TP], standby_tps: set[TP]) -> None:
        for partition in self._entries.keys() - {tp.partition for tp in active_tps}:
            del self._entries[partition]
            self._applied.pop(partition, None)
        # What was not loaded, such as another release's file, could keep an erased user.
        self._delete_files()
        self.recoveries += 1

    def persisted_offset(self, tp: TP) -> int | None:
        """Loads what the last clean stop saved, so that recovery reads only the rest."""
        if (file := self._file(tp.partition)) and file.exists():
            saved = json.decode(file.read_bytes())
            self._applied[tp.partition], self._entries[tp.partition] = saved
            # From here on it would go stale, and could keep an erased user.
            file.unlink()
        return self._applied.get(tp.partition)

    def save(self) -> None:
        if self._directory is None:
            return
        self._directory.mkdir(parents=True, exist_ok=True)
        self._delete_files()
        for partition, offset in self._applied.items():
            if file := self._file(partition):
                draft = file.with_suffix(".draft")
                draft.write_bytes(json.encode([offset, self._entries[partition]]))
                draft.replace(file)

    def _delete_files(self) -> None:
        if self._directory:
            for stale in self._directory.glob(f"{self.changelog_topic_name}-*.json"):
                stale.unlink(missing_ok=True)

    def _file(self, partition: int) -> Path | None:
        """Named for the changelog's log too: in another, the saved offset would mean nothing."""
        app: Any = self.app
        name = self.changelog_topic_name
        which = digest(app.logs[name]).hex()[:12]
        return self._directory and self._directory / f"{name}-{partition}-{which}-since.json"
