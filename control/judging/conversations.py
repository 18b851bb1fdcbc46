"""Once a conversation has gone quiet, it is sampled as a turn is: its last turn stands for it."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from ...policy.snapshot import Snapshot
from ...schemas.events import LIVE_KINDS
from ...schemas.runs import Run
from ...sinks.database import Connection
from ...sinks.events.offsets import hold_off_erasure, stored_through
from ...sinks.judgments import open_conversations
from ...sinks.judgments.history import read_exposed
from ...sinks.judgments.samples import queue_sample, sample_of
from ...sinks.judgments.threads import Conversation, conversations_of


async def sample_quiet(db: Connection, snapshot: Snapshot, now: datetime, most: int) -> bool:
    """`snapshot` is of conversations. True if more may be due."""
    await hold_off_erasure(db)
    # A silence that is only a worker's lag ends nothing.
    stored_to = min(now, await stored_through(db) or now)
    due = await open_conversations.take_due(db, snapshot.policies.values(), stored_to, most)
    if not due:
        return False
    found = await conversations_of(db, (each["run_id"] for each in due), snapshot.policies)
    quiet = _quiet(found.values(), snapshot, stored_to)
    runs = _tagged(await read_exposed(db, *quiet), quiet, snapshot)
    await queue_sample(db, sample_of(runs, snapshot, _priorities(quiet)), snapshot)
    held = await open_conversations.judge_again(
        db,
        {run_id: each.stored_at for run_id, each in quiet.items()},
        {name for each in snapshot.policies.values() for name in each.evaluators},
    )
    later = {
        each["id"]: whole.ended
        for each in due
        if (whole := found.get(each["run_id"]))
        and (whole.last_run not in quiet or whole.last_run in held)
    }
    await open_conversations.put_off(db, later, now)
    await open_conversations.close(db, [each["id"] for each in due if each["id"] not in later])
    return len(due) - len(later) >= most / 2


async def subjects_in(
    db: Connection, snapshot: Snapshot, page: list[list[Run]], now: datetime
) -> tuple[list[list[Run]], dict[str, float] | None]:
    """What the snapshot's evaluators judge of these stored turns, each with its repeats.

    Of conversations, those are the turns that end a quiet one. They come with its priority.
    """
    if not snapshot.is_of_conversations:
        return page, None
    live = (each[0].run_id for each in page if each[0].kind in LIVE_KINDS)
    found = await conversations_of(db, live, snapshot.policies)
    quiet = _quiet(found.values(), snapshot, now)
    last = [_tagged(each, quiet, snapshot) for each in page if each[0].run_id in quiet]
    return last, _priorities(quiet)


def _quiet(
    found: Iterable[Conversation], snapshot: Snapshot, now: datetime
) -> dict[str, Conversation]:
    return {e.last_run: e for e in found if e.is_quiet(snapshot.policies[e.agent], now)}


def _priorities(quiet: Mapping[str, Conversation]) -> dict[str, float]:
    return {run_id: each.priority for run_id, each in quiet.items()}


def _tagged(runs: list[Run], whole: Mapping[str, Conversation], snapshot: Snapshot) -> list[Run]:
    for run in runs:
        if whole[run.run_id].is_tagged:
            run.tags = snapshot.policies[run.agent].tags
    return runs
