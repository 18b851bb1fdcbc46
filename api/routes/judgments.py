"""Rubrics, judging on request, backfills and calibrations."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ...control.judging.backfill import Backfill, BackfillRequest, backfill
from ...control.judging.calibrations import calibrate, read_calibration
from ...control.judging.judgments import ShownJudgment, request_judgments
from ...control.judging.rubrics import save_rubric
from ...schemas.config.rubrics import Rubric, RubricSpec
from ...schemas.config.strict import Strict
from ...schemas.fields import Id
from ...schemas.metrics import EvaluatorName
from ...schemas.results.calibrations import Calibration, CalibrationRequest
from ...sinks.config.configuration import read_snapshot
from ...sinks.judgments.history import recent_by_rubric
from ..access import WithCaller, WithServices
from ..confirmations import Confirm

router = APIRouter(tags=["judging"])

_RECENT = 10


class RecentJudgment(ShownJudgment):
    run_id: str
    agent: str


class ListedRubric(Rubric):
    recent_judgments: list[RecentJudgment]


class Rubrics(BaseModel):
    rubrics: list[ListedRubric]


class JudgeRequest(Strict):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, loc_by_alias=False)

    run_id: Id
    # By default those of the agent's judging entry, else the rubric.
    evaluators: Annotated[list[EvaluatorName], Field(max_length=100)] | None = None
    # Today's rubric of the agent, in place of the one that the run's experiment pinned.
    latest_rubric: bool = False


class Judgments(BaseModel):
    judgments: list[ShownJudgment]


@router.get("/rubrics")
async def list_rubrics(services: WithServices) -> Rubrics:
    """The latest version of each, with the last judgments made under any of its versions."""
    agents = services.agents
    async with services.database.transaction() as db:
        listed = [
            {
                **dict(rubric),
                "recent_judgments": agents.own(await recent_by_rubric(db, rubric.id, _RECENT)),
            }
            for rubric in (await read_snapshot(db)).rubrics.values()
            if (agent := rubric.id.partition("_")[2]) == "default" or agent in agents
        ]
    return Rubrics.model_validate({"rubrics": listed})


@router.post("/rubrics")
async def put_rubric(services: WithServices, caller: WithCaller, rubric: RubricSpec) -> Rubric:
    """Inserts or updates by id. A change makes a new version, and old scores keep theirs."""
    async with services.database.transaction() as db:
        return await save_rubric(db, caller.name, rubric)


@router.post("/judge", status_code=202)
async def judge(services: WithServices, request: JudgeRequest) -> Judgments:
    """Queues the run. The result appears at /runs/{run_id}, and enters no total or verdict."""
    async with services.database.transaction() as db:
        shown = await request_judgments(
            db, request.run_id, request.evaluators, latest_rubric=request.latest_rubric
        )
    return Judgments(judgments=shown)


@router.post("/judge/backfill")
async def judge_past_runs(
    services: WithServices, caller: WithCaller, request: BackfillRequest
) -> Backfill:
    """What it would cost to judge an agent's past sampled runs. With `start`, queues them."""
    async with services.database.transaction() as db:
        return await backfill(db, services.settings, request, caller.name)


@router.get("/experiments/{id}/calibration")
async def get_calibration(services: WithServices, id: Id) -> Calibration:
    """The pinned judge and each that has been tried, ranked by agreement with the audits."""
    async with services.database.transaction() as db:
        return await read_calibration(db, id)


@router.post("/experiments/{id}/calibration")
async def post_calibration(
    services: WithServices,
    caller: WithCaller,
    id: Id,
    request: CalibrationRequest,
    confirm: Confirm,
) -> Calibration:
    """What it would cost to judge the audited turns with other judges. `start` queues them."""
    async with services.database.transaction() as db:
        found = await calibrate(db, services.settings, id, request, caller.name)
        if request.start and found.estimate:
            confirm([f"Judgments that this pays for: {found.estimate.judgments:,}."])
        return found
