"""Events and ratings over HTTP."""

from datetime import UTC, datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel

from ...control.admin.callers import Caller
from ...events.parser import dated, parse_value, read_json
from ...schemas.errors import Forbidden, Refusal, TooLarge
from ...schemas.events import AssignmentMade, Event, FeedbackSubmitted
from ...schemas.fields import MAX_REQUEST_VALUES
from ..access import WithCaller, WithServices
from ..publisher import publish_events

router = APIRouter(tags=["events"])

_ARRAY_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"type": "array", "items": {"type": "object"}}}},
    }
}


class Rejection(BaseModel):
    index: int
    error: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Rejection] = []


@router.post("/events", status_code=202, openapi_extra=_ARRAY_BODY)
async def post_events(request: Request, services: WithServices, caller: WithCaller) -> Receipt:
    """Events of any type. One without a `type` is a turn. A bad one stops no other."""
    values = read_json(await request.body())
    if not isinstance(values, list):
        raise Refusal("body: must be a JSON array of events")
    if len(values) > MAX_REQUEST_VALUES:
        raise TooLarge(f"a request may have at most {MAX_REQUEST_VALUES:,} events")
    now, events, errors = datetime.now(UTC), {}, {}
    for index, value in enumerate(values):
        try:
            events[index] = _permitted(parse_value(value, now), caller)
        except Refusal as refusal:
            errors[index] = str(refusal)
    indexes, refused = list(events), await publish_events(services, list(events.values()))
    errors |= {indexes[place]: str(why) for place, why in refused.items()}
    rejected = [Rejection(index=index, error=errors[index]) for index in sorted(errors)]
    return Receipt(accepted=len(values) - len(rejected), rejected=rejected)


@router.post("/feedback")
async def post_feedback(
    feedback: FeedbackSubmitted, services: WithServices, caller: WithCaller
) -> Receipt:
    """One rating, which waits for its run. With `{token, rating, reason}` it needs no key.

    The token is a turn's feedback token, and a page on any origin may send it.
    """
    event = _permitted(dated(feedback, datetime.now(UTC)), caller)
    if refused := await publish_events(services, [event]):
        raise refused[0]
    return Receipt(accepted=1)


def _permitted(event: Event, caller: Caller) -> Event:
    if caller.role != "admin":
        if isinstance(event, FeedbackSubmitted) and event.source == "admin_manual":
            raise Forbidden("source: admin_manual needs an admin key")
        if isinstance(event, AssignmentMade) and event.override:
            raise Forbidden("override: needs an admin key")
    return event
