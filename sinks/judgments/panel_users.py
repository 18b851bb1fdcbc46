"""A panel's users and their turns: entering them, seating them, and picking what is judged."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ...policy.sample import LONGEST_HOLD, QUIET, lot_of, seat_of
from ...schemas.runs import Run
from ..database import Connection, Row, as_arrays, as_json, in_key_order, row, rows, unnested, value

# A user, and the variant served.
Served = tuple[str, str]

# An older turn waits behind live ones, of which a hard limit may be in need.
_LIVE = timedelta(hours=1)

_ENTER = f"""
    WITH entered AS (
        INSERT INTO panel_users AS stored (
            experiment, user_id, variant, seat, lowest_lot, lowest_run, first_turn, last_turn,
            waiting_since, ceiling, bar, member, owed
        )
        SELECT experiment, user_id, variant, seat, lot, run_id, least(first, now()),
            least(last, now()), CASE WHEN NOT queued THEN least(first, now()) END,
            rate, queued::integer, queued, NOT queued
        FROM ({unnested("text text text float8 float8 text timestamptz timestamptz float8 bool")})
            given (experiment, user_id, variant, seat, lot, run_id, first, last, rate, queued)
        ON CONFLICT (experiment, user_id, variant) DO UPDATE SET
            lowest_lot = least(stored.lowest_lot, excluded.lowest_lot),
            lowest_run = CASE WHEN excluded.lowest_lot < stored.lowest_lot
                THEN excluded.lowest_run ELSE stored.lowest_run END,
            owed = CASE WHEN excluded.lowest_lot < stored.lowest_lot
                THEN excluded.owed ELSE stored.owed END,
            first_turn = least(stored.first_turn, excluded.first_turn),
            last_turn = greatest(stored.last_turn, excluded.last_turn),
            waiting_since = coalesce(stored.waiting_since, CASE
                WHEN excluded.lowest_lot < stored.lowest_lot OR stored.bar > 0
                THEN excluded.waiting_since
            END),
            ceiling = least(excluded.ceiling, CASE WHEN NOT %s THEN stored.ceiling END)
        RETURNING experiment, user_id, bar
    ), spares AS (
        INSERT INTO spare_turns (experiment, user_id, variant, run_id, lot)
        {unnested("text text text text float8")}
        ON CONFLICT DO NOTHING
    )
    SELECT experiment, user_id FROM entered WHERE experiment = ANY(%s::text[]) AND bar < 1
"""

# One whose text may be purged is never seated: only those who came back could be judged.
_LEFT_OUT = """
    FROM panel_users WHERE experiment = %(experiment)s AND NOT member
        AND first_turn >= (SELECT greatest(rows_before, text_before) FROM retention)
"""

_PICK = """
    WITH due AS (
        (
            SELECT user_id, variant FROM panel_users
            WHERE experiment = %(experiment)s AND member AND waiting_since <= %(quiet_since)s
                AND (last_turn <= %(quiet_since)s OR waiting_since <= %(held_since)s)
            ORDER BY waiting_since LIMIT %(most)s
        ) UNION ALL (
            SELECT user_id, variant FROM spare_turns spare
            WHERE experiment = %(experiment)s AND lot < %(bar)s AND (
                SELECT member FROM panel_users
                WHERE (experiment, user_id, variant)
                    = (spare.experiment, spare.user_id, spare.variant)
            )
            ORDER BY lot LIMIT %(most)s
        ) LIMIT %(most)s
    ), locked AS (
        SELECT held.* FROM (SELECT DISTINCT * FROM due) due, LATERAL (
            SELECT ctid, owed, lowest_run FROM panel_users
            WHERE (experiment, user_id, variant) = (%(experiment)s, due.user_id, due.variant)
            FOR UPDATE SKIP LOCKED
        ) held
    )
    UPDATE panel_users SET bar = least(%(bar)s, ceiling), owed = false, waiting_since = NULL
    WHERE ctid = ANY(ARRAY(SELECT ctid FROM locked))
    RETURNING user_id, variant, bar, CASE
        WHEN lowest_run IN (SELECT lowest_run FROM locked WHERE owed) THEN lowest_run
    END AS owed
"""

# ORDER BY keeps the planner to the index by user.
_QUEUE = """
    WITH users AS (
        SELECT * FROM jsonb_to_recordset(%(users)s::jsonb)
            AS (user_id text COLLATE "C", variant text COLLATE "C", bar float8, owed text)
    ), taken AS (
        SELECT own.ctid, run_id, lot < bar AS picked FROM users, LATERAL (
            SELECT ctid, run_id, lot FROM spare_turns
            WHERE (experiment, user_id, variant) = (%(experiment)s, users.user_id, users.variant)
            ORDER BY run_id OFFSET 0
        ) own WHERE lot < %(bar)s OR run_id = owed
    ), dropped AS (
        DELETE FROM spare_turns WHERE ctid = ANY(ARRAY(SELECT ctid FROM taken))
    ), picked AS (
        SELECT run_id FROM taken WHERE picked UNION SELECT owed FROM users WHERE owed IS NOT NULL
    ), queued AS (
        INSERT INTO judgments (
            run_id, user_id, agent, experiment, variant, backfilled,
            evaluator, rubric_id, rubric_version, model, needs_model
        )
        SELECT run_id, user_id, agent, experiment, variant, time < now() - %(live)s,
            q->>0, q->>1, (q->>2)::int, q->>3, (q->4)::boolean
        FROM runs, jsonb_array_elements(%(questions)s::jsonb) q
        WHERE run_id = ANY(ARRAY(TABLE picked))
        ON CONFLICT DO NOTHING
        RETURNING run_id
    )
    SELECT count(DISTINCT run_id) FROM queued
"""


class Arrivals(NamedTuple):
    experiment: str
    runs: Sequence[Run]
    rate: float
    # The caller queues every one of the runs.
    queued: bool = False


class Entries(NamedTuple):
    """Arrivals as `enter` sends them."""

    users: list[Any]
    spares: list[Any]
    queued: list[str]


def entries_of(arrivals: Sequence[Arrivals]) -> Entries:
    """Each user's lowest lot, and as spares the turns under the rate."""
    listed, spares = [], []
    for experiment, runs, rate, queued in arrivals:
        # The lowest lot, its run, and the first and the last time.
        users: dict[tuple, list[Any]] = {}
        for run in runs:
            served, lot, time = (run.user_id, run.variant), lot_of(run.run_id), run.time
            if lot < rate and not queued:
                spares.append((experiment, *served, run.run_id, lot))
            if (seen := users.get(served)) is None:
                users[served] = [lot, run.run_id, time, time]
                continue
            if lot < seen[0]:
                seen[:2] = lot, run.run_id
            if time > seen[3]:
                seen[3] = time
            elif time < seen[2]:
                seen[2] = time
        listed += [
            (experiment, *served, seat_of(experiment, served[0]), *seen, rate, queued)
            for served, seen in users.items()
        ]
    queued = [each.experiment for each in arrivals if each.queued]
    return Entries(as_arrays(in_key_order(listed), width=10), as_arrays(spares, width=5), queued)


async def enter(db: Connection, entries: Entries, *, again: bool = False) -> set[tuple[str, str]]:
    """Returns the experiment and id of each user with queued runs of which not all count.

    `again` is for a scan of all the stored runs.
    """
    parameters = [*entries.users, again, *entries.spares, entries.queued]
    return {(each["experiment"], each["user_id"]) for each in await rows(db, _ENTER, parameters)}


async def count_owed(db: Connection, experiment: str) -> int:
    return await value(
        db,
        "SELECT count(*) FROM panel_users"
        " WHERE experiment = %s AND member AND waiting_since IS NOT NULL AND owed",
        [experiment],
    )


async def seat(db: Connection, experiment: str, most: int) -> int:
    """Lets the users with the lowest seats join, for good. Returns how many did."""
    seated = await db.execute(
        f"""
        UPDATE panel_users SET member = true, waiting_since = coalesce(waiting_since, first_turn)
        WHERE ctid = ANY(ARRAY(
            SELECT ctid {_LEFT_OUT} ORDER BY seat LIMIT %(most)s FOR UPDATE SKIP LOCKED
        ))
        """,
        {"experiment": experiment, "most": most},
    )
    return seated.rowcount


async def is_anyone_left_out(db: Connection, experiment: str) -> bool:
    query = f"SELECT true {_LEFT_OUT} ORDER BY seat LIMIT 1"
    return bool(await value(db, query, {"experiment": experiment}))


async def bar_for(db: Connection, experiment: str, spares: int) -> float:
    """The bar that has so many spare turns under it."""
    query = "SELECT lot FROM spare_turns WHERE experiment = %s ORDER BY lot OFFSET %s LIMIT 1"
    lot = await value(db, query, [experiment, spares])
    return 1 if lot is None else lot


async def pick(
    db: Connection,
    experiment: str,
    bar: float,
    questions: Sequence[tuple[Any, ...]],
    most: int,
    now: datetime,
) -> tuple[list[Served], int]:
    """Queues the turns of at most so many members. Returns them, and how many turns it queued."""
    panel = {"experiment": experiment, "bar": float(bar)}
    hold = {"quiet_since": now - QUIET, "held_since": now - LONGEST_HOLD}
    users = await rows(db, _PICK, panel | hold | {"most": most})
    if not users:
        return [], 0
    asked = {"users": as_json(users), "questions": as_json(questions), "live": _LIVE}
    queued = await value(db, _QUEUE, panel | asked)
    return [(each["user_id"], each["variant"]) for each in users], queued


async def read_user(db: Connection, run: Row) -> Row | None:
    return await row(
        db,
        "SELECT * FROM panel_users WHERE (experiment, user_id, variant) = (%s, %s, %s)",
        [run["experiment"], run["user_id"], run["variant"]],
    )
