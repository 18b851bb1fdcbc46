"""How many users an experiment should get. Its test spends most of alpha up to that size."""

from datetime import timedelta

from ...schemas.config.experiments import ExperimentSpec
from ...sinks.database import Connection
from ...sinks.runs.past_users import count_arrivals

_USUAL_DURATION = timedelta(weeks=2)
# Less than a day's traffic does not tell its pace.
_SHORTEST_PAST = timedelta(days=1)


async def horizon_of(db: Connection, spec: ExperimentSpec) -> int | None:
    """None where there is no telling. The past does not say who is in an audience."""
    if spec.planned_users or spec.audience or spec.unit == "group":
        return spec.planned_users
    assert spec.agent
    duration = spec.max_duration or _USUAL_DURATION
    past = await count_arrivals(db, spec.agent, spec.environments, duration)
    if past is None or past.span < min(_SHORTEST_PAST, duration / 2) or not past.span:
        return None
    # Users come back, so only the newcomers of the second half tell how the count goes on.
    users = past.users + past.late_comers * (duration - past.span) / (past.span / 2)
    expected, arms = round(users * spec.share_compared), 1 if spec.shadow else len(spec.variants)
    return expected if expected >= spec.min_users * arms else None
