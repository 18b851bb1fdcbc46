"""What an experiment's users did before it began."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS
from ..database import Connection, row
from .stages import stage, typed

# A forecast goes by as much of the past as its experiment will.
WINDOW = timedelta(days=28)

OF_TURNS = ", ".join(f"('{each.name}', ({each.of_run})::float8)" for each in TURN_METRICS)
_NOT_SCORED = {"turns", *(each.name for each in TURN_METRICS)}


class Earlier(NamedTuple):
    user_id: str
    # By metric: the total, the count, and whether any value is not 0.
    sums: dict[str, tuple[float, int, bool]]


async def read_earlier(
    db: Connection, experiment: Experiment, given: Mapping[str, Any]
) -> list[Earlier]:
    """`given` has the experiment's scope, and the `ids` of users who have entered."""
    if not experiment.adjusts:
        return []
    asked = {**given, "launch": experiment.started_at, "window": WINDOW}
    if past := await row(db, stage("past_window"), asked):
        deciding = experiment.plan.deciding_metrics
        asked |= past | {"deciding": deciding, "scored": list(set(deciding) - _NOT_SCORED)}
        await db.execute(stage("keep_earlier", of_turns=OF_TURNS), asked)
    return await typed(db, Earlier, stage("earlier"), given)
