"""The configuration: out to SDKs, and in from a file."""

from hashlib import sha256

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

router = APIRouter(tags=["config"])


@router.get("/config", response_model=ServingConfig)
async def get_config(
    request: Request, services: WithServices, environment: Environment = None
) -> Response:
    """What a client needs to serve prompts in one environment, by default production.

    With `If-None-Match`, 304 while nothing changes.
    """
    async with services.database.transaction() as db:
        config = await services.serving.for_client(
            db, environment and clean_text(environment), agents=services.agents
        )
        tags = await moves_tags(db, [split.id for split in config.splits])
    for split in config.splits:
        split.moves_tag = tags.get(split.id, "")
    body = served_to(services.agents, config).model_dump_json().encode()
    headers = {"ETag": f'"{sha256(body).hexdigest()[:32]}"', "Cache-Control": "no-cache"}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")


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
