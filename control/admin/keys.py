"""Making, revoking and recognising API keys, and the sessions that they open in the console."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import psycopg
from pydantic import ValidationError

from ...events.masks import digest
from ...schemas.agents import Agents
from ...schemas.config.access import KeySpec, Role
from ...schemas.errors import Conflict, NotFound, Refusal, explain
from ...schemas.settings import Settings
from ...sinks.config.audit_log import log_change
from ...sinks.config.keys import add_key, live_keys, mark_revoked, mark_used
from ...sinks.config.sessions import add_session, find_session, remove_session, session_id
from ...sinks.database import Connection, Database, Row, Transient
from ...telemetry.clock import REAL_TIME, Clock
from .callers import COMMAND, PERSON, Caller
from .people import person_with, provider_digest

SESSION_LIFETIME = timedelta(days=7)
FIRST_ADMIN = Caller("admin", "admin")

_LOOKUP_SECONDS = 2
_OUTAGE_SECONDS = 5
_USE_NOTED_EVERY = timedelta(minutes=1)
# Only a reading notes which keys are in use.
_READ_EVERY_SECONDS = 10


async def create_key(
    db: Connection, actor: str, name: str, role: Role, agents: Sequence[str] | None = None
) -> str:
    """The key itself is returned this once, and never stored."""
    try:
        spec = KeySpec(name=name, role=role, agents=Agents.of(agents).listed)
    except ValidationError as error:
        raise Refusal(explain(error.errors())) from None
    if spec.name.startswith((PERSON, COMMAND)):
        raise Refusal(f"name: the audit log keeps {PERSON} for people, and {COMMAND} for commands")
    key = f"sj_{secrets.token_urlsafe(32)}"
    if not await add_key(db, spec, digest(key), actor):
        raise Conflict(f"a key named {name} exists or existed; choose another name")
    await log_change(db, actor, "create_key", name, role=role, agents=spec.agents)
    return key


async def revoke_key(db: Connection, actor: str, name: str) -> None:
    if not await mark_revoked(db, name):
        raise NotFound(f"there is no live key named {name}")
    await log_change(db, actor, "revoke_key", name)


async def start_session(db: Connection, key: str, caller: Caller) -> str:
    """Returns the cookie, from which the key cannot be found."""
    cookie = secrets.token_urlsafe(32)
    await add_session(db, session_id(cookie, digest(key)), caller.name, SESSION_LIFETIME)
    return cookie


async def end_session(db: Connection, actor: str, id: str) -> None:
    key_name = await remove_session(db, id)
    if key_name is None:
        raise NotFound("that session has already ended")
    await log_change(db, actor, "end_session", key_name)


class Keyring:
    """Asks Postgres each time, or under a read lease, so a revocation holds at once.

    It uses one connection at most.
    """

    def __init__(self, database: Database, settings: Settings, clock: Clock = REAL_TIME) -> None:
        self._database, self._clock = database.limited_to(1), clock
        first = settings.admin_key
        self._first = {digest(first.get_secret_value()): FIRST_ADMIN} if first else {}
        self._provider = provider_digest(settings)
        # By each key's digest.
        self._live = dict(self._first)
        self._presented: set[bytes] = set()
        self._away_until = 0.0
        # The keys whose use needs no noting for now; the read lease's version, and its time.
        self._noted: set[bytes] = set()
        self._read_under: tuple[str | None, float] = None, 0
        # All who ask during one reading share the next.
        self._one_reading = asyncio.Lock()
        self._next_reading: asyncio.Task[None] | None = None

    async def identify(self, key: str, *, outlasting_outages: bool = False) -> Caller | None:
        """An outage is raised, or else a key that was live just before it is taken to be so."""
        return await self.holder_of(digest(key), outlasting_outages=outlasting_outages)

    async def identify_under(self, version: str | None, key: str) -> Caller | None:
        """From memory, while the read lease has the version that it had at an earlier reading."""
        presented, now = digest(key), self._clock.monotonic()
        known, read_at = self._read_under
        is_current = version and version == known and now < read_at + _READ_EVERY_SECONDS
        if is_current and presented in self._noted:
            self._presented.add(presented)
            return self._live[presented]
        caller = await self.holder_of(presented, outlasting_outages=False)
        if presented not in self._first:
            self._read_under = version, now
        return caller

    async def holder_of(self, presented: bytes, *, outlasting_outages: bool) -> Caller | None:
        if presented in self._first:
            return FIRST_ADMIN
        if not (outlasting_outages and presented in self._live):
            self._presented.add(presented)
            await self.refresh()
        elif self._clock.monotonic() > self._away_until:
            self._presented.add(presented)
            try:
                await asyncio.wait_for(self.refresh(), _LOOKUP_SECONDS)
            except (*Transient, TimeoutError):
                self._away_until = self._clock.monotonic() + _OUTAGE_SECONDS
        return self._live.get(presented)

    def find(self, fits: Callable[[bytes], bool]) -> bytes | None:
        """The digest that fits, among the keys that were live at the last reading."""
        return next(filter(fits, self._live), None)

    async def identify_session(self, cookie: str) -> Caller | None:
        await self.refresh()
        keys = {session_id(cookie, key): key for key in (*self._live, self._provider)}
        async with self._database.transaction() as db:
            if not (session := await find_session(db, keys)):
                return None
            if (key := keys[session["id"]]) == self._provider:
                caller = await person_with(db, session["key_name"], session["groups"])
            else:
                caller = self._live.get(key)
                self._presented.add(key)
        return caller and replace(caller, session=session["id"])

    async def refresh(self) -> None:
        """Waits for a reading that begins after this call. It goes on if the caller gives up."""
        if self._next_reading is None:
            self._next_reading = asyncio.create_task(self._read())
            self._next_reading.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._next_reading)

    async def _read(self) -> None:
        async with self._one_reading:
            self._next_reading, presented, self._presented = None, self._presented, set()
            async with self._database.transaction(on_any_schema=True) as db:
                keys = await live_keys(db)
                used = [key for key in keys if key["digest"] in presented]
                if names := [key["name"] for key in used if _use_is_news(key)]:
                    # A key must still work where nothing can be written.
                    with suppress(psycopg.Error):
                        await mark_used(db, names)
            self._live = {key["digest"]: _holder(key) for key in keys} | self._first
            self._noted = {
                key["digest"] for key in keys if key["digest"] in presented or not _use_is_news(key)
            }
            self._away_until = 0.0


def _holder(key: Row) -> Caller:
    """Until `migrate` has run, a key has only a name and a role."""
    return Caller(key["name"], key["role"], agents=Agents.of(key.get("agents")))


def _use_is_news(key: Row) -> bool:
    last = key.get("last_used_at", key["now"])
    return last is None or key["now"] - last > _USE_NOTED_EVERY
