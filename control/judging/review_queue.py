"""The experiments that take audits, and how many each still needs."""

from typing import NamedTuple

from ...schemas.agents import Agents
from ...schemas.config.experiments import Experiment
from ...sinks.analysis import verdicts
from ...sinks.analysis.plans import audited_metrics
from ...sinks.config.configuration import list_experiments
from ...sinks.database import Connection
from ...sinks.totals.overview import count_reviews


class Waiting(NamedTuple):
    experiment: str
    agent: str
    reviewed: int
    # None until the analysis can tell.
    left: int | None


async def review_queue(db: Connection, agents: Agents) -> list[Waiting]:
    """Those with the most left come first, and those that need none last."""
    queue = [
        Waiting(each.id, each.agent, await count_reviews(db, each.id), await _left(db, each))
        for each in agents.own(await list_experiments(db, running=True))
        if audited_metrics(each)
    ]
    return sorted(queue, key=lambda each: (each.left == 0, -(each.left or 0)))


async def _left(db: Connection, experiment: Experiment) -> int | None:
    """Variants share the control's audits, and each metric has its own."""
    stored = await verdicts.stored(db, experiment.id)
    served = {variant.label for variant in experiment.variants if not variant.disabled}
    by_metric: dict[str, int] = {}
    for each in stored.results.comparisons if stored else ():
        if each.variant in served and each.audits_needed is not None:
            by_metric[each.metric] = max(each.audits_needed, by_metric.get(each.metric, 0))
    return sum(by_metric.values()) if by_metric else None
