"""Which variant a user has, and moving them."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ...control.experiments import assignments
from ...schemas.config.rollouts import Attributes
from ...schemas.config.served import Resolution
from ...schemas.errors import Refusal
from ...schemas.events import AssignmentMade
from ...schemas.fields import Id, NullIsDefault, OptionalId
from ...sinks.events.assignments import list_assignments
from ..access import WithCaller, WithServices

router = APIRouter(tags=["assignments"])

MAX_PAGE = 1000


class _AboutUser(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, loc_by_alias=False)

    user_id: Id


class Question(_AboutUser):
    agent: Id
    attributes: Annotated[Attributes, NullIsDefault] = {}
    environment: OptionalId = None
    enrol_in: list[Id] | None = Field(
        default=None,
        fail_fast=True,
        description="The only experiments that a new user may enter: those that the caller will"
        " serve them even if this answer is late. By default, any.",
    )


class Reassignment(_AboutUser):
    agent: Id | None = None
    target_variant_id: str | None = None
    cohort_label: str | None = None


@router.post("/assignments/resolve")
async def resolve(body: Question, services: WithServices) -> Resolution:
    """The user's prompt from this agent. Their first call in an experiment draws, for good."""
    async with services.database.transaction() as db:
        return await assignments.resolve(
            db,
            await services.serving.for_client(db, body.environment, body.agent),
            body.user_id,
            body.agent,
            body.attributes,
            body.environment,
            enrol_in=body.enrol_in,
        )


@router.get("/assignments")
async def get_assignments(
    services: WithServices,
    user_id: str | None = None,
    experiment: str | None = None,
    agent: str | None = None,
    cursor: str = "",
    limit: int = 100,
) -> dict[str, Any]:
    """The users of one experiment, or of all that are running."""
    limit = min(max(limit, 1), MAX_PAGE)
    after_experiment, _, after_user = cursor.partition("/")
    async with services.database.transaction() as db:
        running = services.agents.own(await assignments.running_experiments(db))
        ids = [experiment] if experiment else [e.id for e in running if agent in (None, *e.agents)]
        found = await list_assignments(db, ids, user_id, (after_experiment, after_user), limit + 1)
    last = found[limit - 1] if len(found) > limit else None
    return {
        "assignments": found[:limit],
        "next_cursor": last and f"{last['experiment']}/{last['user_id']}",
    }


@router.post("/assignments")
async def reassign(
    body: Reassignment, services: WithServices, caller: WithCaller
) -> dict[str, list[AssignmentMade]]:
    """Moves a user, for one agent or a whole cohort. From then on no verdict counts them."""
    async with services.database.transaction() as db:
        if body.cohort_label and not body.target_variant_id:
            moves = await assignments.move_for_cohort(
                db, caller.name, body.user_id, body.cohort_label
            )
        elif body.agent and body.target_variant_id and not body.cohort_label:
            moves = await assignments.move_for_agent(
                db, caller.name, body.user_id, body.agent, body.target_variant_id
            )
        else:
            raise Refusal("give agent and target_variant_id, or else cohort_label")
    return {"assignments": moves}
