"""The HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from ..control.admin.callers import Caller
from ..control.admin.keys import Keyring
from ..control.experiments.serving import ServingCache
from ..events.masks import Masker
from ..schemas.errors import explain
from ..schemas.settings import Settings
from ..sinks.config.read_lease import ReadLease
from ..sinks.database import open_database
from ..sinks.kafka.producer import Producer
from ..sinks.schema import on_own_schema, require_installed, require_migrated
from ..telemetry import metrics
from .access import API, Services, Shares
from .boundary.events import Doorkeeper
from .boundary.guard import close_the_rest, guarded
from .console.site import mount_console
from .gate import Gate
from .polls import Polls
from .problems import problem
from .protocols import ofrep, otlp, probes
from .routes import (
    assignments,
    audits,
    benchmarks,
    config,
    events,
    experiments,
    exports,
    judgments,
    keys,
    monitors,
    prompts,
    reports,
    results,
    runs,
)

_UNDER_API = (
    *(events, config, assignments, prompts, experiments),
    # A run's id may be any path, so the trend comes before the runs.
    *(results, audits, monitors, runs, judgments, benchmarks, reports, exports, keys),
)
ROUTERS = [*((API, each.router) for each in _UNDER_API), ("", otlp.router), ("", ofrep.router)]


@asynccontextmanager
async def open_app(settings: Settings, trusted: Caller | None = None) -> AsyncIterator[FastAPI]:
    app = FastAPI(
        title="splitjudge",
        version=version("splitjudge"),
        redoc_url=None,
        dependencies=[Depends(close_the_rest)],
    )
    # The gate checks keys. This only tells the OpenAPI document that they are needed.
    needs_key = [Depends(HTTPBearer(auto_error=False))]
    for prefix, router in ROUTERS:
        app.include_router(guarded(router, prefix), prefix=prefix, dependencies=needs_key)
    app.include_router(probes.router)
    mount_console(app)
    app.state.provider = None
    if settings.oidc_issuer and not trusted:
        from .protocols.oidc import Provider

        app.state.provider = Provider(settings)
    app.add_middleware(Gate, trusted=trusted)
    app.exception_handler(RequestValidationError)(_name_the_fields)
    app.exception_handler(HTTPException)(_no_such_route)

    async with open_database(settings) as database, Producer(settings) as producer:
        async with database.transaction() as db:
            # A server takes events before `migrate` has run. A command can do nothing until then.
            await (require_migrated if trusted else require_installed)(db)
        database = on_own_schema(database)
        app.state.shares = Shares.of(database, settings.database_connections)
        keyring = Keyring(database, settings)
        await keyring.refresh()
        app.state.services = services = Services(
            settings,
            database,
            producer,
            keyring,
            Masker(settings, metrics.MASK_TIMEOUTS.inc),
            ReadLease(app.state.shares.serving),
            ServingCache(),
            Doorkeeper(),
        )
        app.state.polls = Polls(replace(services, database=app.state.shares.serving))
        yield app


async def _name_the_fields(request: Request, error: RequestValidationError) -> Response:
    def place(fault: dict[str, Any]) -> tuple[str | int, ...]:
        # A location starts with "body" or "query". Our own messages name their fields.
        return fault["loc"][1:] or (() if fault["type"] == "value_error" else fault["loc"])

    faults = ({**fault, "loc": place(fault)} for fault in error.errors())
    return problem(request, 422, explain(faults))


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    return problem(request, error.status_code, error.detail, error.headers)
