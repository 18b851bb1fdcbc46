"""An experiment's verdict, and before its launch what one would need."""

from fastapi import APIRouter
from pydantic import BaseModel

from ...control.planning.forecasts import Forecast, ForecastRequest, forecast
from ...control.verdicts.rounds import current_results
from ...control.verdicts.segments import results_by
from ...schemas.fields import Id
from ...schemas.results.verdicts import Results
from ..access import WithServices

router = APIRouter(tags=["experiments"])


@router.get("/experiments/{id}/results")
async def get_results(id: str, services: WithServices, by: Id | None = None) -> Results:
    """A large experiment's are those that the worker made last, at `analysed_at`.

    With `by`, `segments` has the effects for each value of that tag.
    """
    if by is not None:
        return await results_by(services.database, id, by, services.end_marks)
    return await current_results(services.database, id, services.end_marks)


class Forecasts(BaseModel):
    forecasts: list[Forecast]


@router.post("/forecasts")
async def post_forecasts(request: ForecastRequest, services: WithServices) -> Forecasts:
    """Users, days and judge spend for each experiment of a configuration. It changes nothing."""
    async with services.database.transaction() as db:
        return Forecasts(forecasts=await forecast(db, services.settings, request))
