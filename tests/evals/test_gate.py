import random

import pytest
from scipy.stats import ttest_rel

from splitjudge.evals.gate import Gate, outcome_of, summarise
from splitjudge.schemas.results.reports import CaseResult
from splitjudge.stats.paired import paired_difference

METRIC = "faithfulness"


def cases(scores, metric=METRIC):
    """A number is a score, a word says why there is none, and None leaves the case out."""
    return [
        CaseResult(
            id=str(number),
            question=f"q{number}",
            **{"unscored" if isinstance(score, str) else "scores": {metric: score}},
        )
        for number, score in enumerate(scores)
        if score is not None
    ]


def compare(before, now, margin=None):
    [check] = Gate([METRIC], {}, cases(before), {METRIC: None}, margin).check(cases(now))
    return check


def minimum(scores, least):
    return outcome_of(Gate([METRIC], {METRIC: least}).check(cases(scores)))


def test_the_interval_is_that_of_a_paired_t_test():
    draw = random.Random(1)
    before, now = ([draw.random() for _ in range(15)] for _ in range(2))
    found = paired_difference([new - old for new, old in zip(now, before, strict=True)])
    assert (found.low, found.high) == pytest.approx(ttest_rel(now, before).confidence_interval())


def test_an_unscored_case_is_left_out_of_the_mean_and_counted():
    summary = summarise(METRIC, cases([0.9, 0.8, "not_applicable"]))
    assert (summary.mean, summary.scored, summary.total) == (pytest.approx(0.85), 2, 3)


@pytest.mark.parametrize(
    ("scores", "least", "outcome"),
    [
        ([0.9999999999] * 3, 1.0, "passed"),
        ([0.7] * 3, 0.7, "passed"),
        ([0.69] * 3, 0.7, "failed"),
        ([1.0] * 5 + ["failed"] * 5, 0.5, "could_not_judge"),
        ([1.0] * 5 + ["not_applicable"] * 5, 0.5, "could_not_judge"),
        ([1.0] * 5 + ["skipped"] * 5, 0.5, "passed"),
        ([1.0] * 9 + ["failed"], 0.5, "passed"),
        (["skipped"] * 3, 0, "could_not_judge"),
    ],
)
def test_a_minimum(scores, least, outcome):
    assert minimum(scores, least) == outcome


@pytest.mark.parametrize(
    ("now", "outcome"),
    [
        ([0.8] * 20, "passed"),
        ([0.9] * 20, "passed"),
        ([0.79] * 20, "failed"),
        ([1.0, 0.55] * 10, "inconclusive"),
        ([1.0, 0.5] * 10, "inconclusive"),
        ([1.0, 0.48] * 10, "failed"),
        ([0.8] * 10 + ["not_applicable"] * 10, "failed"),
        ([0.8] * 10 + ["failed"] * 10, "could_not_judge"),
        ([0.8] * 16 + [None] * 4, "could_not_judge"),
        ([0.8] * 19 + [None], "inconclusive"),
        ([0.2] * 10 + [None] * 10, "failed"),
        ([None] * 20 + [1.0] * 20, "could_not_judge"),
        ([0.8] * 20 + [0.1] * 5, "passed"),
    ],
)
def test_a_comparison_with_twenty_cases_that_scored_well(now, outcome):
    assert compare([0.8] * 20, now).outcome == outcome


def test_one_pair_or_a_baseline_that_was_hardly_judged_proves_nothing():
    assert compare([0.8], [0.8]).outcome == "could_not_judge"
    assert "in the baseline, only 3 of 10" in compare([0.8] * 3 + ["failed"] * 7, [0.8] * 10).reason


def test_an_inconclusive_check_says_how_many_cases_it_needs():
    check = compare([0.5] * 4, [0.7, 0.3, 0.7, 0.3], margin=0.1)
    assert check.cases_needed == 42
    assert "about 42 cases" in check.reason
    assert compare([0.5] * 4, [0.5] * 4, margin=0).outcome == "passed"


def test_losing_cases_never_turns_a_failure_into_a_pass():
    draw, failures = random.Random(2), 0
    for _ in range(150):
        before = [draw.uniform(0.5, 1) for _ in range(40)]
        fallen = set(draw.sample(range(40), draw.randint(1, 12)))
        now = [draw.uniform(0, 0.2) if n in fallen else old for n, old in enumerate(before)]
        if compare(before, now).outcome == "failed":
            failures += 1
            gap = draw.choice([None, "failed", "not_applicable"])
            hidden = [gap if n in fallen else old for n, old in enumerate(before)]
            assert compare(before, hidden).outcome in ("failed", "could_not_judge")
    assert failures > 50


def test_with_enough_cases_noise_alone_rarely_fails_the_gate():
    draw = random.Random(3)
    outcomes = [
        compare(*([draw.gauss(0.5, 0.1) for _ in range(60)] for _ in range(2))).outcome
        for _ in range(400)
    ]
    assert outcomes.count("failed") <= 20


def two_sides(pairs):
    return [
        CaseResult(id=str(n), question="q", scores={"context_recall": recall, METRIC: faith})
        for n, (recall, faith) in enumerate(pairs)
    ]


@pytest.mark.parametrize(
    ("now", "blame"),
    [
        ([(0, 1)] * 10 + [(1, 1)] * 10, "retrieval"),
        ([(0, 0)] * 10 + [(1, 1)] * 10, "retrieval"),
        ([(1, 0)] * 10 + [(1, 1)] * 10, "generation"),
        ([(0, 0)] * 10 + [(1, 0.5)] * 10, "both"),
    ],
)
def test_the_generator_is_blamed_only_where_retrieval_held(now, blame):
    metrics = ["context_recall", METRIC]
    compared = Gate(metrics, {}, two_sides([(1, 1)] * 20), dict.fromkeys(metrics))
    by_minimums = Gate(metrics, dict.fromkeys(metrics, 0.9))
    assert compared.blame(two_sides(now)) == by_minimums.blame(two_sides(now)) == blame


def test_the_furthest_falls_come_first():
    gate = Gate([METRIC], {}, cases([0.3, 0.9, 0.9, 0.5]), {METRIC: None})
    falls = gate.falls(cases([0.1, 0.4, "not_applicable", 0.6]))
    assert [(fall.baseline, fall.score) for fall in falls] == [(0.9, None), (0.9, 0.4), (0.3, 0.1)]
