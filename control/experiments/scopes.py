"""Widening whose traffic a running experiment counts. Nothing that has counted is ever dropped."""

from ...policy.environments import counts_in
from ...schemas.config.experiments import Experiment
from ...schemas.config.plans import Plan
from ...schemas.errors import Conflict
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import read_snapshot, write_experiment
from ...sinks.config.prompts import read_all_defaults
from ...sinks.database import Connection
from ...sinks.events.scope import widen_scope
from ...sinks.judgments.panels import start_scan
from .changes import begin_running
from .defaults import pins_of, set_baselines
from .neighbours import refuse_clashes

_OR_ELSE = "or else end the experiment and start one with a new id"


async def widen(db: Connection, actor: str, id: str, plan: Plan, last: Plan) -> None:
    """Follows what `plan` has changed since `last`. The turns that were left out are taken in."""
    before = await begin_running(db, id)
    after = before.model_copy(deep=True)
    if plan.environment not in (last.environment, before.plan.environment):
        _add_environments(after, plan)
        await refuse_clashes(db, after)
        set_baselines(after, await read_all_defaults(db), pins_of(before))
    if plan.starts_at not in (last.starts_at, before.plan.starts_at):
        _start_earlier(after, plan)
    if after == before:
        return
    await write_experiment(db, after)
    for key in ("environments", "counts_from"):
        old, new = (each.model_dump(mode="json")[key] for each in (before, after))
        if old != new:
            await log_change(db, actor, f"set_{key}", id, before=old, after=new)
    if (after.environments, after.counts_from) != (before.environments, before.counts_from):
        snapshot = await read_snapshot(db)
        await widen_scope(db, before, after, snapshot)
        for each in snapshot.subjects_of(after.agent):
            await start_scan(db, each, after)


def _add_environments(experiment: Experiment, plan: Plan) -> None:
    pinned, wanted = experiment.environments, plan.environments
    if pinned is None:
        raise Conflict(f"launch pinned environment, to all of them; leave it out, {_OR_ELSE}")
    if dropped := [name for name in pinned if name and not counts_in(wanted, name)]:
        raise Conflict(
            "launch pinned environment, which can only gain names:"
            f" write [{', '.join([*dropped, *wanted])}], {_OR_ELSE}"
        )
    experiment.plan.environment = plan.environment
    experiment.environments = pinned + [name for name in wanted if not counts_in(pinned, name)]


def _start_earlier(experiment: Experiment, plan: Plan) -> None:
    start = experiment.counts_from
    if experiment.plan.starts_at or not (plan.starts_at and start and plan.starts_at <= start):
        raise Conflict(
            "launch pinned starts_at: if it was left out, it can be set once, to take earlier"
            f" turns in; {_OR_ELSE}"
        )
    experiment.plan.starts_at = experiment.counts_from = plan.starts_at
