"""Runs stored cases: the agent answers here, and a judge process scores the answers."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

import httpx

from ...events.encoder import encode
from ...events.masks import Masker
from ...judges.answers import Answer, TargetFailed, ask_endpoint, ask_prompt
from ...judges.judge import Judge, JudgeUnavailable
from ...policy.snapshot import Snapshot
from ...schemas.characters import clean_text
from ...schemas.config.served import PromptVersion
from ...schemas.errors import Conflict, NotFound
from ...schemas.events import TurnCompleted
from ...schemas.results.benchmarks import RunCases, StoredCase
from ...schemas.results.judgments import ModelCall, Sample
from ...schemas.runs import run_of
from ...schemas.settings import ENV_PREFIX, Settings
from ...sinks.config.configuration import read_snapshot
from ...sinks.config.prompts import list_templates, read_defaults
from ...sinks.database import Connection, Database
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.events.turns import store_turns
from ...sinks.judgments.benchmarks import is_waiting, list_cases, note_last_run
from ...sinks.judgments.processes import charge, judge_state
from ...sinks.judgments.queue import Wanted, enqueue
from ...sinks.totals.fold import Totals
from ...sinks.traces.prices import read_prices
from ...telemetry.clock import REAL_TIME
from .costs import why_no_trial

_AT_ONCE = 8
_JUDGE_WAIT_SECONDS = 45
_BENCHMARK_USER = "benchmark"

_Ask = Callable[[Sample], Awaitable[Answer]]


async def run_cases(database: Database, settings: Settings, which: RunCases) -> list[StoredCase]:
    """Returns the cases with their new results. One that is still `pending` is scored later."""
    async with database.transaction() as db:
        cases = await list_cases(db, which.agent, which.id)
        if not cases:
            raise NotFound(f"there is no case {which.id or f'for {which.agent}'}")
        agent = cases[0].agent
        snapshot, prices = await read_snapshot(db), await read_prices(db)
        policy = snapshot.policies.get(agent)
        url = policy and policy.target_url
        prompt = None if url else await _prompt_of(db, agent)
        if reason := await why_no_trial(db, policy):
            raise Conflict(reason)
    model = snapshot.judge_for(agent, None).model or settings.judge_model
    if prompt and not model:
        raise Conflict(
            f"nothing can answer for {agent}: give its judging entry a target_url,"
            f" or set {ENV_PREFIX}JUDGE_MODEL"
        )

    queue, run_ids = iter(cases), []

    async def ask_model(judge: Judge, prompt: PromptVersion, case: Sample) -> Answer:
        async with database.transaction() as db:
            if reason := await why_no_trial(db, policy):
                raise TargetFailed(f"it was not asked: {reason}")
        calls: list[ModelCall] = []
        try:
            return await ask_prompt(judge, prompt, case, model, calls)
        finally:
            async with database.transaction() as db:
                await charge(db, ((agent, call) for call in calls), of_trials=True)

    async def work(ask: _Ask) -> None:
        for case in queue:
            turn = await _answer(case, ask)
            turn.prompt_version = str(prompt.version) if prompt else None
            async with database.transaction() as db:
                await _store(db, case, turn, snapshot, settings)
            run_ids.append(turn.run_id)

    async with Judge(settings) as judge, httpx.AsyncClient() as client:
        judge.prices = prices
        if prompt:
            ask = partial(ask_model, judge, prompt)
        else:
            ask = partial(ask_endpoint, client, str(url))
        workers = [asyncio.create_task(work(ask)) for _ in range(_AT_ONCE)]
        try:
            await asyncio.gather(*workers)
        except JudgeUnavailable as error:
            raise Conflict(f"the model could not answer: {error}") from None
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)

    await _wait_for_judge(database, run_ids)
    async with database.transaction() as db:
        return await list_cases(db, which.agent, which.id)


async def _prompt_of(db: Connection, agent: str) -> PromptVersion:
    default = (await read_defaults(db)).get(agent)
    if default and default.prompt:
        return default.prompt
    for template in await list_templates(db, agent):
        if template.built_in:
            return template.latest()
    raise Conflict(f"nothing can answer for {agent}: give it a default prompt or a target_url")


async def _answer(case: StoredCase, ask: _Ask) -> TurnCompleted:
    turn = TurnCompleted.model_validate(
        {
            "run_id": str(uuid4()),
            # A run that holds a user's words is theirs, and goes when they are erased.
            "user_id": case.source_user_id or _BENCHMARK_USER,
            "agent": case.agent,
            "kind": "eval-benchmark",
            "time": datetime.now(UTC),
            "input": case.input_prompt,
            "reference": case.expected_output,
            "history": case.history,
            "variables": case.variables,
            "tags": {"benchmark": case.id},
        }
    )
    started = time.perf_counter()
    try:
        given = {"contexts": case.contexts, "history": case.history, "variables": case.variables}
        answer = await ask(Sample(case.input_prompt, **given))
    except TargetFailed as error:
        turn.status, turn.error = "error", clean_text(str(error))
    else:
        turn.output, turn.contexts = answer.text or "", answer.contexts
        if answer.tool_calls:
            turn.tool_calls = TurnCompleted.model_validate(
                {**turn.model_dump(), "tool_calls": answer.tool_calls}
            ).tool_calls
        if call := answer.call:
            turn.model, turn.cost_usd = call.model, call.cost_usd
            turn.input_tokens, turn.output_tokens = call.input_tokens, call.output_tokens
    turn.latency_ms = (time.perf_counter() - started) * 1000
    return turn


async def _store(
    db: Connection, case: StoredCase, turn: TurnCompleted, snapshot: Snapshot, settings: Settings
) -> None:
    await hold_off_erasure(db)
    if not await note_last_run(db, case.id, turn.run_id):
        return
    Masker(settings).event(turn)
    encode(turn)  # Trims it to the size of any other run.
    await store_turns(db, [run_of(turn)], Totals())
    if turn.status == "ok":
        pin = snapshot.judge_for(case.agent, None)
        await enqueue(db, [Wanted(turn.run_id, "rubric", pin.rubric, pin.model)], requested=True)


async def _wait_for_judge(database: Database, run_ids: list[str]) -> None:
    async def is_over() -> bool:
        async with database.transaction() as db:
            return not (await is_waiting(db, run_ids) and (await judge_state(db)).processes)

    await REAL_TIME.until(is_over, _JUDGE_WAIT_SECONDS)
