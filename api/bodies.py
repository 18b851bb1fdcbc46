"""A request's body, read within its limits before any route parses it."""

from starlette.requests import Request
from starlette.types import Message, Receive

from ..events.parser import holds_more, read_json
from ..schemas.characters import clean_json
from ..schemas.errors import TooLarge
from ..schemas.fields import MAX_REQUEST_CONTAINERS, MAX_REQUEST_VALUES
from .access import API

_EVENTS = f"{API}/events"
# These take many records at once, and do not make an error of every wrong value.
_IN_BULK = (_EVENTS, f"{API}/reports", f"{API}/benchmarks/import")


async def read_body(request: Request, limit: int) -> bytes:
    too_large = TooLarge(f"a request may have at most {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    path, raw = request.scope["path"], bytes(body)
    is_json = "json" in request.headers.get("content-type", "").lower()
    if path == _EVENTS or (is_json and path.startswith((API, "/ofrep/"))):
        if holds_more(raw, b"[{", MAX_REQUEST_CONTAINERS):
            raise TooLarge(
                f"a request may have at most {MAX_REQUEST_CONTAINERS:,} arrays and objects"
            )
        if not path.startswith(_IN_BULK) and holds_more(raw, b",", MAX_REQUEST_VALUES):
            raise TooLarge(f"this request may have at most {MAX_REQUEST_VALUES:,} values")
    if is_json and path.startswith(API) and path != _EVENTS:
        # This parser refuses deep nesting, on which FastAPI's would overflow the stack.
        if raw:
            read_json(raw)
        return clean_json(raw)
    return raw


def replaying(body: bytes, receive: Receive) -> Receive:
    unread = [body]

    async def replay() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return replay
