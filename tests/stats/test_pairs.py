"""The comparison of a shadow's answers with the live ones."""

import numpy as np
import pytest

from splitjudge.stats.effects import compare
from splitjudge.stats.moments import Moments
from splitjudge.stats.paired import Paired


@pytest.mark.parametrize("factor", [1, 0.8, 1.25])
def test_the_variance_is_that_of_each_pairs_gap_also_under_a_relative_margin(factor):
    live, noise = np.random.default_rng(1).normal(5, 1, (2, 200))
    shadow = 0.7 * live + noise / 3
    theirs, ours, change = (Moments.of(each.tolist()) for each in (live, shadow, shadow - live))
    effect = compare({1: Moments.of([0, 9] * 50)}, {1: Paired.beside(theirs, ours, change)}, factor)
    gaps = shadow - factor * live
    assert (effect.difference, effect.users) == (pytest.approx(gaps.mean()), 200)
    assert effect.variance == pytest.approx(gaps.var(ddof=1) / 200)
