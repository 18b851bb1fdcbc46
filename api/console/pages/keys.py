"""The keys within an admin's agents."""

from fastapi import APIRouter, Request, Response

from ....sinks.config.keys import list_keys
from ...access import WithServices
from ..page import page

router = APIRouter()


@router.get("/keys")
async def show_keys(request: Request, services: WithServices) -> Response:
    async with services.database.transaction() as db:
        keys = services.agents.own(await list_keys(db))
    return page(request, "keys", keys=sorted(keys, key=lambda key: bool(key["revoked_at"])))
