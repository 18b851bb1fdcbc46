"""Diffs, charts and numbers."""

from datetime import UTC, datetime, timedelta
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitjudge.api.console.charts import Point, chart
from splitjudge.api.console.diffs import diff
from splitjudge.api.console.phrases import amount, between, plain, signed
from splitjudge.api.console.spans import span_tree

START = datetime(2026, 1, 1, tzinfo=UTC)
TEXTS = st.text("ab <.\n\r")


@settings(deadline=None)
@given(TEXTS, TEXTS)
def test_a_diff_spells_both_texts(old, new):
    pieces = diff(old, new)
    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_a_diff_marks_only_the_words_that_changed():
    pieces = diff("Be kind.\nAnswer in two sentences.", "Be kind.\nAnswer in ten sentences.")
    assert [each for each in pieces if each[0] != "same"] == [
        ("removed", " two"),
        ("added", " ten"),
    ]


@settings(deadline=None)
@given(st.lists(st.floats(-1e15, 1e15), min_size=2, max_size=5), st.floats(1e-3, 1e8))
def test_any_values_fit_inside_a_chart(values, seconds):
    line = [Point(START + timedelta(seconds=n * seconds), v) for n, v in enumerate(values)]
    svg = fromstring(chart({1: line}, "<label>", amount))
    width, height = map(int, svg.get("viewBox").split()[2:])
    path = svg.find(".//path").get("d").split()
    assert len(path) == 3 * len(values)
    assert all(0 <= float(x) <= width for x in path[1::3])
    assert all(0 <= float(y) <= height for y in path[2::3])


def test_one_point_makes_no_chart():
    assert chart({1: [Point(START, 1)]}, "", amount) is None


@pytest.mark.parametrize(
    ("number", "metric", "shown"),
    [
        (None, "cost_usd", "\N{EN DASH}"),
        (0.000042, "cost_usd", "+$0.000042"),
        (-1234, "latency_ms", "\N{MINUS SIGN}1.23 s"),
        (0.004, "error_rate", "+0.40%"),
        (0.126, "rubric.accuracy", "+0.13"),
        (1234567.8, "revenue", "+1,234,568"),
        (0, "revenue", "0"),
    ],
)
def test_numbers_are_in_their_metrics_unit(number, metric, shown):
    assert signed(number, metric) == shown


@pytest.mark.parametrize(
    ("interval", "metric", "shown"),
    [
        ((-0.004, 0.31), "rubric", "\N{MINUS SIGN}0.004 to +0.31"),
        ((0.00002, 0.031), "error_rate", "+0.002% to +3.1%"),
        ((0.3, 2400), "latency_ms", "+0.3 ms to +2.40 s"),
        ((0.2, 1.4), "error_rate", "+20% to +100%"),
        ((-5.5, 1), "rating", "\N{MINUS SIGN}4.00 to +1.00"),
    ],
)
def test_an_interval_keeps_its_side_of_zero_and_stays_on_the_scale(interval, metric, shown):
    assert between(interval, metric) == shown


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(-1, 30), max_size=30))
def test_every_span_is_in_the_tree_once_whatever_its_parent(parents):
    spans = [
        {"span_id": n, "parent_span_id": parent, "time": START, "latency_ms": n}
        for n, parent in enumerate(parents)
    ]

    def below(branches):
        return [id for each in branches for id in (each.span["span_id"], *below(each.children))]

    assert sorted(below(span_tree(spans))) == list(range(len(parents)))


@pytest.mark.parametrize("sentence", ["Follow rule {} to the letter. ", "and rule {} "])
def test_one_word_is_found_in_a_long_paragraph(sentence):
    old = "".join(sentence.format(n) for n in range(1000))
    pieces = diff(old, old.replace(" 500 ", " five "))
    assert [each for each in pieces if each[0] != "same"] == [
        ("removed", " 500"),
        ("added", " five"),
    ]


@pytest.mark.parametrize(
    ("sentence", "shown"),
    [
        ("set `starts_at: 2026-01-01T09:00Z`", "set its start to 2026-01-01T09:00Z in the config"),
        ("error_rate is worse in my_error_rate", "error rate is worse in my_error_rate"),
        ("so set its `per_user` to sum, any or mean,", "so say how it adds up per user"),
    ],
)
def test_a_sentence_loses_its_keys_and_keeps_a_teams_names(sentence, shown):
    assert plain(sentence).startswith(shown)
