"""Refuses a request that touches an agent which its caller does not have."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import wraps
from inspect import Parameter, signature
from types import SimpleNamespace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.routing import APIRoute

from ...control.admin.callers import Caller
from ...schemas.agents import ALL, Agents
from ...schemas.errors import Forbidden, NotFound
from ...schemas.results.runs import RunFilter
from ...sinks.config.access import read_access
from ...sinks.config.configuration import last_applied, list_experiments
from ...sinks.config.owners import owners_of
from ...sinks.database import Connection, Database
from ...sinks.judgments.checks import read_checks
from ..access import WithServices
from .touches import RULES, Cohort, Rule, Shared, Stored, Touch


def beyond(agents: Agents) -> Forbidden:
    """It names nothing of the other agents."""
    return Forbidden(f"you may do this only for {agents}, and it concerns other agents")


def guarded(router: APIRouter, prefix: str = "") -> APIRouter:
    """The same routes, each behind its rule."""
    routes = list(map(copy, router.routes))
    for route in routes:
        assert isinstance(route, APIRoute)
        [method] = route.methods or []
        if rule := RULES.get(f"{method} {prefix}{route.path}"):
            route.endpoint = _behind(rule, route.endpoint)
    return APIRouter(routes=routes)


async def close_the_rest(request: Request) -> None:
    """Every route depends on this, however it was added."""
    caller = getattr(request.state, "caller", None)
    if caller and not hasattr(request.scope["endpoint"], "rule"):
        _admit(request, [ALL])


def _behind(rule: Rule, endpoint: Any) -> Any:
    @wraps(endpoint)
    async def check(_asked: tuple[Request, Database], **arguments: Any) -> Any:
        request, database = _asked
        caller: Caller = request.state.caller
        if not caller.roles[caller.role].are_all:
            touched = await _agents_of(database, rule(SimpleNamespace(**arguments)))
            _admit(request, touched)
            for name, each in arguments.items():
                if isinstance(each, Caller):
                    arguments[name] = request.state.caller
                elif isinstance(each, RunFilter):
                    each.hold_to(caller.agents)
        return await endpoint(**arguments)

    own = signature(endpoint)
    added = Parameter("_asked", Parameter.KEYWORD_ONLY, annotation=Annotated[Any, Depends(_asking)])
    vars(check).update(
        rule=rule, __signature__=own.replace(parameters=[*own.parameters.values(), added])
    )
    return check


async def _asking(request: Request, services: WithServices) -> tuple[Request, Database]:
    return request, services.database


def _admit(request: Request, touched: list[str]) -> None:
    caller: Caller = request.state.caller
    if not caller.agents.cover(touched):
        raise beyond(caller.agents)
    if touched:
        request.state.caller = replace(caller, role=caller.role_over(touched))


async def _agents_of(database: Database, touches: Iterable[Touch]) -> list[str]:
    given = [each for each in touches if each]
    names = [each for each in given if isinstance(each, str)]
    if things := [each for each in given if not isinstance(each, str)]:
        async with database.transaction() as db:
            for each in things:
                names += await _owners(db, each)
    return names


async def _owners(db: Connection, thing: Stored | Cohort | Shared) -> list[str]:
    match thing:
        case Stored(kind, id, may_be_new):
            if not id:
                return []
            found = await owners_of(db, kind, [id])
            # The route must not look for it again: by then it may have come, as anyone's.
            if not (found or may_be_new):
                raise NotFound(f"there is no {kind} {id}")
            return found.get(id, [])
        case Cohort(label):
            return [
                agent
                for each in await list_experiments(db, running=True)
                if any(label in (v.label, f"{each.id}/{v.label}") for v in each.variants)
                for agent in each.agents
            ]
        case Shared(config, section):
            if not await _is_as_stored(db, section, getattr(config, section)):
                return [ALL]
            # So it cannot undo a change that lands meanwhile.
            setattr(config, section, type(config).model_fields[section].default)
            return []


async def _is_as_stored(db: Connection, section: str, entries: list[Any] | None) -> bool:
    if entries is None:
        return True
    if section == "access":
        return entries == await read_access(db)
    if section == "checks":
        stored = await read_checks(db)
        return all(stored.get(each.metric) == each for each in entries)
    for each in entries:
        name = each.model.lower() if section == "prices" else each.name
        last = await last_applied(db, section, name)
        if not last or type(each).model_validate(last, extra="ignore") != each:
            return False
    return True
