"""Gathers all that an experiment's results are made from."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import Direction, declared
from ...schemas.results.verdicts import Decision, Results
from ...sinks.analysis.plans import is_of_quality
from ...sinks.analysis.recent import Freshness, freshness
from ...sinks.analysis.reduction import Sums, reduce
from ...sinks.analysis.verdicts import Standing, read_standing
from ...sinks.config.configuration import read_experiment, read_own_metrics
from ...sinks.database import Connection, Row
from ...sinks.events.scope import LeftOut, left_out
from ...sinks.judgments import audits
from ...sinks.totals.buckets import agent_totals
from ...stats.checks import Finding
from ...stats.design import LikeForLike
from .limits import passed_limits


@dataclass(frozen=True)
class Facts:
    now: datetime
    # The experiment has ended, and all from before its end is stored.
    complete: bool
    # The sums have all that was sent before this round's new decisions were first reached.
    is_caught_up: bool
    sums: Sums
    # By variant and metric.
    audits: dict[tuple[str, str], list[Row]]
    # By variant.
    passed_limits: dict[str, list[Finding]]
    freshness: Freshness
    left_out: LeftOut
    # The experiments that some of its units are in too.
    others: list[Experiment]
    standing: Standing
    # By challenger, the last round's decision, unless that was to wait.
    announced: dict[str, Decision]
    # The agent's turns in the last day, if the primary metric is their cost.
    daily_turns: int
    # The metrics of quality that its users have.
    quality: dict[str, Direction]
    # For every metric seen or named in the plan.
    better: dict[str, Direction]
    # By variant and metric, where a decision turns on it.
    like_for_like: dict[str, dict[str, LikeForLike | None]] = field(default_factory=dict)


async def gather(
    db: Connection,
    experiment: Experiment,
    now: datetime,
    complete: bool,
    is_caught_up: bool,
    last: Results | None,
) -> Facts:
    reviewed = defaultdict(list)
    for audit in await audits.reviewed(db, experiment):
        reviewed[audit["variant"], audit["metric"]].append(audit)
    own = await read_own_metrics(db)
    known = own | experiment.better
    sums = await reduce(db, experiment, known)
    seen = {metric for variant in sums.variants.values() for metric in variant.metrics}
    better: dict[str, Direction] = {m: d.better if (d := declared(m)) else "higher" for m in seen}
    better |= known
    beside = {other for variant in sums.variants.values() for other, _, _ in variant.beside}
    return Facts(
        now,
        complete,
        is_caught_up,
        sums,
        dict(reviewed),
        await passed_limits(db, experiment),
        await freshness(db, experiment),
        await left_out(db, experiment),
        [other for id in sorted(beside) if (other := await read_experiment(db, id))],
        await read_standing(db, experiment.id),
        last.decisions if last else {},
        await _daily_turns(db, experiment, now),
        {
            metric: better[metric]
            for metric in sorted(seen)
            if is_of_quality(experiment, metric, own)
        },
        better,
    )


async def _daily_turns(db: Connection, experiment: Experiment, now: datetime) -> int:
    if experiment.plan.primary != "cost_usd":
        return 0
    day = await agent_totals(db, experiment.agent, "24h", now, experiment.environments)
    return day.runs
