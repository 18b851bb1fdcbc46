"""How each declared metric is measured, which a launch pins."""

from ...schemas.config.plans import Measure
from ..database import Connection, rows


async def read_measures(db: Connection) -> dict[str, Measure]:
    query = """
        SELECT name, per_user, cap FROM metrics
        WHERE per_user IS NOT NULL OR cap IS NOT NULL ORDER BY name
    """
    return {each.pop("name"): Measure(**each) for each in await rows(db, query)}
