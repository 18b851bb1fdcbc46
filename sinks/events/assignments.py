"""Who has which variant. Postgres settles races: the first stored is served."""

from collections.abc import Container, Iterable
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import LiteralString

from msgspec import Struct

from ...policy.scope import may_go_by_group, starts_at
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ...schemas.events import AssignmentMade, TurnCompleted
from ...schemas.topics import ASSIGNMENTS
from ..database import (
    Connection,
    Database,
    Lock,
    Row,
    as_arrays,
    as_json,
    in_key_order,
    row,
    rows,
    unnested,
)
from .links import ids_of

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
    INSERT INTO overrides AS stored (experiment, user_id, group_id, agent, time, variant)
    SELECT r->>0, r->>1, r->>2, r->>3, (r->>4)::timestamptz, r->>5
    FROM jsonb_array_elements(%s::jsonb) r
    ON CONFLICT (experiment, user_id, group_id, agent) DO UPDATE SET
        time = excluded.time, variant = excluded.variant, stored_at = excluded.stored_at
    WHERE (excluded.time, excluded.variant) > (stored.time, stored.variant)
"""

# What is served to each of `members`, which has all of a person's `ids`, and a `group_id` where
# the group is drawn: the latest override, else the earliest draw of the person or of the group.
# A lone id keeps the draw that was stored first.
_SERVED: LiteralString = """
    SELECT m.experiment, m.user_id, nullif(m.group_id, '') AS group_id,
        coalesce(moves.whole, a.variant) AS variant, a.epoch, a.variant AS drawn,
        a.user_id AS drawn_for, a.first_time AS since, moved_at, agents, user_moved, group_moved, (
            SELECT first_time FROM assignments
            WHERE (experiment, user_id, group_id) = (m.experiment, m.user_id, m.group_id)
        ) AS own_since
    FROM members m
    LEFT JOIN LATERAL (
        SELECT user_id, first_time, CASE WHEN is_alone THEN epoch ELSE first_epoch END AS epoch,
            CASE WHEN is_alone THEN variant ELSE first_variant END AS variant
        FROM (
            SELECT theirs.*, cardinality(m.ids) = 1 AS is_alone FROM unnest(m.ids) id, LATERAL (
                SELECT * FROM assignments WHERE (experiment, user_id) = (m.experiment, id) OFFSET 0
            ) theirs
            WHERE m.group_id = ''
            UNION ALL (
                SELECT *, false FROM assignments
                WHERE m.group_id <> '' AND group_id <> ''
                    AND (experiment, group_id) = (m.experiment, m.group_id)
                ORDER BY first_time, first_variant LIMIT 1
            )
        ) draws
        ORDER BY first_time, first_variant LIMIT 1
    ) a ON true,
    LATERAL (
        SELECT min(moved_at) AS moved_at,
            min(variant) FILTER (WHERE agent = '' AND time = moved_at) AS whole,
            jsonb_object_agg(agent, variant ORDER BY time)
                FILTER (WHERE time > coalesce(moved_at, '-infinity')) AS agents,
            count(*) FILTER (WHERE user_id <> '') > 0 AS user_moved,
            count(*) FILTER (WHERE user_id = '') > 0 AS group_moved
        FROM (
            SELECT o.*, max(time) FILTER (WHERE agent = '') OVER () AS moved_at
            FROM unnest(m.ids || ''::text) id, LATERAL (
                SELECT * FROM overrides WHERE (experiment, user_id, group_id)
                    = (m.experiment, id, CASE id WHEN '' THEN m.group_id ELSE '' END)
                OFFSET 0
            ) o
        ) theirs
    ) moves
    WHERE a.variant IS NOT NULL OR moves.whole IS NOT NULL
"""
# The same for one id by itself, which is quicker: ingestion asks it for every new user.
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
_PAGE: LiteralString = """
    WITH members AS (
        SELECT DISTINCT e AS experiment, coalesce(%(user_id)s::text, page.user_id) AS user_id,
            CASE WHEN e = ANY(%(by_group)s::text[]) THEN g ELSE '' END AS group_id,
            ARRAY(SELECT guest_id FROM links WHERE user_id = account) || account AS ids
        FROM unnest(%(experiments)s::text[]) e, LATERAL (
            SELECT user_id, array_agg(group_id) AS groups FROM assignments
            WHERE experiment = e AND (experiment, user_id) > (%(experiment)s, %(after)s)
                AND (%(user_id)s::text IS NULL OR user_id = ANY(%(ids)s::text[]))
            GROUP BY user_id ORDER BY user_id LIMIT %(limit)s
        ) page, unnest(groups) g,
        coalesce((SELECT user_id FROM links WHERE guest_id = page.user_id), page.user_id) account
    )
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
        INSERT INTO assignments
            (experiment, user_id, group_id, variant, epoch, first_time, first_variant, first_epoch)
        VALUES (%(experiment)s, %(user_id)s, coalesce(%(group_id)s, ''), %(variant)s, %(epoch)s,
            %(time)s, %(variant)s, %(epoch)s)
        ON CONFLICT DO NOTHING
        """,
        draw.model_dump(),
    )
    return inserted.rowcount == 1


async def enter_plain_user(
    database: Database, user_id: str, experiments: list[str], draws: list[AssignmentMade]
) -> dict[str, Row] | None:
    """Stores and publishes those of the draws that are the first, in one round trip.

    It returns what `read_served` would then, by experiment. For a user who is linked, moved, erased
    or in a group, it does nothing and returns None.
    """
    records = f"[{','.join(draw.model_dump_json() for draw in draws)}]"
    [found] = await database.at_once(
        "SELECT enter_plain_user(%s, %s, %s, %s, %s) AS own",
        [user_id, experiments, records, ASSIGNMENTS.name, Lock.ERASURE.value],
    )
    return found["own"] and {
        experiment: own
        | dict.fromkeys(("since", "own_since"), datetime.fromisoformat(own["first_time"]))
        | {"drawn": own["variant"], "agents": None, "user_moved": False, "group_moved": False}
        for experiment, own in found["own"].items()
    }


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


async def read_served(
    db: Connection, experiment: str, user_id: str, ids: list[str], group_id: str | None
) -> Row | None:
    members = """
        WITH members (experiment, user_id, ids, group_id) AS (
            VALUES (%s::text, %s::text, %s::text[], %s::text)
        )
    """
    return await row(db, members + _SERVED, [experiment, user_id, ids, group_id or ""])


async def read_sticky(db: Connection, members: Iterable[Member]) -> dict[Member, Sticky]:
    found = await rows(db, _STICKY, as_arrays(sorted(members), 2))
    return {
        (each["experiment"], each["user_id"]): Sticky(
            each["variant"], each["epoch"], _seconds(each["first_time"]), each["agents"]
        )
        for each in found
    }


async def list_assignments(
    db: Connection,
    experiments: list[str],
    launched: Iterable[Experiment],
    user_id: str | None,
    cursor: str,
    limit: int,
) -> tuple[list[Row], str | None]:
    """A page of users by experiment and id, with a row for each group, and the next cursor."""
    experiment, _, after = cursor.partition("/")
    found = await rows(
        db,
        _PAGE + _SERVED + ' ORDER BY m.experiment COLLATE "C", m.user_id, own_since',
        {
            "experiments": experiments,
            "by_group": [each.id for each in launched if each.plan.unit == "group"],
            "user_id": user_id,
            "ids": await ids_of(db, user_id) if user_id else [],
            "experiment": experiment,
            "after": after,
            "limit": limit + 1,
        },
    )
    users = [list(theirs) for _, theirs in groupby(found, itemgetter("experiment", "user_id"))]
    page = [each for theirs in users[:limit] for each in theirs]
    return page, "{experiment}/{user_id}".format(**page[-1]) if users[limit:] else None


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
