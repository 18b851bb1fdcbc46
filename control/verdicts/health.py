"""Whether an experiment's data can be trusted, whichever variant is looked at."""

from collections.abc import Iterator
from datetime import UTC, timedelta

from ...schemas.config.experiments import Experiment
from ...schemas.limits import first_few
from ...schemas.results.verdicts import Health
from ...sinks.analysis.reduction import MOST_METRICS
from ...stats.checks import Check, Finding
from ...stats.doubts import unseen_segments
from ...stats.moments import total
from ...stats.ratio import ratio_alarm
from .facts import Facts
from .reasons import problem

MOST_MIXED_SHARE = 0.05
MOST_LAG = timedelta(minutes=5)


def write_health(experiment: Experiment, facts: Facts) -> Health:
    sums = facts.sums
    is_drawn = experiment.plan.assignment == "internal" and not experiment.plan.shadow
    alarm = _has_ratio_alarm(experiment, facts) if is_drawn else None
    problems = [Finding(Check.SAMPLE_RATIO)] * bool(alarm) + problems_of(experiment, facts)
    return Health(
        sample_ratio_alarm=alarm,
        mixed_users=sums.mixed_users,
        drawn_twice_users=sums.drawn_twice,
        unknown_variant_users=sums.unknown_variant_users,
        fallbacks=sum(each.fallbacks for each in sums.variants.values()),
        problems=[problem(each, units=sums.noun) for each in problems],
        warnings=list(_warnings(experiment, facts)),
        **facts.freshness._asdict(),
    )


def problems_of(experiment: Experiment, facts: Facts) -> list[Finding]:
    """What withholds "ship" from every variant."""
    sums, problems = facts.sums, []
    if sums.mixed_users > MOST_MIXED_SHARE * sums.users:
        problems.append(Finding(Check.MIXED_USERS, figures=(sums.mixed_users,)))
    if facts.freshness.lag_seconds > MOST_LAG.total_seconds() and not facts.complete:
        problems.append(Finding(Check.FRESHNESS))
    tagged = dict.fromkeys(experiment.plan.segments, 0)
    for segment in sums.segments:
        tagged[segment.tag] += segment.units * (segment.rest or segment.value is not None)
    with_a_turn = (arm.metrics.get("error_rate", {}).values() for arm in sums.variants.values())
    return [*problems, *unseen_segments(tagged, sum(total(each).n for each in with_a_turn))]


def _has_ratio_alarm(experiment: Experiment, facts: Facts) -> bool:
    return ratio_alarm(
        [
            (epoch.weights.get(label, 0), variant.units[epoch.number])
            for label, variant in facts.sums.variants.items()
        ]
        for epoch in experiment.epochs
    )


def _warnings(experiment: Experiment, facts: Facts) -> Iterator[str]:
    sums, (elsewhere, early, earliest, ungrouped, clients) = facts.sums, facts.left_out
    if experiment.status != "running" and not facts.complete:
        yield "these results are not final: the workers are still storing what came before the end"
    if elsewhere:
        yield (
            f"{sum(elsewhere.values()):,} turns from other environments"
            f" ({first_few([*elsewhere])}) do not count; to take them in, list those under"
            " `environment` too"
        )
    if clients:
        yield (
            f"clients in other environments ({first_few(clients)}) are served the defaults; to"
            " serve them the experiment, list those under `environment` too"
        )
    if ungrouped:
        yield f"{ungrouped:,} turns with no `group_id` do not count, since groups are the unit"
    if earliest:
        yield (
            f"{early:,} turns from before the start do not count"
            + f"; to take them in, set `starts_at: {earliest.astimezone(UTC):%Y-%m-%dT%H:%MZ}`"
            * (experiment.plan.starts_at is None)
        )
    if sums.early.n and experiment.counts_from is None:
        yield (
            f"turns or assignments that predate the launch decide the variant of {sums.early.n:,}"
            " of the users; restart the experiment to leave them out"
        )
    if experiment.plan.shadow and sums.mixed_users:
        yield (
            f"{sums.mixed_users:,} users have a live turn of a challenger, which is not compared;"
            " report each shadow with `shadow_of`, and show it to nobody"
        )
    for label, each in sums.variants.items():
        if (unpaired := each.shadows - each.counts["turns"]) > MOST_MIXED_SHARE * each.shadows:
            yield (
                f"{unpaired:,} shadows of {label} are not compared; `shadow_of` must be the"
                f" `run_id` of the same user's turn in {experiment.control.label}"
            )
    if sums.has_more_metrics:
        yield (
            f"of the metrics that no configuration names, only the {MOST_METRICS} with the most"
            " users are shown"
        )
