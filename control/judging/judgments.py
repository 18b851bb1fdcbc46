"""A run's judgments, with a reason for every score that is missing; and judging on request."""

from collections.abc import Sequence
from datetime import UTC, datetime
from math import inf

from pydantic import BaseModel

from ...judges.evaluators.base import evaluator
from ...policy.budget import has_budget
from ...policy.questions import question_of
from ...policy.sample import (
    Priorities,
    Unsampled,
    is_counted,
    judges_at_once,
    priority_in,
    why_unsampled,
)
from ...policy.snapshot import Snapshot
from ...schemas.config.policies import JudgingPolicy
from ...schemas.errors import NotFound
from ...schemas.events import LIVE_KINDS
from ...schemas.metrics import EvaluatorName, needs_model
from ...schemas.results.judgments import JudgmentStatus
from ...schemas.runs import Run, run_of
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection, Row
from ...sinks.events.scores import counted_scores
from ...sinks.judgments.history import read_exposed, read_judgments
from ...sinks.judgments.open_conversations import is_open
from ...sinks.judgments.panel_users import read_user
from ...sinks.judgments.queue import Wanted, enqueue
from ...sinks.judgments.threads import conversations_of
from ...sinks.processes import JudgeState, judge_state
from ...sinks.runs.details import read_run
from .conversations import subjects_in

_UNASKED = {
    Unsampled.NOT_LIVE: "runs of kind {run.kind} are judged only on request",
    Unsampled.NO_POLICY: "the agent {run.agent} has no judging entry",
    Unsampled.NO_EVALUATOR: "the agent's judging entry names no evaluator",
    Unsampled.OTHER_TAGS: "only runs with the tags {tags} are judged",
    Unsampled.RATE: "the sample rate is {policy.rate:g}",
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
    # Another turn of its user counts in its place, or a later judgment of its conversation.
    superseded: bool = False
    # The experiments that count it.
    counts_in: list[str] = []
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
    policy, exposed = snapshot.policies.get(run["agent"]), await read_exposed(db, run["run_id"])
    by_user, counted = _counted(exposed, snapshot), await counted_scores(db, [run["run_id"]])
    for each in stored:
        is_replaced = each["scores"] and each["evaluator"] not in counted.get(run["run_id"], ())
        each["superseded"] = bool(by_user or is_replaced) and not (
            each["requested"] or each["counts_in"]
        )
    if waiting := [each for each in stored if each["status"] == "pending"]:
        state = await judge_state(db)
        for each in waiting:
            model = snapshot.judge_for(run["agent"], each["experiment"]).model or state.model
            each["reason"] = _why_waiting(each["evaluator"], model, state)
    expected = policy.evaluators if policy and run["kind"] in LIVE_KINDS else []
    place = {name: number for number, name in enumerate(expected)}
    stored.sort(key=lambda e: inf if e["requested"] else place.get(e["evaluator"], len(place)))
    shown = [ShownJudgment.model_validate(each) for each in stored]
    asked = {each.evaluator for each in shown}
    for name in expected or ([] if shown else ["rubric"]):
        if name not in asked:
            if name in snapshot.conversational and exposed:
                status, reason = await _why_no_conversation(db, exposed, snapshot.of_conversations)
            else:
                status, reason = await _why_none(db, exposed, snapshot.of_turns)
            shown.append(ShownJudgment(evaluator=name, status=status, reason=reason))
    return shown


async def judgments_of_conversations(
    db: Connection, run_ids: Sequence[str]
) -> list[tuple[Row, ShownJudgment]]:
    """What stands for each conversation of these turns, with the turn that it was judged under.

    Of one that has gone on, that is its latest score and also why it has no newer one.
    """
    names, shown = (await read_snapshot(db)).conversational, []
    found = await conversations_of(db, run_ids)
    for whole in {each.last_run: each for each in found.values()}.values():
        scores = await counted_scores(db, whole.run_ids)
        scored = [id for id in whole.run_ids[:-1] if names & scores.get(id, {}).keys()]
        for run_id in (*scored[-1:], whole.last_run):
            if run := await read_run(db, run_id):
                shown += [(run, e) for e in await judgments_of(db, run) if e.evaluator in names]
    return shown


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
    asked = [wanted(run_of(run), each, snapshot) for each in chosen]
    if latest_rubric:
        asked = [
            each._replace(rubric=each.rubric and snapshot.rubric_of(run["agent"], each.evaluator))
            for each in asked
        ]
    await enqueue(db, asked, requested=True)
    return await judgments_of(db, run)


def wanted(run: Run, name: EvaluatorName, snapshot: Snapshot) -> Wanted:
    question = question_of(snapshot, run.agent, run.experiment, name)
    return Wanted(run.run_id, name, question.rubric, question.model)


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


def _counted(exposed: list[Run], snapshot: Snapshot) -> list[Run]:
    return [e for e in exposed if is_counted(e, snapshot.experiments.get(e.experiment or ""))]


async def _why_no_conversation(
    db: Connection, exposed: list[Run], snapshot: Snapshot
) -> tuple[JudgmentStatus, str | None]:
    run, now = exposed[0], datetime.now(UTC)
    whole = (await conversations_of(db, [run.run_id])).get(run.run_id)
    if whole and await is_open(db, run.agent, whole.run_ids):
        idle = snapshot.policies[run.agent].idle.total_seconds()
        quiet = f"{idle / 60:g} min" if idle >= 60 else f"{idle:g} s"
        waits = f"waiting: its conversation is sampled once it has been quiet for {quiet}"
        return "pending", waits if whole.thread_id else "waiting for the sampler"
    if whole and whole.last_run != run.run_id:
        return "skipped", f"its conversation is judged whole, under its last turn, {whole.last_run}"
    last, priorities = await subjects_in(db, snapshot, [exposed], now)
    if not last:
        return "skipped", f"not sampled: {_UNASKED[None]}"
    return await _why_none(db, last[0], snapshot, priorities)


async def _why_none(
    db: Connection, exposed: list[Run], snapshot: Snapshot, priorities: Priorities = None
) -> tuple[JudgmentStatus, str | None]:
    """Of several experiments, one that is about to have it judged has the most to say."""
    seen = _counted(exposed, snapshot) or exposed[:1]
    reasons = [await _why_unasked(db, each, snapshot, priorities) for each in seen]
    return min(reasons, key=lambda each: each[0] != "pending", default=("skipped", None))


async def _why_unasked(
    db: Connection, run: Run, snapshot: Snapshot, priorities: Priorities
) -> tuple[JudgmentStatus, str]:
    policy, experiment = (
        snapshot.policies.get(run.agent),
        snapshot.experiments.get(run.experiment or ""),
    )
    why = why_unsampled(run, policy, experiment, priorities)
    if policy and experiment and why is Unsampled.BY_USER:
        user = await read_user(db, snapshot.panel_of(experiment.id), experiment, run)
        running = experiment.status == "running"
        is_picked = not (running and judges_at_once(policy))
        if user and is_picked and priority_in(priorities, run.run_id) >= user["lowest_priority"]:
            noun = "conversation" if snapshot.is_of_conversations else "turn"
            return _why_unpicked(run, user, policy, running, noun)
        why = None
    wanted_tags = policy.tags.items() if policy else ()
    return "skipped", "not sampled: " + _UNASKED[why].format(
        run=run, policy=policy, tags=", ".join(f"{name}={value}" for name, value in wanted_tags)
    )


def _why_unpicked(
    run: Run, user: Row, policy: JudgingPolicy, running: bool, noun: str
) -> tuple[JudgmentStatus, str]:
    by_user = f"not sampled: {run.experiment} is judged by user, and"
    budget = ", and the budget, which is paced over the day," * has_budget(policy)
    is_pick = user["admitted"] and user["lowest_run"] == run.run_id
    if is_pick and not user["owed"]:
        return "skipped", f"not sampled: {_UNASKED[None]}"
    if is_pick and running:
        waits = _HELD if noun == "turn" else "waiting: it is its user's pick so far."
        return "pending", waits + " It also waits for the budget." * has_budget(policy)
    if is_pick:
        return "skipped", f"{by_user} ended before this {noun} was picked"
    if running and policy.rate == 1:
        return "skipped", "over budget: the budget is paced over the day, and may pay for it later"
    if user["admitted"]:
        return "skipped", f"{by_user} other {noun}s of this user stand for them"
    if running and policy.allowance and not has_budget(policy):
        return "skipped", f"{by_user} the default sample has not reached this user yet"
    paid_by = f"the sample rate of {policy.rate:g}{budget}"
    return "skipped", f"{by_user} {paid_by} did not pay for this user"
