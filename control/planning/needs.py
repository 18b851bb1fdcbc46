"""The units and the days that an experiment needs to find a lift. `users` here are its units."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, inf, sqrt
from statistics import NormalDist

from ...schemas.config.experiments import ExperimentSpec
from ...schemas.config.plans import Measure
from ...schemas.durations import DAY
from ...schemas.errors import Refusal
from ...schemas.metrics import range_of
from ...sinks.runs.past_users import Past
from ...stats.correction import MIN_AUDITS, as_if_audited
from ...stats.design import Design
from ...stats.effects import Effect, compare
from ...stats.forecast import growth_to_decide
from ...stats.moments import Moments
from .replays import (
    Spread,
    count_units,
    explained_by_the_past,
    judged_spread,
    measured_spread,
    picks_of,
    visits,
)

_MOST_PERIODS = 64
_MOST_USERS = 10**12
# Between two systems' scores on one question. No past traffic tells it.
PAIRS_CORRELATE = 0.6


@dataclass(frozen=True)
class Question:
    spec: ExperimentSpec
    lift: float
    measure: Measure
    # Whether a judge scores the primary metric.
    judged: bool
    rate: float
    # How many turns the daily budget pays for.
    turns_a_day: float = inf
    # How many turns a day may be judged beyond the rate, so as to reach every user.
    allowance: float = 0
    # What a launch would pin now.
    horizon: int | None = None

    @property
    def exposure(self) -> float:
        return self.spec.share_compared

    @property
    def answers(self) -> int:
        """How many are judged for each turn that is sampled."""
        return len(self.spec.variants) if self.spec.shadow else 1


@dataclass(frozen=True)
class Need:
    """Half of all such experiments have found the lift by then."""

    users: int
    # By when four in five have.
    users_for_most: int
    # None where the traffic's pace is unknown, and infinite where no new users come.
    days: float | None
    judged_turns: float
    spread: Spread


@dataclass(frozen=True)
class _Period:
    """An experiment of one length, on the past traffic."""

    days: float
    users: float
    spread: Spread
    needed: int
    sampled_per_user: float


def need_of(question: Question, past: Past) -> Need:
    """A user's value depends on how long they are watched, so it tries ever shorter periods."""
    adjusts = question.spec.adjust and not question.spec.shadow
    kept = 1 - (explained_by_the_past(past, question.measure) if adjusts else 0)
    period = _period(question, past, 1, kept)
    days = None
    if past.tells_the_pace:
        periods, shorter = 2, _period(question, past, 2, kept)
        while shorter.users >= shorter.needed and periods < _MOST_PERIODS:
            periods *= 2
            period, shorter = shorter, _period(question, past, periods, kept)
        # Most groups are there from the start, so their pace so far says nothing of more to come.
        are_too_few = past.groups is not None and period.users < period.needed
        period, days = (period, inf) if are_too_few else _between(shorter, period)
        days = _with_ramp(question, days)
    most = users_needed(question, period.spread, chance=0.8)
    judged = min(period.sampled_per_user * period.needed, _budget(question, days))
    return Need(period.needed, most, days, judged * question.answers, period.spread)


def users_needed(question: Question, spread: Spread, chance: float = 0.5) -> int:
    """In all variants, until the challenger with the least weight is shown to be better."""
    spec = question.spec
    whole = sum(variant.weight for variant in spec.variants)
    control, *challengers = (variant.weight / whole for variant in spec.variants)
    challenger = min(filter(None, challengers), default=0)
    if not (control and challenger):
        raise Refusal("the control and a challenger must each have a weight above 0")
    # The variance of the difference, in units of one user's, times the users.
    noise = 1 / control + 1 / challenger
    compared, smallest = spread.share * (control + challenger), min(control, challenger)
    if spec.shadow:
        noise, compared, smallest = 2 * (1 - PAIRS_CORRELATE), spread.share, 1
    design = _design(question)

    def is_enough(users: int) -> bool:
        error = sqrt(spread.variance / spread.share / users * noise)
        of_groups = design.of_groups(users, users, spec.min_users)
        confidence = (of_groups if spec.unit == "group" else design).planned_confidence(compared)
        width = confidence.two_sided(users * compared)
        # Watched all the time, an estimate first crosses the width this much before its mean does.
        head_start = (0.5 if users <= (design.horizon or 0) else 1) / width
        return question.lift >= error * (width - head_start + NormalDist().inv_cdf(chance))

    if not (spread.share and spread.variance):
        return _MOST_USERS
    fewest = min(ceil(spec.min_users / smallest), _MOST_USERS)
    # Past the horizon, the test is wider again.
    horizon = design.horizon or 0
    most = horizon if horizon >= fewest and is_enough(horizon) else _MOST_USERS
    return bisect_left(range(most), True, lo=fewest, key=is_enough)


def audits_needed(question: Question, spread: Spread) -> int | None:
    """In all variants, until people who bear the judge out have shown the lift too."""
    squares = spread.variance * (MIN_AUDITS - 1)
    theirs, ours = (
        as_if_audited({1: Moments(MIN_AUDITS, mean, squares)}) for mean in (0, question.lift)
    )
    if not isinstance(effect := compare(theirs, ours), Effect):
        return None
    growth = growth_to_decide(effect, 1, None, _design(question).audit_confidence)
    return (
        None if growth is None else ceil(MIN_AUDITS * max(growth, 1)) * len(question.spec.variants)
    )


def _design(question: Question) -> Design:
    spec = question.spec
    design = Design(
        spec.primary,
        challengers=len(spec.variants) - 1,
        alpha=spec.alpha,
        horizon=question.horizon or spec.planned_users,
    )
    return design.of_pairs() if spec.shadow else design


def _period(question: Question, past: Past, periods: int, kept: float) -> _Period:
    """`kept` is the share of the variance that earlier values leave."""
    users, days = visits(past, periods), past.seconds / DAY / periods
    units = count_units(users)
    scaled_up = (past.groups or past.users) / count_units(past.read)
    entering = units / periods * scaled_up * question.exposure
    sampled = question.rate * sum(turn.tagged for user in users for turn in user.turns) / units
    if question.allowance:
        allowed = question.allowance / question.answers * max(days, 1) / entering
        sampled = max(sampled, min(len(picks_of(users)) / units, allowed))
    if question.judged:
        budget = _budget(question, days if past.tells_the_pace else None)
        spread = judged_spread(past, users, min(sampled, budget / entering) * units)
    else:
        spread = measured_spread(users, question.measure, bool(range_of(question.spec.primary)))
    spread = Spread(spread.share, spread.variance * kept)
    if periods == 1 and not (spread.share and spread.variance):
        raise Refusal(f"its past users show no spread in {question.spec.primary} to forecast from")
    return _Period(days, entering, spread, users_needed(question, spread), sampled)


def _between(shorter: _Period, longer: _Period) -> tuple[_Period, float]:
    """The period nearest to the one that has just the users it needs, and that one's days."""
    if shorter.users >= shorter.needed:
        return shorter, shorter.days * shorter.needed / shorter.users
    new_a_day = (longer.users - shorter.users) / (longer.days - shorter.days)
    if longer.users < longer.needed:
        more = (longer.needed - longer.users) / new_a_day if new_a_day > 0 else inf
        return longer, longer.days + more
    lacking, spare = shorter.needed - shorter.users, longer.users - longer.needed
    part = lacking / (lacking + spare)
    needed = round(shorter.needed + part * (longer.needed - shorter.needed))
    nearer = longer if part > 0.5 else shorter
    days = shorter.days + part * (longer.days - shorter.days)
    return _Period(days, needed, nearer.spread, needed, nearer.sampled_per_user), days


def _with_ramp(question: Question, days: float) -> float:
    """From the days that it would take at the last step's exposure."""
    elapsed = 0.0
    for step in question.spec.ramp[:-1] if question.spec.exposure is None else ():
        pace, hold = step.exposure / 100 / question.exposure, step.hold.total_seconds() / DAY
        if days <= pace * hold:
            return elapsed + days / pace
        elapsed, days = elapsed + hold, days - pace * hold
    return elapsed + days


def _budget(question: Question, days: float | None) -> float:
    return question.turns_a_day and question.turns_a_day / question.answers * (days or inf)
