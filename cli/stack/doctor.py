"""`doctor`: tries every connection that is set, and says what is wrong."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

import typer

from ...schemas.durations import MINUTE
from ...schemas.errors import Refusal
from ...schemas.limits import ANSWER_SECONDS
from ...schemas.results.judgments import Sample
from ...schemas.settings import ENV_PREFIX, Settings, load_settings
from ..remote import open_api, open_migrated, request

commands = typer.Typer()

_SAMPLE = Sample(input="What is 2 + 2?", output="4")


@commands.command()
def doctor() -> None:
    """Check Postgres, Kafka, the server, the judge and every task. Exits with 1 if one fails."""
    # The libraries would log what the lines below say better.
    logging.disable()
    try:
        if not asyncio.run(_check_all(load_settings())):
            raise typer.Exit(1)
    finally:
        logging.disable(logging.NOTSET)


async def _check_all(settings: Settings) -> bool:
    checks: list[tuple[str, str, Callable[[Settings], Awaitable[str]]]] = [
        ("postgres", "database_url", _postgres),
        ("kafka", "kafka_brokers", _kafka),
        ("server", "url", _server),
        ("judge", "judge_model", _judge),
        ("embeddings", "embedding_model", _embeddings),
    ]
    statuses: dict[str, str] = {}
    failed: list[str] = []

    def tell(name: str, status: str, detail: str) -> None:
        statuses[name] = status
        if status == "FAILED":
            failed.append(name)
        print(f"{name:<11} {status:<7} {detail}", flush=True)

    for name, setting, check in checks:
        status, detail = "-", f"{ENV_PREFIX}{setting.upper()} is not set"
        try:
            if getattr(settings, setting):
                status, detail = "ok", await check(settings)
        except ModuleNotFoundError as missing:
            status, detail = "FAILED", f"needs splitjudge[server]; {missing.name} is not installed"
        except Exception as error:
            status, detail = "FAILED", " ".join(str(error).split()) or type(error).__name__
        tell(name, status, detail)
    if statuses["postgres"] == "ok":
        from ...control.judging.rehearsal import rehearse

        for status, detail in await rehearse(settings):
            tell("evaluator", status, detail)
        for name, warning in await _warnings(settings):
            tell(name, "warning", warning)
    if statuses["postgres" if settings.database_url else "server"] == "ok":
        for stall in await _stalls(settings):
            tell(stall["role"], *_about(stall))
    return not failed


async def _stalls(settings: Settings) -> list[dict[str, Any]]:
    if not settings.database_url:
        async with open_api(settings) as api:
            answer = await api.get("/stalls")
        # An `ingest` key may not ask.
        return answer.json() if answer.is_success else []
    from ...sinks.processes import list_stalls

    async with open_migrated(settings) as database, database.transaction() as db:
        return await list_stalls(db)


def _about(stall: dict[str, Any]) -> tuple[str, str]:
    """Its status and its sentence."""
    cause, count = stall["cause"], stall["processes"]
    if stall["task"] == "exit":
        status, times = ("warning", "once") if count == 1 else ("FAILED", f"{count} times")
        return status, f"exited {times} in the last ten minutes, on {cause}; its log says more"
    name = stall["task"] + (f" ({stall['subject']})" if stall["subject"] else "")
    why = f"it keeps failing with {cause}" if cause else "it makes no progress"
    return "FAILED", f"{name} is stalled: {why}; the {stall['role']}'s log says more"


async def _warnings(settings: Settings) -> list[tuple[str, str]]:
    """What has gone wrong with the data, although every connection works."""
    from ...events.notices import LEFT_OUT
    from ...sinks.events.offsets import lag_seconds, list_offsets
    from ...sinks.notices import notices

    async with open_migrated(settings) as database, database.transaction() as db:
        found = [("traces", sentence) for sentence in await notices(db)]
        found += [("totals", sentence) for sentence in await notices(db, causes=LEFT_OUT)]
        for topic, seconds in (await lag_seconds(db)).items():
            if seconds > MINUTE:
                found.append(("workers", f"{topic} is stored only up to {seconds:,.0f} s ago"))
        if lost := sum(each["lost"] for each in await list_offsets(db, settings.consumer_group)):
            found.append(("workers", f"Kafka has deleted {lost:,} records before they were read"))
    return found


async def _postgres(settings: Settings) -> str:
    from ...sinks.config.prefix import require_prefix
    from ...sinks.database import value
    from ...sinks.judgments.history import count_pending
    from ...sinks.processes import judge_state

    async with open_migrated(settings) as database, database.transaction() as db:
        await require_prefix(db, settings.topic_prefix)
        if await value(db, "SHOW transaction_read_only") == "on":
            raise Refusal("this server is read-only, as a standby is: name the primary")
        if (encoding := await value(db, "SHOW server_encoding")) != "UTF8":
            raise Refusal(f"its encoding is {encoding}: restore a dump into a UTF-8 database")
        state, waiting = await judge_state(db), await count_pending(db)
    paused = "".join(f"; judging is paused: {reason}" for reason in state.pauses.values())
    return f"migrated; judges running: {state.processes}, judgments waiting: {waiting:,}{paused}"


async def _kafka(settings: Settings) -> str:
    from ...sinks.kafka.topics import require_topics

    return f"all topics exist, with {await require_topics(settings)} partitions"


async def _server(settings: Settings) -> str:
    async with open_api(settings.model_copy(update={"database_url": None})) as api:
        await request(api, "GET", "/config", timeout=ANSWER_SECONDS)
    return "it accepts the key"


async def _judge(settings: Settings) -> str:
    from ...judges.judge import Judge

    async with Judge(settings.model_copy(update={"judge_attempts": 1})) as judge:
        judgment = await judge.evaluate("rubric", _SAMPLE)
    if judgment.status != "scored":
        raise Refusal(f"{settings.judge_model} answers, but {judgment.reason}")
    call = judgment.calls[0]
    unknown = "" if call.cost_usd is not None else "; its cost is unknown"
    return f"{call.model} graded a sample in {call.latency_ms / 1000:.1f} s{unknown}"


async def _embeddings(settings: Settings) -> str:
    from ...judges.judge import Judge

    async with Judge(settings) as judge:
        return f"{(await judge.probe(settings.embedding_model)).model} embedded a word"
