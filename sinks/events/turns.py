"""Stores turns and spans. Only what is really inserted is folded into the totals."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from operator import attrgetter
from typing import LiteralString, NamedTuple

from ...events.notices import Cause, Notice
from ...schemas.runs import Run
from ..database import Connection, as_json, copying, rows, value
from ..notices import add_notices
from ..texts.storing import Texts
from ..totals.fold import Totals
from .feedback import join_feedback

_COLUMNS: dict[LiteralString, str] = {
    "time": "timestamptz",
    **dict.fromkeys(("latency_ms", "cost_usd"), "float8"),
    **dict.fromkeys(
        ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "epoch"), "int4"
    ),
    **dict.fromkeys(("audio_input_tokens", "audio_output_tokens"), "int4"),
    **dict.fromkeys(("fallback", "trimmed"), "bool"),
    **dict.fromkeys(("run_id", "user_id", "agent", "experiment", "variant", "kind"), "text"),
    **dict.fromkeys(("status", "prompt_version", "model", "thread_id", "message_id"), "text"),
    **dict.fromkeys(
        ("parent_message_id", "trace_id", "span_id", "environment", "group_id", "shadow_of"), "text"
    ),
    "error": "text",
    **dict.fromkeys(("metrics", "tags", "model_calls"), "jsonb"),
}
_OF_EXPOSURES: dict[LiteralString, str] = {
    **{"time": "timestamptz", "epoch": "int4", "outside": "bool"},
    **dict.fromkeys(("run_id", "experiment", "variant"), "text"),
}
_KNOWN = """
    SELECT CASE WHEN text_before > 'epoch' AND text_before < now() THEN now() - text_before END
        AS text_limit, ARRAY(
        SELECT ARRAY[run_id, user_id, agent] FROM runs
        WHERE run_id = ANY(ARRAY(SELECT jsonb_array_elements_text(%s::jsonb)))
    ) AS known
    FROM retention
"""
_BARE = "SELECT ARRAY(SELECT run_id FROM run_texts WHERE run_id = ANY(%s) AND output IS NULL)"
_run_id, _of_run, _of_exposure = (
    attrgetter("run_id"),
    attrgetter(*_COLUMNS),
    attrgetter(*_OF_EXPOSURES),
)


class StoredTurns(NamedTuple):
    new: list[Run]
    # Repeats of a run id under another user or agent.
    contradicting: list[Run]
    # The new ones, and their repeats.
    exposed: list[Run]


async def store_turns(db: Connection, turns: Sequence[Run], totals: Totals) -> StoredTurns:
    """Pass `totals` to `add_totals` afterwards.

    If a concurrent transaction stores one of the ids first, this raises UniqueViolation or ends in
    a deadlock, and the caller tries again. That is rare, and plain COPY is much faster than
    INSERT ... ON CONFLICT.
    """
    async with storing_turns(db, turns, totals) as stored:
        return stored


@asynccontextmanager
async def storing_turns(
    db: Connection,
    turns: Sequence[Run],
    totals: Totals,
    expose: Callable[[list[Run]], list[Run]] = list,
) -> AsyncIterator[StoredTurns]:
    """As `store_turns`. The block runs while Postgres writes them, so it must not use `db`.

    `expose` gives the new turns with their repeats, each marked if it is outside its experiment.
    """
    stored = StoredTurns(list(turns), [], [])
    if not turns:
        yield stored
        return
    # Postgres is quicker with keys in their order.
    ids = sorted(map(_run_id, turns))
    (found,) = await rows(db, _KNOWN, [as_json(ids)])
    if found["known"] or len(set(ids)) < len(ids):
        stored = await _without_repeats(db, turns, found["known"])
        ids = sorted(map(_run_id, stored.new))
    if not (new := stored.new):
        yield stored
        return
    texts = Texts(found["text_limit"])
    runs = ((*_of_run(turn), slot) for turn, slot in zip(new, texts.add(new), strict=True))
    # This is ingestion's largest cost.
    async with copying(db, "runs", {**_COLUMNS, "slot": "int2"}, runs):
        stored.exposed.extend(expose(new))
        totals.add_turns(stored.exposed)
    await texts.store(db)
    if in_experiments := [each for each in stored.exposed if each.experiment]:
        async with copying(db, "exposures", _OF_EXPOSURES, map(_of_exposure, in_experiments)):
            yield stored
    else:
        yield stored
    messages = {(turn.message_id, turn.user_id) for turn in new if turn.message_id}
    messages |= {(t.parent_message_id, t.user_id) for t in new if t.parent_message_id}
    await join_feedback(db, ids, messages, totals)


async def _without_repeats(
    db: Connection, turns: Sequence[Run], known: list[list[str]]
) -> StoredTurns:
    owners = {run_id: (user_id, agent) for run_id, user_id, agent in known}
    bare = set(await value(db, _BARE, [list(owners)]))
    new, contradicting, fuller = [], [], []
    for turn in turns:
        owner = owners.get(turn.run_id)
        if owner is None:
            owners[turn.run_id] = turn.user_id, turn.agent
            new.append(turn)
            if turn.output is None:
                bare.add(turn.run_id)
        elif owner != (turn.user_id, turn.agent):
            contradicting.append(turn)
        elif turn.run_id in bare and turn.output is not None:
            fuller.append(turn)
    await add_notices(db, [Notice(Cause.FULLER_REPEAT, t.agent, example=t.run_id) for t in fuller])
    return StoredTurns(new, contradicting, [])
