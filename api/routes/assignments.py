"""Which variant a user has, and moving them."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from ...control.experiments import assignments, moves
from ...schemas.config.questions import Question
from ...schemas.config.served import Answer
from ...schemas.errors import Refusal
from ...schemas.events import AssignmentMade
from ...schemas.fields import Id
from ...schemas.limits import MAX_PAGE
from ...sinks.config.configuration import list_experiments
from ...sinks.events.stored_users import list_assignments
from ..access import WithCaller, WithServices

router = APIRouter(tags=["assignments"])

_SHOWN = (
    *("experiment", "user_id", "group_id", "variant", "epoch"),
    *("drawn", "since", "moved_at", "agents"),
)


class Reassignment(BaseModel):
    model_config = Question.model_config

    user_id: Id | None = None
    group_id: Id | None = None
    agent: Id | None = None
    target_variant_id: str | None = None
    cohort_label: str | None = None


@router.post("/assignments/resolve")
async def resolve(body: Question, services: WithServices) -> Answer:
    """The user's prompt from this agent. Their first call in an experiment draws, for good."""
    config = await services.served(body.environment, body.agent)
    answer = await assignments.serve(services.database, config, body)
    # Only a caller that remembers users needs them.
    return answer.model_copy(update={"draws": {}}) if body.enrol_in is None else answer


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
    async with services.database.transaction() as db:
        launched = services.agents.own(await list_experiments(db))
        running = [e.id for e in launched if e.status == "running" and agent in (None, *e.agents)]
        ids = [experiment] if experiment else running
        found, next_cursor = await list_assignments(db, ids, launched, user_id, cursor, limit)
    return {
        "assignments": [{name: each[name] for name in _SHOWN} for each in found],
        "next_cursor": next_cursor,
    }


@router.post("/assignments")
async def reassign(
    body: Reassignment, services: WithServices, caller: WithCaller
) -> dict[str, list[AssignmentMade]]:
    """Moves a user or a group, for one agent or a cohort. From then on no verdict counts them."""
    whom = moves.Whom(body.user_id, body.group_id)
    if not any(whom):
        raise Refusal("user_id: is required, or else group_id")
    async with services.database.transaction() as db:
        if body.cohort_label and not body.target_variant_id:
            made = await moves.move_for_cohort(db, caller.name, whom, body.cohort_label)
        elif body.agent and body.target_variant_id and not body.cohort_label:
            made = await moves.move_for_agent(
                db, caller.name, whom, body.agent, body.target_variant_id
            )
        else:
            raise Refusal("give agent and target_variant_id, or else cohort_label")
    return {"assignments": made}
