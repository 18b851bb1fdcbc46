"""One published report, down to its cases."""

from functools import partial
from math import inf
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from ....schemas.results.reports import CaseResult
from ...access import WithServices
from ...routes.reports import Serial, get_report
from ..page import page
from ..sizes import first_page

router = APIRouter()


@router.get("/report")
async def show_report(
    request: Request,
    services: WithServices,
    id: Serial,
    metric: str | None = None,
    start: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """The cases come lowest first, by `metric` or else by the first one that failed the gate."""
    report = await get_report(services, id)
    failed = (each.metric for each in report.checks if each.outcome != "passed")
    metric = next(
        (name for name in (metric, *failed, *report.metrics) if name in report.metrics), ""
    )
    cases, last = first_page(sorted(report.cases or [], key=partial(_rank, metric))[start:])
    following = last and start + len(cases)
    return page(request, "report", report=report, metric=metric, cases=cases, following=following)


def _rank(metric: str | None, case: CaseResult) -> float:
    """A failure comes before any score, and a case that the metric does not apply to last."""
    has_failed = case.error or case.unscored.get(metric or "") == "failed"
    return case.scores.get(metric or "", -inf if has_failed else inf)
