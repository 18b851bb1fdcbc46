"""A panel's users and their turns: entering them, admitting them, and picking what is judged."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from ...policy.sample import (
    LONGEST_HOLD,
    QUIET,
    Priorities,
    experiment_of,
    group_in,
    panel_of,
    priority_in,
    priority_of_user,
)
from ...schemas.config.experiments import Experiment
from ...schemas.runs import Run
from ..database import Connection, Row, as_arrays, as_json, in_key_order, row, rows, unnested, value
from .picks import Pick

_KEY = "experiment, user_id, variant, group_id"
_COLUMNS = f"""
    {_KEY}, priority, lowest_priority, lowest_run, first_turn, last_turn, waiting_since, ceiling,
    threshold, admitted, owed
"""
# A conversation that goes on keeps its priority, and has another last turn.
_IS_LOWER = """(
    excluded.lowest_priority <= stored.lowest_priority AND excluded.lowest_run <> stored.lowest_run
)"""
_OF_BOTH = f"""
    lowest_priority = least(stored.lowest_priority, excluded.lowest_priority),
    lowest_run = CASE WHEN {_IS_LOWER} THEN excluded.lowest_run ELSE stored.lowest_run END,
    first_turn = least(stored.first_turn, excluded.first_turn),
    last_turn = greatest(stored.last_turn, excluded.last_turn)
"""

_ENTER = f"""
    WITH entered AS (
        INSERT INTO panel_users AS stored ({_COLUMNS})
        SELECT {_KEY}, priority, lowest, run_id, least(first, now()), least(last, now()),
            CASE WHEN NOT queued THEN least(first, now()) END,
            rate, queued::integer, queued, NOT queued
        FROM ({unnested("text " * 4 + "float8 float8 text timestamptz timestamptz float8 bool")})
            given ({_KEY}, priority, lowest, run_id, first, last, rate, queued)
        ON CONFLICT ({_KEY}) DO UPDATE SET {_OF_BOTH},
            owed = CASE WHEN {_IS_LOWER} THEN excluded.owed ELSE stored.owed END,
            waiting_since = coalesce(stored.waiting_since, CASE
                WHEN {_IS_LOWER} OR stored.threshold > 0 THEN excluded.waiting_since
            END),
            ceiling = least(excluded.ceiling, CASE WHEN NOT %s THEN stored.ceiling END)
    )
    INSERT INTO spare_turns ({_KEY}, run_id, priority) {unnested("text " * 5 + "float8")}
    ON CONFLICT DO NOTHING
"""

# The id that came first decides on admission. Otherwise logging in would give a second chance.
_MERGE_GUESTS = f"""
    WITH guests AS MATERIALIZED (
        SELECT DISTINCT ON (links.user_id) guest_id, links.user_id AS account_id FROM links
        WHERE stored_at > %(since)s AND guest_id <> links.user_id AND (
            SELECT true FROM panel_users
            WHERE (experiment, user_id) = (%(experiment)s, guest_id)
            UNION ALL
            -- A batch that a merge had to wait for leaves these behind.
            SELECT true FROM spare_turns
            WHERE (experiment, user_id) = (%(experiment)s, guest_id) LIMIT 1
        ) AND NOT EXISTS (SELECT FROM links further WHERE further.guest_id = links.user_id)
    ), taken AS (
        DELETE FROM panel_users USING guests
        WHERE (experiment, user_id) = (%(experiment)s, guest_id) RETURNING *
    ), merged AS (
        INSERT INTO panel_users AS stored ({_COLUMNS})
        SELECT {_COLUMNS.replace("user_id", "account_id")} FROM taken ORDER BY 2, 3, 4
        ON CONFLICT ({_KEY}) DO UPDATE SET {_OF_BOTH}, owed = true,
            priority = CASE WHEN excluded.first_turn < stored.first_turn
                THEN excluded.priority ELSE stored.priority END,
            admitted = CASE WHEN excluded.first_turn < stored.first_turn
                THEN excluded.admitted ELSE stored.admitted END,
            waiting_since = least(stored.first_turn, excluded.first_turn),
            ceiling = least(stored.ceiling, excluded.ceiling),
            threshold = least(stored.threshold, excluded.threshold)
    ), spares AS (
        DELETE FROM spare_turns USING guests
        WHERE (experiment, user_id) = (%(experiment)s, guest_id) RETURNING *
    ), of_spares AS (
        INSERT INTO spare_turns ({_KEY}, run_id, priority)
        SELECT experiment, account_id, variant, group_id, run_id, priority FROM spares
        ON CONFLICT DO NOTHING
    ), of_picks AS (
        -- IN would become an OR, which only a bitmap scan can look up.
        UPDATE picks SET account_id = guests.account_id FROM guests
        WHERE experiment = %(of)s AND picks.account_id = ANY(ARRAY[guest_id, guests.account_id])
    )
    SELECT EXISTS (TABLE guests)
"""

_DROP_RELINKED = """
    WITH taken AS (
        DELETE FROM reranked_users WHERE experiment = %(experiment)s AND is_relinked
        RETURNING user_id
    ), users AS (
        DELETE FROM panel_users WHERE experiment = %(experiment)s
            AND user_id = ANY(ARRAY(TABLE taken))
    ), spares AS (
        DELETE FROM spare_turns WHERE experiment = %(experiment)s
            AND user_id = ANY(ARRAY(TABLE taken))
    )
    SELECT ARRAY(SELECT DISTINCT unnest(ids_of(user_id)) FROM taken)
"""
_RETURN_PICKS = """
    WITH returned AS (
        UPDATE picks SET account_id = coalesce(
            (SELECT user_id FROM links WHERE guest_id = picks.user_id), user_id
        )
        WHERE user_id = ANY(%(ids)s) AND experiment = %(of)s RETURNING *
    )
    UPDATE panel_users SET admitted = true
    WHERE experiment = %(experiment)s AND user_id = ANY(%(ids)s)
        AND (user_id, variant, group_id) IN (
            SELECT account_id, variant, group_id FROM returned
            WHERE (began IS NULL) = (%(experiment)s::text = %(of)s::text)
        )
"""

# One whose text may be purged is never admitted: only those who came back could be judged.
_MAY_JOIN = (
    "NOT admitted AND first_turn >= (SELECT greatest(rows_before, text_before) FROM retention)"
)
_LEFT_OUT = f"FROM panel_users WHERE experiment = %(experiment)s AND {_MAY_JOIN}"
_NEXT = f"SELECT ctid {_LEFT_OUT} ORDER BY priority LIMIT %(most)s FOR UPDATE SKIP LOCKED"
# No group gets a further user while another, with someone waiting, has fewer.
_NEXT_BY_GROUP = f"""
    SELECT ctid FROM panel_users WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM (
            SELECT ctid, priority, may_join, row_number() OVER (
                PARTITION BY group_id, variant ORDER BY admitted DESC, may_join DESC, priority
            ) AS place
            FROM panel_users, LATERAL (SELECT {_MAY_JOIN} AS may_join) waiting
            WHERE experiment = %(experiment)s
        ) users WHERE may_join ORDER BY place, priority LIMIT %(most)s
    )) AND NOT admitted FOR UPDATE SKIP LOCKED
"""

_DUE = f"""
    WITH due AS (
        (
            SELECT {_KEY} FROM panel_users
            WHERE experiment = %(experiment)s AND admitted AND waiting_since <= %(quiet_since)s
                AND (last_turn <= %(quiet_since)s OR waiting_since <= %(held_since)s)
            ORDER BY waiting_since LIMIT %(most)s
        ) UNION ALL (
            SELECT {_KEY} FROM spare_turns spare
            WHERE experiment = %(experiment)s AND priority < %(threshold)s AND (
                SELECT admitted FROM panel_users
                WHERE ({_KEY}) = (spare.experiment, spare.user_id, spare.variant, spare.group_id)
            )
            ORDER BY priority LIMIT %(most)s
        ) LIMIT %(most)s
    ), locked AS (
        SELECT held.* FROM (SELECT DISTINCT * FROM due) due, LATERAL (
            SELECT ctid, user_id, owed, lowest_run, threshold, ceiling FROM panel_users
            WHERE ({_KEY}) = (due.experiment, due.user_id, due.variant, due.group_id)
            FOR UPDATE SKIP LOCKED
        ) held
    ), reranked AS (
        -- Another threshold makes other picks count.
        INSERT INTO reranked_users (experiment, user_id)
        SELECT %(of)s, user_id FROM locked WHERE threshold <> least(%(threshold)s, ceiling)
        RETURNING user_id
    ), noted AS (
        INSERT INTO changes (experiment, size, users)
        SELECT %(of)s, count(*), array_agg(user_id) FROM reranked HAVING count(*) > 0
    )
    UPDATE panel_users
    SET threshold = least(%(threshold)s, ceiling), owed = false, waiting_since = NULL
    WHERE ctid = ANY(ARRAY(SELECT ctid FROM locked))
    RETURNING user_id, variant, group_id, threshold, CASE
        WHEN lowest_run IN (SELECT lowest_run FROM locked WHERE owed) THEN lowest_run
    END AS owed
"""

# ORDER BY keeps the planner to the index by user.
_TAKE_TURNS = f"""
    WITH users AS (
        SELECT * FROM jsonb_to_recordset(%(users)s::jsonb) AS (
            user_id text COLLATE "C", variant text COLLATE "C", group_id text COLLATE "C",
            threshold float8, owed text COLLATE "C"
        )
    ), taken AS (
        SELECT own.*, users.* FROM users, LATERAL (
            SELECT ctid, run_id, priority FROM spare_turns
            WHERE ({_KEY}) = (%(experiment)s, users.user_id, users.variant, users.group_id)
            ORDER BY run_id OFFSET 0
        ) own WHERE priority < %(threshold)s OR run_id = owed
    ), dropped AS (
        DELETE FROM spare_turns WHERE ctid = ANY(ARRAY(SELECT ctid FROM taken))
    )
    SELECT run_id, user_id, variant, group_id FROM taken WHERE priority < threshold
    UNION SELECT owed, user_id, variant, group_id FROM users WHERE owed IS NOT NULL
"""


class Arrivals(NamedTuple):
    experiment: Experiment
    runs: Sequence[Run]
    rate: float
    # The caller queues every one of the runs.
    queued: bool = False
    priorities: Priorities = None

    @property
    def panel(self) -> str:
        return panel_of(self.experiment.id, self.priorities is not None)


async def enter(
    db: Connection, arrivals: Sequence[Arrivals], *, again: bool = False
) -> dict[str, str]:
    """Returns the account of each of their users who is a linked guest.

    `again` is for a scan of all the stored runs.
    """
    accounts = await _accounts_of(db, {run.user_id for each in arrivals for run in each.runs})
    users, spares = _entries(arrivals, accounts)
    given = *as_arrays(in_key_order(users), width=11), again, *as_arrays(spares, width=6)
    await db.execute(_ENTER.encode(), given)
    return accounts


async def _accounts_of(db: Connection, ids: set[str]) -> dict[str, str]:
    query = "SELECT guest_id, user_id FROM links WHERE guest_id = ANY(%s::text[])"
    found = await rows(db, query, as_arrays(zip(ids), width=1))
    return {each["guest_id"]: each["user_id"] for each in found}


def _entries(arrivals: Sequence[Arrivals], accounts: Mapping[str, str]) -> tuple[list, list]:
    """Each user with their lowest priority, and as spares the turns under the rate."""
    listed, spares = [], []
    for arrived in arrivals:
        (experiment, runs, rate, queued, priorities), panel = arrived, arrived.panel
        # The lowest priority, its run, and the first and the last time.
        users: dict[tuple[str, str, Any, str], list[Any]] = {}
        for run in runs:
            user = accounts.get(run.user_id, run.user_id)
            priority = priority_in(priorities, run.run_id)
            key = panel, user, run.variant, group_in(experiment, run.group_id)
            if priority < rate and not queued:
                spares.append((*key, run.run_id, priority))
            if (seen := users.get(key)) is None:
                users[key] = [priority, run.run_id, run.time, run.time]
                continue
            if priority < seen[0]:
                seen[:2] = priority, run.run_id
            if run.time > seen[3]:
                seen[3] = run.time
            elif run.time < seen[2]:
                seen[2] = run.time
        listed += [
            (*key, priority_of_user(experiment.agent, key[1]), *seen, rate, queued)
            for key, seen in users.items()
        ]
    return listed, spares


async def merge_guests(db: Connection, panel: str, since: datetime) -> bool:
    """Lists guests under the accounts that they were linked to since then. True if it found any."""
    given = {"experiment": panel, "of": experiment_of(panel), "since": since}
    return await value(db, _MERGE_GUESTS, given)


async def drop_relinked(db: Connection, panel: str) -> list[str]:
    """Unlists the accounts that have lost or won a guest by an earlier link. Returns their ids."""
    return await value(db, _DROP_RELINKED, {"experiment": panel})


async def return_picks(db: Connection, panel: str, ids: list[str]) -> None:
    """Once these ids are entered again, each pick goes to its account, which is then admitted."""
    await db.execute(_RETURN_PICKS, {"experiment": panel, "of": experiment_of(panel), "ids": ids})


async def count_owed(db: Connection, panel: str) -> int:
    return await value(
        db,
        "SELECT count(*) FROM panel_users"
        " WHERE experiment = %s AND admitted AND waiting_since IS NOT NULL AND owed",
        [panel],
    )


async def count_admitted(db: Connection, panel: str) -> int:
    query = "SELECT count(*) FROM panel_users WHERE experiment = %s AND admitted"
    return await value(db, query, [panel])


async def admit(db: Connection, panel: str, most: int, by_group: bool = False) -> int:
    """Lets the users with the lowest priorities join, for good. Returns how many did."""
    admitted = await db.execute(
        f"""
        UPDATE panel_users SET admitted = true, waiting_since = coalesce(waiting_since, first_turn)
        WHERE ctid = ANY(ARRAY({_NEXT_BY_GROUP if by_group else _NEXT}))
        """,
        {"experiment": panel, "most": most},
    )
    return admitted.rowcount


async def is_anyone_left_out(db: Connection, panel: str) -> bool:
    query = f"SELECT true {_LEFT_OUT} ORDER BY priority LIMIT 1"
    return bool(await value(db, query, {"experiment": panel}))


async def threshold_for(db: Connection, panel: str, spares: int) -> float:
    """The one that has so many spare turns under it."""
    query = "SELECT priority FROM spare_turns WHERE experiment = %s ORDER BY 1 OFFSET %s LIMIT 1"
    priority = await value(db, query, [panel, spares])
    return 1 if priority is None else priority


async def pick(
    db: Connection, name: str, threshold: float, most: int, now: datetime
) -> tuple[int, list[Pick]]:
    """The turns to judge of at most so many users, after how many those were."""
    panel = {"experiment": name, "of": experiment_of(name), "threshold": float(threshold)}
    hold = {"quiet_since": now - QUIET, "held_since": now - LONGEST_HOLD}
    if name != panel["of"]:
        # A conversation has been quiet already.
        hold = dict.fromkeys(hold, now)
    users = await rows(db, _DUE, panel | hold | {"most": most})
    turns = await rows(db, _TAKE_TURNS, panel | {"users": as_json(users)}) if users else []
    return len(users), [Pick(*each.values()) for each in turns]


async def read_user(db: Connection, panel: str, experiment: Experiment, run: Run) -> Row | None:
    user = (await _accounts_of(db, {run.user_id})).get(run.user_id, run.user_id)
    return await row(
        db,
        f"SELECT * FROM panel_users WHERE ({_KEY}) = (%s, %s, %s, %s)",
        [panel, user, run.variant, group_in(experiment, run.group_id)],
    )
