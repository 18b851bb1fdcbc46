"""Stored benchmark cases."""

from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Body, Request

from ...control.judging import benchmarks
from ...control.judging.benchmark_runs import begin_benchmark, run_benchmark
from ...schemas.fields import Id
from ...schemas.limits import first_few
from ...schemas.results.benchmarks import (
    CreateCase,
    DeleteCase,
    RunCases,
    StoredCase,
    UpdateCase,
    UpdateRubric,
)
from ...sinks.judgments.benchmarks import list_cases
from ..access import WithCaller, WithServices
from ..confirmations import Confirm

router = APIRouter(tags=["benchmarks"])

Action = CreateCase | UpdateCase | DeleteCase | UpdateRubric


@router.get("/benchmarks")
async def get_benchmarks(
    services: WithServices, agent: str | None = None
) -> dict[str, list[StoredCase]]:
    """Each case with its latest result."""
    async with services.database.transaction() as db:
        return {"cases": services.agents.own(await list_cases(db, agent))}


@router.post("/benchmarks")
async def post_benchmarks(
    body: Annotated[Action, Body(discriminator="action")],
    services: WithServices,
    caller: WithCaller,
) -> dict[str, Any]:
    """Answers with the case, the id of the deleted one, or the rubric."""
    async with services.database.transaction() as db:
        match body:
            case CreateCase():
                case = await benchmarks.create_case(
                    db, caller.name, body, services.settings, caller.agents
                )
                return case.model_dump()
            case UpdateCase():
                case = await benchmarks.update_case(db, caller.name, body, services.settings)
                return case.model_dump()
            case DeleteCase():
                await benchmarks.delete_case(db, caller.name, body.id)
                return {"deleted": body.id}
            case UpdateRubric():
                return (await benchmarks.update_rubric(db, caller.name, body)).model_dump()


@router.post("/benchmarks/import")
async def import_benchmarks(
    request: Request, agent: Id, filename: str, services: WithServices, caller: WithCaller
) -> dict[str, int | str]:
    """The body is a dataset file, in the format that `filename` ends in."""
    content = await request.body()
    cases, unused = await benchmarks.read_dataset(agent, content, filename, services.settings)
    async with services.database.transaction() as db:
        added = await benchmarks.import_cases(db, caller.name, agent, cases)
    note = f"Columns not used: {first_few(unused)}." if unused else ""
    return {"read": len(cases), "added": added, "note": note}


@router.post("/benchmarks/run")
async def run_benchmarks(
    which: RunCases, services: WithServices, later: BackgroundTasks, confirm: Confirm
) -> dict[str, list[StoredCase]]:
    """Runs one case, or all of an agent's, and waits a while for the scores.

    A result that is still `pending` is scored later. While any of the cases is `running`, 409.
    """
    database, settings = services.database, services.settings
    async with database.transaction() as db:
        begun = await begin_benchmark(db, settings, which)
        if not which.id:
            confirm([f"This calls the agent and the judge for every case: {len(begun.cases):,}."])
    if which.wait:
        await run_benchmark(database, settings, begun, wait=True)
    else:
        later.add_task(run_benchmark, database, settings, begun, wait=False)
    async with database.transaction() as db:
        return {"cases": await list_cases(db, which.agent, which.id)}
