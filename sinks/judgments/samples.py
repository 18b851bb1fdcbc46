"""What ingestion does for the judges: enters turns in their panels, and samples the others."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ...policy.questions import question_of
from ...policy.sample import Unsampled, judges_at_once, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import JudgePin
from ...schemas.metrics import needs_model
from ...schemas.runs import Run
from ..database import Connection, as_json, value
from .panel_users import Arrivals, enter
from .panels import earn
from .picks import Pick, queue_picks

_COPY = """
    COPY judgments (
        run_id, user_id, agent, experiment, variant,
        evaluator, rubric_id, rubric_version, model, needs_model
    ) FROM STDIN
"""


class Sample(NamedTuple):
    # Those that no experiment counts, and that the rate has drawn.
    runs: list[Run]
    arrivals: list[Arrivals]


def sample_of(exposed: Iterable[Run], snapshot: Snapshot) -> Sample:
    """Of turns with their repeats."""
    drawn: list[Run] = []
    by_panel: defaultdict[str, list[Run]] = defaultdict(list)
    policies, experiments, by_user = snapshot.policies, snapshot.experiments, Unsampled.BY_USER
    for run in exposed:
        if policy := policies.get(run.agent):
            why = why_unsampled(run, policy, experiments.get(name := run.experiment or ""))
            if why is by_user:
                by_panel[name].append(run)
            elif why is None and not run.is_repeat:
                drawn.append(run)
    if drawn and by_panel:
        counted = {run.run_id for runs in by_panel.values() for run in runs}
        drawn = [run for run in drawn if run.run_id not in counted]
    arrivals = []
    for name, runs in sorted(by_panel.items()):
        policy = policies[runs[0].agent]
        # The backlog of an experiment that has ended is not worth a model's fee.
        is_wanted = snapshot.is_running(name) or not any(map(needs_model, policy.evaluators))
        at_once = judges_at_once(policy) and is_wanted
        arrivals.append(Arrivals(experiments[name], runs, policy.rate, at_once))
    return Sample(drawn, arrivals)


async def queue_sample(db: Connection, sample: Sample, snapshot: Snapshot) -> None:
    """Of turns that this transaction has just stored."""
    if sample.arrivals:
        accounts = await enter(db, sample.arrivals)
        await earn(db, sample.arrivals)
        for experiment, runs, _, queued in sample.arrivals:
            picks = (
                Pick(r.run_id, accounts.get(r.user_id, r.user_id), r.variant or "", r.group_id)
                for r in runs
            )
            if queued:
                await queue_picks(db, snapshot, experiment, picks, live=None)
    if sample.runs:
        async with db.cursor().copy(_COPY) as copy:
            for run in sample.runs:
                ids = run.run_id, run.user_id, run.agent, run.experiment, run.variant
                for name in snapshot.policies[run.agent].evaluators:
                    _, rubric, model, _ = question_of(snapshot, run.agent, run.experiment, name)
                    version = rubric and rubric.id, rubric and rubric.version, model
                    await copy.write_row((*ids, name, *version, needs_model(name)))


async def was_judged_otherwise(db: Connection, experiment: str, agent: str, pin: JudgePin) -> bool:
    """Turns may name an experiment before it is launched."""
    query = """
        SELECT EXISTS (
            SELECT FROM exposures JOIN judgments USING (run_id, experiment)
            LEFT JOIN rubrics ON (rubrics.id, version) = (rubric_id, rubric_version)
            WHERE experiment = %s AND agent = %s AND NOT requested
                AND status IN ('pending', 'scored') AND (criteria <> %s::jsonb OR model <> %s)
        )
    """
    return await value(db, query, [experiment, agent, as_json(pin.rubric.criteria), pin.model])
