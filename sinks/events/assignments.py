"""Who has which variant. Postgres settles races: the first stored is served."""

from collections.abc import Iterable
from datetime import datetime
from typing import LiteralString

from msgspec import Struct

from ...policy.scope import may_go_by_group, starts_at
from ...policy.snapshot import Snapshot
from ...schemas.events import AssignmentMade, TurnCompleted
from ..database import Connection, Row, as_arrays, as_json, in_key_order, rows, unnested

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

    def variant_for(self, agent: str) -> str | None:
        return (self.agents or {}).get(agent, self.variant)


_NO_EPOCH = 2**31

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
    INSERT INTO overrides AS stored (experiment, user_id, agent, time, variant)
    SELECT r->>0, r->>1, r->>2, (r->>3)::timestamptz, r->>4 FROM jsonb_array_elements(%s::jsonb) r
    ON CONFLICT (experiment, user_id, group_id, agent) DO UPDATE SET
        time = excluded.time, variant = excluded.variant, stored_at = excluded.stored_at
    WHERE (excluded.time, excluded.variant) > (stored.time, stored.variant)
"""

# What is served to each of `members`: the latest override, else the first assignment stored.
_SERVED: LiteralString = """
    SELECT m.experiment, m.user_id, coalesce(whole.variant, a.variant) AS variant, a.epoch,
        a.variant AS drawn, a.first_time AS since, whole.time AS moved_at, (
            SELECT jsonb_object_agg(o.agent, o.variant) FROM overrides o
            WHERE (o.experiment, o.user_id) = (m.experiment, m.user_id)
                AND o.agent <> '' AND o.time > coalesce(whole.time, '-infinity')
        ) AS agents
    FROM members m
    LEFT JOIN LATERAL (
        SELECT * FROM assignments WHERE (experiment, user_id) = (m.experiment, m.user_id)
        ORDER BY group_id LIMIT 1
    ) a ON true
    LEFT JOIN overrides whole
        ON (whole.experiment, whole.user_id, whole.agent) = (m.experiment, m.user_id, '')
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
    return sighting.time, sighting.variant, _NO_EPOCH if sighting.epoch is None else sighting.epoch


async def store_first_draw(db: Connection, draw: AssignmentMade) -> bool:
    """False if another draw was stored first."""
    inserted = await db.execute(
        """
        INSERT INTO assignments VALUES
            (%(experiment)s, %(user_id)s, %(variant)s, %(epoch)s, %(time)s, %(variant)s, %(epoch)s)
        ON CONFLICT DO NOTHING
        """,
        draw.model_dump(),
    )
    return inserted.rowcount == 1


async def store_overrides(db: Connection, overrides: Iterable[AssignmentMade]) -> None:
    ordered = sorted((o.experiment, o.user_id, o.agent or "", o.time, o.variant) for o in overrides)
    if latest := list({each[:3]: each for each in ordered}.values()):
        await db.execute(_OVERRIDE, [as_json(latest)])


async def read_sticky(db: Connection, members: Iterable[Member]) -> dict[Member, Sticky]:
    query = f"WITH members (experiment, user_id) AS ({unnested('text text')}) {_SERVED}"
    found = await rows(db, query, as_arrays(sorted(members), 2))
    return {
        (each["experiment"], each["user_id"]): Sticky(
            each["variant"], each["epoch"], _seconds(each["since"]), each["agents"]
        )
        for each in found
    }


async def list_assignments(
    db: Connection, experiments: list[str], user_id: str | None, after: Member, limit: int
) -> list[Row]:
    """A page of these experiments' users, by experiment and user id."""
    return await rows(
        db,
        """
        WITH members AS (
            SELECT page.* FROM unnest(%(experiments)s::text[]) e, LATERAL (
                SELECT experiment, user_id FROM assignments
                WHERE experiment = e AND (experiment, user_id) > (%(experiment)s, %(after)s)
                    AND (%(user_id)s::text IS NULL OR user_id = %(user_id)s)
                ORDER BY user_id LIMIT %(limit)s
            ) page
        )
        """
        + _SERVED
        + " ORDER BY m.experiment, m.user_id LIMIT %(limit)s",
        {
            "experiments": experiments,
            "user_id": user_id,
            "experiment": after[0],
            "after": after[1],
            "limit": limit,
        },
    )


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
