"""What the judge processes share: who is running, what is paused, and what was spent today."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from ...policy.budget import Spend
from ...schemas.results.judgments import ModelCall
from ...schemas.settings import Settings
from ..database import Connection, as_json, rows
from .leases import LEASE_SECONDS


@dataclass(frozen=True)
class JudgeState:
    # How many are running; the rest is what they report.
    processes: int
    model: str | None
    embedding_model: str | None
    # Why judging is paused, by model.
    pauses: dict[str, str]


async def judge_state(db: Connection) -> JudgeState:
    alive = await rows(
        db,
        "SELECT * FROM judge_processes WHERE seen_at > now() - make_interval(secs => %s)"
        " ORDER BY id",
        [LEASE_SECONDS],
    )
    return JudgeState(
        processes=len(alive),
        model=next(filter(None, (each["model"] for each in alive)), None),
        embedding_model=next(filter(None, (each["embedding_model"] for each in alive)), None),
        pauses={model: why for each in alive for model, why in each["pauses"].items()},
    )


async def note_process(
    db: Connection, id: UUID, settings: Settings, pauses: Mapping[str, str]
) -> None:
    await db.execute(
        "INSERT INTO judge_processes VALUES (%s, %s, %s, %s, now())"
        " ON CONFLICT (id) DO UPDATE SET pauses = excluded.pauses, seen_at = excluded.seen_at",
        [id, settings.judge_model, settings.embedding_model, as_json(pauses)],
    )


async def forget_process(db: Connection, id: UUID) -> None:
    """And any that were killed long ago."""
    await db.execute(
        "DELETE FROM judge_processes WHERE id = %s OR seen_at < now() - interval '1 hour'", [id]
    )


async def spend_today(db: Connection, of_trials: bool = False) -> dict[str, Spend]:
    """By the agent whose runs were judged. The day is UTC's. Trials have a budget apart."""
    found = await rows(
        db,
        "SELECT agent, tokens, usd, charged_tokens, charged_usd FROM judge_spend"
        " WHERE day = current_date AND of_trials = %s ORDER BY agent",
        [of_trials],
    )
    return {each.pop("agent"): Spend(**each) for each in found}


async def charge(
    db: Connection, calls: Iterable[tuple[str, ModelCall]], of_trials: bool = False
) -> None:
    """Each call, to its agent."""
    by_agent: defaultdict[str, Spend] = defaultdict(Spend)
    for agent, call in calls:
        by_agent[agent].add(call)
    if by_agent:
        await db.execute(
            """
            INSERT INTO judge_spend AS stored
            SELECT current_date, agent, tokens, usd, charged_tokens, charged_usd, %s
            FROM jsonb_populate_recordset(NULL::judge_spend, %s::jsonb) ORDER BY agent
            ON CONFLICT (day, agent, of_trials) DO UPDATE SET
                tokens = stored.tokens + excluded.tokens,
                usd = stored.usd + excluded.usd,
                charged_tokens = stored.charged_tokens + excluded.charged_tokens,
                charged_usd = stored.charged_usd + excluded.charged_usd
            """,
            [
                of_trials,
                as_json([{"agent": agent, **vars(spend)} for agent, spend in by_agent.items()]),
            ],
        )
