"""Compares two arms turn for turn, where their users stay for different numbers of turns."""

from typing import NamedTuple

import numpy as np

from .design import AtEqualDepth, Pair
from .moments import Moments

# A place in a conversation counts once each arm has so many users with a value there.
_FEWEST = 5
# Fewer values than this, other than 0, for each user who has one at all.
_ABOUT_ONCE = 1.5


class Turns(NamedTuple):
    """Arrays in step, with an entry for each turn that has a value."""

    # 0 for the control and 1 for the challenger.
    arm: np.ndarray
    # Units are numbered from 0. A user's conversations, and the turns of each, are from 1.
    unit: np.ndarray
    epoch: np.ndarray
    conversation: np.ndarray
    depth: np.ndarray
    value: np.ndarray

    def where(self, chosen: np.ndarray) -> "Turns":
        return Turns(*(column[chosen] for column in self))


def at_equal_depth(turns: Turns) -> AtEqualDepth:
    happened = turns.value != 0
    users = (turns.unit[happened & (turns.arm == arm)] for arm in (0, 1))
    repeats = max(len(each) / max(np.count_nonzero(np.bincount(each)), 1) for each in users)
    is_an_event = bool(repeats < _ABOUT_ONCE and not happened.all())
    return AtEqualDepth(_levelled(turns), _levelled(turns.where(turns.depth == 1)), is_an_event)


def _levelled(turns: Turns) -> Pair:
    control, variant = {}, {}
    for epoch in np.flatnonzero(np.bincount(turns.epoch)).tolist():
        if both := _in_one_epoch(turns.where(turns.epoch == epoch)):
            control[epoch], variant[epoch] = both
    return control, variant


def _in_one_epoch(turns: Turns) -> list[Moments]:
    """Each arm's mean over one mix of places, as the plain sample of users with its variance."""
    # Each conversation's places follow those of the one before.
    longest = np.zeros(turns.conversation.max() + 1, int)
    np.maximum.at(longest, turns.conversation, turns.depth)
    place = (longest.cumsum() - longest)[turns.conversation] + turns.depth
    cell, cells = 2 * place + turns.arm, 2 * place.max() + 2
    counts = np.bincount(cell, minlength=cells).reshape(-1, 2)
    weights = (
        counts.prod(axis=1) / np.maximum(counts.sum(axis=1), 1) * (counts.min(axis=1) >= _FEWEST)
    )
    if not weights.any():
        return []
    weights /= weights.sum()
    sizes = np.maximum(counts, 2)
    means = np.bincount(cell, turns.value, cells).reshape(-1, 2) / sizes
    # A user's turns go together, so their pulls on the mean are added before they are squared.
    pulls = weights[:, None] / np.sqrt(sizes * (sizes - 1))
    pull = pulls.ravel()[cell] * (turns.value - means.ravel()[cell])
    arms = []
    for arm in (0, 1):
        own = (turns.arm == arm) & (weights[place] > 0)
        users = int(np.count_nonzero(np.bincount(turns.unit[own])))
        variance = float((np.bincount(turns.unit[own], pull[own]) ** 2).sum())
        arms.append(Moments(users, float(weights @ means[:, arm]), variance * users * (users - 1)))
    return arms
