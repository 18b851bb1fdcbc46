"""Reads a metric of conversations again, over those that began early enough to be over."""

from collections import defaultdict
from datetime import timedelta

import numpy as np

from ...schemas.config.experiments import Experiment
from ...schemas.config.policies import IDLE
from ...sinks.analysis.conversations import read_conversations, values_before
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection
from ...stats.conversations import Conversations, settled_age
from ...stats.design import Settled
from ...stats.moments import Moments
from .facts import Facts


async def read_settled(
    db: Connection, experiment: Experiment, facts: Facts, label: str, metric: str
) -> Settled | None:
    """None where nothing is left to wait for."""
    policy = (await read_snapshot(db)).policies.get(experiment.agent)
    now = facts.now - timedelta(seconds=facts.freshness.lag_seconds)
    if experiment.ended_at:
        now = experiment.ended_at if facts.complete else min(now, experiment.ended_at)
    turns = sum(facts.sums.variants[e].counts["turns"] for e in (experiment.control.label, label))
    found = await read_conversations(db, experiment, label, metric, now, turns)
    seen = Conversations(**{name: np.array(column or []) for name, column in found.items()})
    age = settled_age(seen, (policy.idle if policy else IDLE).total_seconds())
    if age is None:
        return None
    arms = defaultdict(lambda: defaultdict(Moments))
    for each in await values_before(db, experiment, metric, now - timedelta(seconds=age)):
        count, total, squares = each["moments"]
        epoch = facts.sums.epochs[each["epoch"]]
        arms[each["variant"]][epoch] += Moments(int(count), total / count, squares)
    return Settled(dict(arms[experiment.control.label]), dict(arms[label]))
