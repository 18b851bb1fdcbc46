"""An experiment's results, arranged as its page shows them."""

from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import BY_RUBRIC, Direction, family, is_judged, range_of, stage_of
from ...schemas.results.verdicts import Comparison, IntervalPoint, Results, VariantResult
from ...sinks.database import Row
from ...sinks.totals.overview import TIMELINE_METRICS
from .charts import WIDE, Point, chart
from .phrases import amount, signed, title

# The first intervals are so wide that they would flatten the rest of the chart.
_WIDEST_DRAWN = 8
_OWN, _REST = "Checks and plug-ins", "Users and cost"


class Evidence:
    def __init__(self, experiment: Experiment, results: Results) -> None:
        self._results = results
        self._per_user = {name for name, how in experiment.measures.items() if how.counts_everyone}
        self.control, *self.challengers = results.variants
        self.unit = "user" if self.control.groups is None else "group"
        # A variant's number picks its colour.
        self.numbers = {each.label: n for n, each in enumerate(experiment.variants)}
        self.evaluators = sorted({name for each in results.variants for name in each.judging})
        self._comparisons = {(each.variant, each.metric): each for each in results.comparisons}

    def comparison(self, variant: str, metric: str) -> Comparison | None:
        return self._comparisons.get((variant, metric))

    def groups(self) -> dict[str, list[str]]:
        """The metrics that have a value, by the part of the agent that they speak of."""
        groups = {
            name: [] for name in ("Conversation", "Rubric", "Retrieval", "Generation", _OWN, _REST)
        }
        for metric in sorted({name for each in self._results.variants for name in each.metrics}):
            groups[self._group(metric)].append(metric)
        return {name: metrics for name, metrics in groups.items() if metrics}

    def on_runs(self, metric: str) -> str | None:
        """The metric, if runs can be picked by it. A total per user may come from outcomes."""
        return None if metric == "turns" or metric in self._per_user else metric

    def criteria(self, variant: VariantResult) -> dict[str, Direction]:
        """What judges have scored, first that on which the variant is furthest behind."""

        def lead(metric: str) -> tuple[float, str]:
            found, (low, high) = self.comparison(variant.label, metric), range_of(metric) or (0, 1)
            ahead = ((found and found.difference) or 0) / (high - low)
            return (ahead if better(metric) == "higher" else -ahead), metric

        def better(metric: str) -> Direction:
            own = (each for each in self._results.comparisons if each.metric == metric)
            return found.better if (found := next(own, None)) else "higher"

        names = {name for each in (variant, self.control) for name in each.metrics}
        judged = {name for name in names if family(name) in self.evaluators}
        judged -= {family(name) for name in judged if name != family(name)}
        return {name: better(name) for name in sorted(judged, key=lead)}

    def has_scores(self) -> bool:
        names = (name for each in self._results.variants for name in each.metrics)
        return any(is_judged(name) or name in self.evaluators for name in names)

    def reach(self) -> float:
        """How far from zero the primary's intervals go, so that all are drawn on one scale."""
        primary = [
            each for each in self._results.comparisons if each.metric == self._results.primary
        ]
        effects = [*primary, *(each.corrected for each in primary if each.corrected)]
        return max((abs(end) for each in effects for end in each.interval or ()), default=0)

    def narrowing(self, history: Sequence[IntervalPoint]) -> Markup | None:
        lines = {}
        for label, number in self.numbers.items():
            if points := [each for each in history if each.variant == label]:
                widest = _WIDEST_DRAWN * (points[-1].high - points[-1].low)
                drawn = [each for each in points[:-2] if each.high - each.low <= widest]
                lines[number] = [
                    Point(each.time, each.difference, (each.low, each.high))
                    for each in drawn + points[-2:]
                ]
        show = partial(signed, metric=self._results.primary)
        return chart(lines, "The difference and its likely range over time", show, WIDE)

    def traffic(self, buckets: Sequence[Row]) -> dict[str, Markup]:
        charts = {}
        for metric in TIMELINE_METRICS:
            lines = {
                number: [
                    Point(each["time"], each["mean"])
                    for each in buckets
                    if (each["variant"], each["metric"]) == (label, metric)
                ]
                for label, number in self.numbers.items()
            }
            if drawn := chart(lines, f"{title(metric)} over time", partial(amount, metric=metric)):
                charts[metric] = drawn
        return charts

    def _group(self, metric: str) -> str:
        if family(metric) in BY_RUBRIC:
            return family(metric).capitalize()
        return (stage_of(metric) or (_OWN if metric in self.evaluators else _REST)).capitalize()
