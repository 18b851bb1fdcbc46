"""Turns a template into a page. Every value is escaped, and only our own script may run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from ...control.admin.callers import Caller
from ...control.experiments.consequences import of_shipping
from ...control.verdicts.notes import table_notes
from ...policy.templates import messages_of
from ...schemas.durations import DAY, MINUTE
from ...schemas.events import LIVE_KINDS, Status
from ...sinks.runs.causes import POOR_RATING
from ..access import API, STATIC, csrf_token
from ..confirmations import digest
from . import phrases
from .charts import COLOURS
from .diffs import shown_diff
from .summaries import calls_to_act, summarise

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def link(*segments: str, **query: object) -> str:
    """Ids that may hold a slash, or be only dots, belong in the query."""
    given = urlencode({name: value for name, value in query.items() if value is not None}, True)
    path = "/" + "/".join(quote(segment, safe="") for segment in segments)
    return f"{path}?{given}" if given else path


def address_of(request: Request) -> Callable[..., str]:
    """Gives the page's own address with some of its query changed, and the rest kept."""
    query = {name: request.query_params.getlist(name) for name in request.query_params}
    return partial(link, *request.scope["path"].split("/")[1:], **query)


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= phrases.FILTERS
_templates.globals.update(
    API=API,
    DAY=DAY,
    MINUTE=MINUTE,
    COLOURS=COLOURS,
    STATUSES=get_args(Status),
    link=link,
    diff=shown_diff,
    STATIC=STATIC,
    LIVE_KINDS=LIVE_KINDS,
    POOR_RATING=POOR_RATING,
    messages_of=messages_of,
    summarise=summarise,
    calls_to_act=calls_to_act,
    of_shipping=of_shipping,
    digest=digest,
    table_notes=table_notes,
)


def _sections(viewer: Caller) -> list[str]:
    reader = viewer.acting_as(["admin", "read"])
    return [
        *(["experiments", "prompts", "assignments", "agents", "runs"] if reader else []),
        *(["review"] if viewer.acting_as(["admin", "reviewer"]) else []),
        *(["keys"] if "admin" in viewer.roles else []),
        *(["system"] if reader and reader.agents.are_all else []),
    ]


def page(request: Request, template: str, status: int = 200, /, **context: object) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)
    shared = {
        "viewer": caller,
        "sections": _sections(caller) if caller else [],
        "admin": bool(caller and caller.role == "admin"),
        "csrf": csrf_token(request) if caller else "",
        "origin": str(request.base_url).rstrip("/"),
        "here": address_of(request),
    }
    html = _templates.get_template(f"{template}.html").render(shared | context)
    return HTMLResponse(html, status, _HEADERS)
