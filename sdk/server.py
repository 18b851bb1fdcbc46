"""The three requests that a client makes. Only background threads wait for them."""

import re
import ssl
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import httpx
from pydantic import BaseModel, RootModel, ValidationError

from ..schemas.config.served import MOVES_TAGS, Resolution, ServingConfig
from .encoder import Record
from .logs import log
from .memory import Asker, Entry

_READ_SECONDS = 5
# A long poll ends well within the time of any other request, so no proxy cuts it short.
_LONG_POLL = {"Prefer": f"wait={_READ_SECONDS - 1}"}
_SEND_SECONDS = 30
# What a proxy or a firewall answers to a body that it will never pass.
_MAY_BLAME_THE_BODY = (400, 403, 406, 413, 422)

_REFUSED_KEY = "refuses the API key; set SPLITJUDGE_API_KEY to an ingest key"
_WRONG_URL = "does not answer like a splitjudge server; check SPLITJUDGE_URL"
_AWAY = "is not available; check SPLITJUDGE_URL if this lasts"

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class Unavailable(Exception):
    """A request failed, the cause is logged, and it may work later."""

    def __init__(self, status: int | None = None) -> None:
        self.status = status


class Rejection(NamedTuple):
    why: str
    # It may be taken in a smaller batch, or with less text.
    may_fit: bool


class _Rejected(BaseModel):
    index: int
    error: str


class _Receipt(BaseModel):
    accepted: int
    rejected: list[_Rejected]


_MovesTags = RootModel[dict[str, str]]


class Server:
    def __init__(self, url: str, api_key: str) -> None:
        self._url = url.strip().rstrip("/")
        key = api_key.strip().encode(errors="replace")
        headers = {b"Authorization": b"Bearer " + key} if key else {}
        # Loading the trusted certificates is slow, and plain HTTP needs none.
        tls = self._url.lower().startswith("https") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._http = httpx.Client(headers=headers, verify=tls)
        self._faults: dict[str, str] = {}
        # Python aborts if it ends while a thread is inside pydantic, so its exit keeps this lock.
        self._parsing = threading.Lock()
        weakref.finalize(self, self._parsing.acquire, timeout=1)

    def config(
        self, held: ServingConfig, etag: str | None, environment: str | None, *, wait: bool = False
    ) -> tuple[ServingConfig, str | None] | None:
        """The configuration and its ETag, or None if it is unchanged.

        With `wait` it is a long poll, whose failure is not logged: that may be a proxy's doing.
        """

        def read(response: httpx.Response, body: bytes) -> tuple[ServingConfig, str | None] | None:
            if response.status_code == 304:
                return None
            if response.status_code != 226:
                return self._parse(ServingConfig, body), response.headers.get("ETag")
            return held.with_moves(self._parse(_MovesTags, body).root), response.headers.get("ETag")

        headers = {"If-None-Match": etag, "A-IM": MOVES_TAGS} if etag else {}
        query = {"environment": environment} if environment else {}
        headers |= _LONG_POLL if wait else {}
        return self._request(
            "GET", "config", read, is_long_poll=wait, headers=headers, params=query
        )

    def resolve(self, asker: Asker, entry: Entry, environment: str | None) -> Resolution:
        question = asker._asdict() | entry._asdict() | {"environment": environment}
        return self._request(
            "POST",
            "assignments/resolve",
            lambda _, body: self._parse(Resolution, body),
            json=question,
        )

    def send(self, records: Sequence[Record]) -> dict[int, Rejection]:
        """The rejected events, by their index. The others are in Kafka."""
        status = None
        for _ in range(2):
            try:
                # The server has already cut what a topic's limit asks for.
                rejected = self._post(records).rejected
                return {each.index: Rejection(each.error, may_fit=False) for each in rejected}
            except Unavailable as error:
                if (status := error.status) not in _MAY_BLAME_THE_BODY:
                    raise
            if status == 413:
                break
            # The events are at fault only if an empty batch passes, before a refusal and after.
            self._post([])
        rejection = Rejection(f"HTTP {status} from the server or a proxy", may_fit=True)
        return dict.fromkeys(range(len(records)), rejection)

    def _post(self, records: Sequence[Record]) -> _Receipt:
        return self._request(
            "POST",
            "events",
            lambda _, body: _Receipt.model_validate_json(body),
            seconds=_SEND_SECONDS,
            unlogged=_MAY_BLAME_THE_BODY if records else (),
            content=b"[%b]" % b",".join(record.value for record in records),
            headers={"Content-Type": "application/json"},
        )

    def close(self) -> None:
        self._http.close()

    def _parse(self, model: type[Model], body: bytes) -> Model:
        with self._parsing:
            return model.model_validate_json(body)

    def _request(
        self,
        method: str,
        route: str,
        read: Callable[[httpx.Response, bytes], T],
        seconds: float = _READ_SECONDS,
        unlogged: Sequence[int] = (),
        is_long_poll: bool = False,
        **options: Any,
    ) -> T:
        def failed(fault: str, why: str, status: int | None = None) -> Unavailable:
            if not (is_long_poll or status in unlogged):
                self._warn(route, fault, why)
            return Unavailable(status)

        url, until = f"{self._url}/api/eval/{route}", time.monotonic() + seconds
        try:
            with self._http.stream(method, url, timeout=seconds, **options) as response:
                if is_long_poll and time.monotonic() > until:
                    # The connection may have died meanwhile, and this closes it.
                    raise TimeoutError("the process was frozen")
                body = _body(response, until)
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise failed(_WRONG_URL, "not an http:// or https:// URL") from None
        except httpx.LocalProtocolError:
            raise failed(_REFUSED_KEY, "it cannot be sent in a header") from None
        except Exception as error:
            raise failed(_AWAY, f"{type(error).__name__}: {error}") from None
        status = response.status_code
        if not response.is_success and status != 304:
            raise failed(_fault_of(status), f"HTTP {status}", status)
        try:
            answer = read(response, body)
        except ValidationError:
            raise failed(_WRONG_URL, "an unreadable answer") from None
        if self._faults.pop(route, None) and not self._faults:
            log.info("The splitjudge server answers again")
        return answer

    def _warn(self, route: str, fault: str, why: str) -> None:
        """Once for a fault, however many requests meet it while it lasts."""
        known = fault in list(self._faults.values())
        self._faults[route] = fault
        if not known and not self._http.is_closed:
            without_password = re.sub(r"[^/]*@", "", self._url)
            log.warning("%s %s (%s)", without_password, fault, why)


def reach(url: str, api_key: str) -> Server | None:
    """None if the environment allows no request, as with a proxy that httpx cannot use."""
    try:
        return Server(url, api_key)
    except (ImportError, OSError, ValueError) as error:
        log.error("Only fallbacks are served: check the proxy and SSL_CERT_FILE (%s)", error)
        return None


def _body(response: httpx.Response, until: float) -> bytes:
    # httpx times each read alone, which never ends an answer that drips.
    chunks = []
    for chunk in response.iter_bytes():
        if time.monotonic() > until:
            raise TimeoutError("the answer is too slow")
        chunks.append(chunk)
    return b"".join(chunks)


def _fault_of(status: int) -> str:
    if status in (401, 403):
        return _REFUSED_KEY
    return _AWAY if status >= 500 or status in (408, 429) else _WRONG_URL
