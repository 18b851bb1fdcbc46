"""Prompt templates, and the variants that serve them."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import Field, StringConstraints

from ...control.experiments import changes, consequences, prompts
from ...schemas.config.experiments import VariantSpec, Weight
from ...schemas.config.prompts import PromptSpec, Template
from ...schemas.config.strict import Name, Strict
from ...schemas.errors import Refusal
from ...schemas.fields import Id
from ...sinks.config.configuration import list_experiments
from ...sinks.config.prompts import list_templates
from ...sinks.database import Connection
from ..access import Services, WithCaller, WithServices
from ..confirmations import Confirm
from .experiments import shown

router = APIRouter(tags=["prompts"])

_DELETED = "The prompt leaves the list. Experiments and runs that name it keep its text."

VariantId = Annotated[
    str, StringConstraints(pattern="^[^/]+/[^/]+$"), Field(description="<experiment>/<label>")
]


class CreateTemplate(PromptSpec):
    action: Literal["create_template"]


class EditTemplate(PromptSpec):
    base_version: int | None = Field(
        default=None, description="The version that was edited. If there is a later one, 409."
    )


class SetDefault(Strict):
    """A version of null unsets the default, if it is this template."""

    action: Literal["set_default"]
    agent: Id
    name: Id
    version: int | None
    environment: Id | None = Field(
        default=None, description="By default, every environment that has no default of its own."
    )


class Promote(Strict):
    """Gives production the prompt and params that an environment has of its own."""

    action: Literal["promote_default"]
    agent: Id
    environment: Id
    prompt: str | None = Field(
        default=None, description="As `draft v3`. If the environment has another by now, 409."
    )


class CreateVariant(VariantSpec):
    """A cohort variant is one whose `prompts` name several agents."""

    action: Literal["create_variant", "create_cohort_variant"]
    experiment: Name


class DeleteVariant(Strict):
    action: Literal["delete_cohort_variant"]
    variant_id: VariantId


class UpdateWeight(Strict):
    action: Literal["update_variant_weight"]
    variant_id: VariantId
    weight: Weight


class UpdateWeights(Strict):
    action: Literal["batch_update_weights"]
    weights: Annotated[dict[VariantId, Weight], Field(min_length=1, max_length=1000)]
    base_epoch: int | None = Field(
        default=None, description="The epoch that was edited. If it had other weights, 409."
    )


Action = (
    CreateTemplate
    | SetDefault
    | Promote
    | CreateVariant
    | DeleteVariant
    | UpdateWeight
    | UpdateWeights
)


@router.get("/prompts")
async def get_prompts(services: WithServices, agent: str | None = None) -> dict[str, Any]:
    """Templates with their history, and the variants of running experiments."""
    async with services.database.transaction() as db:
        own = services.agents.own(await list_experiments(db, running=True))
        running = [each for each in own if agent in (None, *each.agents)]
        return {
            "templates": services.agents.own(await list_templates(db, agent)),
            "variants": [variant for each in running for variant in shown(each)["variants"]],
        }


@router.post("/prompts")
async def post_prompts(
    body: Annotated[Action, Body(discriminator="action")],
    services: WithServices,
    caller: WithCaller,
    confirm: Confirm,
) -> dict[str, Any]:
    """Answers with the template, or with the variants of the experiments that changed."""
    first_is_meant = isinstance(body, CreateTemplate) or (
        isinstance(body, SetDefault) and bool(body.environment)
    )
    async with _change(services, confirm, first_is_meant=first_is_meant) as db:
        match body:
            case CreateTemplate():
                return (await prompts.create_template(db, caller.name, body)).model_dump()
            case SetDefault(agent=agent, name=name, version=version, environment=where):
                template = await prompts.set_default(db, caller.name, agent, name, version, where)
                return template.model_dump()
            case Promote(agent=agent, environment=where, prompt=seen):
                promoted = await prompts.promote(db, caller.name, agent, where, seen)
                return promoted.model_dump(include={"prompt", "params"})
            case CreateVariant():
                changed = await changes.reweigh(db, caller.name, body.experiment, {}, [body])
                return {key: shown(changed)[key] for key in ("variants", "warnings")}
            case DeleteVariant():
                return await _delete_variant(db, caller.name, body.variant_id)
            case UpdateWeight():
                return await _set_weights(db, caller.name, {body.variant_id: body.weight})
            case UpdateWeights():
                return await _set_weights(db, caller.name, body.weights, body.base_epoch)


@router.put("/prompts")
async def put_prompt(
    spec: EditTemplate, services: WithServices, caller: WithCaller, confirm: Confirm
) -> Template:
    """Makes a new version. A running experiment keeps the versions that it compares."""
    async with _change(services, confirm) as db:
        return await prompts.edit_template(db, caller.name, spec, spec.base_version)


@router.delete("/prompts")
async def delete_prompt(
    services: WithServices,
    caller: WithCaller,
    confirm: Confirm,
    agent: str | None = None,
    name: str | None = None,
    variant_id: VariantId | None = None,
) -> dict[str, Any]:
    """Deletes the template `agent` and `name`, or the variant `variant_id`. Runs are kept."""
    also = [] if variant_id else [_DELETED]
    async with _change(services, confirm, *also) as db:
        if variant_id:
            return await _delete_variant(db, caller.name, variant_id)
        if not (agent and name):
            raise Refusal("agent and name, or variant_id, are required")
        await prompts.delete_template(db, caller.name, agent, name)
        return {"templates": await list_templates(db, agent)}


@asynccontextmanager
async def _change(
    services: Services, confirm: Confirm, *also: str, first_is_meant: bool = False
) -> AsyncIterator[Connection]:
    async with services.database.transaction() as db:
        before = await consequences.read_served(db, services.agents)
        yield db
        after = await consequences.read_served(db, services.agents)
        confirm([*consequences.of_change(before, after, first_is_meant), *also])


async def _delete_variant(db: Connection, actor: str, variant_id: str) -> dict[str, Any]:
    id, label = variant_id.split("/")
    changed = await changes.disable_variant(db, actor, id, label, delete=True)
    return {"variants": shown(changed)["variants"]}


async def _set_weights(
    db: Connection, actor: str, weights: dict[str, float], base_epoch: int | None = None
) -> dict[str, Any]:
    by_experiment: dict[str, dict[str, float]] = defaultdict(dict)
    for variant_id, weight in weights.items():
        id, label = variant_id.split("/")
        by_experiment[id][label] = weight
    changed = [
        await changes.reweigh(db, actor, *each, base_epoch=base_epoch)
        for each in by_experiment.items()
    ]
    return {"variants": [variant for each in changed for variant in shown(each)["variants"]]}
