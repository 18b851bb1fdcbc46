"""The arithmetic, against results from other libraries. Each case names its oracle."""

import json
from collections import Counter
from math import sqrt
from pathlib import Path
from statistics import NormalDist

import pytest
from scipy.stats import t

from benchmarks.decisions import moments
from benchmarks.power import GROWTHBOOK
from splitjudge.stats.adjustment import Returning, adjusted
from splitjudge.stats.correction import Audited, corrected_mean, judge_weight
from splitjudge.stats.effects import compare, interval
from splitjudge.stats.guardrails import Margin, Scale, read_guardrail
from splitjudge.stats.moments import Moments, Pairs
from splitjudge.stats.ratio import log_evidence, ratio_alarm
from splitjudge.stats.sequences import Confidence
from splitjudge.stats.sketch import quantile, sketch

FILE = json.loads((Path(__file__).parent / "cases.json").read_text())


def case(name):
    (found,) = (each for each in FILE["cases"] if each["id"] == name)
    return found["input"], found["expected"], found["oracle"].get("parameters")


def close(expected):
    return pytest.approx(expected, abs=FILE["absolute_tolerance"], rel=0)


def means(arm):
    return Moments.of(s / n for s, n in zip(arm["sums"], arm["counts"], strict=True))


def test_users_means_give_welchs_interval():
    given, expected, _ = case("user-means-welch")
    a, b = means(given["a"]), means(given["b"])
    radius = t.ppf(0.975, expected["df"]) * sqrt(a.variance / a.n + b.variance / b.n)
    difference = compare({1: a}, {1: b}).difference
    assert difference == close(expected["estimate"])
    assert [difference - radius, difference + radius] == close(expected["interval"])


@pytest.mark.parametrize(("name", "challengers"), [("winner", 1), ("bonferroni", 2)])
def test_confidence_sequence(name, challengers):
    given, expected, _ = case(f"user-means-cs-{name}")
    effect = compare({1: means(given["a"])}, {1: means(given["b"])})
    assert effect.difference == close(expected["estimate"])
    assert sqrt(effect.variance) == close(expected["standard_error"])
    assert interval(effect, Confidence(0.05).shared_by(challengers)) == close(expected["interval"])


def test_the_benchmarks_peer_is_growthbooks_default():
    given, expected, _ = case("growthbook-default")
    effect = compare(*({1: moments(*given[arm].values())} for arm in "ab"))
    assert interval(effect, GROWTHBOOK) == close(expected["interval"])


def test_earlier_values_adjust_as_a_regression_does():
    given, expected, _ = case("earlier-values")

    def returning(arm):
        pairs = zip(arm["earlier"], arm["values"], strict=True)
        rows = ((past, value, value - past) for past, value in pairs if past is not None)
        return {1: Returning(*map(Moments.of, zip(*rows, strict=True)))}

    values = [{1: Moments.of(arm["values"])} for arm in given.values()]
    effect = compare(*adjusted(values, list(map(returning, given.values()))))
    assert effect.difference == close(expected["estimate"])
    # The regression also counts its two further coefficients against the 90 users.
    assert sqrt(effect.variance) == pytest.approx(expected["standard_error"], rel=0.03)


def test_one_sided_bound_is_where_a_guardrail_turns_safe():
    given, expected, _ = case("guardrail-one-sided")
    arms, confidence = ({1: means(given["a"])}, {1: means(given["b"])}), Confidence(0.05)

    def state(margin):
        return read_guardrail(*arms, Margin(Scale(1, 4), margin), confidence, confidence).state

    assert state(given["margin"]) == "safe"
    assert state(-expected["lower_bound"] + 1e-9) == "safe"
    assert state(-expected["lower_bound"] - 1e-9) == "unknown"


def test_epochs_are_compared_apart():
    given, expected, parameters = case("epoch-stratified")
    control, variant = (
        {number: means(epoch[arm]) for number, epoch in enumerate(given["epochs"])} for arm in "ab"
    )
    for number, each in enumerate(expected["per_epoch"]):
        alone = compare({number: control[number]}, variant)
        assert alone.difference == close(each["estimate"])
        # The oracle has no floor under the variance.
        assert sqrt(alone.variance) >= each["standard_error"] - 1e-9
    effect = compare(control, variant)
    assert effect.difference == close(expected["estimate"])
    assert sqrt(effect.variance) == close(expected["derived"]["standard_error"])
    assert interval(effect, Confidence(**parameters)) == close(expected["derived"]["interval"])


@pytest.mark.parametrize("name", ["srm-ramp-healthy", "srm-ramp-broken"])
def test_sample_ratio(name):
    given, expected, _ = case(name)
    epochs = [list(zip(each["weights"], each["users"], strict=True)) for each in given["epochs"]]
    assert [log_evidence(arms) for arms in epochs] == close(expected["log_e_per_epoch"])
    assert ratio_alarm(epochs) is expected["alarm"]


@pytest.mark.parametrize("name", ["ppi-lambda-1", "ppi-plus-plus"])
def test_prediction_powered_mean(name):
    given, expected, parameters = case(name)
    pairs = Pairs.of(zip(given["human"], given["judge_labelled"], strict=True))
    others = Moments.of(given["judge_unlabelled"])
    weight = parameters["lam"] or judge_weight(
        pairs.products / pairs.n, (pairs.judge + others).variance, pairs.n, others.n
    )
    mean, variance = corrected_mean(Audited(pairs, others), weight)
    radius = NormalDist().inv_cdf(0.975) * sqrt(variance)
    assert weight == close(expected["derived"]["lam"])
    assert mean == close(expected["estimate"])
    assert [mean - radius, mean + radius] == close(expected["interval"])


def test_merged_latency_quantiles():
    given, expected, _ = case("latency-quantiles")
    merged = sum(map(sketch, given["shards_ms"]), Counter())
    found = [quantile(merged, share) for share in given["quantiles"]]
    assert found == close(expected["sketch"])
    assert found == pytest.approx(expected["exact_lower"], rel=0.01)
