"""Seeded traffic whose variants differ in the length or pace of their conversations."""

import numpy as np
import pytest

from benchmarks.conversations import ALIKE, BETTER, share, simulate
from splitjudge.stats.conversations import Conversations, settled_age

ACTS = "ship", "roll_back"


@pytest.mark.long
@pytest.mark.parametrize("scenario", ALIKE, ids=lambda each: each.name)
def test_length_and_pace_alone_lead_to_few_actions(scenario):
    assert share(simulate(scenario, 200), *ACTS) <= 0.05


def test_it_is_the_check_that_keeps_a_slow_solver_from_being_rolled_back():
    scenario = next(each for each in ALIKE if each.name.startswith("solving"))
    assert share(simulate(scenario, 10, checked=False), "roll_back") > 0.8
    assert share(simulate(scenario, 10), *ACTS) <= 0.1


@pytest.mark.parametrize(("period", "days"), [(3, 1), (4, 7)])
def test_threads_that_never_end_are_waited_for_longer_if_one_variant_has_them(period, days):
    number = np.arange(3000)
    age, never_ends = 500.0 * number + 1, number % period == 0
    silence = np.where(never_ends, 0, age)
    seen = Conversations(number % 2 == 0, age, silence, 0 * age, np.zeros(3000, bool))
    assert settled_age(seen, 1800) / 86_400 == pytest.approx(days, abs=0.3)


def test_one_that_solves_more_ships():
    assert share(simulate(BETTER, 10), "ship") == 1
