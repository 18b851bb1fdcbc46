"""The configuration: out to SDKs, and in from a file."""

from fastapi import APIRouter, Request, Response

from ...control.experiments.config import Applied, apply_config
from ...control.planning.spend import daily_costs
from ...schemas.config.file import ConfigFile
from ...schemas.config.served import ServingConfig
from ...schemas.fields import Environment
from ..access import WithCaller, WithServices

router = APIRouter(tags=["config"])


@router.get("/config", response_model=ServingConfig)
async def get_config(request: Request, environment: Environment = None) -> Response:
    """What a client needs to serve prompts in one environment, by default production.

    With `If-None-Match`, 304 while nothing changes. With `A-IM: moves-tags` as well, 226 and each
    experiment's `moves_tag` where nothing else has changed. With `Prefer: wait=4`, the answer waits
    for a change, for about that many seconds and at most 10.
    """
    return await request.app.state.polls.answer(request)


@router.post("/config")
async def post_config(config: ConfigFile, services: WithServices, caller: WithCaller) -> Applied:
    """Applies a configuration file, given as JSON. This is what `splitjudge apply` calls."""
    async with services.database.transaction() as db:
        applied = await apply_config(db, caller.name, config, services.settings.judge_model)
    if applied.changes:
        agents = {each.agent or "" for each in (*config.judging, *config.experiments)}
        # Apart, since a change holds up all others until it commits.
        async with services.database.transaction() as db:
            applied.costs = await daily_costs(db, services.settings, agents)
    return applied
