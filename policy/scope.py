"""Whose traffic an experiment counts: that of its environments, from its start to its end."""

from collections.abc import Callable
from datetime import datetime, timedelta

from ..schemas.config.experiments import Experiment
from ..schemas.events import AssignmentMade, TurnCompleted
from .environments import counts_in
from .snapshot import Snapshot

Sighting = TurnCompleted | AssignmentMade

# A clock that is slower than this loses its first minutes, in every variant alike.
_SLOWEST_CLOCK = timedelta(minutes=15)


def starts_at(snapshot: Snapshot, experiment: str | None) -> datetime | None:
    launched = snapshot.experiments.get(experiment or "")
    return launched.counts_from if launched else None


def may_go_by_group(snapshot: Snapshot, experiment: str | None) -> bool:
    """One that is not launched yet may."""
    launched = snapshot.experiments.get(experiment or "")
    return launched is None or launched.plan.may_go_by_group


def is_early(experiment: Experiment, event: Sighting) -> bool:
    """By its own clock."""
    return bool(event.time and experiment.counts_from and event.time < experiment.counts_from)


def is_outside(
    experiment: Experiment, event: Sighting, sent_at: Callable[[Sighting], datetime]
) -> bool:
    assert event.time
    if not counts_in(experiment.environments, event.environment):
        return True
    if experiment.plan.unit == "group" and not event.group_id:
        return True
    if not is_early(experiment, event):
        return bool(experiment.ended_at and event.time > experiment.ended_at)
    launch = experiment.started_at
    if experiment.plan.starts_at or event.time < launch - _SLOWEST_CLOCK:
        return True
    # Only a launched experiment hands out an epoch.
    return event.epoch is None and sent_at(event) < launch
