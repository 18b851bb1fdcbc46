"""Reads an experiment's stored sums as sufficient statistics, with wild values capped."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Context
from typing import Any, LiteralString, NamedTuple

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import METRICS, family
from ...stats.adjustment import Returning, adjusted
from ...stats.caps import capped, wild_bound
from ...stats.effects import MIN_EPOCH_USERS
from ...stats.moments import Moments, total
from ...stats.paired import Paired
from ..database import Connection, Row, rows
from .contributions import is_by_group
from .epochs import joined_epochs
from .figures import OF_THE_RETURNING, WITHOUT_SCORE, Kind
from .plans import is_evaluated, measure_of, range_in

# Of the metrics that no configuration names, those with the most users.
MOST_METRICS = 100
MOST_SEGMENTS = 20

# Enough digits for the variance of large values that barely differ.
_EXACT = Context(prec=80)
_RATES = (Kind.UNSCORED, Kind.NOT_APPLICABLE, Kind.FAILED)

_OTHER_METRICS: LiteralString = """
    SELECT series FROM experiment_sums
    WHERE experiment = %(experiment)s AND tag = 0 AND starts_with(series, 'value:')
        AND series <> ALL(%(named)s)
    GROUP BY series ORDER BY sum(units) DESC, series LIMIT %(most)s + 1
"""
_OF_EVERYONE: LiteralString = """
    SELECT * FROM experiment_sums WHERE experiment = %(experiment)s AND tag = 0
        AND (NOT starts_with(series, 'value:') OR series = ANY(%(named)s))
"""
_OF_SEGMENTS: LiteralString = """
    WITH own AS (
        SELECT * FROM experiment_sums WHERE experiment = %(experiment)s AND tag > 0
    ), largest AS (
        SELECT tag, array_agg(segment) AS segments FROM (
            SELECT tag, segment, rank() OVER (PARTITION BY tag ORDER BY sum(units) DESC, segment)
            FROM own WHERE series = 'value:turns' AND variant IS NOT NULL GROUP BY tag, segment
        ) ranked WHERE rank <= %(most)s GROUP BY tag
    )
    SELECT tag, CASE WHEN NOT rest THEN segment END AS segment, rest, variant, epoch, series, bin,
        sum(units)::bigint AS units, 0 AS count, sum(total) AS total, sum(squares) AS squares
    FROM own JOIN largest USING (tag),
        LATERAL (SELECT array_position(segments, segment) IS NULL AS rest) pooled
    WHERE variant IS NOT NULL
    GROUP BY 1, 2, 3, 4, 5, 6, 7
"""

ByEpoch = dict[int, Moments]
# By series, variant, epoch and bin.
_Binned = dict[str, dict[str, dict[int, dict[int, Moments]]]]


@dataclass
class VariantSums:
    """One variant's units. Moments are of units' values, by epoch."""

    units: Counter[int] = field(default_factory=Counter)
    users: int = 0
    metrics: dict[str, ByEpoch] = field(default_factory=dict)
    # How many values are behind each metric, and how many users' were capped.
    counts: Counter[str] = field(default_factory=Counter)
    capped: Counter[str] = field(default_factory=Counter)
    # The deciding metrics again, without what the units' earlier values predict.
    # With shadows, any metric in pairs.
    adjusted: dict[str, ByEpoch] = field(default_factory=dict)
    # By another experiment, its variant and the metric.
    beside: dict[tuple[str, str, str], ByEpoch] = field(default_factory=dict)
    # Of the metrics whose `per_user` is not said.
    totals: dict[str, ByEpoch] = field(default_factory=dict)
    # By metric, epoch and bin, before any cap.
    magnitudes: dict[str, dict[int, dict[int, Moments]]] = field(default_factory=dict)
    fallbacks: int = 0
    fallback_rate: ByEpoch = field(default_factory=dict)
    # Of a shadow: the share of live turns that it missed, its turns, and their cost if known.
    unanswered: ByEpoch = field(default_factory=dict)
    shadows: int = 0
    shadow_usd: float | None = None
    # By evaluator, then status.
    judgments: dict[str, Counter[str]] = field(default_factory=dict)
    # By evaluator, and whether unscored, not_applicable or failed.
    judgment_rates: dict[tuple[str, str], ByEpoch] = field(default_factory=dict)


class Part(NamedTuple):
    """The units of one variant and epoch whose amounts in a series are of a like size."""

    series: str
    variant: str
    epoch: int
    bin: int
    values: Moments


class SegmentSums(NamedTuple):
    tag: str
    value: str | None
    rest: bool
    variants: dict[str, VariantSums]

    @property
    def units(self) -> int:
        return sum(each.units.total() for each in self.variants.values())


@dataclass
class Sums:
    variants: dict[str, VariantSums]
    # By series, where values are capped.
    bounds: dict[str, float]
    # For each epoch in order, the one that it counts as.
    epochs: dict[int, int]
    segments: list[SegmentSums] = field(default_factory=list)
    has_more_metrics: bool = False
    by_group: bool = False
    # Every variant has the same units.
    is_paired: bool = False
    mixed_users: int = 0
    drawn_twice: int = 0
    unknown_variant_users: int = 0
    # Of those who entered before the launch, by how many seconds.
    early: Moments = field(default_factory=Moments)
    judge_tokens: int = 0
    # None where some judgment's price is unknown.
    judge_usd: float | None = 0.0

    @property
    def users(self) -> int:
        return (max if self.is_paired else sum)(each.users for each in self.variants.values())

    @property
    def noun(self) -> str:
        return "groups" if self.by_group else "users"

    @property
    def units(self) -> int:
        return (max if self.is_paired else sum)(e.units.total() for e in self.variants.values())


async def begin_snapshot(db: Connection) -> None:
    """Makes the transaction see one moment."""
    await db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")


async def reduce(db: Connection, experiment: Experiment, declared: Collection[str] = ()) -> Sums:
    """As of the last `catch_up`. `declared` metrics are read however many there are."""
    plan = experiment.plan
    named = [Kind.VALUE.of(m) for m in {*plan.deciding_metrics, *METRICS, *declared}]
    given = {"experiment": experiment.id, "named": named, "most": MOST_METRICS}
    others = [each["series"] for each in await rows(db, _OTHER_METRICS, given)]
    named += others[:MOST_METRICS]
    sums = _sum_up(experiment, await rows(db, _OF_EVERYONE, given))
    sums.by_group = await is_by_group(db, experiment.id)
    sums.has_more_metrics = len(others) > MOST_METRICS
    if plan.segments:
        parts = defaultdict(list)
        for each in await rows(db, _OF_SEGMENTS, given | {"most": MOST_SEGMENTS}):
            parts[plan.segments[each["tag"] - 1], each["segment"], each["rest"]].append(_part(each))
        sums.segments = segments_of(experiment, plan.segments, parts, sums.bounds, sums.epochs)
    return sums


def segments_of(
    experiment: Experiment,
    tags: list[str],
    parts: Mapping[tuple[str, str | None, bool], list[Part]],
    bounds: dict[str, float],
    epochs: dict[int, int],
) -> list[SegmentSums]:
    """From parts by tag, value and whether they are the rest. Tag by tag, the largest first."""
    found = (
        SegmentSums(*key, _variants(experiment, _binned(own, epochs), bounds))
        for key, own in parts.items()
    )
    return sorted(
        found, key=lambda e: (tags.index(e.tag), e.rest, -e.units, e.value is None, e.value or "")
    )


def _part(row: Row) -> Part:
    mean = _EXACT.divide(row["total"], row["units"])
    squares = _EXACT.subtract(row["squares"], _EXACT.multiply(mean, row["total"]))
    values = Moments(row["units"], float(mean), max(float(squares), 0.0))
    return Part(row["series"], row["variant"], row["epoch"], row["bin"], values)


def _epochs(experiment: Experiment, parts: list[Part]) -> dict[int, int]:
    users = Counter[tuple[str, str, int]]()
    for part in parts:
        users[part.series, part.variant, part.epoch] += part.values.n
    deciding = map(Kind.VALUE.of, ["turns", *experiment.plan.deciding_metrics])
    seen = {series for series, _, _ in users}.intersection(deciding)

    def is_enough(epochs: Collection[int]) -> bool:
        weights = experiment.epochs[min(epochs) - 1].weights
        return all(
            sum(users[series, label, epoch] for epoch in epochs) >= MIN_EPOCH_USERS
            for series in seen
            for label in filter(weights.get, weights)
        )

    return joined_epochs(experiment, is_enough)


def _binned(parts: Iterable[Part], epochs: dict[int, int]) -> _Binned:
    binned: _Binned = {}
    for series, variant, epoch, number, values in parts:
        bins = binned.setdefault(series, {}).setdefault(variant, {}).setdefault(epochs[epoch], {})
        bins[number] = bins.get(number, Moments()) + values
    return binned


def _bounds(experiment: Experiment, binned: _Binned) -> dict[str, float]:
    bounds = {}
    for series, arms in binned.items():
        kind, _, metric = series.partition(":")
        if kind in (Kind.VALUE, Kind.TOTAL) and not range_in(experiment, metric):
            declared = kind == Kind.VALUE and measure_of(experiment, metric).cap
            if bound := declared or wild_bound(epochs.values() for epochs in arms.values()):
                bounds[series] = bound
    return bounds


def _with_zeros(values: ByEpoch, users: Counter[int]) -> ByEpoch:
    """The users who have nothing count as 0."""
    seen = {epoch: values.get(epoch, Moments()) for epoch in users if users[epoch]}
    return {epoch: each + Moments(users[epoch] - each.n) for epoch, each in seen.items()}


def _variants(
    experiment: Experiment, binned: _Binned, bounds: dict[str, float]
) -> dict[str, VariantSums]:
    return {
        each.label: _variant(experiment, each.label, binned, bounds) for each in experiment.variants
    }


def _variant(
    experiment: Experiment, label: str, binned: _Binned, bounds: dict[str, float]
) -> VariantSums:
    sums = VariantSums()
    found: dict[str, ByEpoch] = defaultdict(dict)
    for series, arms in binned.items():
        kind, _, metric = series.partition(":")
        bound = bounds.get(series)
        if kind == Kind.BESIDE:
            other, theirs, metric = metric.split("/", 2)
            sums.beside[other, theirs, metric] = found[series]
            # A declared cap has been applied already.
            bound = (
                None if measure_of(experiment, metric).cap else bounds.get(Kind.VALUE.of(metric))
            )
        for epoch, bins in sorted(arms.get(label, {}).items()):
            found[series][epoch], cut = capped(bins, bound)
            if kind == Kind.VALUE:
                sums.metrics[metric], sums.magnitudes[metric] = found[series], arms[label]
                sums.capped[metric] += cut

    def units_of(kind: Kind, metric: str = "") -> Counter[int]:
        return Counter({epoch: each.n for epoch, each in found[kind.of(metric)].items()})

    sums.units = units_of(Kind.VALUE, "turns")
    if not sums.units:
        return sums
    for metric, measure in experiment.measures.items():
        in_use = metric in experiment.plan.deciding_metrics or Kind.VALUE.of(metric) in binned
        if measure.counts_everyone and in_use:
            sums.metrics[metric] = _with_zeros(found[Kind.VALUE.of(metric)], sums.units)
    for metric in experiment.plan.deciding_metrics:
        if Kind.TOTAL.of(metric) in binned:
            sums.totals[metric] = _with_zeros(found[Kind.TOTAL.of(metric)], sums.units)
    served = units_of(Kind.VALUE, "error_rate") + units_of(Kind.ONLY_FALLBACKS)
    sums.fallback_rate = _with_zeros(found[Kind.FALLBACKS.of()], served)
    sums.unanswered = found[Kind.UNANSWERED.of()]
    for evaluator in _evaluators(experiment, binned):
        if sampled := units_of(Kind.VALUE, evaluator) + units_of(Kind.NEVER_SCORED, evaluator):
            sums.judgments[evaluator] = Counter()
            for rate in _RATES:
                shares = _with_zeros(found[rate.of(evaluator)], sampled)
                sums.judgment_rates[evaluator, rate] = shares
    return sums


def _evaluators(experiment: Experiment, binned: _Binned) -> list[str]:
    """A rubric's criteria have scores, but no judgments of their own."""
    metrics = {series.partition(":")[2] for series in binned}
    return sorted(
        each for each in metrics if is_evaluated(experiment, each) and each == family(each)
    )


def _with_earlier_values(experiment: Experiment, binned: _Binned) -> list[str]:
    read = (name.partition(":")[2] for name in sorted(binned) if name.startswith(Kind.VALUE.of()))
    metrics = dict.fromkeys([*experiment.plan.deciding_metrics, *read])
    return [each for each in metrics if Kind.EARLIER.of(each) in binned]


def _adjust(sums: Sums, binned: _Binned, metric: str) -> None:
    def returning(label: str) -> dict[int, Returning]:
        parts = [binned[kind.of(metric)].get(label, {}) for kind in OF_THE_RETURNING]
        return {e: Returning(*(total(each[e].values()) for each in parts)) for e in parts[0]}

    variants = sums.variants
    arms = [each.metrics.get(metric, {}) for each in variants.values()]
    pasts = list(map(returning, variants))
    if sums.is_paired:
        found = [arms[0], *({e: Paired.beside(*of[e]) for e in of} for of in pasts[1:])]
    else:
        found = adjusted(arms, pasts)
    for variant, arm in zip(variants.values(), found, strict=True):
        variant.adjusted[metric] = dict(arm)


def _sum_up(experiment: Experiment, stored: list[Row]) -> Sums:
    known = [each for each in stored if each["variant"] is not None]
    epochs = _epochs(experiment, parts := list(map(_part, known)))
    binned = _binned(parts, epochs)
    bounds = _bounds(experiment, binned)
    sums = Sums(_variants(experiment, binned, bounds), bounds, epochs)
    sums.is_paired = bool(experiment.plan.shadow)
    for metric in _with_earlier_values(experiment, binned):
        # A bound for wild values moves, and the sums of products cannot follow it.
        has_wild = Kind.VALUE.of(metric) in bounds and not measure_of(experiment, metric).cap
        if not has_wild:
            _adjust(sums, binned, metric)
    for label, variant in sums.variants.items():
        _count(variant, [each for each in known if each["variant"] == label])

    def added(column: str, kind: Kind) -> Any:
        return sum(each[column] for each in known if each["series"].startswith(kind.of()))

    sums.mixed_users = added("count", Kind.MIXED)
    sums.drawn_twice = added("count", Kind.DRAWN_TWICE)
    sums.early = total(each.values for each in parts if each.series == Kind.EARLY.of())
    sums.judge_tokens = added("count", Kind.SPEND)
    sums.judge_usd = None if added("units", Kind.UNPRICED) else float(added("total", Kind.SPEND))
    everyone = (each for each in stored if each["series"] == Kind.VALUE.of("turns"))
    sums.unknown_variant_users = sum(each["units"] for each in everyone if each["variant"] is None)
    return sums


def _count(variant: VariantSums, own: list[Row]) -> None:
    """Fills in what is only added up, over all epochs."""
    units, counts, totals = Counter[str](), Counter[str](), Counter[str]()
    for each in own:
        for added, column in ((units, "units"), (counts, "count"), (totals, "total")):
            added[each["series"]] += each[column]
    variant.counts.update({metric: counts[Kind.VALUE.of(metric)] for metric in variant.metrics})
    variant.users = variant.units.total() - units[Kind.USERS.of()] + counts[Kind.USERS.of()]
    variant.fallbacks, variant.shadows = counts[Kind.FALLBACKS.of()], counts[Kind.SHADOWS.of()]
    if 0 < variant.shadows == counts[Kind.SHADOW_COST.of()]:
        variant.shadow_usd = float(totals[Kind.SHADOW_COST.of()])
    for evaluator, statuses in variant.judgments.items():
        statuses["scored"] = variant.counts[evaluator]
        statuses.update({status: counts[Kind(status).of(evaluator)] for status in WITHOUT_SCORE})
