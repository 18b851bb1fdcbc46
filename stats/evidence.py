"""What the data says about one challenger, before anything is decided."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from math import ceil

from . import doubts
from .checks import Check, Finding
from .correction import MIN_AUDITS, Correction, as_if_audited, correction_of
from .design import (
    Arm,
    AtEqualDepth,
    Claim,
    Design,
    LikeForLike,
    Pair,
    Settled,
    adjusted_values_of,
    values_of,
)
from .effects import Effect, Unknown, compare
from .forecast import growth_to_decide
from .guardrails import Margin, Reading, Scale, State, is_worse, read_guardrail
from .moments import total

# Of harmed segments and metrics. One is enough to withhold "ship".
_MOST_NAMED = 5

# It is asked only where a decision turns on it. None for a metric that turns do not carry.
Rereader = Callable[[str], LikeForLike | None]


@dataclass(frozen=True)
class Evidence:
    fewest_users: int
    judged: Effect | Unknown
    # The same at equal depth, where users stay longer in one variant and it shows a difference.
    levelled: Effect | Unknown | None
    # The control's mean of the primary metric.
    level: float
    # The share of all users that it compares.
    share: float
    # For each deciding metric.
    corrections: Mapping[str, Correction]
    # The metrics that count only as corrected: by the plan, or because their judge takes sides.
    audited: list[str]
    # How many more audits should settle a metric, over both arms. None if no number would.
    audits_needed: Mapping[str, int | None]
    guardrails: Mapping[str, Reading]
    # Those that would be safe on the judge's word.
    judged_safe: list[str]
    # Why a deciding metric's mean may not act.
    doubted: Mapping[str, Finding]
    # The deciding metrics that only some users have, with no `per_user`.
    sparse: list[str]
    over_limits: list[Finding]
    # Those of them that are beyond doubt, and so roll it back.
    passed_limits: list[Finding]
    harmed_metrics: list[Finding]
    harmed_segments: list[Finding]
    uneven_rates: list[Finding]
    # What withholds nothing.
    warnings: list[Finding]

    @property
    def problems(self) -> list[Finding]:
        """What withholds "ship", and a ramp's next step."""
        return [*self.over_limits, *self.harmed_metrics, *self.harmed_segments, *self.uneven_rates]


def weigh(
    design: Design,
    control: Arm,
    variant: Arm,
    everyone: int = 0,
    like_for_like: Rereader = lambda metric: None,
) -> Evidence:
    """`everyone` is the number of users in all variants, if there are more than these two."""
    return _Weighing(design, control, variant, everyone, like_for_like).evidence()


class _Weighing:
    def __init__(
        self, design: Design, control: Arm, variant: Arm, everyone: int, like_for_like: Rereader
    ) -> None:
        self.design, self.control, self.variant = design, control, variant
        self.everyone = max(everyone, control.users + variant.users, 1)
        self.fewest_users = min(control.users, variant.users)
        self.like_for_like = cache(like_for_like)
        self.corrections = {metric: self._correction(metric) for metric in design.deciding}
        self.audited = [
            metric
            for metric, each in self.corrections.items()
            if metric in design.must_audit or each.judge_biased
        ]

    def evidence(self) -> Evidence:
        design, both = self.design, (self.control, self.variant)
        primary = self._values(design.primary)
        judged = compare(*primary)
        by_judge = {metric: self._by_judge(metric) for metric in design.margins}
        readings = {metric: self._reading(metric, each) for metric, each in by_judge.items()}
        lead = self._lead(judged)
        doubted = self._doubted(lead, readings)
        levelled = self._levelled(design.primary) if lead != "unknown" else None
        uneven = list(doubts.uneven_rates(design, *both))
        over_limits = [*doubts.over_limits(design, *both), *self._audited_over_limits()]
        # A variant may well change how many users rate it.
        mild = [Finding(Check.USERS_WITH_A_VALUE, "rating")] if design.primary != "rating" else []
        return Evidence(
            fewest_users=self.fewest_users,
            judged=judged,
            levelled=levelled and compare(*levelled.all_turns),
            level=total(primary[0].values()).mean,
            share=self._share(design.primary),
            corrections=self.corrections,
            audited=self.audited,
            audits_needed={
                metric: self._audits_needed(metric)
                for metric in design.deciding
                if metric in self.audited or metric in self.control.audits
            },
            guardrails={
                metric: Reading("unknown") if metric in doubted else each
                for metric, each in readings.items()
            },
            judged_safe=[metric for metric, each in by_judge.items() if each.state == "safe"],
            doubted=doubted,
            sparse=[metric for metric in design.deciding if doubts.is_sparse(metric, *both)],
            over_limits=over_limits,
            passed_limits=list(filter(self._is_proved, over_limits)),
            harmed_metrics=list(islice(self._harmed_metrics(), _MOST_NAMED)),
            harmed_segments=list(islice(doubts.harmed_segments(design, *both), _MOST_NAMED)),
            uneven_rates=[each for each in uneven if each not in mild],
            warnings=[each for each in uneven if each in mild],
        )

    def _values(self, metric: str) -> Pair:
        return adjusted_values_of(metric, self.control, self.variant)

    def _scale(self, metric: str) -> Scale:
        design = self.design
        rail = design.margins.get(metric) or design.limits.get(metric)
        return rail.scale if rail else design.scale

    def _share(self, metric: str) -> float:
        return sum(each.n for arm in self._values(metric) for each in arm.values()) / self.everyone

    def _correction(self, metric: str) -> Correction:
        audits = self.control.audits.get(metric, {}), self.variant.audits.get(metric, {})
        if not any(audits):
            return Correction()
        return correction_of(*audits, self._scale(metric).span or 1, self.design.audit_confidence)

    def _by_judge(self, metric: str) -> Reading:
        return self._read(metric, self._values(metric), audited=False)

    def _by_audits(self, metric: str, arms: Pair) -> Reading:
        return replace(self._read(metric, arms, audited=True), audited=True)

    def _read(self, metric: str, arms: Pair, audited: bool) -> Reading:
        design, share = self.design, self._share(metric)
        tests = (design.test_of(Claim(metric, e, audited), share) for e in ("safe", "breached"))
        return read_guardrail(*arms, design.margins[metric], *tests)

    def _reading(self, metric: str, by_judge: Reading) -> Reading:
        """A breach needs no audits to count, unless they show that the judge takes sides."""
        correction = self.corrections[metric]
        by_audits = self._by_audits(metric, correction.arms)
        if by_judge.state == "breached" and not correction.judge_biased:
            return by_audits if by_audits.state == "breached" else by_judge
        return by_audits if metric in self.audited else by_judge

    def _audited_over_limits(self) -> Iterator[Finding]:
        for metric, limit in self.design.limits.items():
            theirs, ours = (total(arm.values()) for arm in self.corrections[metric].arms)
            if ours.n and limit.is_past(ours.mean) and not limit.is_past(theirs.mean):
                yield Finding(Check.OVER_LIMIT, metric, (ours.mean, limit.value), audited=True)

    def _is_proved(self, over: Finding) -> bool:
        design, metric, correction = self.design, over.metric, self.corrections[over.metric]
        if over.audited:
            return doubts.proves_limit(design, metric, correction.arms, design.audit_confidence)
        # A user's total grows with time, so the whole experiment's is not what its limit is for.
        means = *design.per_turn, *design.per_conversation, design.of_any_turn
        if correction.judge_biased or metric not in means:
            return False
        by_means = doubts.proves_limit(design, metric, self._values(metric), design.confidence)
        return by_means or doubts.shares_prove_limit(design, metric, self.control, self.variant)

    def _audits_needed(self, metric: str) -> int | None:
        design, correction = self.design, self.corrections[metric]
        arms, counts = correction.arms, correction.counts
        if isinstance(correction.effect, Unknown):
            theirs, ours = self._values(metric)
            arms = as_if_audited(theirs), as_if_audited(ours)
        effect, growths = compare(*arms), []
        assert isinstance(effect, Effect)
        if metric == design.primary and effect.variance:
            sign, confidence = design.scale.sign, design.audit_confidence
            growths.append(growth_to_decide(effect, sign, design.min_lift, confidence))
        if metric in design.margins and (reading := self._by_audits(metric, arms)).growth:
            growths.append(reading.growth)
        if None in growths:
            return sum(max(MIN_AUDITS - count, 0) for count in counts) or None
        growth = max(filter(None, growths), default=1)
        assumed = counts if isinstance(correction.effect, Effect) else (MIN_AUDITS,) * 2
        return sum(max(ceil(a * growth) - n, 0) for a, n in zip(assumed, counts, strict=True))

    def _doubted(self, lead: State, readings: Mapping[str, Reading]) -> dict[str, Finding]:
        design = self.design
        # A guardrail that is safe by its mean, and better by its total, is in no doubt.
        doubted = {
            metric: Finding(Check.TOTAL_OPPOSED, metric)
            for metric, is_better in doubts.opposed(design, self.control, self.variant)
            if is_better or metric == design.primary or readings[metric].state != "safe"
        }
        claims: list[tuple[str, Margin, State]] = [
            (metric, design.margins[metric], each.state)
            for metric, each in readings.items()
            if each.state == "breached" or each.state == lead == "safe"
        ]
        if lead != "unknown":
            claims.append((design.primary, Margin(design.scale, 0), lead))
        for metric, margin, state in claims:
            if metric not in doubted and (doubt := self._unlike(metric, margin, state)):
                doubted[metric] = doubt
        return doubted

    def _lead(self, judged: Effect | Unknown) -> State:
        """The primary metric as a guardrail with no margin, by any test that could decide it."""
        design, share = self.design, self._share(self.design.primary)
        for audited, effect in enumerate((judged, self.corrections[design.primary].effect)):
            if isinstance(effect, Effect):
                is_gain = design.scale.sign * effect.difference > 0
                claim = Claim(design.primary, "better" if is_gain else "worse", bool(audited))
                if abs(effect.difference) > effect.radius(design.test_of(claim, share)):
                    return "safe" if is_gain else "breached"
        return "unknown"

    def _levelled(self, metric: str) -> AtEqualDepth | None:
        is_asked = metric in self.design.per_turn and self.fewest_users >= self.design.min_users
        stays_differ = is_asked and doubts.stays_differ(self.control, self.variant)
        levelled = self.like_for_like(metric) if stays_differ else None
        return levelled if isinstance(levelled, AtEqualDepth) else None

    def _unlike(self, metric: str, margin: Margin, state: State) -> Finding | None:
        """Unless `state` also holds like for like."""
        design, control, variant = self.design, self.control, self.variant
        if metric in design.per_conversation and self.fewest_users >= design.min_users:
            return self._open_doubt(metric, margin, state)
        if not (levelled := self._levelled(metric)):
            return None
        if state == "breached" and doubts.is_gross_harm(
            self._values(metric), margin.scale, levelled, design.confidence
        ):
            return None
        is_unsaid = metric in control.totals and metric in variant.totals
        totals = (control.totals[metric], variant.totals[metric]) if is_unsaid else None
        return doubts.depth_doubt(metric, margin, state, levelled, totals, design.confidence)

    def _open_doubt(self, metric: str, margin: Margin, state: State) -> Finding | None:
        if not isinstance(settled := self.like_for_like(metric), Settled):
            return None
        claim = Claim(metric, "better" if state == "safe" else "worse")
        if margin is self.design.margins.get(metric):
            claim = Claim(metric, "safe" if state == "safe" else "breached")
        test = self.design.test_of(claim, self._share(metric))
        ended = values_of(metric, self.control, self.variant)
        return doubts.open_doubt(metric, margin, state, ended, settled, test)

    def _harmed_metrics(self) -> Iterator[Finding]:
        confidence = self.design.confidence.shared_by(len(self.design.watched))
        for metric, scale in self.design.watched.items():
            arms = self._values(metric)
            effect = compare(*arms)
            if not is_worse(effect, total(arms[0].values()).mean, scale, confidence):
                continue
            assert isinstance(effect, Effect)
            size = abs(effect.difference)
            # Depth excuses it only where turns at equal depth show that the harm is smaller. There
            # may be no such turns, as when users rate their last one.
            if self._unlike(metric, Margin(scale, 0), "breached") and not self._unlike(
                metric, Margin(scale, size), "safe"
            ):
                continue
            yield Finding(Check.OTHER_HARM, metric, (size,))
            is_unsaid = metric in self.design.unsaid
            if is_unsaid and doubts.only_some_have(metric, self.control, self.variant):
                yield Finding(Check.PER_USER_UNSAID, metric)
