"""Seeded traffic in which the way that turns are sampled matters."""

from dataclasses import dataclass

import numpy as np

from benchmarks.decisions import SCORE_DEVIATION, WITHIN_USER_CORRELATION

DAY = 86_400
DAYS = 10
SECONDS_BETWEEN_TURNS = 20


@dataclass(frozen=True)
class Scenario:
    name: str
    rate: float = 0.1
    # How many conversations a user's turns fall into. With None, each turn comes alone.
    conversations: int | None = 1
    lift: float = 0
    # The challenger's unhappier half makes half as many turns.
    unhappy_leave: bool = False
    # What the challenger gains before noon, and loses after.
    morning_lift: float = 0
    # What the challenger loses from a user's third turn on.
    later_harm: float = 0
    # In judgments a day.
    budget: int | None = None
    users: int = 20_000
    looks: int = 100


class Traffic:
    """Users who arrive at a steady rate. Turns are ordered by user, and then by time."""

    def __init__(self, scenario, rng):
        users = scenario.users
        self.arrival = np.sort(rng.random(users)) * DAYS * DAY
        self.variant = rng.integers(2, size=users)
        self.user_priority = rng.random(users)
        mood = rng.normal(0, WITHIN_USER_CORRELATION**0.5, users)
        leaves = scenario.unhappy_leave & (self.variant == 1) & (mood < 0)
        turns = np.ceil(rng.lognormal(1, 1.2, users) / (1 + leaves)).astype(int)
        self.user = np.repeat(np.arange(users), turns)
        first = np.repeat(np.cumsum(turns) - turns, turns)
        number = np.arange(len(self.user)) - first
        self.time = self.arrival[self.user] + self._waits(scenario, rng, turns, first, number)
        self.priority = rng.random(len(self.user))

        noise = rng.normal(0, (1 - WITHIN_USER_CORRELATION) ** 0.5, len(self.user))
        effect = scenario.lift - scenario.later_harm * (number >= 2)
        if scenario.morning_lift:
            effect = effect + scenario.morning_lift * np.sign(DAY / 2 - self.time % DAY)
        self.score = 3 + SCORE_DEVIATION * (mood[self.user] + noise)
        self.score += effect * self.variant[self.user]

    def _waits(self, scenario, rng, turns, first, number):
        """Since the user's first turn. Conversations are a day apart, and lone turns six hours."""
        if scenario.conversations is None:
            gaps = rng.exponential(DAY / 4, len(number))
        else:
            gaps = rng.exponential(SECONDS_BETWEEN_TURNS, len(number))
            if scenario.conversations > 1:
                part = number * scenario.conversations // turns[self.user]
                gaps[part > np.roll(part, 1)] *= DAY / SECONDS_BETWEEN_TURNS
        elapsed = np.cumsum(gaps)
        return elapsed - elapsed[first]
