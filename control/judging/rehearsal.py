"""For `doctor`: has each configured evaluator judge one small turn, as the judge role would."""

import asyncio
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...judges.evaluators.base import no_model
from ...judges.judge import Judge, JudgeUnavailable
from ...policy.history import with_conversation
from ...policy.questions import question_of
from ...policy.snapshot import Snapshot
from ...schemas.config.evaluators import LATEST_RUBRIC, EvaluatorPin
from ...schemas.config.rubrics import Rubric
from ...schemas.metrics import needs_model
from ...schemas.results.judgments import Sample
from ...schemas.settings import Settings
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import open_database
from ...sinks.judgments.checks import read_check_pins

_TURN = Sample(
    history=[
        {"role": "user", "content": "Has order 17 shipped?"},
        {"role": "assistant", "content": "Yes, it has."},
    ],
    input="When will it arrive?",
    tool_calls=[{"name": "track", "arguments": {"order": 17}, "result": {"arrives": "Friday"}}],
    contexts=["Order 17 left the warehouse on Monday, and arrives on Friday."],
    reference="Order 17 arrives on Friday.",
    output="Order 17 left the warehouse on Monday. It arrives on Friday.",
)


class Finding(NamedTuple):
    status: Literal["ok", "-", "FAILED"]
    detail: str


class _Request(NamedTuple):
    evaluator: str
    model: str | None
    rubric: Rubric | None
    pin: EvaluatorPin | None


async def rehearse(settings: Settings) -> list[Finding]:
    """Agents whose requests are the same share one try."""
    async with open_database(settings) as database, database.transaction() as db:
        snapshot, checks = await read_snapshot(db), await read_check_pins(db)
    requests: dict[str, tuple[_Request, dict[str, None]]] = {}
    for agent, request in _configured(snapshot, checks, settings):
        requests.setdefault(repr(request), (request, {}))[1][agent] = None
    places = asyncio.Semaphore(settings.judge_concurrency)

    async def find(judge: Judge, request: _Request, agents: dict[str, None]) -> Finding:
        async with places:
            status, detail = await _try(judge, settings, request)
        return Finding(status, f"{request.evaluator} for {', '.join(agents)}: {detail}")

    async with Judge(settings) as judge:
        return await asyncio.gather(*(find(judge, *each) for each in requests.values()))


def _configured(
    snapshot: Snapshot, checks: dict[str, EvaluatorPin], settings: Settings
) -> Iterator[tuple[str, _Request]]:
    """Today's evaluators, and the same as each running experiment has pinned them."""
    latest = checks | {"rubric": LATEST_RUBRIC}
    running = [each for each in snapshot.experiments.values() if each.status == "running"]
    for agent, policy in sorted(snapshot.policies.items()):
        for experiment in (None, *(each for each in running if agent in each.agents)):
            judge = snapshot.judge_for(agent, experiment and experiment.id)
            for name in policy.evaluators:
                model = (judge.model or settings.judge_model) if needs_model(name) else None
                asked = question_of(snapshot, agent, experiment and experiment.id, name)
                yield agent, _Request(name, model, asked.rubric, asked.pin or latest.get(name))


async def _try(judge: Judge, settings: Settings, request: _Request) -> Finding:
    name, model, rubric, pin = request
    if needs_model(name) and (reason := no_model(settings, model)):
        return Finding("-", reason)
    try:
        judgment = await judge.evaluate(
            name, with_conversation(_TURN), rubric=rubric, model=model, pin=pin
        )
    except JudgeUnavailable as error:
        return Finding("FAILED", error.reason)
    by = f"{model}: " if model else ""
    if judgment.status in ("failed", "skipped"):
        return Finding("FAILED", by + judgment.reason)
    return Finding("ok", f"{model or 'it'} judged a sample")
