"""One unit's contribution: every figure that it adds to an experiment's sums."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from enum import StrEnum, auto
from math import fsum, inf

from msgspec import Struct

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS
from ..totals.fold import OTHER_EXPERIMENT, USER_TURN_COLUMNS
from .earlier import Earlier
from .plans import measure_of, own_metrics
from .units import Activity, Entry, Judged, TurnSums, Unit

LONGEST_SEGMENT = 256
WITHOUT_SCORE = ("pending", "not_applicable", "failed", "skipped")

# An entry further before the launch says nothing of the traffic's pace.
_LONGEST_LEAD = timedelta(days=90)
# What is too small to be squared is 0: Postgres refuses underflow.
_TINY = 1e-100


class Kind(StrEnum):
    """A series is named `kind:metric`. A unit is left out of one that it has nothing for."""

    # What the metric is for this unit. Every unit has `value:turns`.
    VALUE = auto()
    # The sum of a user's values, for a deciding metric whose `per_user` is not said.
    TOTAL = auto()
    # For a deciding metric that it also had before the experiment: that earlier value, the value
    # again, and the second minus the first. Their squares tell how the two go together.
    EARLIER = auto()
    LATER = auto()
    CHANGE = auto()
    # With shadows, those three are of its pairs, with the live answers' value as the earlier one.
    # And the share of its live turns that a challenger left unanswered; how many shadows that
    # sent, paired or not; and their dollars, with those that have a price as the count.
    UNANSWERED = auto()
    SHADOWS = auto()
    SHADOW_COST = auto()
    # The value again, as `beside:<experiment>/<variant>/<metric>`, for each other that it is in.
    BESIDE = auto()
    # The users of a group; those served another variant too; those drawn under two ids.
    USERS = auto()
    MIXED = auto()
    DRAWN_TWICE = auto()
    # The seconds by which it entered before the launch, if that is more than rounding.
    EARLY = auto()
    # The share of its turns that were fallbacks, and whether all were.
    FALLBACKS = auto()
    ONLY_FALLBACKS = auto()
    # By evaluator, the share of its judgments that have no score, and of each such status.
    UNSCORED = auto()
    PENDING = auto()
    NOT_APPLICABLE = auto()
    FAILED = auto()
    SKIPPED = auto()
    NEVER_SCORED = auto()
    # Dollars for judging, with tokens as the count; and whether some had no price.
    SPEND = auto()
    UNPRICED = auto()

    def of(self, metric: str = "") -> str:
        return f"{self}:{metric}"


OF_THE_RETURNING = Kind.EARLIER, Kind.LATER, Kind.CHANGE

# By series, an amount and how many values are behind it.
Figures = dict[str, tuple[float, int]]


class Contribution(Struct):
    unit: str
    epoch: int
    # None where it is none of the experiment's.
    variant: str | None
    segments: list[str | None]
    # These three are in step.
    series: list[str]
    amounts: list[float]
    counts: list[int]
    # It is a challenger's, and the unit has one for the control too.
    is_shadow: bool = False


_TURNS, _FALLBACKS = map(USER_TURN_COLUMNS.index, ("turns", "fallbacks"))
_OF_TURNS = [
    (Kind.VALUE.of(each.name), *(USER_TURN_COLUMNS.index(name) for name in each.columns))
    for each in TURN_METRICS
]
_TURN_COUNT = Kind.VALUE.of("turns")


class Figurer:
    """`others` are the experiments that its units may also be in, by id."""

    def __init__(self, experiment: Experiment, others: Mapping[str, Experiment]) -> None:
        self._plan, self._others = experiment.plan, others
        self._labels = {variant.label for variant in experiment.variants}
        self._epoch_starts = [epoch.started_at for epoch in experiment.epochs]
        self._launch = experiment.plan.starts_at or experiment.started_at
        self._per_user = {m: measure_of(experiment, m).per_user for m in own_metrics(experiment)}
        deciding = experiment.plan.deciding_metrics
        self._unsaid = {
            m for m, per_user in self._per_user.items() if not per_user and m in deciding
        }
        self._caps = {Kind.VALUE.of(m): e.cap for m, e in experiment.measures.items() if e.cap}
        self._zero_filled = {
            *(Kind.VALUE.of(m) for m, each in experiment.measures.items() if each.counts_everyone),
            *map(Kind.TOTAL.of, self._unsaid),
        }

    def contribution(
        self, unit: Unit, users: Collection[Activity], more: Figures | None = None
    ) -> Contribution | None:
        """None for one that has not entered. It belongs to the variant of its earliest entry."""
        entry = min((each for user in users for each in user.entries), key=_earliness, default=None)
        if entry is None:
            return None
        variant, own = entry.variant, [self._of_user(user, entry) for user in users]
        figures = self._of_group(users, own) if unit.is_group else own[0]
        turns = [each for user in users for each in user.turns if each.variant == variant]
        figures |= _of_fallbacks(turns)
        if judgments := [each for user in users for each in user.judgments]:
            figures |= _of_judgments(judgments, variant, figures)
        if (lead := self._launch - entry.time) > timedelta(seconds=1):
            figures[Kind.EARLY.of()] = lead.total_seconds() * (lead <= _LONGEST_LEAD), 1
        tags = _first_tags(turns) if self._plan.segments or self._others else {}
        figures |= self._beside(tags, figures)
        if pasts := [user.earlier for user in users if user.earlier]:
            figures |= self._beside_the_past(pasts, figures)
        figures |= more or {}
        is_known = entry.epoch and entry.epoch <= len(self._epoch_starts)
        return Contribution(
            unit.digest,
            (is_known and entry.epoch) or max(bisect_right(self._epoch_starts, entry.time), 1),
            variant if variant in self._labels else None,
            [tags.get(tag) and tags[tag][:LONGEST_SEGMENT] for tag in self._plan.segments],
            list(figures),
            [amount for amount, _ in figures.values()],
            [count for _, count in figures.values()],
        )

    def of_pairs(self, unit: Unit, live: list[Activity], shadows: list[Activity]) -> Figures:
        """From the same users' answers to the same turns."""
        theirs, ours = (self.contribution(unit, each) for each in (live, shadows))
        assert theirs and ours
        figures, values = {}, dict(zip(ours.series, ours.amounts, strict=True))
        for series, amount in zip(theirs.series, theirs.amounts, strict=True):
            kind, _, metric = series.partition(":")
            if kind == Kind.VALUE and metric not in ("turns", "error_rate"):
                both = self._capped(series, amount), self._capped(series, values[series])
                figures |= _of_a_change(metric, *both)
        return figures

    def _of_user(self, user: Activity, of_unit: Entry) -> Figures:
        variant, figures = of_unit.variant, {}
        sums = _added([each.sums for each in user.turns if each.variant == variant])
        if user.entries:
            figures[_TURN_COUNT] = sums[_TURNS], sums[_TURNS]
        for series, total, count in _OF_TURNS:
            if sums[count]:
                figures[series] = _share(sums[total], sums[count]), sums[count]
        if any(each.variant != variant and each.sums[_TURNS] for each in user.turns):
            figures[Kind.MIXED.of()] = 1, 1
        if len(user.entries) > 1 and _was_drawn_twice(user):
            figures[Kind.DRAWN_TWICE.of()] = 1, 1
        # Someone who only pays for a group has no entry of their own.
        since = min((each.time for each in user.entries), default=of_unit.time)
        for metric, parts in _by_metric(user, variant, since).items():
            count = sum(each[1] for each in parts)
            figures[f"value:{metric}"] = _per_user(self._per_user.get(metric), parts), count
            if metric in self._unsaid:
                figures[Kind.TOTAL.of(metric)] = _per_user("sum", parts), count
        return figures

    def _of_group(self, users: Iterable[Activity], own: list[Figures]) -> Figures:
        """The mean of its users' values, each of which is capped first."""
        members = sum(bool(user.entries) for user in users)
        figures: Figures = {Kind.USERS.of(): (1, members)}
        for series in sorted({name for each in own for name in each}):
            amounts, counts = zip(*(each[series] for each in own if series in each), strict=True)
            total = fsum(self._capped(series, amount) for amount in amounts)
            among = max(len(amounts), members * (series in self._zero_filled))
            figures[series] = _share(total, among), sum(counts)
        return figures

    def _beside(self, tags: Mapping[str, str], figures: Figures) -> Figures:
        beside = {}
        for other in self._others.values():
            label = tags.get(OTHER_EXPERIMENT + other.id)
            if all(label != variant.label for variant in other.variants):
                continue
            for metric in dict.fromkeys(self._plan.deciding_metrics + other.plan.deciding_metrics):
                series = Kind.VALUE.of(metric)
                if series in figures or series in self._zero_filled:
                    amount = self._capped(series, figures.get(series, (0, 0))[0])
                    beside[Kind.BESIDE.of(f"{other.id}/{label}/{metric}")] = amount, 1
        return beside

    def _beside_the_past(self, pasts: list[list[Earlier]], figures: Figures) -> Figures:
        beside: Figures = {}
        for metric in self._plan.deciding_metrics:
            series = Kind.VALUE.of(metric)
            known = [e for past in pasts if (e := self._earlier(metric, past)) is not None]
            if known and (series in figures or series in self._zero_filled):
                earlier = _share(fsum(self._capped(series, each) for each in known), len(known))
                later = self._capped(series, figures.get(series, (0, 0))[0])
                beside |= _of_a_change(metric, earlier, later)
        return beside

    def _earlier(self, metric: str, past: list[Earlier]) -> float | None:
        parts = [each.sums[metric] for each in past if metric in each.sums]
        if not parts:
            return 0.0 if Kind.VALUE.of(metric) in self._zero_filled else None
        return _per_user("sum" if metric == "turns" else self._per_user.get(metric), parts)

    def _capped(self, series: str, amount: float) -> float:
        cap = self._caps.get(series, inf)
        return _share(max(min(amount, cap), -cap), 1)


def other_experiments(users: Iterable[Activity]) -> set[str]:
    """The ids of those that these users' turns have also named."""
    tags = {tag for user in users for each in user.turns for tag in each.first_tags or ()}
    return {tag.removeprefix(OTHER_EXPERIMENT) for tag in tags if tag.startswith(OTHER_EXPERIMENT)}


def _earliness(entry: Entry) -> tuple[datetime, str, float]:
    return entry.time, entry.variant, inf if entry.epoch is None else entry.epoch


def _share(total: float, count: float) -> float:
    return total / count if abs(total) >= _TINY else 0.0


def _of_a_change(metric: str, earlier: float, later: float) -> Figures:
    amounts = earlier, later, _share(later - earlier, 1)
    return {kind.of(metric): (e, 1) for kind, e in zip(OF_THE_RETURNING, amounts, strict=True)}


def _per_user(how: str | None, parts: list[tuple]) -> float:
    """From the total, the count, and whether any is not 0, of each part of a user's values."""
    totals, counts, nonzero = zip(*parts, strict=True)
    if how == "any":
        return float(any(nonzero))
    return _share(fsum(totals), 1 if how == "sum" else sum(counts))


def _added(sums: list[tuple]) -> tuple:
    if len(sums) == 1:
        return sums[0]
    return tuple(map(sum, zip(*sorted(sums), strict=True))) or (0,) * len(USER_TURN_COLUMNS)


def _was_drawn_twice(user: Activity) -> bool:
    """Two of their ids had each entered before they were linked, or in another variant."""
    first = min(user.entries, key=_earliness)
    return any(
        each.variant != first.variant or bool(user.linked_at and each.time < user.linked_at)
        for each in user.entries
        if each.user_id != first.user_id
    )


def _by_metric(user: Activity, variant: str, since: datetime) -> dict[str, list[tuple]]:
    parts = defaultdict(list)
    for scores in user.scores:
        if scores.variant == variant:
            parts[scores.metric].append((scores.total, scores.values, scores.is_nonzero))
    for outcome in user.outcomes:
        if outcome.time >= since:
            parts[outcome.metric].append((outcome.value, 1, outcome.value != 0))
    return parts


def _of_fallbacks(turns: list[TurnSums]) -> Figures:
    if not (fallbacks := int(sum(each.sums[_FALLBACKS] for each in turns))):
        return {}
    served = sum(each.sums[_TURNS] for each in turns)
    share = {Kind.FALLBACKS.of(): (fallbacks / (served + fallbacks), fallbacks)}
    return share if served else share | {Kind.ONLY_FALLBACKS.of(): (1, 1)}


def _of_judgments(judgments: list[Judged], variant: str, scores: Figures) -> Figures:
    figures: Figures = {}
    for evaluator in sorted({each.evaluator for each in judgments}):
        own = [each for each in judgments if each.evaluator == evaluator]
        statuses = Counter(e.status for e in own if e.is_counted and e.variant == variant)
        counts = {status: statuses[status] for status in WITHOUT_SCORE if statuses[status]}
        if unscored := sum(counts.values()):
            _, scored = scores.get(Kind.VALUE.of(evaluator), (0, 0))
            for status, count in (counts | {Kind.UNSCORED: unscored}).items():
                figures[Kind(status).of(evaluator)] = count / (unscored + scored), count
            if not scored:
                figures[Kind.NEVER_SCORED.of(evaluator)] = 1, 1
        if paid := [each for each in own if each.tokens > 0]:
            dollars = _share(fsum(each.cost_usd or 0 for each in paid), 1)
            figures[Kind.SPEND.of(evaluator)] = dollars, sum(each.tokens for each in paid)
            if any(each.cost_usd is None for each in paid):
                figures[Kind.UNPRICED.of(evaluator)] = 1, 1
    return figures


def _first_tags(turns: list[TurnSums]) -> dict[str, str]:
    if len(turns) == 1:
        return turns[0].first_tags or {}
    dated = [
        ((each.tag_times or {}).get(tag, each.first_time.timestamp()), value, tag)
        for each in turns
        if each.first_time
        for tag, value in (each.first_tags or {}).items()
    ]
    return {tag: value for _, value, tag in sorted(dated, reverse=True)}
