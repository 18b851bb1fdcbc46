"""Finding a user, and saying why they have their variant."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from ....control.experiments.assignments import resolve, running_experiments
from ....policy.draw import choose, position
from ....schemas.config.experiments import Experiment
from ....schemas.config.served import Resolution, ServingConfig, Split
from ....sinks.database import Connection, Row
from ....sinks.events.assignments import list_assignments
from ...access import WithServices
from ..page import link, page

router = APIRouter()

_PAGE = 25


@dataclass(frozen=True)
class Standing:
    """One user in one running experiment."""

    experiment: Experiment
    stored: Row | None
    # Where the hash puts them, from 0 to 1, and what that gives under `weights`.
    point: float
    weights: dict[str, float]
    drawn: str
    # What each agent would be answered now.
    served: dict[str, Resolution]


def _standing(
    experiment: Experiment, user: str, stored: Row | None, served: dict[str, Resolution]
) -> Standing:
    epoch = experiment.epochs[-1]
    if stored and stored["since"]:
        named = [each for each in experiment.epochs if each.number == stored["epoch"]]
        begun = [each for each in experiment.epochs if each.started_at <= stored["since"]]
        epoch = (named or begun or experiment.epochs[:1])[-1]
    point = position(experiment.split().seed, user)
    return Standing(experiment, stored, point, epoch.weights, choose(point, epoch.weights), served)


async def _served(
    db: Connection, config: ServingConfig, split: Split, user: str
) -> dict[str, Resolution]:
    """By agent, what the user gets in the experiment's own environment."""
    alone = config.model_copy(update={"experiments": [split]})
    return {agent: await resolve(db, alone, user, agent, enrol=False) for agent in split.agents}


@router.get("/assignments")
async def show_assignments(
    request: Request, services: WithServices, user: str = "", cursor: str = ""
) -> Response:
    after_experiment, _, after_user = cursor.partition("/")
    async with services.database.transaction() as db:
        running = {each.id: each for each in services.agents.own(await running_experiments(db))}
        limit = len(running) if user else _PAGE + 1
        after = after_experiment, after_user
        found = await list_assignments(db, list(running), user or None, after, limit)
        config = await services.serving.get(db)
        served = {
            split.id: await _served(db, config, split, user) for split in config.experiments if user
        }
    if user:
        stored = {each["experiment"]: each for each in found}
        standings = [
            _standing(each, user, stored.get(id), served[id])
            for id, each in running.items()
            if id in served
        ]
        return page(request, "user", user=user, standings=standings)
    last = found[_PAGE - 1] if len(found) > _PAGE else None
    return page(
        request,
        "assignments",
        running=running,
        found=found[:_PAGE],
        first=link("assignments") if cursor else None,
        next=last and link("assignments", cursor=f"{last['experiment']}/{last['user_id']}"),
    )
