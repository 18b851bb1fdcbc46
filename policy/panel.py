"""How an experiment spends its sample rate.

Each turn earns the rate, and each judged turn costs 1. The credit first admits users to the panel,
since one turn of a new user tells more than another of a known one. Once everyone is on it, the
credit raises the threshold: the priority under which all turns are judged.
"""

from dataclasses import dataclass
from math import exp, floor

# The share of the earnings that is not spent on the threshold, so that newcomers need not wait.
_RESERVE = 0.1
# In a shortage it falls by a factor of e for each such share of the spend, or so many turns.
_FALL_SHARE, _FALL_TURNS = 0.1, 50
_LOWEST_THRESHOLD = 0.01
# More than this share of all earnings in one round is a backlog that is still coming in.
_RUSH = 0.05
# Earnings are sums of rates such as 0.1, which fall short of whole numbers.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Account:
    """All in turns."""

    rate: float
    earned: float
    paid: int
    # What was earned since the last round.
    fresh: float
    # The admitted users whose turn of the lowest priority is not yet queued.
    owed: int
    # What the day's budget and the judges' backlog allow now.
    room: float
    # What may still be spent on users today, even without credit.
    allowance: float = 0

    @property
    def credit(self) -> float:
        return self.earned - self.paid - self.owed + _ROUNDING

    @property
    def admissions(self) -> int:
        """How many users may join."""
        means = max(self.credit, self.allowance - self.owed)
        return 0 if self._in_a_rush else max(floor(min(means, self._free_room)), 0)

    def surplus(self, anyone_left_out: bool) -> int:
        """How many spare turns the threshold may rise past."""
        if anyone_left_out or self._in_a_rush:
            return 0
        return max(floor(min(self.credit - self._reserve, self.room - self.owed)), 0)

    def lowered(self, threshold: float, anyone_left_out: bool) -> float:
        """The threshold, which falls for as long as the money is short."""
        if anyone_left_out or self.credit < self._reserve / 2 or self.room < 1:
            threshold *= exp(-self.fresh / max(_FALL_SHARE * self.paid, _FALL_TURNS))
            threshold *= threshold > _LOWEST_THRESHOLD * self.rate
        return min(threshold, self.rate)

    @property
    def _in_a_rush(self) -> bool:
        """Spending now would favour the users and the turns at the front of a backlog."""
        return self.fresh > _RUSH * self.earned

    @property
    def _free_room(self) -> float:
        # A budget too small for a whole turn an hour still buys one now and then.
        return max(self.room, float(self.room > 0)) - self.owed

    @property
    def _reserve(self) -> float:
        return _RESERVE * (1 - self.rate) * self.earned
