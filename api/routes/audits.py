"""The review queue, in which people check the judge."""

from fastapi import APIRouter

from ...control.judging.audits import next_audit, review, take_back
from ...schemas.errors import NotFound
from ...schemas.results.audits import AuditAnswer, AuditTask
from ..access import WithCaller, WithServices

router = APIRouter(tags=["audits"])


@router.get("/audits/next")
async def get_next(experiment: str, services: WithServices, caller: WithCaller) -> AuditTask:
    """A judged turn, drawn at random, without its variant or the judge's score.

    It is held for the caller. A read key cannot score it, so for that nothing is stored.
    """
    async with services.database.transaction() as db:
        task = await next_audit(db, experiment, caller)
        if caller.role == "read":
            await db.rollback()
    if task is None:
        raise NotFound(f"{experiment} has no judged turn left to review")
    return task


@router.post("/audits")
async def post_audit(
    answer: AuditAnswer, services: WithServices, caller: WithCaller
) -> AuditAnswer:
    """A person's score for that turn, on the metric's own scale."""
    async with services.database.transaction() as db:
        await review(db, answer, caller)
    return answer


@router.delete("/audits/{audit_id}", status_code=204)
async def undo_audit(audit_id: str, services: WithServices, caller: WithCaller) -> None:
    """Takes back the caller's own score. The turn waits for another."""
    async with services.database.transaction() as db:
        await take_back(db, audit_id, caller)
