"""Reads what is stored of users for serving them, and stores their first draws."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import LiteralString, NamedTuple

import msgspec

from ...policy.stored_users import StoredUser
from ...schemas.config.experiments import Experiment
from ...schemas.events import AssignmentMade
from ...schemas.topics import ASSIGNMENTS
from ..database import Connection, Lock, Parameters, Row, rows, value
from .links import ids_of

_PAGE = """
    SELECT *, stored_user(user_id, NULL, group_id, ARRAY[experiment]) FROM (
        SELECT DISTINCT e COLLATE "C" AS experiment,
            coalesce(%(user_id)s::text, page.user_id) AS user_id,
            CASE WHEN e = ANY(%(by_group)s::text[]) THEN nullif(g, '') END AS group_id
        FROM unnest(%(experiments)s::text[]) e, LATERAL (
            SELECT user_id, array_agg(group_id) AS groups FROM assignments
            WHERE experiment = e AND (experiment, user_id) > (%(experiment)s, %(after)s)
                AND (%(user_id)s::text IS NULL OR user_id = ANY(%(ids)s::text[]))
            GROUP BY user_id ORDER BY user_id LIMIT %(limit)s
        ) page, unnest(groups) g
    ) listed ORDER BY experiment, user_id
"""


class Who(NamedTuple):
    user_id: str
    guest_id: str | None
    group_id: str | None
    experiments: list[str]


@dataclass
class Entry:
    """What is to be stored of a user."""

    draws: list[AssignmentMade] = field(default_factory=list)
    # Set if their guest is to be linked.
    linked_at: datetime | None = None


async def read_user(db: Connection, who: Who) -> StoredUser:
    return _decoded(await value(db, "SELECT stored_user(%s, %s, %s, %s)", who))


async def enter_user(
    query: Callable[[LiteralString, Parameters], Awaitable[list[Row]]],
    who: Who,
    assumed: StoredUser,
    entry: Entry,
) -> StoredUser | None:
    """None if they were as assumed, and the entry is stored and published. Else how they are."""
    draws = f"[{','.join(draw.model_dump_json() for draw in entry.draws)}]"
    [found] = await query(
        "SELECT enter_user(%s, %s, %s, %s, %s, %s, %s, %s, %s) AS text",
        [*who, assumed.text, draws, entry.linked_at, ASSIGNMENTS.name, Lock.ERASURE.value],
    )
    return found["text"] and _decoded(found["text"])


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
    given = {
        "experiments": experiments,
        "by_group": [each.id for each in launched if each.plan.unit == "group"],
        "user_id": user_id,
        "ids": await ids_of(db, user_id) if user_id else [],
        "experiment": experiment,
        "after": after,
        "limit": limit + 1,
    }
    found = groupby(await rows(db, _PAGE, given), itemgetter("experiment", "user_id"))
    users, page = [list(theirs) for _, theirs in found], []
    for theirs in users[:limit]:
        page += sorted(map(_placed, theirs), key=lambda e: (not e["own_since"], e["own_since"]))
    return page, "{experiment}/{user_id}".format(**page[-1]) if users[limit:] else None


def _placed(listed: Row) -> Row:
    stored, id = _decoded(listed.pop("stored_user")), listed["user_id"]
    return listed | vars(stored.place(listed["experiment"], id, stored.ids(id), listed["group_id"]))


def _decoded(text: str) -> StoredUser:
    stored = msgspec.json.decode(text, type=StoredUser)
    stored.text = text
    return stored
