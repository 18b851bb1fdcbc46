"""Why a verdict is what it is: a variant beside the control, and the effect by segment."""

from fastapi import APIRouter, Request, Response

from ....control.experiments.changes import get_experiment
from ....control.verdicts.rounds import current_results
from ....control.verdicts.segments import results_by
from ....schemas.errors import NotFound
from ....schemas.fields import Id
from ....schemas.limits import MOST_NAMED
from ....sinks.runs import causes
from ...access import WithServices
from ..evidence import Evidence
from ..page import page
from ..sizes import FEW

router = APIRouter()


@router.get("/experiments/{id}/variant")
async def show_variant(request: Request, id: str, services: WithServices, label: str) -> Response:
    results = await current_results(services.database, id, services.end_marks)
    async with services.database.transaction() as db:
        experiment = await get_experiment(db, id)
        evidence = Evidence(experiment, results)
        variant = next((each for each in results.variants if each.label == label), None)
        if variant is None:
            raise NotFound(f"{id} has no variant {label}")
        sides = {each.label: each for each in (variant, evidence.control)}
        criteria, found = evidence.criteria(variant), {}
        for side in sides:
            arm = causes.Arm(id, experiment.agent, side)
            found[side] = {
                "worst": await causes.worst_turns(db, arm, criteria, FEW),
                "errors": await causes.commonest_errors(db, arm, MOST_NAMED),
                "complaints": await causes.commonest_complaints(db, arm, MOST_NAMED),
            }
    return page(
        request,
        "variant",
        experiment=experiment,
        results=results,
        evidence=evidence,
        variant=variant,
        sides=list(sides.values()),
        criteria=criteria,
        found=found,
    )


@router.get("/experiments/{id}/segments")
async def show_segments(request: Request, id: str, services: WithServices, by: Id) -> Response:
    results = await results_by(services.database, id, by.strip(), services.end_marks)
    async with services.database.transaction() as db:
        experiment = await get_experiment(db, id)
    evidence = Evidence(experiment, results)
    return page(
        request, "segments", experiment=experiment, results=results, evidence=evidence, by=by
    )
