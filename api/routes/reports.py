"""The reports that builds publish."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from ...control.judging.reports import publish_report
from ...schemas.errors import NotFound
from ...schemas.results.reports import Outcome, PostedReport, PublishedReport, WholeReport
from ...sinks.judgments.reports import list_reports, read_report
from ..access import WithServices
from .runs import MAX_TEXT_PAGE

router = APIRouter(tags=["reports"])

# An id that Postgres counts up.
Serial = Annotated[int, Field(ge=1, lt=2**63)]


@router.get("/reports")
async def get_reports(
    services: WithServices,
    agent: str | None = None,
    branch: str | None = None,
    outcome: Outcome | None = None,
    before: Serial | None = None,
    limit: Annotated[int, Query(ge=1)] = 20,
) -> dict[str, list[PublishedReport]]:
    """Newest first, starting below the id `before`. `limit` is clamped to 50."""
    async with services.database.transaction() as db:
        limit = min(limit, MAX_TEXT_PAGE)
        found = await list_reports(db, agent, limit, before, branch, outcome, services.agents)
    return {"reports": found}


@router.get("/reports/{id}")
async def get_report(services: WithServices, id: Serial) -> WholeReport:
    """One report with its cases."""
    async with services.database.transaction() as db:
        if report := await read_report(db, id):
            return report
    raise NotFound(f"there is no report {id}")


@router.post("/reports")
async def post_report(
    report: PostedReport, services: WithServices, text: bool = False
) -> dict[str, int]:
    """Takes the JSON report of `splitjudge eval`. It keeps its text only with `text`."""
    async with services.database.transaction() as db:
        return {"id": await publish_report(db, report, services.settings, text)}
