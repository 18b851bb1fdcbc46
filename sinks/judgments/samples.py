"""What ingestion does for the judges: enters turns in their panels, and samples the others."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ...policy.questions import question_of
from ...policy.sample import Priorities, Unsampled, judges_at_once, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import JudgePin
from ...schemas.events import LIVE_KINDS
from ...schemas.metrics import BY_RUBRIC, needs_model
from ...schemas.runs import Run
from ..database import Connection, as_json, value
from .open_conversations import note_turns
from .panel_users import Arrivals, enter
from .panels import earn
from .picks import Pick, queue_picks
from .queue import Wanted, enqueue

_COPY = """
    COPY judgments (
        run_id, user_id, agent, experiment, variant,
        evaluator, rubric_id, rubric_version, model, needs_model
    ) FROM STDIN
"""


class Selection(NamedTuple):
    # Those that no experiment counts, and that the rate has drawn.
    runs: list[Run]
    arrivals: list[Arrivals]
    # The turns whose conversations are sampled once they are quiet.
    opening: list[Run]


def sample_of(
    exposed: Collection[Run], snapshot: Snapshot, priorities: Priorities = None
) -> Selection:
    """Of turns with their repeats. In a snapshot of conversations, each ends one."""
    opening = []
    if not snapshot.is_of_conversations:
        if agents := {a for a, each in snapshot.of_conversations.policies.items() if each.rate}:
            opening = [run for run in exposed if run.agent in agents and run.kind in LIVE_KINDS]
        snapshot = snapshot.of_turns
    drawn: list[Run] = []
    by_panel: defaultdict[str, list[Run]] = defaultdict(list)
    policies, experiments, by_user = snapshot.policies, snapshot.experiments, Unsampled.BY_USER
    for run in exposed:
        if policy := policies.get(run.agent):
            name = run.experiment or ""
            why = why_unsampled(run, policy, experiments.get(name), priorities)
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
        arrivals.append(Arrivals(experiments[name], runs, policy.rate, at_once, priorities))
    return Selection(drawn, arrivals, opening)


async def queue_sample(db: Connection, sample: Selection, snapshot: Snapshot) -> None:
    """Of turns that this transaction has just stored, or of conversations that are over."""
    if not snapshot.is_of_conversations:
        await note_turns(db, sample.opening)
        snapshot = snapshot.of_turns
    if sample.arrivals:
        accounts = await enter(db, sample.arrivals)
        await earn(db, sample.arrivals)
        for experiment, runs, _, queued, _ in sample.arrivals:
            picks = (
                Pick(r.run_id, accounts.get(r.user_id, r.user_id), r.variant or "", r.group_id)
                for r in runs
            )
            if queued:
                await queue_picks(db, snapshot, experiment, picks, live=None)
    if snapshot.is_of_conversations:
        # Unlike a new turn, it may have been sampled before.
        wanted = (
            Wanted(run.run_id, *question_of(snapshot, run.agent, run.experiment, name)[:3])
            for run in sample.runs
            for name in snapshot.policies[run.agent].evaluators
        )
        await enqueue(db, wanted, requested=False, is_live=True)
    elif sample.runs:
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
                AND status IN ('pending', 'scored')
                AND (criteria <> %s::jsonb -> evaluator OR model <> %s)
        )
    """
    criteria = {name: each.criteria for name in BY_RUBRIC if (each := pin.rubric_for(name))}
    return await value(db, query, [experiment, agent, as_json(criteria), pin.model])
