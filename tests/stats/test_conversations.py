"""Seeded traffic whose variants differ in the length or pace of their conversations."""

import pytest

from benchmarks.conversations import ALIKE, BETTER, share, simulate

ACTS = "ship", "roll_back"


@pytest.mark.long
@pytest.mark.parametrize("scenario", ALIKE, ids=lambda each: each.name)
def test_length_and_pace_alone_lead_to_few_actions(scenario):
    assert share(simulate(scenario, 200), *ACTS) <= 0.05


def test_it_is_the_check_that_keeps_a_slow_solver_from_being_rolled_back():
    scenario = next(each for each in ALIKE if each.name.startswith("solving"))
    assert share(simulate(scenario, 10, checked=False), "roll_back") > 0.8
    assert share(simulate(scenario, 10), *ACTS) <= 0.1


def test_one_that_solves_more_ships():
    assert share(simulate(BETTER, 10), "ship") == 1
