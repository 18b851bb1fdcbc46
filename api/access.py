"""Who may call what, decided in one place before any body is read; and what a route is given."""

import hmac
import re
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, Request
from starlette.requests import HTTPConnection

from ..control.admin.callers import Caller
from ..control.admin.keys import Keyring
from ..control.experiments.serving import ServingCache
from ..events.masks import Masker
from ..schemas.agents import EVERY_AGENT, Agents
from ..schemas.config.access import Role
from ..schemas.config.served import ServingConfig
from ..schemas.errors import Forbidden, Refusal
from ..schemas.settings import Settings
from ..sinks.config.read_lease import ReadLease
from ..sinks.database import Database
from ..sinks.events.offsets import EndOffsets
from ..sinks.kafka.backlog import end_marks
from ..sinks.kafka.producer import Producer
from .boundary.events import Doorkeeper

API = "/api/eval"
SESSION_COOKIE = "splitjudge_session"
CSRF_HEADER = "x-csrf-token"
STATIC = "/static"
REVIEW_QUEUE = "/review"

OPEN_PATHS = {"/healthz", "/readyz", "/metrics", "/login", "/login/oidc", "/login/callback"}
# These need only Kafka.
_EVENT_ROUTES = {("POST", f"{API}/events"), ("POST", f"{API}/feedback"), ("POST", "/v1/traces")}
CONFIG_PATH = f"{API}/config"
_RESOLVE_PATH = f"{API}/assignments/resolve"
_SERVING_ROUTES = {("POST", _RESOLVE_PATH), ("GET", CONFIG_PATH)}
_INGEST_ROUTES = {*_EVENT_ROUTES, *_SERVING_ROUTES, ("POST", f"{API}/reports")}
_CHANGES = (CONFIG_PATH, f"{API}/experiments", f"{API}/prompts")
_FLAGS = "/ofrep/v1/evaluate/flags"
_REVIEWING = re.compile(
    rf"GET ({REVIEW_QUEUE}|/experiments/[^/]+/review|{API}/audits/next)"
    rf"|POST (/logout|{API}/audits)|DELETE {API}/audits/[^/]+"
)
_KEYS = re.compile(rf"({API})?/keys\b")


class Unauthenticated(Refusal):
    status = 401
    headers = {"WWW-Authenticate": "Bearer"}


class OnlyReviews(Forbidden):
    """A reviewer asked for the first page, and is sent to their queue."""


@dataclass(frozen=True)
class Shares:
    """One pool, of which each kind of request leaves some connections to the more urgent kinds."""

    serving: Database
    # Such as a rollback.
    changes: Database
    others: Database

    @classmethod
    def of(cls, database: Database, connections: int) -> "Shares":
        # The last one is for checking keys.
        serving = database.limited_to(left := connections - 1)
        changes = serving.limited_to(left := left - connections // 4)
        return cls(serving, changes, changes.limited_to(left - 1))

    def for_route(self, method: str, path: str) -> Database:
        if (method, path) in _SERVING_ROUTES or path.startswith(_FLAGS):
            return self.serving
        return self.changes if method == "POST" and path.startswith(_CHANGES) else self.others


@dataclass(frozen=True)
class Services:
    settings: Settings
    # The share of the route that is given these.
    database: Database
    producer: Producer
    keyring: Keyring
    masker: Masker
    lease: ReadLease
    serving: ServingCache
    doorkeeper: Doorkeeper
    # The caller's. A route that lists things leaves out those of others.
    agents: Agents = EVERY_AGENT

    async def end_marks(self) -> EndOffsets | None:
        return await end_marks(self.producer, self.settings)

    async def served(self, environment: str | None, agent: str | None = None) -> ServingConfig:
        """Others get the same object, so change nothing in it."""
        version = await self.lease.version()
        return await self.serving.for_client(
            self.database, version, environment, agent, self.agents
        )


def is_poll(request: HTTPConnection) -> bool:
    route = request.scope["method"], request.scope["path"]
    return route == ("GET", CONFIG_PATH) and "if-none-match" in request.headers


async def authorise(request: HTTPConnection, services: Services) -> Caller:
    method, path, keyring = request.scope["method"], request.scope["path"], services.keyring
    fault = "the API key is unknown or revoked"
    if (bearer := _bearer(request)) and (is_poll(request) or path == _RESOLVE_PATH):
        caller = await keyring.identify_under(await services.lease.version(), bearer)
    elif bearer:
        caller = await keyring.identify(bearer, outlasting_outages=(method, path) in _EVENT_ROUTES)
    elif cookie := request.cookies.get(SESSION_COOKIE):
        caller, fault = await keyring.identify_session(cookie), "your session has ended; sign in"
    else:
        caller, fault = None, "send an API key, as `Authorization: Bearer KEY`"
    if caller is None:
        raise Unauthenticated(fault)
    reading = method in ("GET", "HEAD")
    # A browser sends the cookie with another site's requests too, but only our pages know this.
    if not (bearer or reading):
        token = request.headers.get(CSRF_HEADER, "").encode()
        if not hmac.compare_digest(token, csrf_token(request).encode()):
            raise Forbidden("the CSRF token is missing or wrong; reload the page")
    allowed: dict[Role, bool] = {
        "admin": True,
        "reviewer": bool(_REVIEWING.fullmatch(f"{method} {path}")),
        "read": (reading and not _KEYS.match(path)) or path in ("/logout", f"{API}/forecasts"),
        "ingest": (method, path) in _INGEST_ROUTES
        or (method == "POST" and path.startswith(_FLAGS)),
    }
    if acting := caller.acting_as(role for role in allowed if allowed[role]):
        return acting
    refusal = OnlyReviews if (caller.role, path) == ("reviewer", "/") else Forbidden
    raise refusal(f"the role {caller.role} may not do this")


def has_credentials(request: HTTPConnection) -> bool:
    """A cookie alone is none: a browser sends it with any page's request."""
    return bool(_bearer(request)) or CSRF_HEADER in request.headers


def _bearer(request: HTTPConnection) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    # OpenFeature's protocol allows either header.
    return key.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")


def csrf_token(request: HTTPConnection) -> str:
    return hmac.new(request.cookies.get(SESSION_COOKIE, "").encode(), b"csrf", "sha256").hexdigest()


async def _services(request: Request) -> Services:
    state = request.app.state
    database = state.shares.for_route(request.method, request.scope["path"])
    caller = getattr(request.state, "caller", None)
    return replace(
        state.services, database=database, agents=caller.agents if caller else Agents.of([])
    )


async def _caller(request: Request) -> Caller:
    return request.state.caller


# A route commits inside its body, `async with services.database.transaction() as db`, so that
# the change is stored before the answer is sent.
WithServices = Annotated[Services, Depends(_services)]
WithCaller = Annotated[Caller, Depends(_caller)]
