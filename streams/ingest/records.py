"""A batch's records as events. What is no event becomes a dead letter."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import chain

from aiokafka import ConsumerRecord

from ...events.blanks import complete, drop_placeholders, label_variant
from ...events.envelopes import CLOUD_EVENT_MARK
from ...events.masks import Masker
from ...events.media import may_hold_media
from ...events.parser import dated, parse_record
from ...events.quick import read_plain_turn
from ...events.texts import drop_media
from ...schemas.characters import clean_text
from ...schemas.errors import Refusal
from ...schemas.events import (
    AssignmentMade,
    Event,
    FeedbackSubmitted,
    OutcomeRecorded,
    TurnCompleted,
)
from ...schemas.fields import ANONYMOUS, is_placeholder
from ...schemas.limits import TEXTS_AT_ONCE
from ...schemas.runs import Run, Stored, run_of
from ...schemas.topics import TURNS, Topic
from ...sinks.events.dead_letters import DeadLetter
from .batches import Batch
from .registry import Registry, whole_value

_LAST_TIMESTAMP_MS = 253_402_000_000_000


@dataclass
class Reading:
    masker: Masker
    events: list[Stored] = field(default_factory=list)
    # The record behind each event.
    records: list[ConsumerRecord] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    # By user id, a partition that held one of their events.
    partition_of: dict[str, int] = field(default_factory=dict)

    def sent_at(self, event: object) -> datetime:
        """A turn that these records have completed, out of a trace's spans, was sent just now."""
        record = self._records_by_event.get(id(event))
        return time_of(record) if record else datetime.now(UTC)

    @cached_property
    def _records_by_event(self) -> dict[int, ConsumerRecord]:
        return dict(zip(map(id, self.events), self.records, strict=True))

    def letters_for(self, events: list, reason: str) -> list[DeadLetter]:
        wanted = set(map(id, events))
        return [
            dead_letter(record, reason, self.masker)
            for event, record in (zip(self.events, self.records, strict=True) if wanted else ())
            if id(event) in wanted
        ]


async def read_batches(
    batches: list[Batch], topic: Topic, masker: Masker, registry: Registry
) -> Reading:
    """Raises RegistryAway if a record's schema cannot be had just now."""
    reading = Reading(masker)
    masking = bool(masker)
    may_be_plain = topic is TURNS and not masking
    for number, record in enumerate(chain.from_iterable(batch.records for batch in batches), 1):
        if masking or number % TEXTS_AT_ONCE == 0:
            # Open transactions get their turn, or Postgres would idle while this batch is read.
            await asyncio.sleep(0)
        raw, stamped = whole_value(record), time_of(record)
        try:
            event = read_plain_turn(raw) if may_be_plain else None
            if not event and (not raw.startswith(b"{") or CLOUD_EVENT_MARK in raw):
                record = replace(record, value=raw)
                record.value = raw = await registry.plain(raw)
                event = read_plain_turn(raw) if may_be_plain else None
            if event and not _may_hold_media(event, raw):
                complete(dated(event, stamped))
                reading.partition_of[event.user_id] = record.partition
            else:
                parsed = parse_record(raw, topic, stamped)
                if isinstance(parsed, AssignmentMade | OutcomeRecorded):
                    drop_placeholders(parsed)
                if type(parsed) is AssignmentMade and is_placeholder(parsed.user_id):
                    continue  # It names nobody to enrol.
                reading.partition_of[vars(parsed).get("user_id", "")] = record.partition
                if may_hold_media(raw.decode("latin-1")):
                    drop_media(parsed)
                if masking:
                    masker.event(parsed)
                event = as_stored(parsed)
        except Refusal as refusal:
            reading.dead_letters.append(dead_letter(record, str(refusal), masker))
        else:
            reading.events.append(event)
            reading.records.append(record)
    return reading


def _may_hold_media(turn: Run, raw: bytes) -> bool:
    if turn.history:
        return may_hold_media(raw.decode("latin-1"))
    return may_hold_media(turn.input) or may_hold_media(turn.output)


def as_stored(event: Event) -> Stored:
    if type(event) is TurnCompleted:
        complete(event := run_of(event))
    elif type(event) is AssignmentMade:
        label_variant(event)
    elif isinstance(event, FeedbackSubmitted | OutcomeRecorded) and is_placeholder(event.user_id):
        event.user_id = ANONYMOUS
    return event


def dead_letter(record: ConsumerRecord, reason: str, masker: Masker) -> DeadLetter:
    raw = record.value or b""
    origin = record.topic, record.partition, record.offset, time_of(record)
    return DeadLetter(*origin, masker.text(clean_text(reason)), len(raw), masker.raw(raw))


def time_of(record: ConsumerRecord) -> datetime:
    return _time_at(record.timestamp or 0)


# In heavy traffic, neighbours share their millisecond.
@lru_cache(maxsize=1)
def _time_at(stamp: int) -> datetime:
    # A producer can set any number here, and -1 stands for none.
    return datetime.fromtimestamp(stamp / 1000 if 0 < stamp < _LAST_TIMESTAMP_MS else 0, UTC)
