"""OpenFeature's remote evaluation protocol. Each agent is a flag, whose value is an object."""

from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from ...control.experiments import assignments
from ...events.parser import read_json
from ...schemas.config.questions import Question
from ...schemas.config.rollouts import Attributes
from ...schemas.config.served import Answer, ServingConfig
from ...schemas.errors import Refusal, explain
from ...schemas.events import GroupId, GuestId
from ...schemas.fields import Environment, Id
from ..access import WithServices
from ..boundary.served import served_to

router = APIRouter(prefix="/ofrep/v1/evaluate/flags", tags=["ofrep"])


class _Context(BaseModel):
    user_id: Id = Field(alias="targetingKey")
    group_id: GroupId = Field(default=None, validation_alias=AliasChoices("group_id", "groupId"))
    guest_id: GuestId = Field(default=None, validation_alias=AliasChoices("guest_id", "guestId"))
    environment: Environment = None
    attributes: Attributes

    def asks(self, agent: str) -> Question:
        return Question(agent=agent, **dict(self))


class _Failure(NamedTuple):
    code: str
    details: str
    status: int = 400

    def response(self, **about: str) -> Response:
        body = {**about, "errorCode": self.code, "errorDetails": self.details}
        return JSONResponse(body, self.status)


@router.post("/{agent:path}")
async def evaluate(agent: str, request: Request, services: WithServices) -> Response:
    """As /assignments/resolve, for `{"context": {"targetingKey": USER, …attributes}}`."""
    user = _read_context(await request.body())
    if isinstance(user, _Failure):
        return user.response(key=agent)
    config = await services.served(user.environment, agent)
    if agent not in _agents_served(config):
        why = "this agent has no default prompt, and is in no experiment that we assign"
        return _Failure("FLAG_NOT_FOUND", why, 404).response(key=agent)
    answer = await assignments.serve(services.database, config, user.asks(agent))
    return JSONResponse(_flag(agent, answer))


@router.post("")
async def evaluate_all(request: Request, services: WithServices) -> Response:
    """Every agent at once. The user may never meet most of them, so nothing is stored."""
    user = _read_context(await request.body())
    if isinstance(user, _Failure):
        return user.response()
    flags, config = [], await services.served(user.environment)
    async with services.database.transaction() as db:
        for agent in sorted(_agents_served(served_to(services.agents, config))):
            answer = await assignments.preview(db, config, user.asks(agent))
            flags.append(_flag(agent, answer))
    response = JSONResponse({"flags": flags})
    etag = response.headers["ETag"] = f'"{sha256(response.body).hexdigest()[:32]}"'
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers={"ETag": etag})
    return response


def _read_context(raw: bytes) -> _Context | _Failure:
    try:
        body = read_json(raw or b"{}")
    except Refusal as refusal:
        return _Failure("PARSE_ERROR", str(refusal))
    context = (body.get("context") or {}) if isinstance(body, dict) else None
    if not isinstance(context, dict):
        return _Failure("INVALID_CONTEXT", 'send {"context": {"targetingKey": USER}}')
    if context.get("targetingKey") in (None, ""):
        return _Failure("TARGETING_KEY_MISSING", "targetingKey must be the user's id")
    attributes = {name: value for name, value in context.items() if name != "targetingKey"}
    try:
        return _Context.model_validate(context | {"attributes": attributes})
    except ValidationError as error:
        return _Failure("INVALID_CONTEXT", explain(error.errors(include_input=False)))


def _agents_served(config: ServingConfig) -> set[str]:
    tested = (split.agents for split in config.splits if not split.external)
    return set(config.defaults).union(*tested)


def _flag(agent: str, answer: Answer) -> dict[str, Any]:
    # OpenFeature's hooks put these on a span, as feature_flag.set.id and feature_flag.version.
    ids = (f"{quote(id, '')}/{quote(label, '')}" for id, label in answer.experiments.items())
    metadata = {"flagSetId": answer.experiment, "version": " ".join(ids)}
    return {
        "key": agent,
        "value": answer.model_dump(mode="json", exclude={"draws"}),
        # The protocol has no null here, and Python's provider needs the key.
        "variant": answer.variant or "",
        "reason": "SPLIT" if answer.variant else "STATIC",
        "metadata": metadata if answer.experiment else {},
    }
