"""A rating from a page on any origin, which has a turn's feedback token and no key."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from cachetools import TTLCache
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ...control.admin.callers import Caller
from ...events.parser import read_json
from ...policy.feedback_tokens import claims_of, is_signed_by
from ...schemas.durations import MINUTE
from ...schemas.errors import Refusal, explain
from ...schemas.events import FeedbackSubmitted, Rating
from ...schemas.fields import Id
from ..access import API, Services, Unauthenticated
from ..publisher import publish_events

FEEDBACK_PATH = f"{API}/feedback"
# No cookie and no key can come with a request that these allow.
ANY_ORIGIN = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "content-type",
    "Access-Control-Max-Age": "7200",
}

_MOST_A_MINUTE = 20
_MOST_COUNTED = 100_000


class _TooOften(Refusal):
    status = 429
    headers = {"Retry-After": str(MINUTE)}


class _Thumb(BaseModel):
    token: str
    rating: Rating
    reason: str | None = None


class _Claims(BaseModel):
    run_id: Id
    sub: Id
    exp: float


def holds_a_token(body: bytes) -> bool:
    if b'"token"' not in body:
        return False
    given = read_json(body)
    return isinstance(given, dict) and "token" in given


class PageFeedback:
    """It limits each run's ratings. Behind a proxy all users have one address, so only tokens that
    no known key has signed are limited by address."""

    def __init__(self) -> None:
        self._counts = TTLCache[tuple[str, str], list[int]](_MOST_COUNTED, MINUTE)

    async def rate(self, request: Request, body: bytes) -> Response:
        try:
            thumb = _Thumb.model_validate(read_json(body))
        except ValidationError as error:
            raise Refusal(explain(error.errors(include_input=False))) from None
        state = request.app.state
        sender, claims = await self._check(request, state.services, thumb.token)
        rating = FeedbackSubmitted(
            run_id=claims.run_id,
            user_id=claims.sub,
            rating=thumb.rating,
            reason=thumb.reason,
            time=datetime.now(UTC),
        )
        services = replace(state.services, database=state.shares.others, agents=sender.agents)
        if refused := await publish_events(services, [rating]):
            raise refused[0]
        return JSONResponse({"accepted": 1, "rejected": []})

    async def _check(
        self, request: Request, services: Services, token: str
    ) -> tuple[Caller, _Claims]:
        keyring, fits = services.keyring, partial(is_signed_by, token)
        invalid = Unauthenticated("token: is not a feedback token of a live ingest or admin key")
        if not (key := keyring.find(fits)):
            self._count("address", request.client.host if request.client else "")
            await keyring.refresh()
            if not (key := keyring.find(fits)):
                raise invalid
        try:
            claims = _Claims.model_validate(claims_of(token))
        except (ValueError, RecursionError):
            raise invalid from None
        if not claims.exp > time.time():
            raise Unauthenticated("token: has expired")
        self._count("run", claims.run_id)
        sender = await keyring.holder_of(key, outlasting_outages=True)
        if not (sender and sender.role in ("ingest", "admin")):
            raise invalid
        return sender, claims

    def _count(self, kind: str, name: str) -> None:
        # Counting in place leaves the entry's minute running.
        count = self._counts.setdefault((kind, name), [0])
        count[0] += 1
        if count[0] > _MOST_A_MINUTE:
            raise _TooOften(f"at most {_MOST_A_MINUTE} such ratings are taken a minute")
