import random
from dataclasses import replace

import pytest

from splitjudge.control.verdicts.reasons import reason
from splitjudge.stats.checks import Check, Finding
from splitjudge.stats.correction import Audited, correction_of
from splitjudge.stats.decision import Circumstances, decide, growth_needed
from splitjudge.stats.design import Arm, Design
from splitjudge.stats.effects import Unknown, compare, interval
from splitjudge.stats.evidence import weigh
from splitjudge.stats.guardrails import Margin, Scale, read_guardrail
from splitjudge.stats.limits import Limit, passes_limit
from splitjudge.stats.moments import Moments, Pairs
from splitjudge.stats.ratio import ratio_alarm
from splitjudge.stats.sequences import Confidence

ERRORS = Scale(-1, 1)
PLAIN = Design("score", Scale(1, 4))
GUARDED = replace(PLAIN, margins={"errors": Margin(ERRORS, 0.01)})
AUDITED = replace(PLAIN, opinions=["score"], must_audit=["score"])
SURE = Confidence(0.05)


def spread(n, mean, deviation=1.0):
    return Moments(n, mean, deviation**2 * (n - 1))


def share(n, events):
    return Moments.of([1.0] * events + [0.0] * (n - events))


def arm(label, n, score, errors=0, **more):
    return Arm(label, n, {"score": {1: spread(n, score)}, "errors": {1: share(n, errors)}}, **more)


def ruling(design, control, variant, **now):
    return decide(design, weigh(design, control, variant), Circumstances(**now))


def state(control, variant, margin):
    return read_guardrail({1: control}, {1: variant}, margin, SURE, SURE).state


@pytest.mark.parametrize("offset", [0, 1e9])
def test_moments_add_and_subtract_like_their_values(offset):
    rng = random.Random(1)
    for _ in range(100):
        values = [offset + rng.gauss(0, 1) for _ in range(rng.randrange(40))]
        cut = rng.randint(0, len(values))
        left, right, whole = Moments.of(values[:cut]), Moments.of(values[cut:]), Moments.of(values)
        for found, wanted in ((left + right, whole), (whole - right, left)):
            assert found.n == wanted.n
            assert (found.mean, found.squares) == pytest.approx(
                (wanted.mean, wanted.squares), abs=1e-4 if offset else 1e-9
            )


def test_what_cannot_be_computed_says_why():
    assert compare({1: spread(50, 3)}, {}) is Unknown.NO_DATA
    assert compare({1: spread(50, 3)}, {1: spread(9, 3), 2: spread(50, 3)}) is Unknown.TOO_FEW_USERS
    rounded = Moments.of([0.1, (0.1 + 0.1 + 0.1) / 3] * 50)
    assert interval(compare({1: Moments.of([0.1] * 99)}, {1: rounded}), SURE) is Unknown.NO_VARIANCE


def test_a_small_arm_without_events_borrows_the_pooled_variance():
    control, variant = share(900, 9), share(100, 0)
    assert compare({1: control}, {1: variant}).variance > 5 * control.variance / control.n


def test_no_errors_at_all_becomes_safe_at_about_three_over_the_margin():
    margin = Margin(ERRORS, 0.01)
    assert state(share(298, 0), share(298, 0), margin) == "unknown"
    assert state(share(299, 0), share(299, 0), margin) == "safe"
    # One slight error has a tiny variance, and must not make it safe sooner than none.
    assert state(Moments.of([0.02] + [0] * 99), share(100, 0), margin) == "unknown"


def test_a_variant_that_always_fails_is_breached_without_any_variance():
    assert state(share(20, 0), share(20, 20), Margin(ERRORS, 0.01)) == "breached"


def test_a_constant_without_a_range_can_become_safe():
    one_turn_each = spread(100, 1, 0)
    assert state(one_turn_each, one_turn_each, Margin(Scale(1), 0.1, relative=True)) == "safe"


@pytest.mark.parametrize(
    ("sign", "control", "variant", "expected"),
    [
        (-1, 100, 105, "safe"),
        (-1, 100, 110, "unknown"),
        (-1, 100, 115, "breached"),
        (1, 100, 95, "safe"),
        (1, 100, 85, "breached"),
        (1, -100, -105, "safe"),
        (1, -100, -115, "breached"),
        (-1, -100, -95, "safe"),
    ],
)
def test_a_relative_margin_is_a_share_of_the_controls_size(sign, control, variant, expected):
    margin = Margin(Scale(sign), 0.1, relative=True)
    assert state(spread(1000, control, 10), spread(1000, variant, 10), margin) == expected


@pytest.mark.parametrize(
    ("control", "variant", "passed"),
    [
        (share(30, 0), share(30, 15), True),
        (share(30, 0), share(9, 9), False),
        (share(0, 0), share(30, 30), False),
        (share(30, 20), share(30, 30), False),
        (share(30, 8), share(30, 30), True),
        (share(100, 18), share(100, 24), False),
        (share(1000, 0), share(1000, 200), False),
    ],
)
def test_a_hard_limit_blames_only_a_variant_that_is_clearly_alone(control, variant, passed):
    values = ([n < round(each.n * each.mean) for n in range(each.n)] for each in (control, variant))
    assert passes_limit(*values, Limit(0.2, ERRORS)) is passed


def test_an_arm_with_weight_and_no_users_raises_the_alarm():
    assert ratio_alarm([[(1, 500), (1, 500), (1, 0)]])
    assert not ratio_alarm([[(1, 500), (1, 500), (0, 3)], [(1, 0), (1, 0)]])


@pytest.mark.parametrize(
    ("design", "variant", "now", "decision", "words"),
    [
        (PLAIN, arm("b", 2000, 3.3), {}, "ship", "better by 0.3"),
        (GUARDED, arm("b", 2000, 3.3), {}, "ship", "score"),
        (
            PLAIN,
            arm("b", 5, 3),
            {
                "passed_limits": [Finding(Check.HARD_LIMIT, "errors", (0.5, 0.2, 0))],
                "ratio_alarm": True,
            },
            "roll_back",
            "errors was 0.5, past the limit of 0.2",
        ),
        (PLAIN, arm("b", 2000, 2), {"ratio_alarm": True}, "invalid", "weights"),
        (PLAIN, arm("b", 99, 1), {}, "wait", "99 of the 100"),
        (PLAIN, arm("b", 2000, 2.7), {"too_early": True}, "roll_back", "worse by 0.3"),
        (replace(PLAIN, scale=Scale(-1)), arm("b", 2000, 2.7), {}, "ship", "better by 0.3"),
        (GUARDED, arm("b", 2000, 3.3, errors=200), {}, "roll_back", "errors"),
        (GUARDED, arm("b", 2000, 3.3, errors=20), {}, "wait", "guardrail on errors"),
        (PLAIN, arm("b", 2000, 3.3), {"too_early": True}, "wait", "minimum duration"),
        (PLAIN, arm("b", 2000, 3.3), {"problems": [Finding(Check.FRESHNESS)]}, "wait", "stopped"),
        (replace(PLAIN, min_lift=0.2), arm("b", 2000, 3), {}, "keep_control", "0.2"),
        (PLAIN, arm("b", 2000, 3), {"past_deadline": True}, "keep_control", "deadline"),
        (PLAIN, arm("b", 2000, 3), {}, "wait", "no clear difference"),
        (AUDITED, arm("b", 2000, 3.3), {}, "wait", "50 audits"),
        (AUDITED, arm("b", 2000, 2.7), {}, "roll_back", "worse"),
    ],
)
def test_the_first_matching_rule_decides(design, variant, now, decision, words):
    found = ruling(design, arm("a", 2000, 3), variant, **now)
    assert found.decision == decision
    assert words in reason(found, "b")


@pytest.mark.parametrize(
    ("n", "failures", "decision"),
    [(2000, 400, "wait"), (2000, 30, "ship"), (200_000, 3000, "ship")],
)
def test_only_a_real_and_sizeable_gap_in_failures_withholds_ship(n, failures, decision):
    control = arm("a", n, 3, rates={Finding(Check.FAILED): {1: share(n, 0)}})
    variant = arm("b", n, 3.3, rates={Finding(Check.FAILED): {1: share(n, failures)}})
    assert ruling(PLAIN, control, variant).decision == decision


def audits(rng, n, truth, bias):
    humans = [rng.gauss(truth, 1) for _ in range(n)]
    pairs = Pairs.of((human, human + bias + rng.gauss(0, 0.3)) for human in humans)
    return {"score": {1: Audited(pairs, spread(2000, truth + bias))}}


@pytest.mark.parametrize(
    ("truth", "bias", "decision"), [(3, 0.5, "wait"), (3.5, 0.5, "ship"), (3, -0.5, "wait")]
)
def test_a_judge_shown_to_take_sides_loses_its_say(truth, bias, decision):
    rng = random.Random(2)
    control = arm("a", 2000, 3, audits=audits(rng, 100, 3, 0))
    variant = arm("b", 2000, truth + bias, audits=audits(rng, 100, truth, bias))
    found = ruling(PLAIN, control, variant)
    assert found.decision == decision
    assert "corrected by audits" in reason(found, "b")


def test_correction_starts_at_fifty_audits():
    rng = random.Random(3)
    arms = (audits(rng, count, 3, 0)["score"] for count in (50, 49))
    assert correction_of(*arms, 4, SURE).effect is Unknown.TOO_FEW_AUDITS


@pytest.mark.parametrize(
    ("judged", "truth", "count", "decision", "rests_on"),
    [
        (3, 3, 0, "wait", "judge"),
        (3, 3, 200, "ship", "audited"),
        (3, 2, 200, "roll_back", "audited"),
        (2, 2, 0, "roll_back", "judge"),
        (2, 2, 200, "roll_back", "audited"),
        (2, 3, 200, "ship", "audited"),
    ],
)
def test_a_guardrail_that_a_model_scores_goes_by_its_audits(
    judged, truth, count, decision, rests_on
):
    rng = random.Random(2)
    design = replace(
        AUDITED, primary="errors", scale=ERRORS, margins={"score": Margin(PLAIN.scale, 0.3)}
    )
    control = arm("a", 2000, 3, 200, audits=audits(rng, count, 3, 0))
    variant = arm("b", 2000, judged, 20, audits=audits(rng, count, truth, judged - truth))
    found = ruling(design, control, variant)
    assert (found.decision, found.rests_on) == (decision, rests_on)
    assert decision != "wait" or "more audits of score" in reason(found, "b")


def test_measured_harm_is_named_before_a_models_opinion():
    design = replace(AUDITED, margins=GUARDED.margins)
    passed = [Finding(Check.HARD_LIMIT, "score", (1, 2, 3))]
    found = ruling(design, arm("a", 2000, 3), arm("b", 2000, 1, 200), passed_limits=passed)
    assert (found.rests_on, found.findings[0].metric) == ("measured", "errors")


def test_the_forecast_is_the_size_at_which_the_decision_comes():
    growth = growth_needed(GUARDED, weigh(GUARDED, arm("a", 200, 3), arm("b", 200, 3.1)))
    for slack, decision in ((0.97, "wait"), (1.03, "ship")):
        n = round(200 * growth * slack)
        assert ruling(GUARDED, arm("a", n, 3), arm("b", n, 3.1)).decision == decision
    assert growth_needed(PLAIN, weigh(PLAIN, arm("a", 200, 3), arm("b", 200, 3))) is None
