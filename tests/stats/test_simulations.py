"""Seeded simulations of the decision rule.

Each part gets hundreds or thousands of runs, drawn as sums so that they are cheap, and bounds on
both sides. The last tests run whole traffic a few times, which catches only gross faults.
"""

import numpy as np
import pytest

from benchmarks import biased_judge, decisions, defaults, pitfalls, power, units
from benchmarks.decisions import SCORES, moments
from splitjudge.stats.correction import Audited, correction_of
from splitjudge.stats.decision import Circumstances, decide
from splitjudge.stats.depth import Turns, at_equal_depth
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.effects import compare
from splitjudge.stats.evidence import weigh
from splitjudge.stats.moments import Moments, Pairs
from splitjudge.stats.sequences import Confidence

RUNS = 2000
LIFT = 0.2


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def sample(rng, n, mean, deviation=1):
    """The moments of n normal values."""
    return Moments(n, rng.normal(mean, deviation / n**0.5), deviation**2 * rng.chisquare(n - 1))


def assert_calibrated(effects):
    """The effect is centred on the truth, and varies as much as its variance says."""
    errors = np.array([(each.difference - LIFT) / each.variance**0.5 for each in effects])
    assert errors.mean() == pytest.approx(0, abs=0.08)
    assert errors.std() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("sides", [1, 2])
def test_a_sequence_spends_most_of_its_alpha_and_no_more(rng, sides):
    users = np.geomspace(100, 10**7, 400)
    steps = rng.normal(0, np.diff(users, prepend=0) ** 0.5, (10_000, len(users)))
    z = steps.cumsum(axis=1) / users**0.5
    confidence = Confidence(0.05)
    z, width = (abs(z), confidence.two_sided) if sides == 2 else (z, confidence.one_sided)
    assert 0.03 < (z > [width(n) for n in users]).any(axis=1).mean() < 0.05


@pytest.mark.parametrize(
    ("epochs", "deviation"),
    [([(500, 500)], 1), ([(900, 100)], 2), ([(900, 100), (300, 100), (500, 500)], 1)],
    ids=["even", "a small arm that varies more", "a ramp with a trend"],
)
def test_an_effect_and_its_variance_are_true(rng, epochs, deviation):
    assert_calibrated(
        compare(
            {epoch: sample(rng, n, epoch) for epoch, (n, _) in enumerate(epochs)},
            {epoch: sample(rng, n, epoch + LIFT, deviation) for epoch, (_, n) in enumerate(epochs)},
        )
        for _ in range(RUNS)
    )


@pytest.mark.parametrize("others", [100, 5000])
def test_a_corrected_effect_and_its_variance_are_true(rng, others):
    def arm(mean, bias):
        human = rng.normal(mean, 1, 100)
        judge = human + rng.normal(bias, 0.6, 100)
        pairs = Pairs(*(moments(100, x.sum(), x @ x) for x in (human, judge, judge - human)))
        return {1: Audited(pairs, sample(rng, others, mean + bias, np.hypot(1, 0.6)))}

    assert_calibrated(
        correction_of(arm(3, 0), arm(3 + LIFT, 0.3), 4, Confidence(0.05)).effect
        for _ in range(RUNS)
    )


def test_an_effect_at_equal_depth_and_its_variance_are_true(rng):
    def effect():
        arm = np.arange(300) % 2
        turns = rng.integers(1, np.where(arm, 4, 9))
        user = np.repeat(np.arange(300), turns)
        depth = np.arange(len(user)) - (turns.cumsum() - turns)[user] + 1
        value = rng.normal(LIFT * arm)[user] + rng.normal(-0.25 * depth)
        ones = np.ones_like(user)
        return compare(*at_equal_depth(Turns(arm[user], user, ones, ones, depth, value)).all_turns)

    assert_calibrated(effect() for _ in range(RUNS))


@pytest.mark.parametrize("challengers", [1, 3])
def test_the_whole_rule_errs_within_its_alpha(rng, challengers):
    # A large alpha makes errors common enough to count in few runs.
    design = Design("score", SCORES, challengers=challengers, alpha=0.3)
    users = np.geomspace(200, 200_000, 12).astype(int)

    def arm():
        totals = rng.normal(0, np.diff(users, prepend=0) ** 0.5).cumsum()
        looks = zip(users.tolist(), totals.tolist(), strict=True)
        return [Arm("", n, {"score": {1: Moments(n, 3 + total / n, n - 1)}}) for n, total in looks]

    def errs():
        control = arm()
        return any(
            decide(design, weigh(design, *look), Circumstances()).decision != "wait"
            for _ in range(challengers)
            for look in zip(control, arm(), strict=True)
        )

    share = np.mean([errs() for _ in range(400)])
    assert 0.04 < share < 0.18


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


@pytest.mark.parametrize("case", pitfalls.CASES, ids=lambda each: each.name)
def test_ordinary_traffic_fools_no_verdict(case):
    assert pitfalls.wrong_share(case, runs=15) <= 2 / 15


@pytest.mark.parametrize("case", defaults.CASES, ids=lambda each: each.name)
def test_no_optional_key_is_needed_for_a_right_action(case):
    assert defaults.wrong_share(case, runs=5) <= 2 / 5


def test_the_checks_do_not_hold_up_a_plain_lift():
    checked, unchecked = defaults.users_for_a_plain_lift(runs=5)
    assert checked <= 1.1 * unchecked


@pytest.mark.parametrize("case", units.CASES, ids=lambda each: each.name)
def test_groups_and_experiments_side_by_side_get_the_right_action(case):
    found = units.shares(case, runs=10)
    if getattr(case, "interaction", 0):
        assert found["named"] >= 0.9
    elif isinstance(case, units.Groups) and case.lift:
        assert found["ship" if case.lift > 0 else "roll_back"] >= 0.9
    else:
        assert found["ship"] + found["roll_back"] <= 0.2 and found["named"] <= 0.2


def test_a_horizon_earlier_values_and_shadows_each_save_users(rng):
    peer = np.median([power.theirs(rng) for _ in range(40)])
    new, returning, shadows = (
        np.median([power.ours(row, rng, power.LIFT)[1] for _ in range(40)])
        for row in power.ROWS[:3]
    )
    assert 2 * shadows < returning < new < peer


def test_a_segment_is_named_only_where_it_is_harmed():
    equal, harmed = pitfalls.SEGMENT_CASES
    assert len(pitfalls.harm_named(equal, runs=8)) <= 1
    assert len(pitfalls.harm_named(harmed, runs=8)) == 8
