"""API keys. Only admins may come here, each for the keys within their own agents."""

from fastapi import APIRouter

from ...control.admin.keys import FIRST_ADMIN, create_key, revoke_key
from ...schemas.config.access import KeySpec
from ...schemas.errors import Conflict
from ...sinks.config.keys import list_keys
from ...sinks.database import Row
from ..access import WithCaller, WithServices

router = APIRouter(tags=["keys"])


@router.get("/keys")
async def get_keys(services: WithServices) -> dict[str, list[Row]]:
    """Each key's name, role, agents and last use. The keys themselves are not stored."""
    async with services.database.transaction() as db:
        return {"keys": services.agents.own(await list_keys(db))}


@router.post("/keys", status_code=201)
async def post_key(spec: KeySpec, services: WithServices, caller: WithCaller) -> dict[str, str]:
    """Makes a key, no wider than the caller's own, and answers with it this once."""
    if spec.name == FIRST_ADMIN.name:
        raise Conflict(f"name: {spec.name} is the first admin key's; choose another")
    async with services.database.transaction() as db:
        return {"key": await create_key(db, caller.name, spec.name, spec.role, spec.agents)}


@router.delete("/keys")
async def delete_key(name: str, services: WithServices, caller: WithCaller) -> dict[str, str]:
    """Refuses the key `name` from now on, with its sessions and its feedback tokens."""
    async with services.database.transaction() as db:
        await revoke_key(db, caller.name, name)
    return {"revoked": name}
