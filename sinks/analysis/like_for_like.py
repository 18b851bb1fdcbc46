"""Reads two variants again, turn by turn or conversation by conversation, as arrays in step."""

from datetime import datetime
from typing import LiteralString, NamedTuple

from ...policy.sample import panel_of
from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS, family
from ..database import Connection, Row, rows
from .plans import scope
from .stages import by_key, stage

# Past this, a share of the users is read. It still shows a fortieth of a standard deviation.
_MOST_TURNS = 200_000

_OF_RUN: dict[str, LiteralString] = {each.name: each.of_run for each in TURN_METRICS}
_SCORE: LiteralString = """coalesce((
    SELECT value FROM judged_scores
    WHERE (run_id, experiment, metric) = (turn.run_id, %(experiment)s, %(metric)s)
), (
    SELECT avg(value) FROM scores
    WHERE run_id = turn.run_id AND metric = %(metric)s AND counted AND source <> 'judge'
), CASE WHEN %(is_own)s THEN (metrics -> %(metric)s)::float8 END)"""


class Reread(NamedTuple):
    """One metric, in the control and one challenger."""

    experiment: Experiment
    variant: str
    metric: str
    # In both.
    turns: int


async def turns_by_depth(db: Connection, reread: Reread, is_own: bool) -> Row:
    query = stage("depths", amount=_OF_RUN.get(reread.metric, _SCORE))
    (found,) = await _read(db, query, reread, is_own=is_own)
    return found


async def conversations_at(db: Connection, reread: Reread, now: datetime) -> Row:
    panel, evaluator = panel_of(reread.experiment.id, of_conversations=True), family(reread.metric)
    query = stage("conversations")
    (found,) = await _read(db, query, reread, panel=panel, evaluator=evaluator, now=now)
    return found


async def values_before(db: Connection, reread: Reread, before: datetime) -> list[Row]:
    return await _read(db, stage("settled"), reread, before=before)


async def _read(db: Connection, query: LiteralString, reread: Reread, **more: object) -> list[Row]:
    given = scope(reread.experiment) | {
        "control": reread.experiment.control.label,
        "variant": reread.variant,
        "metric": reread.metric,
        "share": _MOST_TURNS / max(reread.turns, _MOST_TURNS),
    }
    async with by_key(db):
        return await rows(db, query, given | more)
