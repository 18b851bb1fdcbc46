"""People who sign in through the company's provider, and what their groups give them."""

import secrets
from collections.abc import Collection, Sequence
from datetime import timedelta

from ...events.masks import digest
from ...schemas.agents import Agents
from ...schemas.config.access import AccessEntry, Role
from ...schemas.errors import Forbidden
from ...schemas.settings import Settings
from ...sinks.config.access import read_access, write_access
from ...sinks.config.audit_log import log_change
from ...sinks.config.sessions import add_session, session_id
from ...sinks.database import Connection
from .callers import PERSON, ROLES, Caller

# The provider is asked for a person's groups only when they sign in.
PERSON_LIFETIME = timedelta(hours=12)


async def apply_access(db: Connection, actor: str, entries: Sequence[AccessEntry] | None) -> None:
    """The section is the whole list, so a group that leaves it loses what it had."""
    if entries is None:
        return
    stored = await read_access(db)
    await write_access(db, entries)
    for action, these, others in ("revoke", stored, entries), ("grant", entries, stored):
        for each in (each for each in these if each not in others):
            detail = each.model_dump(exclude={"group"})
            await log_change(db, actor, f"{action}_access", each.group, **detail)


async def person_with(db: Connection, name: str, groups: Collection[str]) -> Caller | None:
    """By today's `access`. None if it lists none of their groups."""
    granted: dict[Role, Agents] = {}
    for entry in await read_access(db):
        if entry.group in groups:
            agents = Agents.of(entry.agents)
            granted[entry.role] = granted.get(entry.role, agents) | agents
    return Caller(name, "read", granted=granted).acting_as(ROLES) if granted else None


async def admit_person(
    db: Connection, settings: Settings, name: str, subject: str, groups: list[str]
) -> str:
    """Starts their session, and returns its cookie."""
    if not (person := await person_with(db, PERSON + name, groups)):
        raise Forbidden(
            f"{name} is in no group that `access` lists; the claim"
            f" `{settings.oidc_groups_claim}` gave {', '.join(groups[:20]) or 'none'}"
        )
    cookie = secrets.token_urlsafe(32)
    id = session_id(cookie, provider_digest(settings))
    await add_session(db, id, person.name, PERSON_LIFETIME, groups)
    await log_change(db, person.name, "sign_in", subject)
    return cookie


def provider_digest(settings: Settings) -> bytes:
    """It stands where a key's does, so a change of provider ends its sessions."""
    return digest(f"{settings.oidc_issuer} {settings.oidc_client_id} {settings.oidc_groups_claim}")
