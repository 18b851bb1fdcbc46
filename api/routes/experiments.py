"""Starting, listing, widening and ending experiments."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import Field

from ...control.experiments import changes, consequences, rollouts
from ...control.experiments.launch import launch, launch_warnings
from ...control.experiments.neighbours import shared_agents
from ...control.experiments.restarts import restart
from ...control.verdicts.rounds import refresh, stored_results
from ...schemas.config.experiments import Experiment, ExperimentSpec
from ...schemas.config.rollouts import Exposure, Ramp
from ...schemas.config.strict import Name, Strict
from ...schemas.errors import Refusal
from ...schemas.fields import Id
from ...sinks.analysis.checkpoints import note_ending
from ...sinks.config.configuration import begin_change, list_experiments
from ...sinks.database import Connection
from ...sinks.kafka.backlog import let_workers_catch_up
from ..access import WithCaller, WithServices
from ..confirmations import Confirm

router = APIRouter(tags=["experiments"])

_SHOWN = {
    *("id", "agent", "agents", "status", "plan", "auto_rollback", "epochs", "shipped"),
    *("started_at", "ended_at", "audience", "exposures", "ramp", "ramp_held", "auto_ship"),
    *("environments", "counts_from", "hypothesis"),
}


class Act(Strict):
    action: Literal["disable_variant", "ship", "end", "resume"]
    variant: str | Id | None = None
    replace: bool = Field(
        default=False, description="Lets `ship` replace a default that changed after the launch."
    )


class Restart(Strict):
    action: Literal["restart"]
    id: Name


class GoLive(Strict):
    """Ends a shadow experiment, and starts the same one on users."""

    action: Literal["go_live"]
    id: Name | None = Field(default=None, description="By default, the shadow's with `-live`.")


class SetExposure(Strict):
    action: Literal["set_exposure"]
    exposure: Exposure


class SetRamp(Strict):
    action: Literal["set_ramp"]
    ramp: Ramp


class SetAutoShip(Strict):
    action: Literal["set_auto_ship"]
    auto_ship: bool


Action = Act | Restart | GoLive | SetExposure | SetRamp | SetAutoShip


@router.get("/experiments")
async def get_experiments(services: WithServices) -> dict[str, Any]:
    """Newest first. `beside` names the running experiments that share an agent with each."""
    async with services.database.transaction() as db:
        experiments = services.agents.own(await list_experiments(db))
    beside = shared_agents(experiments)
    return {"experiments": [shown(each) | {"beside": beside[each.id]} for each in experiments]}


@router.post("/experiments", status_code=201)
async def start(spec: ExperimentSpec, services: WithServices, caller: WithCaller) -> dict[str, Any]:
    """Starts an experiment, written as in the configuration file."""
    async with services.database.transaction() as db:
        return shown(await launch(db, caller.name, spec, services.settings.judge_model))


@router.post("/experiments/{id}")
async def act(
    id: str,
    body: Annotated[Action, Body(discriminator="action")],
    services: WithServices,
    caller: WithCaller,
    confirm: Confirm,
) -> dict[str, Any]:
    """Changes an experiment's rollout, or ends it. One that starts another answers with it."""
    database, settings = services.database, services.settings
    if isinstance(body, Act) and body.action in ("ship", "disable_variant") and not body.variant:
        raise Refusal(f"variant: is required for {body.action}")
    ends = body.action in ("ship", "end", "restart", "go_live")
    marks = await services.end_marks() if ends else None
    async with database.transaction() as db:
        await begin_change(db)
        before = await changes.get_experiment(db, id)
        changed, doubts = await _change(db, caller.name, id, body, settings.judge_model), []
        if body.action == "restart":
            doubts = consequences.of_variants(before, changed)
        elif isinstance(body, Act) and body.action == "ship":
            variant = changes.get_variant(before, body.variant or "")
            doubts = consequences.of_shipping(before, await stored_results(db, id), variant)
        confirm(doubts)
        if ends:
            await note_ending(db, id, marks)
    if ends:
        # What is served has changed already. This is so that the results are usually final too.
        await let_workers_catch_up(database, services.producer, settings)
        await refresh(database, id)
    answer = shown(changed)
    return answer | {"warnings": [*answer["warnings"], *doubts]}


async def _change(
    db: Connection, actor: str, id: str, body: Action, judge_model: str | None
) -> Experiment:
    match body:
        case Restart():
            return await restart(db, actor, id, body.id, judge_model)
        case GoLive():
            return await restart(db, actor, id, body.id or f"{id}-live", judge_model, live=True)
        case SetExposure():
            return await rollouts.set_exposure(db, actor, id, body.exposure)
        case SetRamp():
            return await rollouts.set_ramp(db, actor, id, body.ramp)
        case SetAutoShip():
            return await rollouts.set_auto_ship(db, actor, id, body.auto_ship)
        case Act(action="resume"):
            return await rollouts.resume(db, actor, id)
        case Act(action="ship", variant=str(label)):
            return await changes.ship(db, actor, id, label, replace=body.replace)
        case Act(action="disable_variant", variant=str(label)):
            return await changes.disable_variant(db, actor, id, label)
        case Act():
            return await changes.end(db, actor, id)


def shown(experiment: Experiment) -> dict[str, Any]:
    return experiment.model_dump(mode="json", include=_SHOWN) | {
        "exposure": experiment.exposure,
        "warnings": launch_warnings(experiment) if experiment.status == "running" else [],
        "variants": [
            {"id": f"{experiment.id}/{variant.label}", "experiment": experiment.id}
            | variant.model_dump(mode="json", exclude={"deleted"})
            for variant in experiment.variants
            if not variant.deleted
        ],
    }
