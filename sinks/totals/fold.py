"""Turning newly stored runs and scores into additions to the totals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from math import fsum
from operator import attrgetter
from typing import LiteralString, NamedTuple

from ...policy.environments import environment_key
from ...schemas.durations import HOUR, MINUTE
from ...schemas.events import EXPOSED_KINDS, SHADOW
from ...schemas.metrics import FALLBACKS, INPUT_TOKENS, OUTPUT_TOKENS, TURN_METRICS, is_built_in
from ...schemas.runs import Run
from ...stats.sketch import sketch

# The width of the bucket that has no end.
ALL_TIME = 0
_EPOCH, _A_MINUTE = datetime.fromtimestamp(0, UTC), timedelta(minutes=1)

# The columns of user_turns, in the order of a user's sums.
USER_TURN_COLUMNS: list[LiteralString] = [
    "fallbacks",
    *(column for each in TURN_METRICS for column in each.columns),
]
_BESIDE_THE_METRICS = {
    INPUT_TOKENS: attrgetter("input_tokens"),
    OUTPUT_TOKENS: attrgetter("output_tokens"),
    FALLBACKS: lambda turn: turn.fallback or None,
}


class RunFacts(NamedTuple):
    """What places a run's scores in the totals of one of its experiments."""

    run_id: str
    user_id: str
    agent: str
    experiment: str | None
    variant: str | None
    kind: str
    fallback: bool
    time: datetime
    group_id: str | None = None
    environment: str | None = None
    # Its experiment does not count it.
    outside: bool = False
    # Its experiment is not the run's oldest.
    is_repeat: bool = False


@dataclass(slots=True)
class UserTurns:
    # In the order of USER_TURN_COLUMNS.
    sums: list[float] = field(default_factory=lambda: [0] * len(USER_TURN_COLUMNS))
    # The time and tags of each that is no fallback.
    tagged: list[tuple[datetime, dict[str, str] | None]] = field(default_factory=list)

    def first_tags(self) -> tuple[datetime | None, dict[str, str], dict[str, float]]:
        """The earliest time, each tag's first value, and when those came that came later."""
        if len(self.tagged) == 1:
            time, tags = self.tagged[0]
            if not tags or all(tags.values()):
                return time, tags or {}, {}
        first = min((time for time, _ in self.tagged), default=None)
        earliest: dict[str, tuple[datetime, str]] = {}
        for time, tags in self.tagged:
            for tag, value in tags.items() if tags else ():
                if value and (tag not in earliest or (time, value) < earliest[tag]):
                    earliest[tag] = time, value
        return (
            first,
            {tag: value for tag, (_, value) in earliest.items()},
            {tag: time.timestamp() for tag, (time, _) in earliest.items() if time != first},
        )


@dataclass(slots=True)
class Sum:
    count: int = 0
    total: float = 0.0
    sketch: Counter[int] | None = None
    # What rounding has cut off the total.
    residue: float = 0.0
    # How many of a user's values are not 0.
    nonzero: int = 0

    def add(
        self, count: int, total: float, bins: Mapping[int, int] | None = None, residue: float = 0
    ) -> None:
        self.count += count
        parts = self.total, self.residue, total, residue
        self.total = fsum(parts)
        self.residue = fsum((*parts, -self.total))
        if bins:
            self.sketch = self.sketch or Counter()
            self.sketch.update(bins)


# A user's variant in another experiment is kept among their tags, under its id after this mark.
OTHER_EXPERIMENT = "\t"

# Agent, minute, experiment and variant.
_Place = tuple[str, int, str, str]
Minutes = defaultdict[tuple[str, int, str, str, str, bool, str], Sum]


@dataclass
class Totals:
    """Additions, under their tables' keys."""

    # By agent, the minute's start, experiment, variant, metric, whether it is a repeat, and
    # environment.
    minutes: Minutes = field(default_factory=lambda: defaultdict(Sum))
    # By experiment, user, agent, variant and group.
    user_turns: defaultdict[tuple[str, str, str, str, str], UserTurns] = field(
        default_factory=lambda: defaultdict(UserTurns)
    )
    # As user_turns, with the metric before the group.
    user_scores: defaultdict[tuple[str, str, str, str, str, str], Sum] = field(
        default_factory=lambda: defaultdict(Sum)
    )

    def add_turns(self, turns: Iterable[Run]) -> None:
        """With the repeats of those that are in several experiments."""
        # A metric at a time: this runs for every turn.
        places: defaultdict[tuple, list[Run]] = defaultdict(list)
        for turn in turns:
            if turn.kind == "eval-benchmark":
                continue
            minute = (turn.time - _EPOCH) // _A_MINUTE
            apart = turn.is_repeat, turn.environment, turn.kind == SHADOW
            places[minute, turn.agent, turn.experiment, turn.variant, apart].append(turn)
            for metric, value in turn.metrics.items() if turn.metrics else ():
                if not is_built_in(metric):
                    self.add_score(turn, metric, 1, value)
        for runs in places.values():
            place = agent, _, experiment, variant = _place(runs[0])
            measures = {each.name: list(map(each.of_turn, runs)) for each in TURN_METRICS}
            if experiment and variant:
                sums_of = [self._sums_for(turn, agent, experiment, variant) for turn in runs]
                for number, values in enumerate(measures.values()):
                    total, count = 2 * number + 1, 2 * number + 2
                    for sums, value in zip(sums_of, values, strict=True):
                        if sums and value is not None:
                            sums[total] += value
                            sums[count] += 1
            if runs[0].kind == SHADOW:
                continue
            beside = {name: map(of_turn, runs) for name, of_turn in _BESIDE_THE_METRICS.items()}
            for metric, found in (measures | beside).items():
                if known := [value for value in found if value is not None]:
                    bins = sketch(known) if metric == "latency_ms" else None
                    self.minutes[*place, metric, *_apart(runs[0])].add(len(known), sum(known), bins)

    def _sums_for(self, turn: Run, agent: str, experiment: str, variant: str) -> list[float] | None:
        """Notes the turn with its user. Returns the sums that its values go into, if they count."""
        if turn.outside or turn.kind not in EXPOSED_KINDS:
            return None
        user = self.user_turns[experiment, turn.user_id, agent, variant, turn.group_id or ""]
        if turn.fallback:
            user.sums[0] += 1
            return None
        tags = turn.tags
        if turn.experiments:
            others = (each for each in turn.experiments.items() if each[0] != experiment)
            tags = (tags or {}) | {OTHER_EXPERIMENT + name: label or "" for name, label in others}
        user.tagged.append((turn.time, tags))
        return user.sums

    def add_score(self, run: Run | RunFacts, metric: str, count: int, total: float) -> None:
        """A negative count takes a replaced score out again."""
        if run.kind != SHADOW:
            self.minutes[*_place(run), metric, *_apart(run)].add(count, total)
        if (
            run.experiment
            and run.variant
            and run.kind in EXPOSED_KINDS
            and not (run.fallback or run.outside)
        ):
            key = run.experiment, run.user_id, run.agent, run.variant, metric, run.group_id or ""
            self.user_scores[key].add(count, total)
            self.user_scores[key].nonzero += count if total else 0


def as_buckets(minutes: Minutes) -> dict[tuple, Sum]:
    """By width, agent and start, and then as the minutes are."""
    buckets = defaultdict(Sum)
    for (agent, minute, *rest), sums in minutes.items():
        for width, start in ((MINUTE, minute), (HOUR, minute - minute % HOUR), (ALL_TIME, 0)):
            buckets[width, agent, start, *rest].add(
                sums.count, sums.total, sums.sketch, sums.residue
            )
    return buckets


def _apart(run: Run | RunFacts) -> tuple[bool, str]:
    return run.is_repeat, environment_key(run.environment)


def _place(run: Run | RunFacts) -> _Place:
    minute = int(run.time.timestamp()) // MINUTE * MINUTE
    return run.agent, minute, run.experiment or "", run.variant or ""
