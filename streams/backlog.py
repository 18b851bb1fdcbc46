"""Work that can wait gives way to storing, while a worker is seconds behind."""

from collections.abc import Awaitable, Callable

from ..sinks.database import Database
from ..sinks.events.offsets import has_backlog
from ..telemetry.clock import REAL_TIME, Clock
from ..telemetry.progress import PATIENCE_SECONDS

# The most of its time that such work then takes.
_SHARE = 0.05


async def giving_way(
    database: Database, step: Callable[[], Awaitable[bool]], clock: Clock = REAL_TIME
) -> bool:
    """Takes the step, and beside a backlog rests for many times as long as that took."""
    began = clock.monotonic()
    more = await step()
    # A longer rest would be taken for a stall.
    rest = min((clock.monotonic() - began) * (1 / _SHARE - 1), PATIENCE_SECONDS / 2)
    async with database.transaction() as db:
        is_behind = await has_backlog(db)
    if is_behind:
        await clock.sleep(rest)
    return more
