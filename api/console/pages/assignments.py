"""Finding a user, and saying why they have their variants."""

from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from ....control.experiments.assignments import preview
from ....control.experiments.defaults import home_of
from ....policy.draw import choose, position
from ....schemas.config.experiments import Experiment
from ....schemas.config.questions import Question
from ....schemas.config.served import Resolution, ServingConfig
from ....schemas.fields import MAX_ID_CHARACTERS
from ....sinks.config.configuration import list_experiments
from ....sinks.database import Connection, Row
from ....sinks.events.links import ids_of
from ....sinks.events.stored_users import list_assignments
from ...access import WithServices
from ..page import link, page
from ..sizes import PAGE

router = APIRouter()


@dataclass(frozen=True)
class Standing:
    """One user in one running experiment, and in one of their groups if those are drawn."""

    experiment: Experiment
    stored: Row | None
    # The id that was hashed, where it falls from 0 to 1, and what that gives under `weights`.
    hashed: str
    point: float
    weights: dict[str, float]
    drawn: str
    # What each agent would be answered now, by all of its experiments.
    served: Mapping[str, Resolution]

    @property
    def is_outside(self) -> bool:
        draw = self.served[self.experiment.agent].draws.get(self.experiment.id)
        return draw is None or draw.outside_at is not None


async def _standing(
    db: Connection, config: ServingConfig, experiment: Experiment, user: str, stored: Row | None
) -> Standing:
    epoch, group_id = experiment.epochs[-1], stored["group_id"] if stored else None
    if stored and stored["since"]:
        named = [each for each in experiment.epochs if each.number == stored["epoch"]]
        begun = [each for each in experiment.epochs if each.started_at <= stored["since"]]
        epoch = (named or begun or experiment.epochs[:1])[-1]
    asked = Question(user_id=user, group_id=group_id, agent=experiment.agent)
    served = {
        agent: await preview(db, config, asked.model_copy(update={"agent": agent}))
        for agent in experiment.agents
    }
    hashed = group_id or (stored["drawn_for"] if stored else None) or user
    point = position(experiment.split().seed, hashed)
    drawn = choose(point, epoch.weights)
    return Standing(experiment, stored, hashed, point, epoch.weights, drawn, served)


@router.get("/assignments")
async def show_assignments(
    request: Request, services: WithServices, user: str = "", cursor: str = ""
) -> Response:
    user, standings = user[:MAX_ID_CHARACTERS], []
    async with services.database.transaction() as db:
        own = services.agents.own(await list_experiments(db, running=True))
        running = {each.id: each for each in own}
        limit = len(running) if user else PAGE
        found, after = await list_assignments(
            db, list(running), running.values(), user or None, cursor, limit
        )
        if user != user.strip() and not found:
            return RedirectResponse(link("assignments", user=user.strip()), 303)
        # A key for some agents learns nothing of other agents' users.
        ids = await ids_of(db, user) if user and (found or services.agents.are_all) else []
        for experiment in running.values() if user else ():
            config = await services.serving.get(db, home_of(experiment.served_in))
            for stored in [each for each in found if each["experiment"] == experiment.id] or [None]:
                standings.append(await _standing(db, config, experiment, user, stored))
    if user:
        linked = [id for id in ids if id != user]
        return page(request, "user", user=user, linked=linked, standings=standings)
    return page(request, "assignments", running=running, found=found, following=after)
