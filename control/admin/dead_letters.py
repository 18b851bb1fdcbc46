"""Sends dead letters back to the topics that they came from."""

from collections.abc import Collection
from datetime import datetime

from ...schemas.errors import NotFound
from ...sinks.config.audit_log import log_change
from ...sinks.database import Connection, Database, value
from ...sinks.events.dead_letters import take_dead_letters
from ...sinks.kafka.producer import Producer

_AT_ONCE = 100


async def replay_dead_letters(
    database: Database, producer: Producer, actor: str, ids: Collection[str] | None
) -> int:
    """These, or else all that can be sent. One that fails again becomes a new dead letter."""
    async with database.transaction() as db:
        began, replayed = await value(db, "SELECT now()"), 0
    while True:
        async with database.transaction() as db:
            sent = await replay(db, producer, actor, ids, began)
        replayed += sent
        if ids or not sent:
            return replayed


async def replay(
    db: Connection,
    producer: Producer,
    actor: str,
    ids: Collection[str] | None,
    before: datetime | None = None,
) -> int:
    letters = await take_dead_letters(db, ids, before, len(ids) if ids else _AT_ONCE)
    if missing := set(ids or ()) - {letter["id"] for letter in letters}:
        raise NotFound(f"{min(missing)} is no waiting dead letter that fits in an event")
    if letters:
        await producer.send_again(letters)
        await log_change(db, actor, "replay_dead_letters", f"{len(letters)} records")
    return len(letters)
