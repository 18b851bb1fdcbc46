"""Prompts with their versions, the cohorts that serve them, and starting an experiment."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from ....control.experiments.prompts import get_template
from ....control.judging.evaluators import own_evaluators
from ....policy.environments import PRODUCTION
from ....policy.templates import variables_in
from ....schemas.config.prompts import Template
from ....schemas.errors import NotFound
from ....schemas.metrics import LIVE_METRICS
from ....sinks.config.configuration import list_experiments, read_own_metrics, read_snapshot
from ....sinks.config.prompts import defaults_in, list_templates, read_all_defaults
from ....sinks.totals.overview import list_agents
from ...access import WithServices
from ..page import page
from ..phrases import spelt

router = APIRouter()


@router.get("/prompts")
async def show_prompts(request: Request, services: WithServices) -> Response:
    async with services.database.transaction() as db:
        templates, running = await list_templates(db), await list_experiments(db, running=True)
        agents, defaults = await list_agents(db), await read_all_defaults(db)
    own = services.agents.own
    return page(
        request,
        "prompts",
        templates=own(templates),
        running=own(running),
        agents=own(agents),
        own_defaults=[
            (environment, agent, default)
            for environment, each in defaults.items()
            for agent, default in each.items()
            if environment and agent in services.agents
        ],
        production=defaults_in(defaults, PRODUCTION),
    )


@router.get("/prompt")
async def show_prompt(
    request: Request, services: WithServices, agent: str, name: str, version: int | None = None
) -> Response:
    async with services.database.transaction() as db:
        # Experiments and runs go on naming a prompt that was deleted.
        deleted = await list_templates(db, agent, name, deleted=True)
        template = deleted[0] if deleted else await get_template(db, agent, name)
    earlier = [each for each in template.versions if version is None or each.version <= version]
    if not earlier:
        raise NotFound(f"{name} has no version {version}")
    previous = earlier[1] if len(earlier) > 1 else None
    variables = variables_in(spelt(earlier[0]))
    return page(
        request,
        "prompt",
        template=template,
        chosen=earlier[0],
        previous=previous,
        deleted=bool(deleted),
        variables=variables,
    )


@router.get("/new-experiment")
async def show_launch(
    request: Request,
    services: WithServices,
    agent: str = "",
    also: Annotated[list[str] | None, Query()] = None,
) -> Response:
    """`agent` is measured. Those in `also` get their prompts from the same draw."""
    async with services.database.transaction() as db:
        snapshot, templates = await read_snapshot(db), services.agents.own(await list_templates(db))
        agents = services.agents.own(await list_agents(db))
        own = [*await read_own_metrics(db), *await own_evaluators(db)]
    if agent not in (each["agent"] for each in agents):
        agent = agent.strip()
    policy = snapshot.policies.get(agent)
    evaluators = policy.evaluators if policy else []
    criteria = snapshot.criteria_of(agent)
    running = services.agents.own(e for e in snapshot.experiments.values() if e.status == "running")
    cohort = list(dict.fromkeys([agent, *(also or [])]))
    # Built-in agents that were never used are offered only beside another built-in one.
    is_built_in = any(each.built_in for each in templates if each.agent in cohort)
    return page(
        request,
        "launch",
        agent=agent,
        cohort=cohort,
        agents=[each["agent"] for each in agents if each["in_use"] or is_built_in],
        beside=[each for each in running if set(cohort) & set(each.agents)],
        templates=templates,
        metrics=sorted({*LIVE_METRICS, *criteria, *own, *evaluators}),
        primary=next(iter(evaluators), "rating"),
        suggested=[{}, {}]
        if any(agent in each.prompts_set for each in running)
        else _suggested(agent, templates),
        policy=policy,
    )


def _suggested(agent: str, templates: list[Template]) -> list[dict[str, str]]:
    """The prompts of a control and a challenger: the default, against the one saved last."""
    own = [each for each in templates if each.agent == agent]
    unserved = [each for each in own if each.default_version != each.version and not each.built_in]
    unserved.sort(key=lambda each: each.versions[0].created_at)
    named = [{agent: each.name} for each in unserved]
    if len(named) > 1 and not any(each.default_version for each in own):
        return named[-2:]
    return [{}, *(named[-1:] or [{}])]
