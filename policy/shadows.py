"""Which experiment a shadow turn belongs to."""

from collections.abc import Iterable
from copy import copy

from ..schemas.events import SHADOW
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


def entries_of_shadows(turns: Iterable[Run], paired: list[Run], snapshot: Snapshot) -> list[Run]:
    """One with no live turn enters its user too, in the control, so that the results tell of it."""
    ids, entries = {each.run_id for each in paired}, []
    for turn in turns:
        if turn.kind == SHADOW and turn.experiment and not (turn.outside or turn.run_id in ids):
            entries.append(entry := copy(turn))
            entry.variant = snapshot.experiments[turn.experiment].control.label
    return entries
