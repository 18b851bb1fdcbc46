"""Reads an experiment's turns one by one, each with its place in its user's conversations."""

from typing import LiteralString

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS
from ..database import Connection, Row, rows
from .members import MEMBERS, scope
from .tallies import by_key

# Past this, a share of the users is read. It still shows a fortieth of a standard deviation.
_MOST_TURNS = 200_000

_OF_RUN: dict[str, LiteralString] = {each.name: each.of_run for each in TURN_METRICS}
_SCORE: LiteralString = """coalesce((
    SELECT avg(value) FROM scores
    WHERE run_id = runs.run_id AND metric = %(metric)s AND counted AND NOT superseded
), CASE WHEN %(is_own)s THEN (metrics -> %(metric)s)::float8 END)"""

# A user's turns with no thread are one conversation. Those of one instant go as they were stored.
_TURNS: LiteralString = f"""
    SELECT array_agg(variant = %(variant)s) AS arm, array_agg(number) AS user,
        array_agg(epoch) AS epoch, array_agg(conversation) AS conversation,
        array_agg(depth) AS depth, array_agg(amount) AS value
    FROM (
        SELECT *, row_number() OVER () - 1 AS number FROM {MEMBERS} members
        WHERE variant IN (%(control)s, %(variant)s)
            AND abs(hashtext(user_id)::float8) <= %(share)s * 2 ^ 31
    ) member, LATERAL (
        SELECT dense_rank() OVER (ORDER BY began, thread_id) AS conversation, depth, amount
        FROM (
            SELECT thread_id, ({{amount}})::float8 AS amount,
                first_value(time) OVER thread AS began, row_number() OVER thread AS depth
            FROM (SELECT ctid place, run_id FROM runs WHERE user_id = member.user_id OFFSET 0) own,
                LATERAL (SELECT * FROM counted_turns WHERE run_id = own.run_id OFFSET 0) runs
            WHERE experiment = %(experiment)s AND agent = %(agent)s AND variant = member.variant
            WINDOW thread AS (PARTITION BY thread_id ORDER BY time, place)
        ) placed
    ) turn WHERE amount IS NOT NULL
"""


async def turns_by_depth(
    db: Connection, experiment: Experiment, variant: str, metric: str, turns: int, is_own: bool
) -> Row:
    """Arrays in step, or nulls, for that variant and the control, which have so many `turns`."""
    given = scope(experiment) | {
        "control": experiment.control.label,
        "variant": variant,
        "metric": metric,
        "is_own": is_own,
        "share": _MOST_TURNS / max(turns, _MOST_TURNS),
    }
    async with by_key(db):
        (found,) = await rows(db, _TURNS.replace("{amount}", _OF_RUN.get(metric, _SCORE)), given)
    return found
