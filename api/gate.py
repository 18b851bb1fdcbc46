"""What every request passes: the key check, the size limit, and errors turned into answers."""

import time

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..control.admin.callers import Caller
from ..schemas.fields import MAX_REQUEST_BYTES
from ..sinks.database import OtherSchema
from ..telemetry import metrics
from ..telemetry.progress import PROGRESS
from .access import CONFIG_PATH, OPEN_PATHS, STATIC, Services, authorise, has_credentials, is_poll
from .bodies import read_body, replaying
from .polls import Polls
from .problems import answer_to
from .protocols.otlp import TRACES_PATH
from .protocols.page_feedback import ANY_ORIGIN, FEEDBACK_PATH, PageFeedback, holds_a_token

_OPEN_REQUEST_BYTES = 10_000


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
                limit = _OPEN_REQUEST_BYTES if is_keyless else MAX_REQUEST_BYTES
                receive = replaying(body := await read_body(request, limit), receive)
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
            if (answer := answer_to(request, fault := error)) is None:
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
