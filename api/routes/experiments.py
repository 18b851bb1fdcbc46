"""Starting, listing, widening and ending experiments."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import Field

from ...control.experiments import changes, consequences, rollouts
from ...control.experiments.launch import launch, launch_warnings
from ...control.experiments.neighbours import shared_agents
from ...control.experiments.restarts import restart
from ...control.verdicts.rounds import refresh, stored_results
from ...schemas.config.experiments import Experiment, ExperimentSpec
from ...schemas.config.prompts import named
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
async def start(
    spec: ExperimentSpec, services: WithServices, caller: WithCaller, confirm: Confirm
) -> dict[str, Any]:
    """Starts an experiment, written as in the configuration file."""
    async with services.database.transaction() as db:
        started = await launch(db, caller.name, spec, services.settings.judge_model)
        confirm([*_of_launch(started), *_new_warnings(started)])
    return shown(started)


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
        changed = await _change(db, caller.name, id, body, settings.judge_model)
        doubts = await _doubts(db, body, before, changed)
        if body.action == "set_exposure":
            # Its dialog says already that the ramp is then held.
            rise = f"The exposure rises from {before.exposure:g}%, and whoever enters stays."
            confirm([rise] * (changed.exposure > before.exposure))
        else:
            confirm([*doubts, *_new_warnings(changed, before)])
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


def _of_launch(started: Experiment) -> Iterator[str]:
    """What each variant gets, which may be another version than the form showed."""
    plan = started.plan
    whom = "Groups" if plan.unit == "group" else "Users"
    what = "split between these variants from now on"
    if plan.shadow:
        what = "served the control from now on, and see no other variant"
    elif plan.assignment == "external":
        what = "assigned to these variants by your own flag system"
    yield f"{whom} of {started.agent} in {', '.join(plan.environments)} are {what}."
    for variant in started.variants:
        prompts = (
            f"{named(variant.prompts.get(agent)) or 'the fallback in your code'} for {agent}"
            for agent in started.agents
        )
        yield f"{variant.label} gets {', and '.join(prompts)}."
    yield from consequences.of_variants(started.model_copy(update={"variants": []}), started)


async def _doubts(
    db: Connection, body: Action, before: Experiment, changed: Experiment
) -> list[str]:
    match body:
        case Restart():
            return consequences.of_variants(before, changed)
        case Act(action="ship", variant=str(label)):
            variant = changes.get_variant(before, label)
            return consequences.of_shipping(before, await stored_results(db, before.id), variant)
        case GoLive():
            results = await stored_results(db, before.id)
            decisions = {each.label: each.decision for each in results.variants} if results else {}
            return [
                f"The shadows show that {each.label} does harm."
                if decisions.get(each.label) == "roll_back"
                else f"The shadows do not show a win for {each.label}."
                for each in changed.variants[1:]
                if decisions.get(each.label) != "ship"
            ]
    return []


def _new_warnings(changed: Experiment, before: Experiment | None = None) -> list[str]:
    known = shown(before)["warnings"] if before else []
    return [f"{each}." for each in shown(changed)["warnings"] if each not in known]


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
