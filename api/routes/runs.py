"""Stored runs, and their totals by variant."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, BaseModel, TypeAdapter

from ...control.judging.judgments import judgments_of
from ...events.notices import LEFT_OUT
from ...policy.environments import PRODUCTION
from ...schemas.agents import Agents
from ...schemas.errors import NotFound, Refusal
from ...schemas.records import VariantTotals, Window
from ...schemas.results.runs import EVERY_ENVIRONMENT, RunFilter
from ...sinks.database import Connection, Row
from ...sinks.events.scores import feedback_on
from ...sinks.notices import notices
from ...sinks.runs.details import read_run, spans_of
from ...sinks.runs.search import page_runs
from ...sinks.totals.buckets import agent_totals, compare_variants
from ..access import WithServices

router = APIRouter(tags=["runs"])

# Of entries that hold users' text.
MAX_TEXT_PAGE = 50
_CURSOR = TypeAdapter(tuple[AwareDatetime, str])


class Comparison(BaseModel):
    # A run is in the row of each of its experiments, and once in `total`.
    variants: list[VariantTotals]
    total: VariantTotals
    # What was stored, and left out of these totals.
    warnings: list[str]


class RunPage(BaseModel):
    runs: list[Row]
    next_cursor: str | None
    filters: dict[str, Any]


class PageRequest(RunFilter):
    cursor: str | None = None
    limit: int = 20


@router.get("/runs/compare")
async def compare(
    services: WithServices, agent: str, window: Window | None = None, environment: str = PRODUCTION
) -> Comparison:
    """Totals for each experiment and variant: over all time, or a rolling window.

    They are of one environment, or with `*` of all.
    """
    environments = None if environment == EVERY_ENVIRONMENT else [environment]
    asked = agent, window, datetime.now(UTC), environments
    async with services.database.transaction() as db:
        variants, total = await compare_variants(db, *asked), await agent_totals(db, *asked)
        warnings = await notices(db, Agents.of([agent]), LEFT_OUT)
        return Comparison(variants=variants, total=total, warnings=warnings)


@router.get("/runs/page")
async def page(services: WithServices, asked: Annotated[PageRequest, Query()]) -> RunPage:
    """Newest first. Pass `next_cursor` as `cursor` for the next page."""
    if not asked.names_its_runs:
        raise Refusal("agent: is required, or else experiment, user_id or thread_id")
    async with services.database.transaction() as db:
        return await read_page(db, asked, asked.cursor, asked.limit)


@router.get("/runs/{run_id:path}")
async def get_run(services: WithServices, run_id: str) -> dict[str, Any]:
    """One run with its feedback, its judgments (or why it has none) and its first spans."""
    async with services.database.transaction() as db:
        return await read_detail(db, run_id, services.agents)


async def read_page(db: Connection, wanted: RunFilter, cursor: str | None, limit: int) -> RunPage:
    try:
        before = _CURSOR.validate_json(urlsafe_b64decode(cursor)) if cursor else None
    except ValueError:
        raise Refusal("cursor: is not one that this route gave") from None
    limit = min(max(limit, 1), MAX_TEXT_PAGE)
    found = await page_runs(db, wanted, before, limit + 1)
    runs = [_shown(run) for run in found[:limit]]
    following = cursor_before(runs[-1]["time"], runs[-1]["run_id"]) if len(found) > limit else None
    return RunPage(runs=runs, next_cursor=following, filters=wanted.applied())


def cursor_before(time: datetime, run_id: str) -> str:
    return urlsafe_b64encode(_CURSOR.dump_json((time, run_id))).decode()


async def read_detail(db: Connection, run_id: str, agents: Agents) -> dict[str, Any]:
    run = await read_run(db, run_id)
    if run is None:
        raise NotFound(f"there is no run {run_id}")
    return {
        "run": _shown(run),
        "feedback": await feedback_on(db, [run_id]),
        "judgments": await judgments_of(db, run),
        "spans": await spans_of(db, run, agents),
    }


def _shown(run: Row) -> Row:
    """Our own prompt versions are numbers, as everywhere else; a team's own may be any text."""
    run = {name: each for name, each in run.items() if name != "written_at"}
    version = run["prompt_version"] or ""
    numbered = version.isascii() and version.isdigit() and version[0] != "0" and len(version) < 10
    return run | {"prompt_version": int(version)} if numbered else run
