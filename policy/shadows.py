"""Which experiment a shadow turn belongs to."""

from ..schemas.runs import Run
from .snapshot import Snapshot


def name_what_it_shadows(turn: Run, snapshot: Snapshot) -> None:
    """Others may have shaped it too, but it counts only where it is a challenger's shadow."""
    named = turn.experiments or {turn.experiment or "": turn.variant}
    turn.experiment = turn.variant = turn.experiments = None
    for name, label in named.items():
        launched = snapshot.experiments.get(name)
        if launched and launched.plan.shadow and label != launched.control.label:
            turn.experiment, turn.variant = name, label
