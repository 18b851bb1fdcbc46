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
    """Takes the step, and then rests for many times as long, or until there is no backlog."""

    async def is_caught_up() -> bool:
        async with database.transaction() as db:
            return not await has_backlog(db)

    began = clock.monotonic()
    more = await step()
    rest = (clock.monotonic() - began) * (1 / _SHARE - 1)
    # A longer rest would be taken for a stall.
    await clock.until(is_caught_up, min(rest, PATIENCE_SECONDS / 3))
    return more
