"""Which epochs count together. Users of two may be pooled where their weights were the same."""

from collections.abc import Callable, Collection
from itertools import groupby

from ...schemas.config.experiments import Experiment


def periods_of(experiment: Experiment) -> dict[int, int]:
    """For each epoch, the first of those in a row with its weights."""
    return joined_epochs(experiment, lambda epochs: False)


def joined_epochs(
    experiment: Experiment, is_enough: Callable[[Collection[int]], bool]
) -> dict[int, int]:
    """For each epoch in order, the one that it counts as. One that is too small joins another."""
    joined = {}
    for _, period in groupby(experiment.epochs, lambda epoch: epoch.weights):
        together: list[int] = []
        for number in (epoch.number for epoch in period):
            if together and is_enough(together) and is_enough([number]):
                together = []
            together.append(number)
            joined[number] = together[0]
    return joined
