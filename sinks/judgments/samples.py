"""What ingestion does for the judges: queues sampled runs, and enters the others in their panel."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...policy.sample import Unsampled, judges_at_once, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import JudgePin
from ...schemas.metrics import needs_model
from ...schemas.runs import Run
from ..database import Connection, as_json, value
from .panel_users import Arrivals, Entries, enter, entries_of
from .panels import earn

_COPY = """
    COPY judgments (
        run_id, user_id, agent, experiment, variant, of_fallback, recounted,
        evaluator, rubric_id, rubric_version, model, needs_model
    ) FROM STDIN
"""


class Sample(NamedTuple):
    # The runs that are judged one by one, each with whether its user then needs no recount.
    runs: list[tuple[Run, bool]]
    arrivals: list[Arrivals]
    entries: Entries


def sample_of(turns: Iterable[Run], snapshot: Snapshot) -> Sample:
    sampled: list[tuple[Run, bool]] = []
    by_panel: defaultdict[str, list[Run]] = defaultdict(list)
    policies, experiments, by_user = snapshot.policies, snapshot.experiments, Unsampled.BY_USER
    for run in turns:
        if policy := policies.get(run.agent):
            name = run.experiment or ""
            why = why_unsampled(run, policy, experiment := experiments.get(name))
            if why is by_user:
                by_panel[name].append(run)
            elif why is None:
                sampled.append((run, experiment is not None))
    arrivals = []
    for experiment, runs in by_panel.items():
        policy = snapshot.policies[runs[0].agent]
        # The backlog of an experiment that has ended is not worth a model's fee.
        is_wanted = snapshot.is_running(experiment) or not any(map(needs_model, policy.evaluators))
        at_once = judges_at_once(policy) and is_wanted
        arrivals.append(Arrivals(experiment, runs, policy.sample_rate, at_once))
    return Sample(sampled, arrivals, entries_of(arrivals))


async def queue_sample(db: Connection, sample: Sample, snapshot: Snapshot) -> None:
    """Of turns that this transaction has just stored."""
    sampled, arrivals = list(sample.runs), sample.arrivals
    if arrivals:
        in_part = await enter(db, sample.entries)
        await earn(db, arrivals)
        for experiment, runs, _, queued in arrivals:
            if queued:
                sampled += ((run, (experiment, run.user_id) not in in_part) for run in runs)
    if sampled:
        async with db.cursor().copy(_COPY) as copy:
            for run, recounted in sampled:
                ids = run.run_id, run.user_id, run.agent, run.experiment, run.variant
                uncounted = run.fallback or run.outside
                for asked in questions(snapshot, run.agent, run.experiment):
                    await copy.write_row((*ids, uncounted, recounted, *asked))


def questions(snapshot: Snapshot, agent: str, experiment: str | None) -> list[tuple[Any, ...]]:
    """For each of the agent's evaluators: itself, its rubric and version, its model, and whether
    it needs one."""
    pin = snapshot.judge_for(agent, experiment)
    return [
        (
            evaluator,
            *((pin.rubric.id, pin.rubric.version) if evaluator == "rubric" else (None, None)),
            pin.model if needs_model(evaluator) else None,
            needs_model(evaluator),
        )
        for evaluator in snapshot.policies[agent].evaluators
    ]


async def was_judged_otherwise(db: Connection, experiment: str, agent: str, pin: JudgePin) -> bool:
    """Turns may name an experiment before it is launched."""
    query = """
        SELECT EXISTS (
            SELECT FROM judgments
            LEFT JOIN rubrics ON (rubrics.id, version) = (rubric_id, rubric_version)
            WHERE experiment = %s AND agent = %s AND NOT requested
                AND status IN ('pending', 'scored') AND (criteria <> %s::jsonb OR model <> %s)
        )
    """
    return await value(db, query, [experiment, agent, as_json(pin.rubric.criteria), pin.model])
