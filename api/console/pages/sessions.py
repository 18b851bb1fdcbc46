"""Signing in and out. The cookie names a session, which expires and can be ended."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response

from ....control.admin.keys import SESSION_LIFETIME, end_session, start_session
from ....schemas.errors import Forbidden
from ....sinks.config.sessions import remove_session
from ...access import CSRF_HEADER, SESSION_COOKIE, Unauthenticated, WithCaller, WithServices
from ..page import page

router = APIRouter()

# An earlier release kept the key itself in this cookie.
_KEY_COOKIE = "splitjudge_key"


@router.get("/login")
async def show_form(request: Request, next: str = "/") -> Response:
    # A browser reads "//host" and "/\host" as another site, and drops tabs and newlines first.
    local = next.startswith("/") and next[1:2] not in ("/", "\\") and next.isprintable()
    return page(request, "login", next=next if local else "/")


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
    response, seconds = Response(status_code=204), int(SESSION_LIFETIME.total_seconds())
    secure = "https" in (request.url.scheme, request.headers.get("origin", "").partition(":")[0])
    response.set_cookie(
        SESSION_COOKIE, cookie, seconds, secure=secure, httponly=True, samesite="lax"
    )
    if _KEY_COOKIE in request.cookies:
        response.delete_cookie(_KEY_COOKIE)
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
