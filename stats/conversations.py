"""Which conversations can be compared, while others are still going on.

Those that have ended are the short and the quick ones, so they are no fair sample of a variant.
Those that began before some moment are, once hardly any of them can still change.
"""

from typing import NamedTuple

import numpy as np

# So many, times the root of their number, move a mean by about a quarter of its standard error.
_HARDLY_ANY = 0.25
# Past its `idle`. Some threads never end, and those count as they stand.
_LONGEST_WAIT = 86_400


class Conversations(NamedTuple):
    """Arrays in step. Times are in seconds."""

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
    may_go_on = (seen.silence < over) & (seen.age < idle + _LONGEST_WAIT)
    unsettled = may_go_on | (seen.is_waiting & (seen.silence >= idle))
    oldest_first = np.argsort(-seen.age, kind="stable")
    allowed = _HARDLY_ANY * np.sqrt(np.arange(1, count + 1))
    fair = np.flatnonzero(unsettled[oldest_first].cumsum() <= allowed)
    taken = fair[-1] + 1 if len(fair) else 0
    return None if taken == count else float(seen.age[oldest_first[taken]])
