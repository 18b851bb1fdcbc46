"""Charts of the means in an agent's published reports."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from ...schemas.results.reports import PublishedReport
from .charts import Point, chart
from .phrases import amount, title
from .sizes import FEW


def report_trends(reports: Sequence[PublishedReport]) -> dict[str, Markup]:
    """By caption. Only one dataset on one branch is comparable; the most reported come first."""
    series = defaultdict(list[PublishedReport])
    for each in reports:
        series[each.dataset, each.branch].append(each)
    charts = {}
    for (dataset, branch), alike in sorted(series.items(), key=lambda s: -len(s[1]))[:FEW]:
        for metric in (name for name in alike[0].metrics if "." not in name):
            points = sorted(
                Point(each.time, mean)
                for each in alike
                if metric in each.metrics and (mean := each.metrics[metric].mean) is not None
            )
            caption = " · ".join(filter(None, (title(metric), dataset, branch)))
            if drawn := chart({1: points}, f"{caption} in CI", partial(amount, metric=metric)):
                charts[caption] = drawn
    return charts
