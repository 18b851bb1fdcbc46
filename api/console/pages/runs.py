"""Finding runs, one run with its spans, and a thread as a conversation."""

import re
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from ....control.judging.judgments import judgments_of_conversations
from ....schemas.errors import NotFound, Refusal, explain
from ....schemas.limits import MAX_PAGE, ROWS_AT_ONCE
from ....schemas.metrics import CONVERSATION, LIVE_METRICS, METRICS, TurnMetric, family
from ....schemas.results.runs import RunFilter
from ....schemas.runs import run_of
from ....sinks.config.configuration import read_own_metrics, read_snapshot
from ....sinks.database import Database, Row
from ....sinks.events.outcomes import outcomes_of_thread
from ....sinks.events.scores import feedback_on
from ....sinks.runs.causes import place_in_thread, read_thread, scores_of
from ....sinks.runs.details import spans_of
from ....sinks.totals.overview import list_agents
from ...access import WithServices
from ...routes.runs import read_detail, read_page
from ..page import address_of, link, page
from ..sizes import PAGE, first_page
from ..spans import span_tree

router = APIRouter()

_LABELS = {
    "q": "Text",
    "agent": "Agent",
    "experiment": "Experiment",
    "variant": "Variant",
    "status": "Status",
    "user_id": "User",
    "group_id": "Group",
    "thread_id": "Thread",
    "environment": "Environment",
    "metric": "Metric",
    "min": "At least",
    "max": "At most",
    "since": "From",
    "until": "Before",
    "tag": "Tag",
}
_FIELD = re.compile(rf"\b({'|'.join(_LABELS)})\b(?:\[\d+\])?")


@router.get("/runs")
async def show_runs(request: Request, services: WithServices, cursor: str = "") -> Response:
    """A filter that is refused stays in the form, beside the reason."""
    query = request.query_params
    asked: dict[str, Any] = {name: query[name] for name in _LABELS if query.get(name)}
    asked["tag"], found, fault = [each for each in query.getlist("tag") if each], None, None
    try:
        wanted = RunFilter.model_validate(asked).hold_to(services.agents)
        if wanted.applied():
            found = await _find(services.database, wanted, cursor)
    except ValidationError as error:
        wanted, fault = RunFilter(), explain(error.errors(include_input=False))
    except Refusal as error:
        wanted, fault = RunFilter.model_validate(asked), str(error)
    if not (found and found["runs"]) and (tidy := _without_stray_spaces(asked)) != asked:
        return RedirectResponse(link("runs", **tidy), 303)
    async with services.database.transaction() as db:
        agents, snapshot = await list_agents(db), await read_snapshot(db)
        own = await read_own_metrics(db)
    return page(
        request,
        "runs",
        422 if fault else 200,
        asked=asked,
        wanted=wanted,
        found=found,
        fault=fault and _FIELD.sub(lambda name: f"“{_LABELS[name[1]]}”", fault),
        labels=_LABELS,
        agents=[each["agent"] for each in services.agents.own(agents) if each["in_use"]],
        experiments={each.id: each for each in services.agents.own(snapshot.experiments.values())},
        metrics=sorted({*LIVE_METRICS, *own, *snapshot.criteria_of(asked.get("agent", ""))}),
    )


@router.get("/run")
async def show_run(request: Request, services: WithServices, id: str) -> Response:
    async with services.database.transaction() as db:
        detail, snapshot = await read_detail(db, id, services.agents), await read_snapshot(db)
        spans = await spans_of(db, detail["run"], services.agents, ROWS_AT_ONCE + 1)
    return page(
        request,
        "run",
        **detail | {"spans": spans[:ROWS_AT_ONCE]},
        tree=span_tree(spans[:ROWS_AT_ONCE]),
        launched=snapshot.experiments,
        spans_cut=len(spans) > ROWS_AT_ONCE,
        policy=snapshot.policies.get(detail["run"]["agent"]),
    )


@router.get("/thread")
async def show_thread(
    request: Request,
    services: WithServices,
    id: str,
    user: str | None = None,
    start: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    run: str | None = None,
) -> Response:
    """With `run`, the page that has that run."""
    async with services.database.transaction() as db:
        if run:
            start = await place_in_thread(db, id, user, services.agents, run) // PAGE * PAGE
        found, last = first_page(await read_thread(db, id, user, services.agents, start, PAGE + 1))
        ids = [each["run_id"] for each in found]
        scores, feedback = await scores_of(db, ids), await feedback_on(db, ids)
        users, agents = ({each[name] for each in found} for name in ("user_id", "agent"))
        outcomes = await outcomes_of_thread(db, id, users, agents, MAX_PAGE)
        judged = await judgments_of_conversations(db, ids)
    if not found:
        raise NotFound(f"the thread {id} has no {'further ' if start else ''}turns")
    return page(
        request,
        "thread",
        here=partial(address_of(request), run=None),
        thread=id,
        runs=found,
        start=start,
        chosen=run,
        scores={
            id: {m: values for m, values in own.items() if m == family(m) != CONVERSATION}
            for id, own in scores.items()
        },
        outcomes=outcomes,
        judged=judged,
        ratings=[each for each in feedback if each["metric"] == "rating"],
        earlier=max(start - PAGE, 0),
        following=last and start + PAGE,
    )


def _without_stray_spaces(asked: dict[str, Any]) -> dict[str, Any]:
    """For when nothing has them, since an id may."""
    tags = [":".join(part.strip() for part in tag.split(":", 1)) for tag in asked["tag"]]
    return {name: tags if name == "tag" else each.strip() for name, each in asked.items()}


async def _find(database: Database, wanted: RunFilter, cursor: str) -> dict[str, Any]:
    async with database.transaction() as db:
        found = await read_page(db, wanted, cursor, PAGE)
        scores = await scores_of(db, [each["run_id"] for each in found.runs])
    return {
        "runs": [(run, _values(run, scores[run["run_id"]])) for run in found.runs],
        "following": found.next_cursor,
    }


def _values(run: Row, scores: dict[str, list[float]]) -> dict[str, list[float]]:
    turn, measured = run_of(run), (m for m in METRICS.values() if isinstance(m, TurnMetric))
    own = (turn.metrics or {}) | {each.name: each.of_turn(turn) for each in measured}
    return {name: [each] for name, each in own.items() if each is not None} | scores
