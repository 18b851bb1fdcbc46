"""An agent's trends, and its alerts."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from ...control.monitors.metrics import OF_EVERY_TURN
from ...policy.environments import PRODUCTION
from ...schemas.config.monitors import TRAFFIC
from ...schemas.limits import MAX_PAGE
from ...schemas.results.alerts import Alert, Trend
from ...schemas.results.runs import Moment
from ...sinks.events.retention import NEVER
from ...sinks.monitors.alerts import list_alerts
from ...sinks.totals.trends import read_trends
from ..access import WithServices

router = APIRouter(tags=["monitors"])


@router.get("/runs/trend")
async def get_trend(
    services: WithServices,
    agent: str,
    metric: str,
    since: Moment | None = None,
    environment: str = PRODUCTION,
) -> Trend:
    """A metric's count and mean over time, by default for a week. `turns` has only counts.

    They are of one environment, or with `*` of all.
    """
    now, read = datetime.now(UTC), OF_EVERY_TURN if metric == TRAFFIC else metric
    since = max(since or now - timedelta(weeks=1), NEVER)
    async with services.database.transaction() as db:
        trends, step = await read_trends(db, agent, [read], since, now, environment)
    points = trends.get(read, [])
    if metric == TRAFFIC:
        points = [each.model_copy(update={"mean": None}) for each in points]
    return Trend(points=points, step_seconds=step)


@router.get("/alerts")
async def get_alerts(
    services: WithServices, agent: str | None = None, limit: Annotated[int, Query(ge=1)] = 100
) -> dict[str, list[Alert]]:
    """Those that fire and then those that were resolved, each newest first. At most 1,000."""
    async with services.database.transaction() as db:
        limit = min(limit, MAX_PAGE)
        found = await list_alerts(
            db, agent or None, among=services.agents, resolved_since=NEVER, limit=limit
        )
    return {"alerts": found}
