"""Small runs of the seeded simulations. The bounds leave room for their sampling error."""

import pytest

from benchmarks import biased_judge, decisions


@pytest.mark.parametrize("scenario", decisions.SCENARIOS, ids=lambda each: each.name)
def test_decisions_are_right_however_often_one_looks(scenario):
    shares, _ = decisions.simulate(scenario, runs=30)
    if scenario.lift:
        assert shares["ship"] >= 0.9
    else:
        assert shares["wait"] >= 0.89
        assert shares["t over turns"] > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("scenario", biased_judge.SCENARIOS, ids=lambda each: each.name)
def test_audits_correct_a_biased_judge(scenario):
    shares = biased_judge.simulate(scenario, runs=25)
    assert shares["judge alone"] > 0.9
    if scenario.lift:
        assert shares["corrected"] > shares["audits alone"]
    else:
        assert shares["corrected"] <= 0.12
