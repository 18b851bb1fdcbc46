"""A verdict in a few words, with the one figure that belongs beside them."""

from dataclasses import dataclass

from ...control.experiments.ramps import rollout_of
from ...schemas.config.experiments import Experiment
from ...schemas.results.rollouts import Wait
from ...schemas.results.verdicts import Comparison, Corrected, Results, VariantResult
from .phrases import plain, title

_TONES = {
    "ship": "good",
    "wait": "info",
    "keep_control": "unsure",
    "roll_back": "bad",
    "invalid": "warn",
}
_WHILE_RUNNING = {
    "ship": "Ship {label}",
    "wait": "Keep waiting",
    "keep_control": "Keep {control}",
    "roll_back": "Roll back {label}",
    "invalid": "Do not trust these numbers",
}
# Nothing can be done any more, so none of these is advice.
_ONCE_ENDED = _WHILE_RUNNING | {
    "ship": "{label} was better, and was not shipped",
    "wait": "Ended undecided",
    "keep_control": "Ended with no case for {label}",
    "roll_back": "{label} did harm",
}
_FOR_A_PERSON = {Wait.RESUME, Wait.CHALLENGER, Wait.DECISION, Wait.REPLACE}
_UNBACKED = ", without the verdict's backing"
_RESTS_ON = {
    "measured": "Measured directly",
    "audited": "Corrected by people's audits",
    "judge": "On the judge's word alone",
}


@dataclass(frozen=True)
class Summary:
    headline: str
    tone: str
    reason: str
    rests_on: str
    # None where the control was shipped, or nothing can be compared.
    comparison: Comparison | None
    # The comparison, or its correction where that is what decides.
    effect: Comparison | Corrected | None


def summarise(experiment: Experiment, results: Results, label: str | None = None) -> Summary:
    """Of one challenger. By default, of the one that was shipped, or that the verdict is about."""
    variant = _subject(results, label or experiment.shipped)
    decision = variant.decision or "wait"
    phrases = _WHILE_RUNNING if experiment.status == "running" else _ONCE_ENDED
    headline = phrases[decision].format(label=variant.label, control=experiment.control.label)
    tone, reason = _TONES[decision], _reason(variant, results.primary)
    own = [each for each in results.comparisons if each.variant == variant.label]
    comparison = next((each for each in own if each.metric == results.primary), None)
    if experiment.shipped == variant.label:
        backed = decision == "ship"
        headline = f"Shipped {variant.label}{'' if backed else _UNBACKED}"
        tone = "good" if backed else "warn"
    elif experiment.shipped and not label:
        headline, tone, comparison = f"Shipped {experiment.shipped}", "unsure", None
        reason = f"the control stays. Of {variant.label}: {reason}"
    elif results.shadow and decision == "ship":
        headline = f"{variant.label} is better as a shadow"
    elif decision == "roll_back" and variant.disabled:
        headline = f"Rolled back {variant.label}"
    evidence = variant.evidence or results.verdict.evidence
    if not any(each.corrected for each in own):
        evidence = "judge" if evidence == "audited" else evidence
    corrected = comparison and (evidence == "audited" or comparison.judge_biased)
    effect = comparison and ((corrected and comparison.corrected) or comparison)
    is_corrected = isinstance(effect, Corrected) and not experiment.model_judged
    rests_on = _RESTS_ON["audited" if is_corrected else evidence]
    return Summary(headline, tone, reason, rests_on, comparison, effect)


def calls_to_act(experiment: Experiment, results: Results) -> list[tuple[str, str]]:
    """What waits for a person, whichever variant the verdict is about. Each has its tone."""
    if experiment.status != "running":
        return []
    served = {each.label for each in experiment.variants if not each.disabled}
    goes_on = "still answers" if results.shadow else "is still served"
    calls = [
        (f"{each.label} does harm, and {goes_on}", "bad")
        for each in results.variants
        if each.decision == "roll_back" and each.label in served
    ]
    rollout = rollout_of(experiment, results)
    if rollout and _FOR_A_PERSON & set(rollout.waiting_for):
        calls.append(("The rollout waits for a person", "warn"))
    return calls


def _subject(results: Results, label: str | None) -> VariantResult:
    challengers, verdict = results.variants[1:], results.verdict
    return max(
        challengers,
        key=lambda v: (v.label == label, v.label == verdict.variant, v.reason == verdict.reason),
    )


def _reason(variant: VariantResult, primary: str) -> str:
    """Without its opening advice, which the headline gives."""
    reason = variant.reason or ""
    for advice in ("Keep the control", f"Ship {variant.label}", f"Roll back {variant.label}"):
        reason = reason.removeprefix(f"{advice}: ")
    return plain(reason.replace(f"{primary} is ", f"{title(primary).lower()} is ", 1))
