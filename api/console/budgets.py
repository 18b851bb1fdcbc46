"""Which agents have spent today's budget for judging."""

from ...policy.budget import Spend, over_budget
from ...policy.snapshot import Snapshot
from ...sinks.database import Connection
from ...sinks.judgments.spend import spend_today


async def spent_budgets(db: Connection, snapshot: Snapshot) -> dict[str, str]:
    """By agent, why its turns are not judged."""
    spend = await spend_today(db)
    return {
        agent: reason
        for agent, policy in snapshot.policies.items()
        if (reason := over_budget(policy, spend.get(agent, Spend())))
    }
