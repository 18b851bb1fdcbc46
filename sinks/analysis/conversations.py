"""Reads how far an experiment's conversations have come, and the scores of the earlier ones."""

from datetime import datetime

from ...policy.sample import panel_of
from ...schemas.config.experiments import Experiment
from ...schemas.metrics import family
from ..database import Connection, Row, rows
from .plans import scope
from .stages import by_key, stage

# Past this, a share of the users is read.
_MOST_TURNS = 200_000


async def read_conversations(
    db: Connection, experiment: Experiment, variant: str, metric: str, now: datetime, turns: int
) -> Row:
    """Arrays in step, or nulls, for that variant and the control, which have so many `turns`."""
    given = scope(experiment) | {
        "control": experiment.control.label,
        "variant": variant,
        "evaluator": family(metric),
        "panel": panel_of(experiment.id, of_conversations=True),
        "now": now,
        "share": _MOST_TURNS / max(turns, _MOST_TURNS),
    }
    async with by_key(db):
        (found,) = await rows(db, stage("conversations"), given)
    return found


async def values_before(
    db: Connection, experiment: Experiment, metric: str, before: datetime
) -> list[Row]:
    given = {"experiment": experiment.id, "metric": metric, "before": before}
    async with by_key(db):
        return await rows(db, stage("settled"), given)
