"""Sends dead letters back to the topics that they came from."""

from collections.abc import Collection

from ...schemas.errors import NotFound, Refusal
from ...schemas.limits import TEXTS_AT_ONCE
from ...sinks.config.audit_log import log_change
from ...sinks.database import Database, value
from ...sinks.events.dead_letters import take_dead_letters
from ...sinks.kafka.producer import Producer


async def replay_dead_letters(
    database: Database, producer: Producer, actor: str, ids: Collection[str] | None
) -> int:
    """These, or else all that can be sent. One that fails again becomes a new dead letter."""
    async with database.transaction() as db:
        began, replayed, too_large = await value(db, "SELECT now()"), 0, set()
    while True:
        async with database.transaction() as db:
            # They count as replayed only once Kafka has them.
            async with db.transaction(force_rollback=True):
                most = len(ids) if ids else len(too_large) + TEXTS_AT_ONCE
                found = await take_dead_letters(db, ids, began, most)
            if missing := set(ids or ()) - {letter["id"] for letter in found}:
                raise NotFound(f"{min(missing)} is no waiting dead letter that fits in an event")
            letters = [each for each in found if each["id"] not in too_large]
            too_large |= await producer.send_again(letters)
            if sent := [each["id"] for each in letters if each["id"] not in too_large]:
                await take_dead_letters(db, sent, began, len(sent))
                await log_change(db, actor, "replay_dead_letters", f"{len(sent)} records")
        replayed += len(sent)
        if ids or not letters:
            break
    if too_large:
        raise Refusal(
            f"{replayed:,} records were replayed. {len(too_large):,}, such as {min(too_large)},"
            " still wait, because they are larger than their topic's max.message.bytes"
        )
    return replayed
