"""Which conversations can be compared, while others are still going on.

Those that have ended are the short and the quick ones, so they are no fair sample of a variant.
Those that began before some moment are, once hardly any of them can still change.
"""

from typing import NamedTuple

import numpy as np

from .durations import DAY, WEEK

# So many, times the root of their number, move a mean by about a quarter of its standard error.
_HARDLY_ANY = 0.25


class Conversations(NamedTuple):
    """Arrays in step. Times are in seconds."""

    is_challengers: np.ndarray
    age: np.ndarray
    # Since its last turn. It is infinite for a turn with no thread.
    silence: np.ndarray
    longest_pause: np.ndarray
    # The sampler or the judge has yet to finish with it.
    is_waiting: np.ndarray


def settled_age(seen: Conversations, idle: float) -> float | None:
    """The age past which conversations are a fair sample. None if all are."""
    count = len(seen.age)
    if not count:
        return None
    # Where users come back after more than `idle`, so long a silence is not yet the end.
    over = max(idle, np.sort(seen.longest_pause)[-1 - int(_HARDLY_ANY * np.sqrt(count))])
    may_go_on = (seen.silence < over) & (seen.age < idle + _longest_wait(seen))
    unsettled = may_go_on | (seen.is_waiting & (seen.silence >= idle))
    oldest_first = np.argsort(-seen.age, kind="stable")
    allowed = _HARDLY_ANY * np.sqrt(np.arange(1, count + 1))
    fair = np.flatnonzero(unsettled[oldest_first].cumsum() <= allowed)
    taken = fair[-1] + 1 if len(fair) else 0
    return None if taken == count else float(seen.age[oldest_first[taken]])


def _longest_wait(seen: Conversations) -> float:
    """Some threads never end, and count as they stand: soon, if they last alike in both arms."""
    lasted = np.clip(seen.age - seen.silence, 0, WEEK)
    ours, theirs = lasted[seen.is_challengers], lasted[~seen.is_challengers]
    if not (len(ours) and len(theirs)):
        return WEEK
    error = np.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs))
    return WEEK if abs(ours.mean() - theirs.mean()) > 2 * error else DAY
