"""Judging past runs. They are sampled as live runs are, so their scores count."""

from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import chain, cycle, islice

from pydantic import BaseModel

from ...policy.questions import asked_by, question_of
from ...policy.sample import Priorities, Unsampled, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.policies import JudgingPolicy
from ...schemas.config.strict import Strict
from ...schemas.errors import Refusal
from ...schemas.fields import Id, Time
from ...schemas.limits import ROWS_AT_ONCE
from ...schemas.runs import Run
from ...schemas.settings import Settings
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.judgments.history import count_pending, past_runs, settled
from ...sinks.judgments.panel_users import count_admitted
from ...sinks.judgments.panels import read_earned, start_scan
from ...sinks.judgments.picks import Pick, counting_picks, queue_picks
from ...sinks.judgments.queue import Wanted, enqueue
from .conversations import subjects_in
from .costs import default_model, estimate_cost
from .judgments import wanted
from .panels import taking_part


class BackfillRequest(Strict):
    agent: Id
    since: Time | None = None
    until: Time | None = None
    # Without it, nothing is queued and only the estimate is given.
    start: bool = False


class Backfill(BaseModel):
    judgments: int = 0
    # Estimates. The cost is null where a model has no known price.
    tokens: int = 0
    cost_usd: float | None = 0
    # The backlog's limit left older runs for a later backfill.
    more: bool = False
    started: bool = False


@dataclass
class _Due:
    # Of the runs that no experiment counts.
    by_turn: list[Wanted] = field(default_factory=list)
    # By experiment, its picks that lack an answer.
    picks: defaultdict[str, list[Pick]] = field(default_factory=lambda: defaultdict(list))
    # What those take, by the oldest experiment that asks the same, the run and the evaluator.
    of_picks: dict[tuple[str, str, str], Wanted] = field(default_factory=dict)
    more: bool = False

    def __len__(self) -> int:
        return len(self.by_turn) + len(self.of_picks)


async def backfill(
    db: Connection, settings: Settings, request: BackfillRequest, actor: str
) -> Backfill:
    snapshot = await read_snapshot(db)
    if request.agent not in snapshot.policies:
        raise Refusal(f"the agent {request.agent} has no judging entry: apply one first")
    room = max(0, settings.judge_backlog - await count_pending(db))
    asked, more = list[Wanted](), False
    for each in snapshot.subjects_of(request.agent):
        own, has_more = await _backfill(db, request, each, max(room - len(asked), 0))
        asked, more = asked + own, more or has_more
    cost = await estimate_cost(db, asked, await default_model(db, settings))
    if request.start:
        await log_change(db, actor, "backfill", request.agent, judgments=len(asked))
    return Backfill(
        judgments=len(asked),
        tokens=round(cost.tokens),
        cost_usd=cost.usd,
        more=more,
        started=request.start,
    )


async def _backfill(
    db: Connection, request: BackfillRequest, snapshot: Snapshot, room: int
) -> tuple[list[Wanted], bool]:
    """Of turns, or of conversations: what it takes, and whether more is left."""
    policy = snapshot.policies[request.agent]
    if not policy.evaluators:
        return [], False
    due = await _due(db, request, policy, snapshot, room)
    by_panel = {id: await _unpaid(db, id, policy, snapshot) for id in due.picks}
    # Experiments that ask the same come to pick the same turns.
    unpaid: dict[tuple[str, str], list[Wanted]] = {}
    for id, own in by_panel.items():
        for name in policy.evaluators:
            key = _oldest_alike(snapshot, id, name), name
            part = [each for each in own if each.evaluator == name]
            unpaid[key] = max(unpaid.get(key, []), part, key=len)
    asked = [*due.by_turn, *due.of_picks.values(), *chain.from_iterable(unpaid.values())]
    if request.start:
        await hold_off_erasure(db)
        for start in range(0, len(due.by_turn), ROWS_AT_ONCE):
            await enqueue(db, due.by_turn[start : start + ROWS_AT_ONCE], requested=False)
        # A sampler takes its panel before any judgment, and so does this.
        for id in sorted(filter(by_panel.get, by_panel)):
            await start_scan(db, snapshot, snapshot.experiments[id])
        for id, picks in sorted(due.picks.items()):
            experiment, again = snapshot.experiments[id], ("skipped", "failed")
            await queue_picks(db, snapshot, experiment, picks, live=timedelta(0), again=again)
    return asked, due.more


async def _due(
    db: Connection, request: BackfillRequest, policy: JudgingPolicy, snapshot: Snapshot, room: int
) -> _Due:
    """Newest first, until there is no more room. Each panel that it touches is among its picks."""
    due = _Due()
    async for page, priorities in _pages(db, snapshot, request):
        drawn, by_panel = [], defaultdict[str, dict[str, Run]](dict)
        for exposed in page:
            whys = [
                why_unsampled(
                    run, policy, snapshot.experiments.get(run.experiment or ""), priorities
                )
                for run in exposed
            ]
            for run, why in zip(exposed, whys, strict=True):
                if run.experiment and why is Unsampled.BY_USER:
                    by_panel[run.experiment][run.run_id] = run
            if whys[0] is None and Unsampled.BY_USER not in whys:
                drawn.append(exposed[0])
        done = await settled(db, [run.run_id for run in drawn])
        due.by_turn += (
            wanted(run, name, snapshot)
            for run in drawn
            for name in policy.evaluators
            if (run.run_id, name) not in done
        )
        if len(due) > room:
            del due.by_turn[room - len(due.of_picks) :]
            due.more = True
        for id, runs in by_panel.items():
            picks = due.picks[id]
            alike = {name: _oldest_alike(snapshot, id, name) for name in policy.evaluators}
            counting = await counting_picks(db, id, runs, snapshot.is_of_conversations)
            for pick, answered in counting.items():
                lacking = {
                    (alike[name], pick.run_id, name): wanted(runs[pick.run_id], name, snapshot)
                    for name in alike.keys() - answered
                }
                if len(due) + len(lacking.keys() - due.of_picks.keys()) > room:
                    due.more = True
                elif lacking:
                    picks.append(pick)
                    due.of_picks |= lacking
        if due.more:
            break
    return due


def _oldest_alike(snapshot: Snapshot, id: str, evaluator: str) -> str:
    agent = snapshot.experiments[id].agent
    return asked_by(snapshot, agent, question_of(snapshot, agent, id, evaluator))[0]


async def _unpaid(
    db: Connection, id: str, policy: JudgingPolicy, snapshot: Snapshot
) -> list[Wanted]:
    """Stand-ins for the judgments that today's rate would add to a panel, which picks its own.

    All of its turns take part, whatever the range, or a user's would not be drawn uniformly.
    """
    experiment, turns, users, examples = snapshot.experiments[id], 0, set[str](), []
    panel, everything = snapshot.panel_of(id), BackfillRequest(agent=experiment.agent)
    async for page, priorities in _pages(db, snapshot, everything, id):
        runs = taking_part(page, policy, experiment, priorities)
        turns, examples = turns + len(runs), examples or runs
        users.update(run.user_id for run in runs)
    unpaid = round(policy.rate * turns - await read_earned(db, panel))
    if unpaid > 0:
        unpaid = max(unpaid, min(len(users) - await count_admitted(db, panel), policy.allowance))
    typical = [wanted(run, name, snapshot) for run in examples for name in policy.evaluators]
    return list(islice(cycle(typical), max(unpaid, 0) * len(policy.evaluators)))


async def _pages(
    db: Connection, snapshot: Snapshot, request: BackfillRequest, experiment: str | None = None
) -> AsyncIterator[tuple[list[list[Run]], Priorities]]:
    before = request.until and (request.until, "")
    while page := await past_runs(
        db, request.agent, request.since, before, ROWS_AT_ONCE, experiment
    ):
        before = page[-1][0].time, page[-1][0].run_id
        yield await subjects_in(db, snapshot, page, datetime.now(UTC))
