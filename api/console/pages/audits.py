"""The review queue, and other judges tried on the turns that people have scored."""

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from ....control.experiments.changes import get_experiment
from ....control.judging.audits import held_audit, last_review, next_audit
from ....control.judging.calibrations import calibrate, read_calibration
from ....control.judging.review_queue import review_queue
from ....schemas.config.rubrics import RubricSpec
from ....schemas.errors import Refusal, explain
from ....schemas.results.calibrations import CalibrationRequest
from ....sinks.analysis.plans import audited_metrics
from ....sinks.config.configuration import read_snapshot
from ....sinks.totals.overview import count_reviews
from ...access import REVIEW_QUEUE, WithCaller, WithServices
from ..page import page

router = APIRouter()


@router.get(REVIEW_QUEUE)
async def show_queue(request: Request, services: WithServices, caller: WithCaller) -> Response:
    reviewer = caller.acting_as(["admin", "reviewer"]) or caller
    async with services.database.transaction() as db:
        return page(request, "queue", queue=await review_queue(db, reviewer.agents))


@router.get("/experiments/{id}/review")
async def show_review(
    request: Request, id: str, services: WithServices, caller: WithCaller, audit: str | None = None
) -> Response:
    """`audit` names a turn whose score was just undone."""
    async with services.database.transaction() as db:
        experiment = await get_experiment(db, id)
        task = await held_audit(db, audit, caller) if audit else None
        # Drawing a turn reserves it, so it is not done for someone who cannot score it.
        if not task and caller.role != "read":
            task = await next_audit(db, id, caller)
        reviewed, last = await count_reviews(db, id), await last_review(db, id, caller)
    shown = {"experiment": experiment, "task": task, "reviewed": reviewed, "last": last}
    return page(request, "review", undone=audit, **shown)


@router.get("/experiments/{id}/calibration")
async def show_calibration(
    request: Request,
    id: str,
    services: WithServices,
    caller: WithCaller,
    models: str = "",
    rubric: bool = False,
) -> Response:
    """With `models` or today's `rubric`, it says what trying them would cost. It starts nothing."""
    async with services.database.transaction() as db:
        experiment, calibration = await get_experiment(db, id), await read_calibration(db, id)
        pin = experiment.judges[experiment.agent]
        pinned = pin.rubric_for(next(iter(audited_metrics(experiment)), "")) or pin.rubric
        today = (await read_snapshot(db)).rubric_of(experiment.agent, pinned.evaluator)
        trial = estimate = fault = None
        try:
            if calibration.audits and (rubric or models.strip(", ")):
                trial = CalibrationRequest(
                    models=[name for each in models.split(",") if (name := each.strip())],
                    rubrics=[RubricSpec(id=today.id, criteria=today.criteria)] if rubric else [],
                )
                estimate = (await calibrate(db, services.settings, id, trial, caller.name)).estimate
        except ValidationError as error:
            fault = explain(error.errors(include_input=False))
        except Refusal as error:
            fault = str(error)
    return page(
        request,
        "calibration",
        experiment=experiment,
        calibration=calibration,
        edited=today if today.criteria != pinned.criteria else None,
        models=models,
        with_rubric=rubric,
        trial=trial,
        estimate=estimate,
        fault=fault,
    )
