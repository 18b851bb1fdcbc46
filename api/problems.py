"""Errors, as the answers that a program, a browser or an exporter of traces expects."""

from collections.abc import Mapping
from urllib.parse import quote

import psycopg
from aiokafka.errors import KafkaError
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from ..schemas.errors import Refusal
from ..sinks.database import OtherSchema, Transient
from .access import API, REVIEW_QUEUE, OnlyReviews, Unauthenticated
from .console.page import page
from .protocols.otlp import TRACES_PATH, otlp_problem

_SOON = {"Retry-After": "1"}


def answer_to(request: Request, error: Exception) -> Response | None:
    """None for an error that is a bug of ours."""
    match error:
        case Unauthenticated() if _is_browser_page(request):
            path = quote(request.scope["path"])
            if query := request.scope["query_string"].decode("latin-1"):
                path += f"?{query}"
            return RedirectResponse(f"/login?next={quote(path)}", 303)
        case OnlyReviews() if _is_browser_page(request):
            return RedirectResponse(REVIEW_QUEUE, 303)
        case Refusal():
            return problem(request, error.status, str(error), error.headers)
        case psycopg.DataError() | psycopg.errors.ProgramLimitExceeded():
            why = str(error).splitlines()[0]
            return problem(request, 422, f"Postgres cannot take a value: {why}")
        case KafkaError() | TimeoutError():
            return problem(request, 503, "Kafka cannot be reached; try again", _SOON)
        case OtherSchema():
            return problem(request, 503, str(error), _SOON)
        case _ if isinstance(error, Transient):
            return problem(request, 503, "Postgres is away or busy; try again", _SOON)
    return None


def _is_browser_page(request: Request) -> bool:
    wants_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    return wants_page and not request.scope["path"].startswith(API)


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """A page for a browser, and JSON for anything else. OTLP has a form of its own."""
    if request.scope["path"] == TRACES_PATH:
        return otlp_problem(request, status, detail, headers)
    if _is_browser_page(request):
        return page(request, "problem", status, status=status, detail=detail)
    return JSONResponse({"detail": detail}, status, headers)
