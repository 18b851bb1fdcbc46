"""Records that could not be stored. Postgres keeps them whole, and the topic their start."""

import re
from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from pydantic_core import from_json, to_json

from ...schemas.characters import clean_json
from ...schemas.fields import MAX_EVENT_BYTES
from ...schemas.limits import TEXTS_AT_ONCE
from ...schemas.records import DEAD_LETTER_PREVIEW_BYTES, DeadLetterRecord
from ...schemas.topics import DEAD_LETTERS
from ..database import Connection, Row, columns, rows, value
from ..kafka.outbox import publish
from .erasure import mention_of, which_are_erased

_KEPT_FOR = timedelta(days=30)
_EPOCH = datetime.fromtimestamp(0, UTC)
# Also in broken JSON, and in JSON within a JSON string.
_NAMED = re.compile(
    rb'(user|run|trace)(?:_id|Id)\\*"\s*:\s*(?:"((?:[^"\\]|\\.){1,3072}+)|\\+"([^"\\]+)|(\d+))'
)


class DeadLetter(NamedTuple):
    topic: str
    partition: int
    offset: int
    record_time: datetime
    reason: str
    size: int
    value: bytes

    @property
    def id(self) -> str:
        # The time tells apart the records of a topic that was deleted and made again.
        origin = f"{self.topic}/{self.partition}/{self.offset}/{self.record_time.timestamp()}"
        return sha256(origin.encode()).hexdigest()[:16]


async def store_dead_letters(db: Connection, letters: Sequence[DeadLetter]) -> int:
    """Returns how many were new."""
    if not letters:
        return 0
    by_id = {letter.id: letter for letter in letters}
    erased = await _of_the_erased(db, {id: letter.value for id, letter in by_id.items()})
    # A replay of the topic must not bring back what erasure or retention has taken.
    horizon = await value(db, "SELECT text_before FROM retention WHERE text_before <= now()")
    by_id = {
        id: letter
        for id, letter in by_id.items()
        if id not in erased and not _EPOCH < letter.record_time < (horizon or _EPOCH)
    }
    if not by_id:
        return 0
    new = await rows(
        db,
        """
        INSERT INTO dead_letters
            (id, topic, partition, "offset", record_time, reason, size, value)
        SELECT * FROM unnest(
            %s::text[], %s::text[], %s::int[], %s::bigint[], %s::timestamptz[], %s::text[],
            %s::int[], %b::bytea[]
        )
        ON CONFLICT DO NOTHING
        RETURNING id, time, topic, partition, "offset", reason, size
        """,
        columns((id, *letter) for id, letter in by_id.items()),
    )
    records = (
        DeadLetterRecord(
            **each,
            revision=1,
            value_base64=b64encode(by_id[each["id"]].value[:DEAD_LETTER_PREVIEW_BYTES]).decode(),
        )
        for each in new
    )
    await publish(db, DEAD_LETTERS, ((record.id, record) for record in records))
    return len(new)


async def list_dead_letters(db: Connection, limit: int, before: str | None = None) -> list[Row]:
    """The newest that wait, or those older than the id `before`, each with its first 200 bytes."""
    return await rows(
        db,
        """
        SELECT id, time, topic, partition, "offset", reason, size, substr(value, 1, 200) AS start
        FROM dead_letters WHERE replayed_at IS NULL AND value IS NOT NULL
            AND (%(before)s::text IS NULL
                OR (time, id) < (SELECT time, id FROM dead_letters WHERE id = %(before)s))
        ORDER BY time DESC, id DESC LIMIT %(limit)s
        """,
        {"limit": limit, "before": before},
    )


async def count_dead_letters(db: Connection) -> int:
    return await value(
        db, "SELECT count(*) FROM dead_letters WHERE replayed_at IS NULL AND value IS NOT NULL"
    )


async def take_dead_letters(
    db: Connection, ids: Collection[str] | None, before: datetime | None, limit: int
) -> list[Row]:
    """Marks waiting letters as replayed and returns them whole: these, or else any."""
    return await rows(
        db,
        """
        UPDATE dead_letters SET replayed_at = now() WHERE id = ANY(ARRAY(
            SELECT id FROM dead_letters
            WHERE replayed_at IS NULL AND value IS NOT NULL AND time < %(before)s::timestamptz
                AND size <= %(most_bytes)s
                AND (%(ids)s::text[] IS NULL OR id = ANY(%(ids)s))
            ORDER BY time LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        ))
        RETURNING id, topic, value, record_time
        """,
        {
            "ids": None if ids is None else list(ids),
            "before": before or "infinity",
            "limit": limit,
            "most_bytes": MAX_EVENT_BYTES,
        },
    )


async def erase_dead_letters(db: Connection, user_id: str) -> None:
    """After their runs. Of those that name no user, it also takes any that hold the id."""
    ids = []
    # The letters are read here, between two statements.
    await db.execute("SET LOCAL idle_in_transaction_session_timeout = '10min'")
    async with db.cursor("letters", binary=True) as cursor:
        await cursor.execute("SELECT id, value FROM dead_letters WHERE value IS NOT NULL")
        while some := await cursor.fetchmany(TEXTS_AT_ONCE):
            ids += await _of_the_erased(db, {each["id"]: each["value"] for each in some}, user_id)
    await db.execute(
        """
        WITH blanked AS (
            UPDATE dead_letters SET value = NULL, reason = 'erased' WHERE id = ANY(%(ids)s)
        )
        DELETE FROM outbox WHERE topic = 'dead-letters' AND key = ANY(%(ids)s)
        """,
        {"ids": ids},
    )


async def trim_dead_letters(db: Connection, limit: int) -> bool:
    """True if there may be more."""
    deleted = await db.execute(
        "DELETE FROM dead_letters WHERE id = ANY(ARRAY("
        "SELECT id FROM dead_letters WHERE time < now() - %s LIMIT %s))",
        [_KEPT_FOR, limit],
    )
    return deleted.rowcount == limit


async def _of_the_erased(
    db: Connection, letters: Mapping[str, bytes], user_id: str | None = None
) -> set[str]:
    """A letter is the user's whom it names. With none, it goes with its run or its trace."""
    keys, holding = {}, set()
    for id, raw in letters.items():
        # Without its zero bytes, UTF-16 is read too.
        named = _named_in(raw := raw.replace(b"\0", b""))
        users = {key for key in named if key[0] == "user"}
        keys[id] = users or named
        if user_id and not users and _holds(raw, user_id):
            holding.add(id)
    erased = await which_are_erased(db, set().union(*keys.values()))
    return holding | {id for id in letters if not erased.isdisjoint(keys[id])}


def _named_in(raw: bytes) -> set[tuple[str, str]]:
    named = set()
    for kind, *spellings in _NAMED.findall(raw):
        with suppress(ValueError):
            named.add((kind.decode(), from_json(clean_json(b'"%s"' % b"".join(spellings)))))
    return named


def _holds(raw: bytes, user_id: str) -> bool:
    spellings = {to_json(user_id), to_json(user_id, ensure_ascii=True)}
    spellings |= {spelling.replace(b"/", b"\\/") for spelling in spellings}
    # In Avro its doubled length stands before it, and may read as a letter.
    if 32 < (doubled := 2 * len(plain := user_id.encode())) < 128:
        spellings.add(bytes([doubled]) + plain)
    text = raw.decode(errors="replace")
    return any(each in raw for each in spellings) or bool(mention_of(user_id).search(text))
