"""A lease on the keys, the configuration and the moves: no change commits until it has run out.

Triggers make every writer wait for it. So a server may answer from memory while it lasts, and
unlike a notification, it needs no session.
"""

import asyncio

from ...telemetry.clock import REAL_TIME, Clock
from ..database import Database, OtherSchema, Unwritable

# The longest that a change waits. A busy server renews the lease this often.
LEASE_SECONDS = 0.05
_RETRY_SECONDS = 1

_RENEW = """
    INSERT INTO read_lease (expires_at) VALUES (clock_timestamp() + %(seconds)s * interval '1 s')
    ON CONFLICT (id) DO UPDATE SET expires_at = clock_timestamp() + %(seconds)s * interval '1 s'
    RETURNING version
"""


class ReadLease:
    def __init__(self, database: Database, clock: Clock = REAL_TIME) -> None:
        self._database, self._clock = database, clock
        self._version: str | None = None
        self._expires_at = 0.0
        self._renewal: asyncio.Task[None] | None = None

    async def version(self) -> str | None:
        """What was read under the same version still holds. None where no lease can be had."""
        asked_at = self._clock.monotonic()
        while asked_at >= self._expires_at:
            if self._renewal is None or self._renewal.done():
                self._renewal = asyncio.create_task(self._renew())
                self._renewal.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._renewal)
        return self._version

    async def _renew(self) -> None:
        began = self._clock.monotonic()
        try:
            [renewed] = await self._database.at_once(_RENEW, {"seconds": LEASE_SECONDS})
            self._version, self._expires_at = renewed["version"], began + LEASE_SECONDS
        except (*Unwritable, OtherSchema):
            # Prompts must still be served where nothing can be written.
            self._version, self._expires_at = None, began + _RETRY_SECONDS
