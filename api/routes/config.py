"""The configuration: out to SDKs, and in from a file."""

from fastapi import APIRouter, Request, Response

from ...control.experiments.config import Applied, apply_config
from ...control.planning.spend import daily_costs
from ...schemas.characters import clean_text
from ...schemas.config.file import ConfigFile
from ...schemas.config.served import ServingConfig
from ...schemas.fields import Environment
from ...sinks.events.assignments import moves_tags
from ..access import WithCaller, WithServices
from ..boundary.served import served_to
from ..polls import Download

router = APIRouter(tags=["config"])


@router.get("/config", response_model=ServingConfig)
async def get_config(
    request: Request, services: WithServices, environment: Environment = None
) -> Response:
    """What a client needs to serve prompts in one environment, by default production.

    With `If-None-Match`, 304 while nothing changes. With `A-IM: moves-tags` as well, 226 and each
    experiment's `moves_tag` where nothing else has changed.
    """
    version, asked = (
        await services.lease.version(),
        (services.agents, request.scope["query_string"]),
    )
    if not (download := services.downloads.get(version, asked)):
        config = await services.served(environment and clean_text(environment))
        config = served_to(services.agents, config)
        async with services.database.transaction() as db:
            tags = await moves_tags(db, [split.id for split in config.splits])
        # After a change, several polls come this far together.
        download = services.downloads.get(version, asked) or Download(config, tags)
        services.downloads.put(version, asked, download, config)
    return download.answer(request.headers)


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
