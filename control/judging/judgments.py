"""A run's judgments, with a reason for every score that is missing; and judging on request."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

from ...judges.evaluators.base import evaluator
from ...policy.budget import has_budget
from ...policy.sample import Unsampled, judges_at_once, lot_of, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.policies import JudgingPolicy
from ...schemas.errors import NotFound
from ...schemas.events import LIVE_KINDS
from ...schemas.metrics import (
    EvaluatorName,
    needs_model,
)
from ...schemas.results.judgments import JudgmentStatus
from ...schemas.runs import run_of
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection, Row
from ...sinks.judgments.history import read_judgments
from ...sinks.judgments.panel_users import read_user
from ...sinks.judgments.processes import JudgeState, judge_state
from ...sinks.judgments.queue import Wanted, enqueue
from ...sinks.runs.details import read_run

_UNASKED = {
    Unsampled.NOT_LIVE: "runs of kind {run[kind]} are judged only on request",
    Unsampled.NO_POLICY: "the agent {run[agent]} has no judging entry",
    Unsampled.NO_EVALUATOR: "the agent's judging entry names no evaluator",
    Unsampled.OTHER_TAGS: "only runs with the tags {tags} are judged",
    Unsampled.RATE: "the sample rate is {policy.sample_rate:g}",
    None: "it came before today's judging entry; `splitjudge backfill` would judge it",
}
_HELD = "waiting: it is its user's pick so far, and is held a few minutes in case they go on."


class ShownJudgment(BaseModel):
    evaluator: str
    status: JudgmentStatus
    # Null only once retention has purged it.
    reason: str | None
    scores: dict[str, float] = {}
    # The judge's reasoning, by metric.
    reasons: dict[str, str] = {}
    # Asked for by a person: shown, and never counted.
    requested: bool = False
    # Another turn of its user counts in their experiment, in its place.
    superseded: bool = False
    rubric_id: str | None = None
    rubric_version: int | None = None
    model: str | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    judge_run_id: str | None = None
    finished_at: datetime | None = None


async def judgments_of(db: Connection, run: Row) -> list[ShownJudgment]:
    """The stored judgments, then one for each evaluator that was never asked."""
    stored, snapshot = await read_judgments(db, run["run_id"]), await read_snapshot(db)
    if waiting := [each for each in stored if each["status"] == "pending"]:
        state = await judge_state(db)
        model = snapshot.judge_for(run["agent"], run["experiment"]).model or state.model
        for each in waiting:
            each["reason"] = _why_waiting(each["evaluator"], model, state)
    shown = [ShownJudgment.model_validate(each) for each in stored]
    policy = snapshot.policies.get(run["agent"])
    expected = policy.evaluators if policy and run["kind"] in LIVE_KINDS else []
    asked = {each.evaluator for each in shown}
    status, reason = await _why_unasked(db, run, snapshot)
    return shown + [
        ShownJudgment(evaluator=name, status=status, reason=reason)
        for name in expected or ([] if shown else ["rubric"])
        if name not in asked
    ]


async def request_judgments(
    db: Connection,
    run_id: str,
    evaluators: Sequence[EvaluatorName] | None = None,
    *,
    latest_rubric: bool = False,
) -> list[ShownJudgment]:
    """Queues the run ahead of all sampled ones. A request that still waits is not repeated."""
    run = await read_run(db, run_id)
    if run is None:
        raise NotFound(f"there is no run {run_id}")
    snapshot = await read_snapshot(db)
    policy = snapshot.policies.get(run["agent"])
    chosen: Sequence[EvaluatorName] = evaluators or (policy and policy.evaluators) or ["rubric"]
    asked = [wanted(run, each, snapshot) for each in chosen]
    if latest_rubric:
        latest = snapshot.rubric_of(run["agent"])
        asked = [each._replace(rubric=each.rubric and latest) for each in asked]
    await enqueue(db, asked, requested=True)
    return await judgments_of(db, run)


def wanted(run: Row, name: EvaluatorName, snapshot: Snapshot) -> Wanted:
    pin = snapshot.judge_for(run["agent"], run["experiment"])
    rubric = pin.rubric if name == "rubric" else None
    model = pin.model if needs_model(name) else None
    return Wanted(run["run_id"], name, rubric, model)


def _why_waiting(name: str, model: str | None, state: JudgeState) -> str:
    if not state.processes:
        return "waiting: no judge is running (`splitjudge judge`)"
    needed = [model] if needs_model(name) else []
    if evaluator(name).needs_embeddings:
        needed.append(state.embedding_model)
    for paused, reason in state.pauses.items():
        if paused in needed:
            return f"waiting: judging is paused, and resumes by itself. {reason}"
    return "waiting for the judge"


async def _why_unasked(db: Connection, run: Row, snapshot: Snapshot) -> tuple[JudgmentStatus, str]:
    policy = snapshot.policies.get(run["agent"])
    why = why_unsampled(run_of(run), policy, snapshot.experiments.get(run["experiment"]))
    if policy and why is Unsampled.BY_USER:
        user = await read_user(db, run)
        running = snapshot.is_running(run["experiment"])
        is_picked = not (running and judges_at_once(policy))
        if user and is_picked and lot_of(run["run_id"]) >= user["lowest_lot"]:
            return _why_unpicked(run, user, policy, running)
        why = None
    wanted_tags = policy.tags.items() if policy else ()
    return "skipped", "not sampled: " + _UNASKED[why].format(
        run=run, policy=policy, tags=", ".join(f"{name}={value}" for name, value in wanted_tags)
    )


def _why_unpicked(
    run: Row, user: Row, policy: JudgingPolicy, running: bool
) -> tuple[JudgmentStatus, str]:
    by_user = f"not sampled: {run['experiment']} is judged by user, and"
    budget = ", and the budget, which is paced over the day," * has_budget(policy)
    is_pick = user["member"] and user["lowest_run"] == run["run_id"]
    if is_pick and not user["owed"]:
        return "skipped", f"not sampled: {_UNASKED[None]}"
    if is_pick and running:
        return "pending", _HELD + " It also waits for the budget." * has_budget(policy)
    if is_pick:
        return "skipped", f"{by_user} ended before this turn was picked"
    if running and policy.sample_rate == 1:
        return "skipped", "over budget: the budget is paced over the day, and may pay for it later"
    if user["member"]:
        return "skipped", f"{by_user} other turns of this user stand for them"
    paid_by = f"the sample rate of {policy.sample_rate:g}{budget}"
    return "skipped", f"{by_user} {paid_by} did not pay for this user"
