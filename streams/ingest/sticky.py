"""The Faust table of sticky assignments: a cache of what Postgres has settled.

A missing or stale entry only costs a write that changes nothing, so the changelog is written
without waiting, and a worker may lose its disk.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import faust
import structlog
from aiokafka.errors import KafkaError
from faust.stores.base import Store
from faust.types import TP
from msgspec import json

from ...events.masks import digest
from ...schemas.topics import STICKY_CHANGELOG
from ...sinks.events.assignments import Member, Sticky
from ...sinks.kafka.producer import Producer
from ..adapter.consumer import BatchApp

log = structlog.get_logger()

# The partition that the user's events came on, and `<experiment>/<user id>`.
Key = tuple[int, str]

_read_entry = json.Decoder(Sticky).decode
_read_file = json.Decoder(tuple[int, dict[str, Sticky]]).decode


def key_of(partition_of: Mapping[str, int], member: Member) -> Key:
    return partition_of[member[1]], "/".join(member)


class StickyTable(faust.Table):
    """Maps a Key to a Sticky. What is set or deleted goes to the changelog at the next `flush`."""

    def __init__(self, app: BatchApp, producer: Producer) -> None:
        changelog = app.batches(STICKY_CHANGELOG.under(app.settings.topic_prefix))
        super().__init__(app, name="sticky", changelog_topic=changelog, recovery_buffer_size=2)
        self._client = producer.client
        self._unsent: deque[tuple[Key, Sticky | None]] = deque()

    @cached_property
    def data(self) -> "PartitionStore":  # type: ignore[override]
        return PartitionStore("memory://", self.app, self)

    def on_key_set(self, key: Key, value: Sticky) -> None:
        self._unsent.append((key, value))

    def on_key_del(self, key: Key) -> None:
        self._unsent.append((key, None))

    async def remember(self, settled: Mapping[Key, Sticky]) -> None:
        """Call it only after the commit."""
        if changed := {key: each for key, each in settled.items() if self.get(key) != each}:
            for key, each in changed.items():
                self[key] = each
            await self.flush()

    def forget(self, is_gone: Callable[[str, str], bool]) -> None:
        """`is_gone` is asked with each entry's experiment and user."""
        for key in [key for key in self if is_gone(*key[1].split("/", 1))]:
            del self[key]

    async def flush(self) -> None:
        """Through our own producer, which unlike Faust's logs in again after a failure."""
        while self._unsent:
            change = (partition, name), entry = self._unsent.popleft()
            try:
                producer = await self._client.connect()
                value = entry and json.encode(entry)
                await producer.send(self.changelog_topic_name, value, name.encode(), partition)
            except KafkaError as error:
                log.warning("the table's changelog was not written", error=type(error).__name__)
                # An entry can be spared, but a deletion may be an erased user's.
                self._unsent = deque(each for each in (change, *self._unsent) if not each[1])
                return

    def save(self) -> None:
        """Not while a deletion is unsent: a start from the whole changelog makes it again."""
        if not self._unsent:
            self.data.save()


class PartitionStore(Store[Key, Sticky]):
    """A dict for each partition, which can be kept in a file from a clean stop to the next start.

    Faust's own stores recover a record at a time, where this one is given whole batches.
    """

    app: BatchApp  # type: ignore[assignment]
    table: StickyTable  # type: ignore[assignment]

    def __post_init__(self) -> None:
        self._entries: defaultdict[int, dict[str, Sticky]] = defaultdict(dict)
        # The last offset that recovery has read, in each partition of the changelog.
        self._applied: dict[int, int] = {}
        self.recoveries = 0

    def __getitem__(self, key: Key) -> Sticky:
        return self._entries[key[0]][key[1]]

    def __setitem__(self, key: Key, value: Sticky) -> None:
        self._entries[key[0]][key[1]] = value

    def __delitem__(self, key: Key) -> None:
        del self._entries[key[0]][key[1]]

    def __contains__(self, key: Any) -> bool:
        return key[1] in self._entries[key[0]]

    def __iter__(self) -> Iterator[Key]:
        return ((partition, name) for partition, own in self._entries.items() for name in own)

    def __len__(self) -> int:
        return sum(map(len, self._entries.values()))

    def apply_changelog_batch(self, batch: Iterable[Any], to_key: Any, to_value: Any) -> None:
        for event in batch:
            (changes,) = event.value
            entries = self._entries[changes.partition]
            for record in changes.records:
                if record.value is None:
                    entries.pop(record.key.decode(), None)
                else:
                    entries[record.key.decode()] = _read_entry(record.value)
            self._applied[changes.partition] = changes.end - 1

    async def on_recovery_completed(self, active_tps: set[TP], standby_tps: set[TP]) -> None:
        for partition in self._entries.keys() - {tp.partition for tp in active_tps}:
            del self._entries[partition]
            self._applied.pop(partition, None)
        # What was not loaded, such as another release's file, could keep an erased user.
        self._delete_files()
        self.recoveries += 1

    def reset_state(self) -> None:
        self._entries.clear()
        self._applied.clear()

    def persisted_offset(self, tp: TP) -> int | None:
        """Loads what the last clean stop saved, so that recovery reads only the rest."""
        if (file := self._file(tp.partition)) and file.exists():
            self._applied[tp.partition], self._entries[tp.partition] = _read_file(file.read_bytes())
            # From here on it would go stale, and could keep an erased user.
            file.unlink()
        return self._applied.get(tp.partition)

    def save(self) -> None:
        self._delete_files()
        for partition, offset in self._applied.items():
            if file := self._file(partition):
                file.parent.mkdir(parents=True, exist_ok=True)
                draft = file.with_suffix(".draft")
                draft.write_bytes(json.encode([offset, self._entries[partition]]))
                draft.replace(file)

    def _delete_files(self) -> None:
        if directory := self.app.settings.table_dir:
            for stale in directory.glob(f"{self.table.changelog_topic_name}-*"):
                stale.unlink(missing_ok=True)

    def _file(self, partition: int) -> Path | None:
        """Named for the topic's id too: in a topic that was made again, its offset is void."""
        name, directory = self.table.changelog_topic_name, self.app.settings.table_dir
        which = digest(self.app.topic_ids[name]).hex()[:12]
        return directory and directory / f"{name}-{partition}-{which}.json"

    async def backup_partition(self, *_: Any, **__: Any) -> None:
        """Postgres is the backup."""

    def restore_backup(self, *_: Any, **__: Any) -> None:
        """Postgres is the backup."""
