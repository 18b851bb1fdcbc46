"""The ways in which a plain comparison of two arms' means can mislead."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import log1p, sqrt
from statistics import fmean

from .checks import Check, Finding
from .design import Arm, AtEqualDepth, Design, Pair, Settled, values_of
from .effects import ByEpoch, Effect, Unknown, compare
from .guardrails import Margin, Scale, State, differs, is_worse, read_guardrail
from .limits import (
    far_more_are_past,
    far_more_are_surely_past,
    is_clearly_past,
    only_a_few_are_past,
)
from .moments import NEGLIGIBLE, Moments, total
from .sequences import Confidence

# A health check is there to catch real faults: it is stricter, and lets small gaps pass.
_HEALTH_ALPHA = 0.01
_RATE_TOLERANCE = 0.02
# Where fewer users have a value, their mean alone may not be what was meant.
_NEARLY_EVERYONE = 0.9
# In standard errors. It is less than any decision takes, so that the doubt comes first.
_STAYS_APART = 2
_HARDLY_ANYONE = 0.1
# In standard deviations of the users' values.
_GROSS_HARM = 0.5


def uneven_rates(design: Design, control: Arm, variant: Arm) -> Iterator[Finding]:
    def shares(metric: str) -> Pair:
        return control.share_with(metric), variant.share_with(metric)

    rates = {
        name: (rate, variant.rates[name])
        for name, rate in control.rates.items()
        if name in variant.rates
    }
    with_a_turn = None
    if design.of_any_turn:
        with_a_turn = rates[Finding(Check.USERS_WITH_A_TURN)] = shares(design.of_any_turn)
    for metric in design.deciding:
        if (with_a_value := shares(metric)) != with_a_turn:
            rates[Finding(Check.USERS_WITH_A_VALUE, metric)] = with_a_value
    health = replace(design.confidence, alpha=_HEALTH_ALPHA).shared_by(design.challengers)
    return (name for name, both in rates.items() if differs(*both, _RATE_TOLERANCE, 1, health))


def is_sparse(metric: str, control: Arm, variant: Arm) -> bool:
    """Whether only some users have it, and its owner has not said what the others count as."""
    is_unsaid = metric in control.totals and metric in variant.totals
    return is_unsaid and only_some_have(metric, control, variant)


def only_some_have(metric: str, control: Arm, variant: Arm) -> bool:
    having = sum(total(each.values()).n for each in values_of(metric, control, variant))
    return having < _NEARLY_EVERYONE * (control.users + variant.users)


def opposed(design: Design, control: Arm, variant: Arm) -> Iterator[tuple[str, bool]]:
    """Each metric whose total per user does not bear out its mean, and whether that is better."""
    scales = {metric: margin.scale for metric, margin in design.margins.items()}
    for metric, scale in (scales | {design.primary: design.scale}).items():
        if not is_sparse(metric, control, variant):
            continue
        means = values_of(metric, control, variant)
        by_mean, by_total = compare(*means), compare(control.totals[metric], variant.totals[metric])
        if isinstance(by_mean, Unknown) or isinstance(by_total, Unknown):
            continue
        by_share = compare(control.share_with(metric), variant.share_with(metric))
        level = total(means[0].values()).mean
        # The total is the noisier of the two, so at one look or another its sign agrees by chance.
        # Where the share with a value leans against the mean, a sign is therefore not enough.
        unproved = (
            isinstance(by_share, Effect)
            and by_share.difference * level * by_mean.difference < 0
            and abs(by_share.difference) > sqrt(by_share.variance)
            and abs(by_total.difference) <= by_total.radius(design.confidence)
        )
        if unproved or by_mean.difference * by_total.difference < 0:
            yield metric, scale.sign * by_mean.difference > 0


def stays_differ(control: Arm, variant: Arm) -> bool:
    """Whether users may stay longer in one arm. Logarithms show that far sooner than turns do."""

    def log_turns(arm: Arm) -> ByEpoch:
        return {
            epoch: total(Moments(each.n, log1p(each.mean)) for each in bins.values())
            for epoch, bins in arm.magnitudes.get("turns", {}).items()
        }

    gap = compare(log_turns(control), log_turns(variant))
    if isinstance(gap, Unknown):
        return False
    return abs(gap.difference) > max(_STAYS_APART * sqrt(gap.variance), NEGLIGIBLE)


def depth_doubt(
    metric: str,
    margin: Margin,
    state: State,
    levelled: AtEqualDepth,
    totals: Pair | None,
    confidence: Confidence,
) -> Finding | None:
    """Unless `state` also holds at equal depth. `totals` are given where `per_user` is not said."""

    def holds(arms: Pair) -> bool:
        return read_guardrail(*arms, margin, confidence, confidence).state == state

    if totals is None:
        return None if holds(levelled.all_turns) else Finding(Check.UNEQUAL_DEPTH, metric)
    if levelled.is_an_event:
        agree = holds(totals)
    else:
        # A flag on a conversation's last turn comes sooner in a shorter one, at any depth.
        agree = holds(levelled.all_turns) and (state == "breached" or holds(levelled.first_turns))
    return None if agree else Finding(Check.UNEQUAL_DEPTH_UNSAID, metric)


def is_gross_harm(arms: Pair, scale: Scale, levelled: AtEqualDepth, confidence: Confidence) -> bool:
    """Where no turns can be compared at equal depth, as when users rate only their last one."""
    if levelled.is_an_event or isinstance(compare(*levelled.all_turns), Effect):
        return False
    deviation = sqrt(fmean(total(each.values()).variance for each in arms))
    gross = Margin(scale, _GROSS_HARM * deviation)
    return read_guardrail(*arms, gross, confidence, confidence).state == "breached"


def open_doubt(
    metric: str, margin: Margin, state: State, ended: Pair, settled: Settled, test: Confidence
) -> Finding | None:
    """Unless `state` also holds among the settled conversations. `ended` are all that have a score.

    Where it took audits or earlier values to show it, the others must be few and change little.
    """

    def holds(arms: Pair) -> bool:
        return read_guardrail(*arms, margin, test, test).state == state

    whole, part = compare(*ended), compare(*settled)
    is_alike = (
        isinstance(whole, Effect)
        and isinstance(part, Effect)
        and whole.variance >= _NEARLY_EVERYONE * part.variance
        and abs(whole.difference - part.difference) <= sqrt(whole.variance) / 2
    )
    if holds(settled) or (is_alike and not holds(ended)):
        return None
    return Finding(Check.STILL_OPEN, metric)


def over_limits(design: Design, control: Arm, variant: Arm) -> Iterator[Finding]:
    """Thin traffic never fills a hard limit's window, so the whole experiment is held to it too."""
    for metric, limit in design.limits.items():
        theirs, ours = (total(each.values()) for each in values_of(metric, control, variant))
        if not (ours.n and limit.is_past(ours.mean)):
            continue
        shares = [
            limit.share_past(
                each for bins in arm.magnitudes.get(metric, {}).values() for each in bins.values()
            )
            for arm in (control, variant)
        ]
        is_known = all(each.n for each in shares)
        if theirs.n and limit.is_past(theirs.mean):
            is_own = is_known and far_more_are_past(*shares)
        else:
            is_own = not is_known or limit.scale.span or not only_a_few_are_past(*shares)
        if is_own:
            yield Finding(Check.OVER_LIMIT, metric, (ours.mean, limit.value))


def proves_limit(design: Design, metric: str, arms: Pair, confidence: Confidence) -> bool:
    """Whether the variant's mean is shown to be past the limit, and worse than the control's."""
    limit, (theirs, ours) = design.limits[metric], (total(each.values()) for each in arms)
    shared = confidence.shared_by(len(design.limits))
    return is_clearly_past(theirs, ours, limit) and is_worse(
        compare(*arms), theirs.mean, limit.scale, shared
    )


def shares_prove_limit(design: Design, metric: str, control: Arm, variant: Arm) -> bool:
    """For where a few hung turns have put the control's mean past the limit too."""
    theirs, ours = (arm.magnitudes.get(metric, {}) for arm in (control, variant))
    return any(
        far_more_are_surely_past(theirs[epoch], ours[epoch], design.limits[metric])
        for epoch in theirs.keys() & ours.keys()
    )


def unseen_segments(tagged: Mapping[str, int], users: int) -> Iterator[Finding]:
    """From how many users have each tag. A misspelt one would hide the harm that it is to find."""
    for tag, having in tagged.items():
        if having < _HARDLY_ANYONE * users:
            yield Finding(Check.SEGMENT_UNSEEN, figures=(having, users), segment=tag)


def segment_confidence(design: Design, segments: int) -> Confidence:
    return design.confidence.shared_by(segments)


def harmed_segments(design: Design, control: Arm, variant: Arm) -> Iterator[Finding]:
    confidence = segment_confidence(design, len(control.segments))
    breach = confidence.shared_by(len(design.margins))
    for name, theirs in control.segments.items():
        ours = variant.segments[name]
        effect = compare(theirs.get(design.primary, {}), ours.get(design.primary, {}))
        level = total(theirs.get(design.primary, {}).values()).mean
        if is_worse(effect, level, design.scale, confidence):
            yield Finding(Check.SEGMENT_HARM, design.primary, segment=name)
            continue
        for metric, margin in design.margins.items():
            both = theirs.get(metric, {}), ours.get(metric, {})
            if read_guardrail(*both, margin, confidence, breach).state == "breached":
                yield Finding(Check.SEGMENT_HARM, metric, segment=name)
