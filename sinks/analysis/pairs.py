"""A shadow experiment's unit is in every variant, with that variant's answers to the same turns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from math import fsum
from typing import NamedTuple

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS, is_built_in
from ..totals.fold import USER_TURN_COLUMNS
from .figures import Contribution, Figurer, Figures, Kind
from .plans import measure_of
from .units import Activity, Answer, ScoreSums, TurnSums, Unit

# By metric.
_Values = dict[str, float]

# An agent that fails often runs no shadow. Among pairs, the control would then never have failed.
_ERRORS = "error_rate"
_OF_TURNS = {each.name for each in TURN_METRICS}
_TURNS, _COST, _PRICED = map(USER_TURN_COLUMNS.index, ("turns", "cost_total", "cost_count"))


class _Turn(NamedTuple):
    live: _Values
    # By challenger, its first answer.
    shadows: dict[str, _Values]
    # The challengers that were to answer it.
    asked: set[str]


class Pairing:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._figurer = experiment, Figurer(experiment, {})
        self._control, *self._challengers = (each.label for each in experiment.variants)
        self._later_epochs = [epoch.started_at for epoch in experiment.epochs[1:]]

    def contributions(self, unit: Unit, users: Collection[Activity]) -> Iterator[Contribution]:
        """None for a unit that no challenger was to answer."""
        turns = [(user, self._turns(user)) for user in users if user.answers and user.entries]
        if turns:
            yield self._of_the_control(unit, turns)
        for label in self._challengers:
            if any(_has_a_part(label, user, own) for user, own in turns):
                yield self._of_a_challenger(unit, label, turns)

    def _of_the_control(
        self, unit: Unit, turns: list[tuple[Activity, list[_Turn]]]
    ) -> Contribution:
        def values(turn: _Turn) -> _Values:
            return turn.live if turn.shadows else _only(turn.live, {_ERRORS})

        users = [self._as(user, self._control, map(values, own)) for user, own in turns]
        more: Figures = {Kind.UNANSWERED.of(): (0, 0)}
        if seen := sum(any(map(self._was_served_a_challenger, u.answers)) for u, _ in turns):
            more[Kind.MIXED.of()] = 1, seen
        return self._contribution(unit, users, more)

    def _of_a_challenger(
        self, unit: Unit, label: str, turns: list[tuple[Activity, list[_Turn]]]
    ) -> Contribution:
        users, theirs, ours, asked, answered = [], [], [], 0, 0
        for user, own in turns:
            pairs = [(each.live, each.shadows[label]) for each in own if label in each.shadows]
            asked, answered = asked + sum(label in e.asked for e in own), answered + len(pairs)
            users.append(self._as(user, label, (shadow for _, shadow in pairs)))
            theirs.append(self._as(user, label, (_only(a, b) for a, b in pairs)))
            ours.append(self._as(user, label, (_only(b, a) for a, b in pairs)))
        sent = [each.sums for user, _ in turns for each in user.turns if each.variant == label]
        more = self._figurer.of_pairs(unit, theirs, ours) | {
            Kind.UNANSWERED.of(): ((asked - answered) / max(asked, 1), asked - answered),
            Kind.SHADOWS.of(): (1, sum(each[_TURNS] for each in sent)),
            Kind.SHADOW_COST.of(): (fsum(e[_COST] for e in sent), sum(e[_PRICED] for e in sent)),
        }
        contribution = self._contribution(unit, users, more)
        contribution.is_shadow = True
        return contribution

    def _contribution(self, unit: Unit, users: list[Activity], more: Figures) -> Contribution:
        contribution = self._figurer.contribution(unit, users, more)
        assert contribution
        return contribution

    def _was_served_a_challenger(self, answer: Answer) -> bool:
        return not answer.is_shadow and answer.variant != self._control

    def _turns(self, user: Activity) -> list[_Turn]:
        # A metric with no sum is past the limit on names, and one counted by user is a reaction.
        summed = {each.metric for each in user.scores}
        metrics = {m for m in summed if not measure_of(self._experiment, m).counts_everyone}

        def values(answer: Answer) -> _Values:
            own = {name: each for name, each in answer.own.items() if not is_built_in(name)}
            return _only(own | answer.values, metrics | _OF_TURNS)

        turns = {}
        for each in user.answers:
            if not each.is_shadow and each.variant == self._control:
                weights = self._experiment.epochs[
                    bisect_right(self._later_epochs, each.time)
                ].weights
                turns[each.run_id] = _Turn(values(each), {}, set(filter(weights.get, weights)))
        for each in user.answers:
            if each.is_shadow and (turn := turns.get(each.shadow_of)):
                turn.shadows.setdefault(each.variant, values(each))
                turn.asked.add(each.variant)
        return list(turns.values())

    def _as(self, user: Activity, label: str, turns: Iterable[_Values]) -> Activity:
        """As if they had been served this variant, in these turns, with their live turns' tags."""
        listed, by_metric = list(turns), defaultdict(list)
        for turn in listed:
            for metric, value in turn.items():
                by_metric[metric].append(value)
        nothing = (0,) * len(USER_TURN_COLUMNS)
        counted = (*nothing[:_TURNS], len(listed), *nothing[_TURNS + 1 :])
        tagged = (each for each in user.turns if each.variant == self._control)
        return Activity(
            # Pairs need no epochs: whatever changes does so for both answers.
            entries=[each._replace(variant=label, epoch=1) for each in user.entries],
            turns=[
                TurnSums("", "", label, None, None, None, counted),
                *(each._replace(variant=label, sums=nothing) for each in tagged),
            ],
            scores=[
                ScoreSums("", "", label, metric, fsum(values), len(values), any(values))
                for metric, values in by_metric.items()
            ],
            judgments=[each for each in user.judgments if each.variant == label],
        )


def _has_a_part(label: str, user: Activity, turns: list[_Turn]) -> bool:
    return any(label in e.asked for e in turns) or any(e.variant == label for e in user.answers)


def _only(values: _Values, metrics: Collection[str]) -> _Values:
    return {metric: value for metric, value in values.items() if metric in metrics}
