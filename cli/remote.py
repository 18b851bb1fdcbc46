"""How a command calls a route.

With SPLITJUDGE_DATABASE_URL set, the route runs in this process and no server is needed.
Otherwise it goes to SPLITJUDGE_URL with SPLITJUDGE_API_KEY.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx

from ..schemas.connections import server_options
from ..schemas.errors import Refusal
from ..schemas.settings import ENV_PREFIX, Settings, load_settings

if TYPE_CHECKING:
    from ..sinks.database import Database

_TIMEOUT_SECONDS = 120


def actor() -> str:
    """Who the audit log names when a command works on the database itself."""
    return f"cli:{os.environ.get('USER', 'unknown')}"


def experiment_path(id: str) -> str:
    return f"/experiments/{quote(id, safe='')}"


def call(method: str, path: str, **options: Any) -> Any:
    """The JSON answer of a route under /api/eval. `options` are httpx's: json, params."""

    async def once() -> Any:
        async with open_api(load_settings()) as api:
            return await request(api, method, path, **options)

    return asyncio.run(once())


@asynccontextmanager
async def open_api(settings: Settings) -> AsyncIterator[httpx.AsyncClient]:
    if settings.database_url:
        from ..api.app import open_app
        from ..control.admin.callers import Caller

        async with open_app(settings, trusted=Caller(actor(), "admin")) as app:
            transport = httpx.ASGITransport(app)
            async with httpx.AsyncClient(
                transport=transport, base_url="http://self/api/eval"
            ) as api:
                yield api
    elif settings.url:
        async with httpx.AsyncClient(**server_options(settings), timeout=_TIMEOUT_SECONDS) as api:
            yield api
    else:
        raise Refusal(
            f"set {ENV_PREFIX}URL and {ENV_PREFIX}API_KEY, or {ENV_PREFIX}DATABASE_URL;"
            " `splitjudge up` writes all of them to .splitjudge/env"
        )


@asynccontextmanager
async def open_migrated(settings: Settings) -> AsyncIterator["Database"]:
    """For a command that works on the database itself."""
    from ..sinks.database import open_database
    from ..sinks.schema import require_migrated

    async with open_database(settings) as database:
        async with database.transaction() as db:
            await require_migrated(db)
        yield database


async def request(api: httpx.AsyncClient, method: str, path: str, **options: Any) -> Any:
    try:
        response = await api.request(method, path, **options)
    except httpx.HTTPError as error:
        raise Refusal(f"cannot reach {ENV_PREFIX}URL: {error or type(error).__name__}") from None
    if "json" not in response.headers.get("content-type", ""):
        raise Refusal(f"{response.url} answered {response.status_code}, and not with JSON")
    if not response.is_success:
        raise Refusal(str(response.json().get("detail", response.status_code)))
    return response.json()
