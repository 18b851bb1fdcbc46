"""The agents, one agent's rubric, runs, cases and reports, and one of its cases."""

from datetime import timedelta
from functools import partial
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from ....control.judging.benchmark_runs import variables_needed
from ....control.judging.benchmarks import get_case
from ....events.notices import LEFT_OUT
from ....policy.environments import PRODUCTION, environment_key
from ....schemas.agents import Agents
from ....schemas.results.runs import RunFilter
from ....sinks.config.configuration import read_snapshot
from ....sinks.database import Connection
from ....sinks.judgments.benchmarks import count_cases, list_cases
from ....sinks.judgments.reports import list_reports
from ....sinks.monitors.alerts import list_alerts
from ....sinks.notices import notices
from ....sinks.processes import judge_state
from ....sinks.totals.buckets import environments_of
from ....sinks.totals.overview import latest_judgments, list_agents
from ...access import WithServices
from ...routes.reports import Serial
from ...routes.runs import cursor_before, read_page
from ..agent_trends import Period, agent_trends
from ..budgets import spent_budgets
from ..page import address_of, page
from ..report_trends import report_trends
from ..sizes import CHARTED, PAGE, first_page

router = APIRouter()


@router.get("/agents")
async def show_agents(request: Request, services: WithServices) -> Response:
    async with services.database.transaction() as db:
        agents, snapshot = services.agents.own(await list_agents(db)), await read_snapshot(db)
        spent, unread = await spent_budgets(db, snapshot), await notices(db, services.agents)
        alerts = await list_alerts(db, among=services.agents)
    running = services.agents.own(e for e in snapshot.experiments.values() if e.status == "running")
    return page(
        request,
        "agents",
        agents=agents,
        policies=snapshot.policies,
        running=running,
        spent=spent,
        unread=unread,
        alerts=alerts,
    )


@router.get("/agent")
async def show_agent(
    request: Request,
    services: WithServices,
    name: str,
    tab: Literal["online", "benchmarks"] = "online",
    environment: str | None = None,
    period: Period = "week",
    cursor: str | None = None,
    held: str | None = None,
    reports_before: Serial | None = None,
) -> Response:
    """`held` is the cursor of a first page that refreshes itself."""
    async with services.database.transaction() as db:
        snapshot, judge = await read_snapshot(db), await judge_state(db)
        charted = await list_reports(db, name, CHARTED)
        reports, last_report = first_page(await list_reports(db, name, PAGE + 1, reports_before))
        running = (each for each in snapshot.experiments.values() if each.status == "running")
        if tab == "online":
            table = await _online(db, name, environment, cursor or held)
        else:
            table = await _benchmarks(db, name, cursor)
        return page(
            request,
            "agent",
            here=partial(address_of(request), held=None),
            agent=name,
            tab=tab,
            environments=await environments_of(db, name),
            environment=environment_key(environment) or PRODUCTION,
            rubric=snapshot.rubric_of(name),
            policy=snapshot.policies.get(name),
            judge=judge,
            case_count=await count_cases(db, name),
            spent=await spent_budgets(db, snapshot),
            left_out=await notices(db, Agents.of([name]), LEFT_OUT),
            watched=await agent_trends(db, snapshot, name, environment, period),
            by_user=any(each.agent == name for each in running),
            reports=reports,
            last_report=last_report,
            trends=report_trends(charted),
            **table,
        )


@router.get("/case")
async def show_case(request: Request, services: WithServices, id: str) -> Response:
    async with services.database.transaction() as db:
        case = await get_case(db, id)
        return page(request, "case", case=case, needed=await variables_needed(db, case.agent))


async def _online(
    db: Connection, agent: str, environment: str | None, cursor: str | None
) -> dict[str, Any]:
    found = await read_page(db, RunFilter(agent=agent, environment=environment), cursor, PAGE)
    judgments = await latest_judgments(db, [run["run_id"] for run in found.runs])
    if found.runs and not cursor:
        # A refresh shows these same runs, or new ones would push away the one being judged.
        cursor = cursor_before(found.runs[0]["time"] + timedelta(microseconds=1), "")
    return {
        "runs": found.runs,
        "judgments": judgments,
        "waiting": not found.runs or any(j["status"] == "pending" for j in judgments.values()),
        "held": cursor,
        "following": found.next_cursor,
    }


async def _benchmarks(db: Connection, agent: str, cursor: str | None) -> dict[str, Any]:
    """The cursor is the id of the last case before the page."""
    cases = await list_cases(db, agent)
    start = next((n for n, case in enumerate(cases, 1) if case.id == cursor), 0)
    shown, last = first_page(cases[start:])
    unanswered = sum(case.running for case in cases)
    unjudged = sum(not c.running and c.result.status == "pending" for c in cases if c.result)
    return {
        "cases": shown,
        "needed": await variables_needed(db, agent),
        "unanswered": unanswered,
        "unjudged": unjudged,
        "waiting": bool(unanswered or unjudged),
        "held": None,
        "following": last and last.id,
    }
