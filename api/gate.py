"""What every request passes: the key check, the size limit, and errors turned into answers."""

import time
from collections.abc import Mapping
from urllib.parse import quote

import psycopg
from aiokafka.errors import KafkaError
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..control.admin.callers import Caller
from ..events.parser import holds_more, read_json
from ..schemas.characters import clean_json
from ..schemas.errors import Refusal
from ..schemas.fields import MAX_REQUEST_BYTES, MAX_REQUEST_CONTAINERS, MAX_REQUEST_VALUES
from ..sinks.database import OtherSchema, Transient
from ..telemetry import metrics
from ..telemetry.progress import PROGRESS
from .access import (
    API,
    CONFIG_PATH,
    OPEN_PATHS,
    REVIEW_QUEUE,
    STATIC,
    OnlyReviews,
    Services,
    Unauthenticated,
    authorise,
    has_credentials,
    is_poll,
)
from .console.page import page
from .polls import Polls
from .protocols.otlp import TRACES_PATH, otlp_problem
from .protocols.page_feedback import (
    ANY_ORIGIN,
    FEEDBACK_PATH,
    PageFeedback,
    TooOften,
    holds_a_token,
)

_OPEN_REQUEST_BYTES = 10_000
_EVENTS = f"{API}/events"
# These take many records at once, and do not make an error of every wrong value.
_IN_BULK = (_EVENTS, f"{API}/reports", f"{API}/benchmarks/import")


class TooLarge(Refusal):
    status = 413


class Gate:
    """With a `trusted` caller it asks for no key: that is for a command's own process."""

    def __init__(self, app: ASGIApp, trusted: Caller | None) -> None:
        self._app, self._trusted = app, trusted
        self._page_feedback = PageFeedback()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, request = time.monotonic(), Request(scope, receive)
        is_open = scope["path"] in OPEN_PATHS or scope["path"].startswith(f"{STATIC}/")
        is_rating = scope["path"] == FEEDBACK_PATH and scope["method"] in ("POST", "OPTIONS")
        is_from_a_page = is_rating and not (self._trusted or has_credentials(request))

        fault: Exception | None = None
        # For what is answered here, without the router.
        own_route = FEEDBACK_PATH if is_rating else "other"

        def note(status: int) -> None:
            route = getattr(scope.get("route"), "path", own_route)
            seconds = time.monotonic() - started
            metrics.REQUEST_SECONDS.labels(route, f"{status // 100}xx").observe(seconds)
            # A browser's question ahead of a rating does not show that anything works.
            if not (is_open or scope["method"] == "OPTIONS"):
                _note_progress(route, status, fault)

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                note(message["status"])
                if is_rating:
                    MutableHeaders(scope=message).update(ANY_ORIGIN)
            await send(message)

        try:
            app, is_keyless = self._app, is_open or is_from_a_page
            services: Services = request.app.state.services
            if not is_keyless:
                request.state.caller = self._trusted or await authorise(request, services)
            if is_poll(request):
                # Every client keeps asking, and routing would cost more than all the rest.
                own_route = CONFIG_PATH
                polls: Polls = request.app.state.polls
                if await polls.wait(request):
                    # The wait is no slowness of ours, and the key may have been revoked during it.
                    started = time.monotonic()
                    request.state.caller = await authorise(request, services)
                app = await polls.answer(request)
            elif scope["path"] != TRACES_PATH:  # That route reads its own, perhaps larger, body.
                body = await _read(
                    request, _OPEN_REQUEST_BYTES if is_keyless else MAX_REQUEST_BYTES
                )
                receive = _replaying(body, receive)
                if is_rating and holds_a_token(body):
                    app = await self._page_feedback.rate(request, body)
                elif is_from_a_page and scope["method"] == "OPTIONS":
                    app = Response(status_code=204)
                elif is_from_a_page:
                    await authorise(request, services)  # It refuses.
            await app(scope, receive, timed_send)
        except ClientDisconnect:
            pass
        except Exception as error:
            if (answer := _answer(request, fault := error)) is None:
                note(500)
                raise
            await answer(scope, receive, timed_send)


def _note_progress(route: str, status: int, fault: Exception | None) -> None:
    if status < 400:
        PROGRESS.made("requests")
        PROGRESS.made("routes", route)
    elif status >= 500:
        cause = fault or f"status {status}"
        PROGRESS.failed("routes", cause, route)
        # A server that waits for `migrate` must stay ready, to be sent events.
        if status == 503 and not isinstance(fault, OtherSchema):
            PROGRESS.failed("requests", cause)


async def _read(request: Request, limit: int) -> bytes:
    too_large = TooLarge(f"a request may have at most {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    path, raw = request.scope["path"], bytes(body)
    is_json = "json" in request.headers.get("content-type", "").lower()
    if path == _EVENTS or (is_json and path.startswith((API, "/ofrep/"))):
        if holds_more(raw, b"[{", MAX_REQUEST_CONTAINERS):
            raise TooLarge(
                f"a request may have at most {MAX_REQUEST_CONTAINERS:,} arrays and objects"
            )
        if not path.startswith(_IN_BULK) and holds_more(raw, b",", MAX_REQUEST_VALUES):
            raise TooLarge(f"this request may have at most {MAX_REQUEST_VALUES:,} values")
    if is_json and path.startswith(API) and path != _EVENTS:
        # This parser refuses deep nesting, on which FastAPI's would overflow the stack.
        if raw:
            read_json(raw)
        return clean_json(raw)
    return raw


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replay


def _answer(request: Request, error: Exception) -> Response | None:
    match error:
        case Unauthenticated() if _is_browser_page(request):
            path, query = (
                quote(request.scope["path"]),
                request.scope["query_string"].decode("latin-1"),
            )
            return RedirectResponse(
                f"/login?next={quote(f'{path}?{query}' if query else path)}", 303
            )
        case Unauthenticated():
            return problem(request, 401, str(error), {"WWW-Authenticate": "Bearer"})
        case OnlyReviews() if _is_browser_page(request):
            return RedirectResponse(REVIEW_QUEUE, 303)
        case TooOften():
            return problem(request, error.status, str(error), error.headers)
        case Refusal():
            return problem(request, error.status, str(error))
        case psycopg.DataError() | psycopg.errors.ProgramLimitExceeded():
            return problem(
                request, 422, f"Postgres cannot take a value: {str(error).splitlines()[0]}"
            )
        case KafkaError() | TimeoutError():
            return problem(request, 503, "Kafka cannot be reached; try again", {"Retry-After": "1"})
        case OtherSchema():
            return problem(request, 503, str(error), {"Retry-After": "1"})
        case _ if isinstance(error, Transient):
            return problem(
                request, 503, "Postgres is away or busy; try again", {"Retry-After": "1"}
            )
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
