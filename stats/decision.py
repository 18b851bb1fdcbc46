"""The rule that turns one challenger's evidence into a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .correction import MIN_AUDITS
from .effects import MIN_EPOCH_USERS, Effect, Unknown, interval
from .evidence import Design, Evidence
from .forecast import growth_to_decide
from .sequences import Confidence, Interval

Decision = Literal["wait", "ship", "keep_control", "roll_back", "invalid"]

_WHY_UNKNOWN = {
    Unknown.NO_DATA: "{} has no values yet in one of the variants",
    Unknown.TOO_FEW_USERS: f"{{}} needs {MIN_EPOCH_USERS} users of each variant in one epoch",
    Unknown.NO_VARIANCE: "{} does not vary between users, so it has no interval",
    Unknown.TOO_FEW_AUDITS: f"{{}} needs {MIN_AUDITS} audits of each variant, in shared epochs",
}


@dataclass(frozen=True)
class Circumstances:
    """What the rule needs to know besides the users' means. Texts are clauses of a sentence."""

    passed_limit: str | None = None
    ratio_alarm: bool = False
    problems: Sequence[str] = ()
    too_early: bool = False
    past_deadline: bool = False


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    reason: str


def decide(design: Design, evidence: Evidence, now: Circumstances) -> Ruling:
    """The first match wins."""
    label = evidence.label
    if now.passed_limit:
        return Ruling("roll_back", f"Roll back {label}: {now.passed_limit}.")
    if now.ratio_alarm:
        return Ruling(
            "invalid", "Users are not split as the weights say, so no comparison can be trusted."
        )
    if evidence.fewest_users < design.min_users:
        have = f"{evidence.fewest_users:,} of the {design.min_users:,} users"
        return Ruling("wait", f"Wait on {label}: the smaller variant has {have} needed.")
    if harm := _harm(design, evidence):
        return Ruling("roll_back", f"Roll back {label}: {harm}.")

    audited = audits_decide(design, evidence)
    lift, name = _lift(design, evidence, audited), _name(design, audited)
    missing = _missing(design, evidence, now)
    if not missing:
        corrected = _lift(design, evidence, audited=True)
        unconfirmed = not isinstance(corrected, Unknown) and corrected[0] <= 0
        caveat = ", on the judge's word alone: the audits do not confirm it" if unconfirmed else ""
        size = _by(design, evidence, audited)
        return Ruling("ship", f"Ship {label}: {name} is better {size}{caveat}.")
    if design.min_lift and not isinstance(lift, Unknown) and lift[1] < design.min_lift:
        return Ruling(
            "keep_control",
            f"Keep the control: {label} cannot improve {name} by {design.min_lift:g},"
            " the smallest lift worth shipping.",
        )
    if now.past_deadline:
        return Ruling(
            "keep_control", f"Keep the control: the deadline has passed, and {missing[0]}."
        )
    return Ruling("wait", f"Wait on {label}: {'; '.join(missing)}.")


def audits_decide(design: Design, evidence: Evidence) -> bool:
    return design.require_audits or evidence.judge_biased


def growth_needed(design: Design, evidence: Evidence) -> float | None:
    """How many times today's users a decision should take; None if there is no telling."""
    effect = evidence.judged
    if isinstance(effect, Unknown) or not effect.variance:
        return None
    primary = growth_to_decide(effect, design.scale.sign, design.min_lift, design.confidence)
    if primary is None:
        return None
    needs = [primary, design.min_users / evidence.fewest_users]
    # Only a variant that is heading for "ship" has to wait for its guardrails.
    if design.scale.sign * effect.difference > (design.min_lift or 0) / 2:
        for reading in evidence.guardrails.values():
            if reading.state == "unknown":
                if reading.growth is None:
                    return None
                needs.append(reading.growth)
    return max(needs)


def _harm(design: Design, evidence: Evidence) -> str | None:
    for metric, reading in evidence.guardrails.items():
        if reading.state == "breached":
            return f"{metric} is worse than the control's by more than its margin"
    # Harm needs no audits to count, unless they have shown that the judge takes sides.
    for audited in (evidence.judge_biased, audits_decide(design, evidence)):
        lift = _lift(design, evidence, audited)
        if not isinstance(lift, Unknown) and lift[1] < 0:
            return f"{_name(design, audited)} is worse {_by(design, evidence, audited)}"
    return None


def _missing(design: Design, evidence: Evidence, now: Circumstances) -> list[str]:
    """All that stands between the variant and "ship"."""
    audited = audits_decide(design, evidence)
    lift, name = _lift(design, evidence, audited), _name(design, audited)
    missing = []
    if isinstance(lift, Unknown):
        missing.append(_WHY_UNKNOWN[lift].format(name))
    elif lift[0] <= 0:
        missing.append(f"{name} shows no clear difference")
    if missing and evidence.judge_biased:
        missing.append("the audits show that the judge favours one variant")
    missing += [
        f"the guardrail on {metric} is not yet known to be safe"
        for metric, reading in evidence.guardrails.items()
        if reading.state == "unknown"
    ]
    missing += [f"{rate} differs between the variants" for rate in evidence.uneven_rates]
    missing += now.problems
    if now.too_early:
        missing.append("the minimum duration has not passed")
    return missing


def _source(
    design: Design, evidence: Evidence, audited: bool
) -> tuple[Effect | Unknown, Confidence]:
    if audited:
        return evidence.corrected, design.audit_confidence
    return evidence.judged, design.confidence


def _lift(design: Design, evidence: Evidence, audited: bool) -> Interval | Unknown:
    """The primary's interval, turned so that above 0 is better."""
    bounds = interval(*_source(design, evidence, audited))
    if isinstance(bounds, Unknown) or design.scale.sign > 0:
        return bounds
    return -bounds[1], -bounds[0]


def _name(design: Design, audited: bool) -> str:
    return f"{design.primary} as corrected by audits" if audited else design.primary


def _by(design: Design, evidence: Evidence, audited: bool) -> str:
    effect, confidence = _source(design, evidence, audited)
    assert isinstance(effect, Effect)
    size, radius = abs(effect.difference), effect.radius(confidence)
    return f"by {figure(size)} (between {figure(size - radius)} and {figure(size + radius)})"


def figure(number: float) -> str:
    """Three significant digits, and no exponent for a large number."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}".replace("e-0", "e-")
