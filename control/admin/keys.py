"""Making, revoking and recognising API keys, and the sessions that they open in the console."""

import asyncio
import hmac
import secrets
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from ...events.masks import digest
from ...schemas.errors import Conflict, NotFound
from ...schemas.settings import Settings
from ...sinks.config.audit_log import log_change
from ...sinks.config.keys import add_key, live_keys, mark_revoked
from ...sinks.config.sessions import add_session, find_session, remove_session
from ...sinks.database import Connection, Database, Transient
from ...telemetry.clock import REAL_TIME, Clock

Role = Literal["ingest", "read", "admin"]

SESSION_LIFETIME = timedelta(days=7)

_LOOKUP_SECONDS = 2
_OUTAGE_SECONDS = 5


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    # The id of their session, if they are signed in to the console.
    session: str | None = None


_FIRST_ADMIN = Caller("admin", "admin")


async def create_key(db: Connection, actor: str, name: str, role: Role) -> str:
    """The key itself is returned this once, and never stored."""
    key = f"sj_{secrets.token_urlsafe(32)}"
    if not await add_key(db, name, digest(key), role):
        raise Conflict(f"a key named {name} exists or existed; choose another name")
    await log_change(db, actor, "create_key", name, role=role)
    return key


async def revoke_key(db: Connection, actor: str, name: str) -> None:
    if not await mark_revoked(db, name):
        raise NotFound(f"there is no live key named {name}")
    await log_change(db, actor, "revoke_key", name)


async def start_session(db: Connection, key: str, caller: Caller) -> str:
    """Returns the cookie, from which the key cannot be found."""
    cookie = secrets.token_urlsafe(32)
    await add_session(db, _session_id(cookie, digest(key)), caller.name, SESSION_LIFETIME)
    return cookie


async def end_session(db: Connection, actor: str, id: str) -> None:
    key_name = await remove_session(db, id)
    if key_name is None:
        raise NotFound("that session has already ended")
    await log_change(db, actor, "end_session", key_name)


def _session_id(cookie: str, key_digest: bytes) -> str:
    return hmac.new(key_digest, cookie.encode(), "sha256").hexdigest()


class Keyring:
    """Asks Postgres each time, so a revocation holds at once. It uses one connection at most."""

    def __init__(self, database: Database, settings: Settings, clock: Clock = REAL_TIME) -> None:
        self._database, self._clock = database.limited_to(1), clock
        self._first = digest(key.get_secret_value()) if (key := settings.admin_key) else None
        self._stored: dict[bytes, Caller] = {}
        self._away_until = 0.0
        # All who ask during one reading share the next.
        self._one_reading = asyncio.Lock()
        self._next_reading: asyncio.Task[None] | None = None

    async def identify(self, key: str, *, outlasting_outages: bool = False) -> Caller | None:
        """An outage is raised, or else a key that was live just before it is taken to be so."""
        presented = digest(key)
        if presented == self._first:
            return _FIRST_ADMIN
        if not (outlasting_outages and presented in self._stored):
            await self.refresh()
        elif self._clock.monotonic() > self._away_until:
            try:
                await asyncio.wait_for(self.refresh(), _LOOKUP_SECONDS)
            except (*Transient, TimeoutError):
                self._away_until = self._clock.monotonic() + _OUTAGE_SECONDS
        return self._stored.get(presented)

    async def identify_session(self, cookie: str) -> Caller | None:
        await self.refresh()
        live = self._stored | ({self._first: _FIRST_ADMIN} if self._first else {})
        callers = {_session_id(cookie, key): caller for key, caller in live.items()}
        async with self._database.transaction() as db:
            id = await find_session(db, callers)
        return replace(callers[id], session=id) if id else None

    async def refresh(self) -> None:
        """Waits for a reading that begins after this call. It goes on if the caller gives up."""
        if self._next_reading is None:
            self._next_reading = asyncio.create_task(self._read())
            self._next_reading.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._next_reading)

    async def _read(self) -> None:
        async with self._one_reading:
            self._next_reading = None
            async with self._database.transaction(on_any_schema=True) as db:
                keys = await live_keys(db)
            self._stored = {each["digest"]: Caller(each["name"], each["role"]) for each in keys}
            self._away_until = 0.0
