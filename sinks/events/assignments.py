"""Who has which variant. Postgres settles races: the first stored is served."""

from collections.abc import Container, Iterable
from datetime import datetime
from math import inf

from msgspec import Struct

from ...policy.scope import may_go_by_group, starts_at
from ...policy.snapshot import Snapshot
from ...schemas.events import AssignmentMade, TurnCompleted
from ..database import Connection, as_arrays, as_json, in_key_order, rows, unnested

# An experiment and a user.
Member = tuple[str, str]


class Sticky(Struct, frozen=True):
    """One user's settled assignment."""

    variant: str | None
    epoch: int | None
    # Unix seconds of their earliest assignment or turn.
    since: float | None
    # Overrides for single agents of a cohort.
    agents: dict[str, str] | None


_ENROL = f"""
    INSERT INTO assignments AS stored
        (experiment, user_id, group_id, variant, epoch, first_time, first_variant, first_epoch)
    {unnested("text text text text int timestamptz text int")}
    ON CONFLICT (experiment, user_id, group_id) DO UPDATE SET
        first_time = excluded.first_time, first_variant = excluded.first_variant,
        first_epoch = excluded.first_epoch
    WHERE (excluded.first_time, excluded.first_variant, coalesce(excluded.first_epoch, 2^31))
        < (stored.first_time, stored.first_variant, coalesce(stored.first_epoch, 2^31))
        -- A draw from before `starts_at` is served, and is no entry.
        OR stored.first_time < (%s::jsonb ->> stored.experiment)::timestamptz
"""

_OVERRIDE = """
    INSERT INTO overrides AS stored (experiment, user_id, group_id, agent, time, variant)
    SELECT r->>0, r->>1, r->>2, r->>3, (r->>4)::timestamptz, r->>5
    FROM jsonb_array_elements(%s::jsonb) r
    ON CONFLICT (experiment, user_id, group_id, agent) DO UPDATE SET
        time = excluded.time, variant = excluded.variant, stored_at = excluded.stored_at
    WHERE (excluded.time, excluded.variant) > (stored.time, stored.variant)
"""

# What is served to one id by itself. Ingestion asks it for every new user.
_STICKY = f"""
    SELECT experiment, user_id, coalesce(whole.variant, a.variant) AS variant, epoch, first_time, (
        SELECT jsonb_object_agg(o.agent, o.variant) FROM overrides o
        WHERE (o.experiment, o.user_id) = (m.experiment, m.user_id)
            AND o.time > coalesce(whole.time, '-infinity')
    ) AS agents
    FROM ({unnested("text text")}) m (experiment, user_id)
    LEFT JOIN LATERAL (
        SELECT variant, epoch, first_time FROM assignments
        WHERE (experiment, user_id, group_id) = (m.experiment, m.user_id, '') OFFSET 0
    ) a ON true
    LEFT JOIN LATERAL (
        SELECT variant, time FROM overrides
        WHERE (experiment, user_id, group_id, agent) = (m.experiment, m.user_id, '', '') OFFSET 0
    ) whole ON true
    WHERE a.variant IS NOT NULL OR whole.variant IS NOT NULL
"""


async def enrol(
    db: Connection, sightings: Iterable[TurnCompleted | AssignmentMade], snapshot: Snapshot
) -> None:
    """Notes that these users were seen in these variants, in the order given. All of it counts."""
    # Each member's first sighting, which is served, and their earliest.
    seen: dict[tuple, list[TurnCompleted | AssignmentMade]] = {}
    for each in sightings:
        group = (
            each.group_id if each.group_id and may_go_by_group(snapshot, each.experiment) else ""
        )
        pair = seen.setdefault((each.experiment, each.user_id, group), [each, each])
        if pair[1] is not each and _earliness(each) < _earliness(pair[1]):
            pair[1] = each
    enrolments = in_key_order(
        (*member, served.variant, served.epoch, earliest.time, earliest.variant, earliest.epoch)
        for member, (served, earliest) in seen.items()
    )
    if enrolments:
        starts = {id: starts_at(snapshot, id) for id in {each[0] for each in seen}}
        await db.execute(_ENROL, [*as_arrays(enrolments), as_json(starts)])


def _earliness(sighting: TurnCompleted | AssignmentMade) -> tuple:
    return sighting.time, sighting.variant, inf if sighting.epoch is None else sighting.epoch


async def store_overrides(
    db: Connection, overrides: Iterable[AssignmentMade], by_group: Container[str] = ()
) -> None:
    """In the experiments of `by_group`, one that names a group moves all of it."""

    def whom(move: AssignmentMade) -> tuple[str, str]:
        is_of_a_group = move.experiment in by_group and move.group_id
        return ("", is_of_a_group) if is_of_a_group else (move.user_id, "")

    ordered = sorted((o.experiment, *whom(o), o.agent or "", o.time, o.variant) for o in overrides)
    if latest := list({each[:4]: each for each in ordered}.values()):
        await db.execute(_OVERRIDE, [as_json(latest)])


async def read_sticky(db: Connection, members: Iterable[Member]) -> dict[Member, Sticky]:
    found = await rows(db, _STICKY, as_arrays(sorted(members), 2))
    return {
        (each["experiment"], each["user_id"]): Sticky(
            each["variant"], each["epoch"], _seconds(each["first_time"]), each["agents"]
        )
        for each in found
    }


async def moves_tags(db: Connection, experiments: list[str]) -> dict[str, str]:
    """For each experiment that has overrides, a text that changes with them."""
    # The latest alone would miss one that was committed after a later one.
    query = """
        SELECT experiment, sum(extract(epoch FROM stored_at))::text AS tag
        FROM unnest(%s::text[]) running (experiment), LATERAL (
            SELECT stored_at FROM overrides o WHERE o.experiment = running.experiment
            ORDER BY stored_at DESC LIMIT 100
        ) latest
        GROUP BY experiment
    """
    return {each["experiment"]: each["tag"] for each in await rows(db, query, [experiments])}


def _seconds(time: datetime | None) -> float | None:
    return time and time.timestamp()
