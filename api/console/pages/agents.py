"""The agents, one agent's rubric, runs, cases and reports."""

from datetime import timedelta
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from ....control.judging.benchmark_runs import variables_needed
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
from ...routes.runs import cursor_before, read_page
from ..agent_trends import Period, agent_trends
from ..budgets import spent_budgets
from ..page import link, page
from ..report_trends import report_trends

router = APIRouter()

_PAGE = 20
_CHARTED_REPORTS = 100
_LISTED_REPORTS = 8


@router.get("/agents")
async def show_agents(request: Request, services: WithServices) -> Response:
    async with services.database.transaction() as db:
        agents, snapshot = services.agents.own(await list_agents(db)), await read_snapshot(db)
        spent, unread = await spent_budgets(db, snapshot), await notices(db, services.agents)
        alerts = await list_alerts(db, among=services.agents)
    running = [each for each in snapshot.experiments.values() if each.status == "running"]
    busy = {agent: each.id for each in services.agents.own(running) for agent in each.agents}
    return page(
        request,
        "agents",
        agents=agents,
        snapshot=snapshot,
        busy=busy,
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
    newest: bool = False,
    reports_before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
) -> Response:
    async with services.database.transaction() as db:
        snapshot, judge = await read_snapshot(db), await judge_state(db)
        charted = await list_reports(db, name, _CHARTED_REPORTS)
        reports = await list_reports(db, name, _LISTED_REPORTS + 1, reports_before)
        case_count, spent = await count_cases(db, name), await spent_budgets(db, snapshot)
        left_out = await notices(db, Agents.of([name]), LEFT_OUT)
        environments = await environments_of(db, name)
        watched = await agent_trends(db, snapshot, name, environment, period)
        if tab == "online":
            table = await _online(db, name, environment, cursor)
        else:
            table = await _benchmarks(db, name, cursor)
    # A refresh of the first page has a cursor too.
    table["source"] += "&newest=1" if newest or not cursor else ""
    table["source"] += f"&reports_before={reports_before}" if reports_before else ""
    table["source"] += f"&period={period}" if period != "week" else ""
    listed, here = (
        reports[:_LISTED_REPORTS],
        partial(link, "agent", name=name, tab=tab, environment=environment),
    )
    running = (each for each in snapshot.experiments.values() if each.status == "running")
    return page(
        request,
        "agent",
        agent=name,
        tab=tab,
        environments=environments,
        environment=environment_key(environment) or PRODUCTION,
        rubric=snapshot.rubric_of(name),
        policy=snapshot.policies.get(name),
        judge=judge,
        case_count=case_count,
        spent=spent,
        left_out=left_out,
        watched=watched,
        by_user=any(each.agent == name for each in running),
        listed=listed,
        newest_reports=reports_before and f"{here()}#reports",
        older_reports=reports != listed and f"{here(reports_before=listed[-1].id)}#reports",
        trends=report_trends(charted),
        first=here() if cursor and not newest else None,
        **table,
    )


async def _online(
    db: Connection, agent: str, environment: str | None, cursor: str | None
) -> dict[str, Any]:
    found = await read_page(db, RunFilter(agent=agent, environment=environment), cursor, _PAGE)
    judgments = await latest_judgments(db, [run["run_id"] for run in found.runs])
    if found.runs and not cursor:
        # A refresh shows these same runs, or new ones would push away the one being judged.
        cursor = cursor_before(found.runs[0]["time"] + timedelta(microseconds=1), "")
    return {
        "runs": found.runs,
        "judgments": judgments,
        "waiting": not found.runs or any(j["status"] == "pending" for j in judgments.values()),
        "source": link("agent", name=agent, environment=environment, cursor=cursor),
        "next": found.next_cursor
        and link("agent", name=agent, environment=environment, cursor=found.next_cursor),
    }


async def _benchmarks(db: Connection, agent: str, cursor: str | None) -> dict[str, Any]:
    """The cursor is the id of the page's first case."""
    cases = await list_cases(db, agent)
    start = next((n for n, case in enumerate(cases) if case.id == cursor), 0)
    shown, later = cases[start : start + _PAGE], cases[start + _PAGE :]
    address = partial(link, "agent", name=agent, tab="benchmarks")
    unanswered = sum(case.running for case in cases)
    unjudged = sum(not c.running and c.result.status == "pending" for c in cases if c.result)
    return {
        "cases": shown,
        "needed": await variables_needed(db, agent),
        "unanswered": unanswered,
        "unjudged": unjudged,
        "waiting": bool(unanswered or unjudged),
        "source": address(cursor=cursor),
        "next": address(cursor=later[0].id) if later else None,
    }
