"""The sampler, on arrays.

Every choice is made by `policy/`: admissions, the threshold and the budget's pace. The arrays
stand in for the tables, and a test holds them to the same picks as the worker's SQL.
"""

from dataclasses import replace
from math import ceil

import numpy as np

from splitjudge.policy.budget import Day, Spend, paced_room
from splitjudge.policy.panel import Account
from splitjudge.policy.sample import LONGEST_HOLD, QUIET

from .traffic import DAY

TOKENS_A_JUDGMENT = 1000
_NONE = np.zeros(0, int)


class ByUser:
    def __init__(self, traffic, policy, ends):
        self._traffic, self._policy, self._ends = traffic, policy, ends
        self.judged = _NONE
        self._day, self._today = 0, 0
        under = np.flatnonzero(traffic.priority < policy.rate)
        self._under_rate = under[np.argsort(traffic.time[under])]
        self._under_rate_by = np.searchsorted(traffic.time[self._under_rate], [-np.inf, *ends])
        users = len(traffic.user_priority)
        self._turns_by = turns_by(traffic, ends)
        self._users_by = np.searchsorted(traffic.arrival, ends)
        picks, due = held_picks(traffic)
        self._picks = picks[np.argsort(due)]
        self._picks_by = np.searchsorted(np.sort(due), [-np.inf, *ends])
        self._admitted, self._user_threshold = np.zeros(users, bool), np.zeros(users)
        self._lowest, self._lowest_judged = np.full(users, -1), np.ones(users)
        self._is_judged = np.zeros(len(traffic.priority), bool)
        self._owed, self._earned, self._threshold = _NONE, 0, 0

    def advance(self, step):
        """A round with the step's earnings, and then quiet ones until nothing more is queued."""
        if (day := (self._ends[step] - 1) // DAY) != self._day:
            self._day, self._today = day, 0
        user = self._traffic.user
        picks = self._picks[self._picks_by[step] : self._picks_by[step + 1]]
        self._lowest[user[picks]] = picks
        still_owed = self._owed[self._lowest[user[self._owed]] == self._owed]
        self._owed = np.concatenate([still_owed, picks[self._admitted[user[picks]]]])
        earned = self._policy.rate * self._turns_by[step]
        fresh, self._earned = earned - self._earned, earned
        self._round(step, picks, fresh)
        if self._user_threshold.any():
            time, end = self._traffic.time, self._ends[step]
            talked = user[(time < end) & (time >= (self._ends[step - 1] if step else 0))]
            self._user_threshold[talked[self._user_threshold[talked] > 0]] = self._threshold
        while self._round(step, picks, 0):
            pass

    def counted(self):
        users, priorities = self._traffic.user[self.judged], self._traffic.priority[self.judged]
        is_lowest = priorities <= self._lowest_judged[users]
        return self.judged[is_lowest | (priorities < self._user_threshold[users])]

    def _round(self, step, picks, fresh):
        traffic, today = self._traffic, self._today
        elapsed = (self._ends[step] - 1) % DAY / DAY
        spend = Spend(charged_tokens=today * TOKENS_A_JUDGMENT)
        room = paced_room(self._policy, Day(elapsed, spend, today, today, 0))
        rate, paid = self._policy.rate, len(self.judged)
        owed, allowance = len(self._owed), self._policy.allowance - today
        account = Account(rate, self._earned, paid, fresh, owed, min(room, 1e9), allowance)

        left_out = np.flatnonzero(~self._admitted[: self._users_by[step]])
        places = min(account.admissions, len(left_out))
        if places:
            self._admit(
                left_out[np.argpartition(traffic.user_priority[left_out], places - 1)[:places]],
                picks,
            )
        account = replace(account, owed=account.owed + places)
        anyone_left_out = len(left_out) > places
        surplus = account.surplus(anyone_left_out)
        spares = self._spares(step) if surplus or self._threshold else _NONE
        if surplus:
            priorities = traffic.priority[spares]
            following = (
                np.partition(priorities, surplus)[surplus] if surplus < len(priorities) else 1
            )
            self._threshold = max(self._threshold, following)
        self._threshold = account.lowered(self._threshold, anyone_left_out)

        spares = spares[
            (traffic.priority[spares] < self._threshold) & self._admitted[traffic.user[spares]]
        ]
        most = ceil(account.room)
        turns, self._owed = np.concatenate([self._owed, spares])[:most], self._owed[most:]
        self._user_threshold[traffic.user[turns]] = self._threshold
        turns = np.unique(turns[~self._is_judged[turns]])
        self._is_judged[turns] = True
        np.minimum.at(self._lowest_judged, traffic.user[turns], traffic.priority[turns])
        self.judged = np.concatenate([self.judged, turns])
        self._today += len(turns)
        return len(turns) or places

    def _admit(self, users, picks):
        """A worker has a round each second, so they pay for each of their picks in this step."""
        joined = np.zeros(len(self._admitted), bool)
        joined[users] = self._admitted[users] = True
        lowest = self._lowest[users]
        theirs = np.union1d(lowest[lowest >= 0], picks[joined[self._traffic.user[picks]]])
        self._owed = np.concatenate([self._owed, theirs])

    def _spares(self, step):
        come = self._under_rate[: self._under_rate_by[step + 1]]
        return come[~self._is_judged[come]]


def turns_by(traffic, ends):
    """How many turns have come by each of these evenly spaced times."""
    steps = np.minimum(traffic.time / ends[0], len(ends)).astype(int)
    return np.cumsum(np.bincount(steps, minlength=len(ends)))


def held_picks(traffic):
    """The turns that a user would have judged for their lowest priority, and when."""
    user, time = traffic.user, traffic.time
    # Each user's keys lie below all earlier users', so one running minimum serves them all.
    keys = traffic.priority - user
    lows = np.flatnonzero(keys == np.minimum.accumulate(keys))
    pauses = np.flatnonzero(
        np.append((np.diff(user) > 0) | (np.diff(time) > QUIET.total_seconds()), True)
    )
    quiet = time[pauses[np.searchsorted(pauses, lows)]] + QUIET.total_seconds()
    due = np.minimum(quiet, time[lows] + LONGEST_HOLD.total_seconds())
    # A low that comes while the last one is held takes its place, and its time.
    same_user, own_due = np.diff(user[lows]) == 0, due
    while True:
        replaces = same_user & (time[lows[1:]] <= due[:-1])
        before, due = due, np.append(own_due[0], np.where(replaces, due[:-1], own_due[1:]))
        if (due == before).all():
            kept = ~np.append(replaces, False)
            return lows[kept], due[kept]
