"""Bounds the names that have totals, so that one careless producer slows nobody else.

A name that counts always will. One that does not may yet be configured, and a score under it then
corrected. So its scores are set aside, and join their sum when that next changes.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...events.notices import NAME_LIMITS, Cause, Notice
from ...schemas.durations import MINUTE
from ...schemas.metrics import FALLBACKS, INPUT_TOKENS, OUTPUT_TOKENS, TURN_METRICS, is_built_in
from ..database import Connection, as_json, rows
from ..notices import add_notices
from .fold import Sum, Totals

_NEVER_CORRECTED = {INPUT_TOKENS, OUTPUT_TOKENS, FALLBACKS, *(each.name for each in TURN_METRICS)}


class LeftOut(NamedTuple):
    cause: Cause
    agent: str
    name: str


# The names that count from now on, with whether each is late, and those that do not.
_Decision = tuple[dict[LeftOut, bool], set[LeftOut]]

_UNKNOWN_OR_LATE = """
    SELECT r->>0 AS kind, r->>1 AS agent, r->>2 AS name, is_late
    FROM jsonb_array_elements(%s::jsonb) r
    LEFT JOIN LATERAL (
        SELECT is_late FROM counted_names
        WHERE (kind, agent, digest) = (r->>0, r->>1, md5(r->>2)::uuid) OFFSET 0
    ) known ON true
    WHERE is_late IS NOT false
"""
_SET_ASIDE = """
    INSERT INTO left_out_sums
    SELECT md5(r->>0)::uuid, (r->1)::bigint, (r->2)::float8, (r->3)::float8, (r->4)::int,
        to_timestamp((r->5)::bigint), r->>6, r->>7
    FROM jsonb_array_elements(%s::jsonb) r
"""
_BRING_IN = """
    DELETE FROM left_out_sums
    USING jsonb_array_elements(%s::jsonb) WITH ORDINALITY keys (key, place)
    WHERE digest = md5(key::text)::uuid RETURNING place, count, total, residue, nonzero
"""
_CONFIGURED = """
    SELECT 'agents' AS kind, agent AS name FROM policies
    UNION SELECT 'agents', agent FROM prompts
    UNION SELECT 'agents', json_array_elements_text(body->'agents') FROM experiments
    UNION SELECT 'variants', id || '/' || (json_array_elements(body->'variants')->>'label')
        FROM experiments
    UNION SELECT 'variants', '/'
    UNION SELECT 'metrics', name FROM metrics
    UNION SELECT 'metrics', json_object_keys(body->'better') FROM experiments
    UNION SELECT 'metrics', name FROM policies, jsonb_array_elements_text(body->'evaluators') name
        WHERE name ~ '^(check|plugin)[.]'
"""


async def keep_within_limits(db: Connection, totals: Totals) -> None:
    """Takes out of the totals whatever is under a name past its limit."""
    places = {(key[0], *key[2:5], key[6]) for key in totals.minutes}
    names = {name for place in places for name in _names(*place)}
    found = await _unknown_or_late(db, list(names))
    unknown = sorted(name for name, is_late in found.items() if not is_late)
    admitted, refused = await _admit(db, unknown) if unknown else ({}, set())
    if refused:
        await _set_aside(db, totals, refused)
    if late := {name for name, is_late in (found | admitted).items() if is_late}:
        await _bring_in(db, totals, late)


async def _set_aside(db: Connection, totals: Totals, refused: set[LeftOut]) -> None:
    aside, latest = [], max(minute for _, minute, *_ in totals.minutes)
    for sums, key in list(_under(totals, refused)):
        each = sums.pop(key)
        if key[4] not in _NEVER_CORRECTED:
            minute, *user = (latest, *key[:2]) if sums is totals.user_scores else (key[1],)
            figures = each.count, each.total, each.residue, each.nonzero
            aside.append((_ledger_key(key), *figures, minute + MINUTE, *user))
    for key in list(totals.user_turns):
        experiment, _, agent, variant, _ = key
        if not refused.isdisjoint(_names(agent, experiment, variant)):
            del totals.user_turns[key]
    await db.execute(_SET_ASIDE, [as_json(aside)])


async def _bring_in(db: Connection, totals: Totals, late: set[LeftOut]) -> None:
    changed = list(_under(totals, late))
    for aside in await rows(db, _BRING_IN, [as_json([_ledger_key(key) for _, key in changed])]):
        sums, key = changed[aside["place"] - 1]
        sums[key].add(aside["count"], aside["total"], residue=aside["residue"])
        sums[key].nonzero += aside["nonzero"]


def _ledger_key(key: tuple) -> tuple:
    """Without its last parts where they say nothing: no group, no repeat, and production."""
    return key if any(key[5:]) else key[:5]


def _under(totals: Totals, names: set[LeftOut]) -> Iterator[tuple[dict[Any, Sum], tuple]]:
    """Where the minutes' sums and the users' scores under any of these names are."""
    for key in totals.minutes:
        if not names.isdisjoint(_names(key[0], *key[2:5], key[6])):
            yield totals.minutes, key
    for key in totals.user_scores:
        experiment, _, agent, variant, metric, _ = key
        if not names.isdisjoint(_names(agent, experiment, variant, metric)):
            yield totals.user_scores, key


def _names(
    agent: str, experiment: str, variant: str, metric: str = "turns", environment: str = ""
) -> list[LeftOut]:
    return [
        LeftOut(Cause.AGENTS, "", agent),
        LeftOut(Cause.VARIANTS, agent, f"{experiment}/{variant}"),
        *([] if is_built_in(metric) else [LeftOut(Cause.METRICS, agent, metric)]),
        *([LeftOut(Cause.ENVIRONMENTS, agent, environment)] if environment else []),
    ]


async def _unknown_or_late(db: Connection, names: list[LeftOut]) -> dict[LeftOut, bool | None]:
    """True for the late ones."""
    return {
        LeftOut(Cause(each["kind"]), each["agent"], each["name"]): each["is_late"]
        for each in await rows(db, _UNKNOWN_OR_LATE, [as_json(names)])
    }


async def _admit(db: Connection, unknown: list[LeftOut]) -> _Decision:
    admitted, refused = await _decide(db, unknown)
    if admitted:
        # Or two batches would fill the same room, and one count a name that the other refuses.
        # Readers do not wait, nor does a batch whose new names are all past their limits.
        await db.execute("LOCK counted_names IN SHARE ROW EXCLUSIVE MODE")
        admitted, refused = await _decide(db, unknown)
        await db.execute(
            "INSERT INTO counted_names SELECT r->>0, r->>1, md5(r->>2)::uuid, (r->3)::boolean"
            " FROM jsonb_array_elements(%s::jsonb) r ON CONFLICT DO NOTHING",
            [as_json([(*name, is_late) for name, is_late in admitted.items()])],
        )
    await add_notices(db, (Notice(*each[:2], example=each.name) for each in sorted(refused)))
    return admitted, refused


async def _decide(db: Connection, unknown: list[LeftOut]) -> _Decision:
    configured = {(each["kind"], each["name"]) for each in await rows(db, _CONFIGURED)}
    found = await rows(
        db,
        "SELECT kind, agent, count(*) FROM counted_names"
        " WHERE agent IN (SELECT jsonb_array_elements_text(%s::jsonb)) GROUP BY 1, 2",
        [as_json(list({each.agent for each in unknown}))],
    )
    taken = Counter({(each["kind"], each["agent"]): each["count"] for each in found})
    admitted, refused = {}, set()
    # Another batch may have taken the last room for one of these very names. Agents sort first.
    for each, was_late in sorted((await _unknown_or_late(db, unknown)).items()):
        if LeftOut(Cause.AGENTS, "", each.agent) in refused:
            continue
        is_late = was_late or taken[each[:2]] >= NAME_LIMITS[each.cause]
        if was_late or not is_late or (each.cause, each.name) in configured:
            taken[each[:2]] += 1
            admitted[each] = is_late
        else:
            refused.add(each)
    return admitted, refused
