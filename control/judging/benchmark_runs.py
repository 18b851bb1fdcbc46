"""Runs stored cases: the agent answers here, and a judge process scores the answers."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

import httpx

from ...events.encoder import encode
from ...events.masks import Masker
from ...judges.answers import FILLED_IN, Answer, TargetFailed, ask_endpoint, ask_prompt
from ...judges.judge import Judge, JudgeUnavailable
from ...policy.snapshot import Snapshot
from ...policy.templates import missing_variables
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
from ...sinks.database import Connection, Database, Row
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.events.turns import store_turns
from ...sinks.judgments import leases
from ...sinks.judgments.benchmarks import is_waiting, lease_cases, list_cases, note_last_run
from ...sinks.judgments.queue import Wanted, enqueue
from ...sinks.judgments.spend import charge
from ...sinks.processes import judge_state
from ...sinks.totals.fold import Totals
from ...sinks.traces.prices import read_prices
from ...telemetry.clock import REAL_TIME
from .costs import over_benchmark_budget

_AT_ONCE = 8
_JUDGE_WAIT_SECONDS = 45
_BENCHMARK_USER = "benchmark"

_Ask = Callable[[Sample], Awaitable[Answer]]


@dataclass(frozen=True)
class Benchmark:
    """Cases that are leased to one run, and the prompt or else the endpoint that answers them."""

    cases: list[StoredCase]
    leased: list[Row]
    snapshot: Snapshot
    prompt: PromptVersion | None
    model: str | None

    @property
    def agent(self) -> str:
        return self.cases[0].agent


async def begin_benchmark(db: Connection, settings: Settings, which: RunCases) -> Benchmark:
    cases = await list_cases(db, which.agent, which.id)
    if not cases:
        raise NotFound(f"there is no case {which.id or f'for {which.agent}'}")
    agent, snapshot = cases[0].agent, await read_snapshot(db)
    policy = snapshot.policies.get(agent)
    url = policy and policy.target_url
    prompt = None if url else await _prompt_of(db, agent)
    if not (url or prompt):
        raise Conflict(f"nothing can answer for {agent}: give it a default prompt or a target_url")
    if reason := await over_benchmark_budget(db, policy):
        raise Conflict(reason)
    model = snapshot.judge_for(agent, None).model or settings.judge_model
    if prompt and not model:
        raise Conflict(
            f"nothing can answer for {agent}: give its judging entry a target_url,"
            f" or set {ENV_PREFIX}JUDGE_MODEL"
        )
    leased = await lease_cases(db, [each.id for each in cases])
    if busy := len(cases) - len(leased):
        raise Conflict(f"a run is under way, with {busy:,} of these cases still to answer")
    return Benchmark(cases, leased, snapshot, prompt, model)


async def run_benchmark(
    database: Database, settings: Settings, benchmark: Benchmark, wait: bool
) -> None:
    """Where nobody waits to be told that the model is unavailable, that is each case's result."""
    agent, prompt, snapshot = benchmark.agent, benchmark.prompt, benchmark.snapshot
    policy, queue, run_ids = snapshot.policies.get(agent), iter(benchmark.cases), []
    outage: str | None = None

    async def ask_model(judge: Judge, prompt: PromptVersion, case: Sample) -> Answer:
        nonlocal outage
        async with database.transaction() as db:
            if reason := outage or await over_benchmark_budget(db, policy):
                raise TargetFailed(f"it was not asked: {reason}")
        calls: list[ModelCall] = []
        try:
            return await ask_prompt(judge, prompt, case, benchmark.model, calls)
        except JudgeUnavailable as error:
            outage = f"the model could not answer: {error}"
            raise (Conflict if wait else TargetFailed)(outage) from None
        finally:
            async with database.transaction() as db:
                await charge(db, ((agent, call) for call in calls), of_benchmarks=True)

    async def work(ask: _Ask) -> None:
        for case in queue:
            turn = await _answer(case, ask)
            turn.prompt_version = str(prompt.version) if prompt else None
            async with database.transaction() as db:
                await _store(db, case, turn, snapshot, settings)
            run_ids.append(turn.run_id)

    async with Judge(settings) as judge, httpx.AsyncClient() as client:
        async with database.transaction() as db:
            judge.prices = await read_prices(db)
        if prompt:
            ask = partial(ask_model, judge, prompt)
        else:
            ask = partial(ask_endpoint, client, str(policy and policy.target_url))
        workers = [asyncio.create_task(work(ask)) for _ in range(_AT_ONCE)]
        answered = asyncio.gather(*workers)
        try:
            while not (await asyncio.wait([answered], timeout=leases.HEARTBEAT_SECONDS))[0]:
                async with database.transaction() as db:
                    await leases.renew(db, "benchmark_cases", benchmark.leased)
            await answered
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
            async with database.transaction() as db:
                await leases.hand_back(db, "benchmark_cases", benchmark.leased)
    if wait:
        await _wait_for_judge(database, run_ids)


async def variables_needed(db: Connection, agent: str) -> list[str]:
    """Those of the agent's prompt that a case's question and documents do not fill."""
    prompt = await _prompt_of(db, agent)
    return missing_variables(prompt, dict.fromkeys(FILLED_IN, "")) if prompt else []


async def _prompt_of(db: Connection, agent: str) -> PromptVersion | None:
    """The one that answers its cases, unless it has an endpoint."""
    default = (await read_defaults(db)).get(agent)
    if default and default.prompt:
        return default.prompt
    return next((each.latest() for each in await list_templates(db, agent) if each.built_in), None)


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
