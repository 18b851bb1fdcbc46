"""What judging has spent each day."""

from collections import defaultdict
from collections.abc import Iterable

from ...policy.budget import Spend
from ...schemas.results.judgments import ModelCall
from ..database import Connection, as_json, rows


async def spend_today(db: Connection, of_benchmarks: bool = False) -> dict[str, Spend]:
    """By the agent whose runs were judged. The day is UTC's.

    Benchmarks have a budget apart, which calibrations share.
    """
    found = await rows(
        db,
        "SELECT agent, tokens, usd, charged_tokens, charged_usd FROM judge_spend"
        " WHERE day = current_date AND of_benchmarks = %s ORDER BY agent",
        [of_benchmarks],
    )
    return {each.pop("agent"): Spend(**each) for each in found}


async def charge(
    db: Connection, calls: Iterable[tuple[str, ModelCall]], of_benchmarks: bool = False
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
            ON CONFLICT (day, agent, of_benchmarks) DO UPDATE SET
                tokens = stored.tokens + excluded.tokens,
                usd = stored.usd + excluded.usd,
                charged_tokens = stored.charged_tokens + excluded.charged_tokens,
                charged_usd = stored.charged_usd + excluded.charged_usd
            """,
            [
                of_benchmarks,
                as_json([{"agent": agent, **vars(spend)} for agent, spend in by_agent.items()]),
            ],
        )
