"""Leaves out what must not come back: erased users, and what retention has purged."""

from collections import Counter

from ...events.masks import digest
from ...events.texts import drop_texts
from ...policy.snapshot import Snapshot
from ...schemas.events import AssignmentMade, Event, OutcomeRecorded
from ...schemas.settings import Settings
from ...sinks.database import Connection
from ...sinks.events.erasure import which_are_erased
from ...sinks.events.offsets import BatchStart
from ...sinks.events.retention import NEVER, cutoff
from ...sinks.traces.erasure import without_erased_spans


async def admit(
    db: Connection, events: list[Event], start: BatchStart, snapshot: Snapshot, settings: Settings
) -> tuple[list[Event], Counter[str]]:
    """The events to store, and how many were dropped for each reason."""
    rows_before = max(start.rows_before, cutoff(settings.retention_days, start.now))
    text_before = max(start.text_before, cutoff(settings.text_retention_days, start.now))
    current = events
    if rows_before > NEVER:
        # Assignments and outcomes are never purged, so repeats are known at any age.
        current = [
            event
            for event in events
            if isinstance(event, AssignmentMade | OutcomeRecorded)
            or (event.time and event.time >= rows_before)
        ]
    if text_before > NEVER:
        for event in current:
            if event.time and event.time < text_before:
                drop_texts(event)
    kept = current
    if snapshot.erased_users and current:
        runs = {("run", id) for event in current if (id := getattr(event, "run_id", None))}
        gone, kept, theirs = await which_are_erased(db, runs), [], []
        for event in current:
            if digest(getattr(event, "user_id", "")) in snapshot.erased_users:
                theirs.append(event)
            elif ("run", getattr(event, "run_id", "")) not in gone:
                kept.append(event)
                if digest(getattr(event, "guest_id", None) or "") in snapshot.erased_users:
                    setattr(event, "guest_id", None)  # noqa: B010
        kept = await without_erased_spans(db, kept, theirs)
    return kept, Counter(expired=len(events) - len(current), erased=len(current) - len(kept))
