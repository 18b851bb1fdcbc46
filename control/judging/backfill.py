"""Judging past runs. They are sampled as live runs are, so their scores count."""

from collections.abc import AsyncIterator
from itertools import chain, cycle, islice

from pydantic import BaseModel

from ...policy.sample import Unsampled, why_unsampled
from ...policy.snapshot import Snapshot
from ...schemas.config.policies import JudgingPolicy
from ...schemas.config.strict import Strict
from ...schemas.errors import Refusal
from ...schemas.fields import Id, Time
from ...schemas.runs import run_of
from ...schemas.settings import Settings
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection, Row
from ...sinks.judgments.history import count_pending, past_runs, picked, settled
from ...sinks.judgments.panels import read_earned, start_scan
from ...sinks.judgments.queue import Wanted, enqueue
from .costs import default_model, estimate_cost
from .judgments import wanted
from .panels import taking_part

_PAGE = 5_000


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


async def backfill(
    db: Connection, settings: Settings, request: BackfillRequest, actor: str
) -> Backfill:
    snapshot = await read_snapshot(db)
    policy = snapshot.policies.get(request.agent)
    if policy is None:
        raise Refusal(f"the agent {request.agent} has no judging entry: apply one first")
    room = max(0, settings.judge_backlog - await count_pending(db))
    due, by_user = await _due(db, request, policy, snapshot, room)
    result = Backfill(more=len(due) > room, started=request.start)
    del due[room:]
    by_panel = {id: await _unpaid(db, id, policy, snapshot) for id in by_user}
    unpaid = list(chain.from_iterable(by_panel.values()))
    result.judgments = len(due) + len(unpaid)
    cost = await estimate_cost(db, due + unpaid, await default_model(db, settings))
    result.tokens, result.cost_usd = round(cost.tokens), cost.usd
    if request.start:
        for start in range(0, len(due), _PAGE):
            await enqueue(db, due[start : start + _PAGE], requested=False)
        for id in filter(by_panel.get, by_panel):
            await start_scan(db, snapshot.experiments[id])
        await log_change(db, actor, "backfill", request.agent, judgments=result.judgments)
    return result


async def _due(
    db: Connection, request: BackfillRequest, policy: JudgingPolicy, snapshot: Snapshot, room: int
) -> tuple[list[Wanted], list[str]]:
    """Newest first, until there are more than `room`; and the panels that they touch."""
    due: list[Wanted] = []
    panels: set[str] = set()
    async for page in _pages(db, request):
        sampled, by_user = [], []
        for run in page:
            experiment = snapshot.experiments.get(run["experiment"])
            why = why_unsampled(run_of(run), policy, experiment)
            if why is None:
                sampled.append(run)
            elif why is Unsampled.BY_USER:
                by_user.append(run)
                panels.add(run["experiment"])
        kept = await picked(db, [run["run_id"] for run in by_user])
        sampled += (run for run in by_user if run["run_id"] in kept)
        done = await settled(db, [run["run_id"] for run in sampled])
        due += (
            wanted(run, evaluator, snapshot)
            for run in sampled
            for evaluator in policy.evaluators
            if (run["run_id"], evaluator) not in done
        )
        if len(due) > room:
            break
    return due, sorted(panels)


async def _unpaid(
    db: Connection, id: str, policy: JudgingPolicy, snapshot: Snapshot
) -> list[Wanted]:
    """Stand-ins for the judgments that today's rate would add to a panel, which picks its own.

    All of its turns take part, whatever the range, or a user's would not be drawn uniformly.
    """
    experiment, turns, examples = snapshot.experiments[id], 0, []
    async for page in _pages(db, BackfillRequest(agent=experiment.agent), experiment.id):
        runs = taking_part(page, policy, experiment)
        turns, examples = turns + len(runs), examples or runs
    unpaid = round(policy.sample_rate * turns - await read_earned(db, experiment.id))
    typical = [wanted(run, name, snapshot) for run in examples for name in policy.evaluators]
    return list(islice(cycle(typical), max(unpaid, 0) * len(policy.evaluators)))


async def _pages(
    db: Connection, request: BackfillRequest, experiment: str | None = None
) -> AsyncIterator[list[Row]]:
    before = request.until and (request.until, "")
    while page := await past_runs(db, request.agent, request.since, before, _PAGE, experiment):
        before = page[-1]["time"], page[-1]["run_id"]
        yield page
