"""Reads an experiment's turns one by one, each with its place in its user's conversations."""

from typing import LiteralString

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS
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
        (found,) = await rows(db, stage("depths", amount=_OF_RUN.get(metric, _SCORE)), given)
    return found
