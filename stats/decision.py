"""The rule that turns one challenger's evidence into a decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from .checks import Check, Finding
from .design import Claim, Design
from .effects import Effect, Unknown, interval
from .evidence import Evidence
from .forecast import growth_to_decide
from .guardrails import is_worse
from .sequences import Confidence, Interval

Decision = Literal["wait", "ship", "keep_control", "roll_back", "invalid"]
RestsOn = Literal["measured", "audited", "judge"]

_OF_THE_PRIMARY = ("better", "worse", "too_small")


@dataclass(frozen=True)
class Circumstances:
    """What the rule needs to know besides the users' values."""

    passed_limits: Sequence[Finding] = ()
    ratio_alarm: bool = False
    problems: Sequence[Finding] = ()
    too_early: bool = False
    past_deadline: bool = False


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    findings: Sequence[Finding]
    rests_on: RestsOn


def decide(design: Design, evidence: Evidence, now: Circumstances) -> Ruling:
    """The first match wins."""
    can_tell = not now.ratio_alarm and evidence.fewest_users >= design.min_users
    limits = [*now.passed_limits, *evidence.passed_limits]
    if harms := [*limits, *(_harms(design, evidence) if can_tell else ())]:
        harm = min(harms, key=lambda each: _harm_rests_on(design, each) == "judge")
        return Ruling(
            "roll_back", [harm, *_from_depth(evidence, harm)], _harm_rests_on(design, harm)
        )
    return Ruling(*_without_harm(design, evidence, now), rests_on(design, evidence))


def rests_on(design: Design, evidence: Evidence) -> RestsOn:
    """Of any decision but a rollback, which rests on the one metric that shows the harm."""
    if not design.opinions:
        return "measured"
    corrected = all(
        metric in evidence.audited and isinstance(evidence.corrections[metric].effect, Effect)
        for metric in design.opinions
    )
    return "audited" if corrected else "judge"


def deciding_confidence(design: Design, evidence: Evidence) -> Confidence:
    """The primary's: that for harm where it shows harm, or else that for "ship"."""
    is_harm = _is_harm(_lift(design, evidence.judged, design.confidence))
    return design.confidence if is_harm else design.planned_confidence(evidence.share)


def standing_claims(design: Design, evidence: Evidence, now: Circumstances) -> list[Claim]:
    """What the next look may take as shown. Nothing is, on data that a check doubts."""
    if now.ratio_alarm or evidence.fewest_users < design.min_users:
        return []
    claims = [
        Claim(metric, each.state, each.audited)
        for metric, each in evidence.guardrails.items()
        if each.state != "unknown"
    ]
    for audited in (False, True) if design.primary not in evidence.doubted else ():
        of = partial(Claim, design.primary, audited=audited)
        gain, harm, most = (_claimed(design, evidence, of(each)) for each in _OF_THE_PRIMARY)
        claims += [of("better")] * _is_gain(gain) + [of("worse")] * _is_harm(harm)
        claims += [of("too_small")] * _is_too_small(design, most)
    is_healthy = not (evidence.problems or now.problems)
    return [each for each in claims if is_healthy or each.that in ("worse", "breached")]


def growth_needed(design: Design, evidence: Evidence) -> float | None:
    """How many times today's users a decision should take; None if there is no telling."""
    effect, sign = evidence.judged, design.scale.sign
    if isinstance(effect, Unknown) or not effect.variance or design.primary in evidence.doubted:
        return None
    that = "better" if sign * effect.difference > 0 else "worse"
    confidence = design.test_of(Claim(design.primary, that), evidence.share)
    primary = growth_to_decide(effect, sign, design.min_lift, confidence)
    if primary is None:
        return None
    needs = [primary, design.min_users / evidence.fewest_users]
    # Only a variant that is heading for "ship" has to wait for its guardrails.
    if sign * effect.difference > (design.min_lift or 0) / 2:
        for reading in evidence.guardrails.values():
            if reading.state == "unknown" and not reading.audited:
                if reading.growth is None:
                    return None
                needs.append(reading.growth)
    return max(needs)


def audits_wanted(evidence: Evidence, metric: str) -> list[Finding]:
    needed = evidence.audits_needed.get(metric)
    return [Finding(Check.AUDITS_NEEDED, metric, (needed,))] if needed else []


def _without_harm(
    design: Design, evidence: Evidence, now: Circumstances
) -> tuple[Decision, list[Finding]]:
    if now.ratio_alarm:
        return "invalid", [Finding(Check.SAMPLE_RATIO)]
    hints = [
        Finding(Check.PER_USER_UNSAID, metric)
        for metric in evidence.sparse
        if metric not in evidence.doubted
    ]
    if evidence.fewest_users < design.min_users:
        counts = evidence.fewest_users, design.min_users
        return "wait", [Finding(Check.MIN_USERS, figures=counts), *hints]

    audited = design.primary in evidence.audited
    claim = Claim(design.primary, "better", audited)
    missing = _missing(design, evidence, _claimed(design, evidence, claim), now)
    if not missing:
        corrected = _claimed(design, evidence, claim._replace(audited=True))
        unconfirmed = not isinstance(corrected, Unknown) and corrected[0] <= 0
        doubts = [Finding(Check.UNCONFIRMED)] * unconfirmed
        better = _sized(Check.BETTER, design, evidence, claim)
        return "ship", [better, *_from_depth(evidence, better), *doubts]
    most = _claimed(design, evidence, claim._replace(that="too_small"))
    if design.min_lift and _is_too_small(design, most) and design.primary not in evidence.doubted:
        too_small = Finding(Check.MIN_LIFT, design.primary, (design.min_lift,), audited)
        return "keep_control", [too_small]
    if now.past_deadline:
        return "keep_control", [Finding(Check.DEADLINE), missing[0]]
    unsettled = {each.metric for each in missing}
    return "wait", missing + [each for each in hints if each.metric in unsettled]


def _harms(design: Design, evidence: Evidence) -> Iterator[Finding]:
    for metric, reading in evidence.guardrails.items():
        if reading.state == "breached":
            yield Finding(Check.BREACH, metric, audited=reading.audited)
    if design.primary in evidence.doubted:
        return
    # Harm needs no audits to count, unless they have shown that the judge takes sides.
    effect, correction = evidence.judged, evidence.corrections[design.primary]
    judged, audited = (Claim(design.primary, "worse", each) for each in (False, True))
    by_judge = not correction.judge_biased and is_worse(
        effect, evidence.level, design.scale, design.test_of(judged)
    )
    by_audits = _is_harm(_claimed(design, evidence, audited))
    if by_audits and (by_judge or design.primary in evidence.audited):
        yield _sized(Check.WORSE, design, evidence, audited)
    elif by_judge and isinstance(effect, Effect) and not effect.variance:
        yield Finding(Check.WORSE_FOR_ALL, design.primary, (abs(effect.difference),))
    elif by_judge:
        yield _sized(Check.WORSE, design, evidence, judged)


def _from_depth(evidence: Evidence, shown: Finding) -> list[Finding]:
    """Where the effect at equal depth is smaller than the mean's whole interval."""
    levelled = evidence.levelled
    if shown.check not in (Check.BETTER, Check.WORSE) or not isinstance(levelled, Effect):
        return []
    size = abs(levelled.difference)
    return [Finding(Check.AT_EQUAL_DEPTH, shown.metric, (size,))] * (size < shown.figures[1])


def _harm_rests_on(design: Design, harm: Finding) -> RestsOn:
    if harm.metric not in design.opinions:
        return "measured"
    return "audited" if harm.audited else "judge"


def _missing(
    design: Design, evidence: Evidence, lift: Interval | Unknown, now: Circumstances
) -> list[Finding]:
    """All that stands between the variant and "ship"."""
    missing = list(evidence.doubted.values())
    if design.primary not in evidence.doubted and not _is_gain(lift):
        missing += _primary_lacks(design, evidence, lift)
    for metric in dict.fromkeys([*design.margins, *design.limits]):
        if metric not in evidence.doubted:
            missing += _guardrail_lacks(evidence, metric)
    unsettled = (evidence.corrections[each.metric] for each in missing)
    if any(each.judge_biased for each in unsettled):
        missing.append(Finding(Check.JUDGE_BIASED))
    missing += [*evidence.problems, *now.problems]
    if now.too_early:
        missing.append(Finding(Check.MIN_DURATION))
    return list(dict.fromkeys(missing))


def _primary_lacks(design: Design, evidence: Evidence, lift: Interval | Unknown) -> list[Finding]:
    def lacks(lift: Interval | Unknown, audited: bool) -> Finding:
        check = Check(lift) if isinstance(lift, Unknown) else Check.NO_DIFFERENCE
        return Finding(check, design.primary, audited=audited and lift != Unknown.TOO_FEW_AUDITS)

    if design.primary not in evidence.audited:
        return [lacks(lift, False)]
    by_judge = Claim(design.primary, "better")
    if _is_gain(judged := _claimed(design, evidence, by_judge)):
        opinion = _sized(Check.JUDGED_BETTER, design, evidence, by_judge)
        return [opinion, lacks(lift, True), *audits_wanted(evidence, design.primary)]
    if lift == Unknown.TOO_FEW_AUDITS:
        return [lacks(judged, False), lacks(lift, True)]
    return [lacks(lift, True)]


def _guardrail_lacks(evidence: Evidence, metric: str) -> list[Finding]:
    reading, effect = evidence.guardrails.get(metric), evidence.corrections[metric].effect
    lacks_audits = metric in evidence.audited and isinstance(effect, Unknown)
    if not lacks_audits and (reading is None or reading.state == "safe"):
        return []
    unknown = Finding(Check.GUARDRAIL_UNKNOWN, metric)
    if metric not in evidence.audited:
        return [unknown]
    is_judged_safe = reading is None or metric in evidence.judged_safe
    first = Finding(Check.JUDGED_SAFE, metric) if is_judged_safe else unknown
    too_few = [Finding(Check.TOO_FEW_AUDITS, metric)] * lacks_audits
    return [first, *too_few, *audits_wanted(evidence, metric)]


def _effect(evidence: Evidence, claim: Claim) -> Effect | Unknown:
    return evidence.corrections[claim.metric].effect if claim.audited else evidence.judged


def _claimed(design: Design, evidence: Evidence, claim: Claim) -> Interval | Unknown:
    """The primary's lift, by the test of that claim."""
    return _lift(design, _effect(evidence, claim), design.test_of(claim, evidence.share))


def _is_too_small(design: Design, lift: Interval | Unknown) -> bool:
    return bool(design.min_lift and not isinstance(lift, Unknown) and lift[1] < design.min_lift)


def _is_gain(lift: Interval | Unknown) -> bool:
    return not isinstance(lift, Unknown) and lift[0] > 0


def _is_harm(lift: Interval | Unknown) -> bool:
    return not isinstance(lift, Unknown) and lift[1] < 0


def _lift(design: Design, effect: Effect | Unknown, confidence: Confidence) -> Interval | Unknown:
    """The primary's interval, turned so that above 0 is better."""
    bounds = interval(effect, confidence)
    if isinstance(bounds, Unknown) or design.scale.sign > 0:
        return bounds
    return -bounds[1], -bounds[0]


def _sized(check: Check, design: Design, evidence: Evidence, claim: Claim) -> Finding:
    """With today's whole interval, which may reach past 0 again where the claim only stands."""
    effect, test = (
        _effect(evidence, claim),
        replace(design, standing=()).test_of(claim, evidence.share),
    )
    assert isinstance(effect, Effect)
    size, radius = abs(effect.difference), effect.radius(test)
    return Finding(check, design.primary, (size, size - radius, size + radius), claim.audited)


def figure(number: float) -> str:
    """Three significant digits, and no exponent for a large number."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}".replace("e-0", "e-")
