"""Gathers all that an experiment's results are made from."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import Direction, declared
from ...sinks.analysis.recent import Freshness, Traffic, freshness, traffic
from ...sinks.analysis.reduction import Sums, reduce
from ...sinks.config.configuration import read_own_metrics
from ...sinks.database import Connection, Row
from ...sinks.judgments import audits
from ..experiments.clients import client_warnings
from .limits import Limits, read_limits


@dataclass(frozen=True)
class Facts:
    now: datetime
    # The experiment has ended, and all from before its end is stored.
    complete: bool
    sums: Sums
    # By variant.
    audits: dict[str, list[Row]]
    limits: Limits
    freshness: Freshness
    traffic: Traffic
    client_warnings: list[str]
    # For every metric seen or named in the plan.
    better: dict[str, Direction]


async def gather(db: Connection, experiment: Experiment, now: datetime, complete: bool) -> Facts:
    reviewed = defaultdict(list)
    for audit in await audits.reviewed(db, experiment):
        reviewed[audit["variant"]].append(audit)
    known = await read_own_metrics(db) | experiment.better
    sums = await reduce(db, experiment, known)
    seen = {metric for variant in sums.variants.values() for metric in variant.metrics}
    better: dict[str, Direction] = {m: d.better if (d := declared(m)) else "higher" for m in seen}
    return Facts(
        now,
        complete,
        sums,
        dict(reviewed),
        await read_limits(db, experiment),
        await freshness(db, experiment),
        await traffic(db, experiment),
        await client_warnings(db, experiment),
        better | known,
    )
