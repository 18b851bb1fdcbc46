"""Signing in and out. The cookie names a session, which expires and can be ended."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import RedirectResponse

from ....control.admin.keys import SESSION_LIFETIME, end_session, start_session
from ....control.admin.people import PERSON_LIFETIME, admit_person
from ....schemas.errors import Forbidden, NotFound
from ....schemas.settings import LOOPBACK
from ....sinks.config.sessions import remove_session
from ...access import CSRF_HEADER, SESSION_COOKIE, Unauthenticated, WithCaller, WithServices
from ..page import page

if TYPE_CHECKING:
    from ...protocols.oidc import Provider

router = APIRouter()

_ATTEMPT_LIFETIME = timedelta(minutes=15)
# It must fit into the attempt's cookie.
_LONGEST_NEXT = 1000


@router.get("/login")
async def show_form(request: Request, next: str = "/") -> Response:
    has_provider = request.app.state.provider is not None
    return page(request, "login", next=_on_this_site(next), has_provider=has_provider)


@router.post("/login")
async def sign_in(
    request: Request, key: Annotated[str, Body(embed=True, max_length=1000)], services: WithServices
) -> Response:
    # There is no token yet, but another site's page cannot send the header at all.
    if CSRF_HEADER not in request.headers:
        raise Forbidden("sign in from the console's own page")
    caller = await services.keyring.identify(key.strip())
    if caller is None:
        raise Unauthenticated("the API key is unknown or revoked")
    if caller.role == "ingest":
        raise Forbidden("an ingest key cannot open the console; use a key of another role")
    async with services.database.transaction() as db:
        cookie = await start_session(db, key.strip(), caller)
    response = Response(status_code=204)
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    _set_cookie(response, SESSION_COOKIE, cookie, SESSION_LIFETIME, secure)
    return response


@router.get("/login/oidc")
async def go_to_provider(request: Request, next: str = "/") -> Response:
    secure = _is_by_https(request)
    callback = f"{'https' if secure else 'http'}://{request.url.netloc}/login/callback"
    address, attempt = await _provider(request).begin(callback)
    response = RedirectResponse(address, 303, {"Cache-Control": "no-store"})
    kept = urlencode(attempt | {"next": next if len(next.encode()) <= _LONGEST_NEXT else "/"})
    _set_cookie(response, _attempt_cookie(secure), kept, _ATTEMPT_LIFETIME, secure)
    return response


@router.get("/login/callback")
async def come_from_provider(request: Request, services: WithServices) -> Response:
    secure = _is_by_https(request)
    attempt = dict(parse_qsl(request.cookies.get(_attempt_cookie(secure), "")))
    person = await _provider(request).finish(attempt, request.query_params)
    async with services.database.transaction() as db:
        cookie = await admit_person(db, services.settings, *person)
    response = RedirectResponse(_on_this_site(attempt.get("next", "/")), 303)
    _set_cookie(response, SESSION_COOKIE, cookie, PERSON_LIFETIME, secure)
    _set_cookie(response, _attempt_cookie(secure), "", timedelta(0), secure)
    return response


@router.post("/logout")
async def sign_out(services: WithServices, caller: WithCaller) -> Response:
    if caller.session:
        async with services.database.transaction() as db:
            await remove_session(db, caller.session)
    response = Response(status_code=204)
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.delete("/sessions/{id}", status_code=204)
async def sign_another_out(id: str, services: WithServices, caller: WithCaller) -> None:
    async with services.database.transaction() as db:
        await end_session(db, caller.name, id)


def _provider(request: Request) -> "Provider":
    if provider := request.app.state.provider:
        return provider
    raise NotFound("sign-in by OpenID Connect is not set up")


def _on_this_site(next: str) -> str:
    # A browser reads "//host" and "/\host" as another site, and drops tabs and newlines first.
    local = next.startswith("/") and next[1:2] not in ("/", "\\") and next.isprintable()
    return next if local else "/"


def _is_by_https(request: Request) -> bool:
    """A proxy ends TLS, and may not say so. A code is never sent over a network without it."""
    forwarded = request.headers.get("x-forwarded-proto", request.url.scheme)
    return forwarded.startswith("https") or request.url.hostname not in LOOPBACK


def _attempt_cookie(secure: bool) -> str:
    # With this prefix, no other host of the domain can plant an attempt of its own.
    return "__Host-splitjudge_attempt" if secure else "splitjudge_attempt"


def _set_cookie(response: Response, name: str, value: str, life: timedelta, secure: bool) -> None:
    seconds = int(life.total_seconds())
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")
