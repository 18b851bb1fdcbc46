"""The monitors' figures, on less traffic than `python -m benchmarks.monitors` takes."""

import numpy as np
import pytest

from benchmarks.monitors import delays, false_alerts

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("turns_a_day", "days", "most"), [(100, 365, 4), (100_000, 10, 1)])
def test_steady_traffic_with_rhythms_and_a_heavy_user_has_few_alerts(turns_a_day, days, most):
    assert sum(false_alerts(turns_a_day, seed=0, days=days).values()) <= most


@pytest.mark.parametrize(("metric", "within"), [("rubric", 60), ("error_rate", 100)])
def test_a_fall_is_announced_soon(metric, within):
    assert np.mean(delays(100, metric, falls=30, seed=0) <= within) >= 0.9
