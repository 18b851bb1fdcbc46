"""One benchmark case, to read or to edit."""

from fastapi import APIRouter, Request, Response

from ....control.judging.benchmark_runs import variables_needed
from ....control.judging.benchmarks import get_case
from ...access import WithServices
from ..page import page

router = APIRouter()


@router.get("/case")
async def show_case(request: Request, services: WithServices, id: str) -> Response:
    async with services.database.transaction() as db:
        case = await get_case(db, id)
        return page(request, "case", case=case, needed=await variables_needed(db, case.agent))
