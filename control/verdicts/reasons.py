"""Puts what the checks found into sentences."""

from dataclasses import replace

from ...schemas.config.experiments import Experiment
from ...schemas.config.plans import Guardrail
from ...schemas.results.verdicts import Comparison
from ...stats.checks import Check, Finding
from ...stats.correction import MIN_AUDITS
from ...stats.decision import Ruling, figure
from ...stats.effects import MIN_EPOCH_USERS

_SHARES = {
    Check.FALLBACKS: "the share of fallbacks",
    Check.UNSCORED: "the share of {metric} judgments without a score",
    Check.FAILED: "the share of {metric} judgments that failed",
    Check.NOT_APPLICABLE: "the share of {metric} judgments that are not applicable",
    Check.USERS_WITH_A_TURN: "the share of users who have a turn",
    Check.USERS_WITH_A_VALUE: "the share of users who have a value of {metric}",
}
# {0} is a finding's first figure as it is, and {shown[0]} the same, rounded.
_CLAUSES = {
    Check.HARD_LIMIT: "over five minutes its {metric} was {shown[0]}, past the limit of {1:g},"
    " while the control's was {shown[2]}",
    Check.SAMPLE_RATIO: "{units} are not split as the weights say",
    Check.BREACH: "{metric} is worse than the control's by more than its margin",
    Check.WORSE: "{metric} is worse by {shown[0]} (between {shown[1]} and {shown[2]})",
    Check.WORSE_FOR_ALL: "{metric} is worse by {shown[0]} for every user",
    Check.BETTER: "{metric} is better by {shown[0]} (between {shown[1]} and {shown[2]})",
    Check.UNCONFIRMED: "on the judge's word alone: the audits do not confirm it",
    Check.STANDS: "as an earlier look showed, and the evidence has not turned since",
    Check.AT_EQUAL_DEPTH: "though by {shown[0]} between turns that are as far into a conversation,"
    " since users stay for more turns in one variant",
    Check.SAVING: "which saves about ${shown[0]} a day at today's traffic",
    Check.AT_MOST_WORSE: "and {metric} is at most {shown[0]} worse",
    Check.NO_WORSE: "and {metric} is no worse",
    Check.ADVICE: "that is the judge's word alone, so {label} {goes_on}",
    Check.TRADE_OFF: "at the price of {shown[0]}% more {metric}",
    Check.MIN_LIFT: "{label} cannot improve {metric} by {0:g}, the smallest lift worth shipping",
    Check.DEADLINE: "the deadline has passed",
    Check.DISABLED: "{label} was disabled",
    Check.NO_DATA: "{metric} has no values yet in one of the variants",
    Check.TOO_FEW_USERS: f"{{metric}} needs {MIN_EPOCH_USERS} {{units}} of each variant in one"
    " epoch",
    Check.NO_VARIANCE: "{metric} does not vary between users, so it has no interval",
    Check.TOO_FEW_AUDITS: f"{{metric}} needs {MIN_AUDITS} audits of each variant, in shared epochs",
    Check.MIN_USERS: "the smaller variant has {0:,} of the {1:,} {units} needed",
    Check.MIN_DURATION: "the minimum duration has not passed",
    Check.NO_DIFFERENCE: "{metric} shows no clear difference",
    Check.GUARDRAIL_UNKNOWN: "the guardrail on {metric} is not yet known to be safe",
    Check.JUDGED_BETTER: "the judge finds {metric} better by {shown[0]} (between {shown[1]} and"
    " {shown[2]})",
    Check.JUDGED_SAFE: "the judge finds the guardrail on {metric} safe",
    Check.AUDITS_NEEDED: "about {0:,} more audits of {metric} should settle it",
    Check.PER_USER_UNSAID: "only some users have a value of {metric}, and only they are compared,"
    " so to count the others as 0, set its `per_user` to sum or any, and restart the experiment",
    Check.UNEQUAL_DEPTH: "users stay for more turns in one variant, and what the mean of {metric}"
    " shows is not seen between turns that are as far into a conversation",
    Check.UNEQUAL_DEPTH_UNSAID: "users stay for more turns in one variant, which alone can move"
    " the mean of {metric}, so set its `per_user` to sum, any or mean, and restart the experiment",
    Check.STILL_OPEN: "many conversations may still go on, and what the mean of {metric} shows is"
    " not yet seen among those that began early enough to be over",
    Check.OTHER_HARM: "{metric} is worse by {shown[0]} in {label}, which no guardrail's margin"
    " accepts",
    Check.HARMFUL_TOGETHER: "{label} and {segment} do harm together: {metric} is worse by"
    " {shown[0]} than their effects apart would make it",
    Check.WEAKER_TOGETHER: "{label} and {segment} gain less together than their effects apart add"
    " up to, by {shown[0]} of {metric}",
    Check.SEGMENT_UNSEEN: "only {0:,} of {1:,} {units} have the tag {segment}, which the plan names"
    " as a segment, so harm in it cannot be seen",
    Check.JUDGE_BIASED: "the audits show that the judge favours one variant",
    Check.TOTAL_OPPOSED: "the mean of {metric} among the users who have it and its total per user"
    " may point opposite ways, so set its `per_user` to sum, any or mean, and restart the"
    " experiment",
    Check.OVER_LIMIT: "over the whole experiment {metric} is {shown[0]} in {label}, past its limit"
    " of {1:g}",
    Check.SEGMENT_HARM: "{metric} is worse in {label} where {segment}",
    Check.MIXED_USERS: "{0:,} users were served more than one variant",
    Check.UNANSWERED: "too many live turns have no shadow answer from {label}, and those that are"
    " missing may be its worst",
    Check.UNREAD_EVENTS: "the workers are still storing events that could change the decision",
    Check.FRESHNESS: "the workers are stopped, or still catching up",
    **{check: f"{share} differs between the variants" for check, share in _SHARES.items()},
}
# What is traded against quality, and how a gain in each is put.
_COSTS = {
    "cost_usd": "{3:.0f}% cheaper",
    "tokens": "{3:.0f}% fewer tokens",
    "latency_ms": "{3:.0f}% less latency",
}
_OPENINGS = {
    "ship": "Ship {}",
    "roll_back": "Roll back {}",
    "keep_control": "Keep the control",
    "wait": "Wait on {}",
}


def explained(
    ruling: Ruling, experiment: Experiment, comparisons: list[Comparison], daily_turns: int
) -> Ruling:
    """With what a reader would ask next. `comparisons` are the challenger's."""
    first, *rest = ruling.findings
    if first.check in (Check.BETTER, Check.WORSE) and first.figures[1] <= 0:
        rest.insert(0, Finding(Check.STANDS))
    if ruling.decision != "ship":
        return replace(ruling, findings=[first, *rest])
    by_metric = {each.metric: each for each in comparisons}
    if first.metric in _COSTS and (share := by_metric[first.metric].relative):
        first = replace(first, figures=(*first.figures, -100 * share))
        rest += [Finding(Check.SAVING, figures=(first.figures[0] * daily_turns,))] * bool(
            daily_turns
        )
        guarded = (each for each in experiment.plan.guardrails if each.metric not in _COSTS)
        rest += filter(None, (_most_lost(by_metric[each.metric], each) for each in guarded))
    for metric in _COSTS:
        cost = by_metric.get(metric)
        if cost and cost.relative and cost.interval and cost.interval[0] > 0:
            rest.append(Finding(Check.TRADE_OFF, metric, (100 * cost.relative,)))
    return replace(ruling, findings=[first, *rest])


def _most_lost(comparison: Comparison, guardrail: Guardrail) -> Finding | None:
    if not (bounds := (comparison.corrected or comparison).interval):
        # Where the answers all score alike, only the margin is known.
        if comparison.difference == 0 and guardrail.margin and guardrail.metric != "error_rate":
            return Finding(Check.AT_MOST_WORSE, comparison.metric, (guardrail.margin,))
        return None
    most = -bounds[0] if comparison.better == "higher" else bounds[1]
    # A margin's own test is one-sided, so it can pass before the interval lies within it.
    if guardrail.margin is not None:
        most = min(most, guardrail.margin)
    elif guardrail.relative_margin is not None and comparison.difference and comparison.relative:
        most = min(
            most, guardrail.relative_margin * abs(comparison.difference / comparison.relative)
        )
    check = Check.AT_MOST_WORSE if most > 0 else Check.NO_WORSE
    return Finding(check, comparison.metric, (most,))


def reason(ruling: Ruling, label: str, units: str = "users", is_unseen: bool = False) -> str:
    """`is_unseen` is for a challenger that has only answered as a shadow."""
    first, unseen = ruling.findings[0].check, f" No user saw {label}: it answered as a shadow."
    if first is Check.SAMPLE_RATIO:
        return f"{units.title()} are not split as the weights say, so no comparison can be trusted."
    if first is Check.ENDED:
        return f"The experiment ended before {label} was decided.{unseen * is_unseen}"
    goes_on = "still answers" if is_unseen else "is still served"
    between = {"ship": ", ", "keep_control": ", and "}.get(ruling.decision, "; ")
    clauses = between.join(
        _filled(_clause(each), each, label=label, units=units, goes_on=goes_on)
        for each in ruling.findings
    )
    return f"{_OPENINGS[ruling.decision].format(label)}: {clauses}.{unseen * is_unseen}"


def problem(finding: Finding, label: str = "", units: str = "users") -> str:
    """As `health` has it, apart from any one variant's reason."""
    share = _SHARES.get(finding.check)
    template = f"{share} differs in {{label}}" if share else _CLAUSES[finding.check]
    return _filled(template, finding, label=label, units=units)


def _clause(finding: Finding) -> str:
    is_a_saving = finding.check is Check.BETTER and finding.figures[3:]
    return _COSTS[finding.metric] if is_a_saving else _CLAUSES[finding.check]


def _filled(template: str, finding: Finding, **words: str) -> str:
    return template.format(
        *finding.figures,
        shown=[figure(each) for each in finding.figures],
        metric=f"{finding.metric} as corrected by audits" if finding.audited else finding.metric,
        segment=finding.segment,
        **words,
    )
