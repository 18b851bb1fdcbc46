"""One request to an OpenAI-compatible endpoint, and what its failure means."""

import asyncio
import os
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from pydantic_core import to_json

from ..events.prices import OwnPrices, price
from ..schemas.characters import clean_text
from ..schemas.limits import ANSWER_SECONDS
from ..schemas.results.judgments import ModelCall
from ..schemas.settings import ENV_PREFIX, Settings
from .replies import Completion, Embeddings, ErrorBody, Usage, read_body

Reply = TypeVar("Reply", Completion, Embeddings)

_OPENAI_URL = "https://api.openai.com/v1"
_DEPLOYMENTS = "/openai/deployments/"
_UNREACHABLE = (aiohttp.ClientError, ssl.SSLError)
_PATHS = {Completion: "/chat/completions", Embeddings: "/embeddings"}


class Fault(Exception):
    """A request that got no proper reply.

    `account`: no request can succeed. `busy`: a rate limit. `passing`: worth another try.
    `rejected`: the same request would be turned down again.
    """

    def __init__(
        self,
        kind: Literal["account", "busy", "passing", "rejected"],
        reason: str,
        retry_after: float = 0,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(reason)
        self.kind = kind
        self.retry_after = retry_after
        # None where nothing is billed.
        self.usage = usage


class Endpoints:
    """The judge's endpoint, and the embedding model's where that has its own."""

    def __init__(self, settings: Settings) -> None:
        self._chat = self._embeddings = Endpoint(
            settings, settings.judge_base_url, _judge_key(settings), "JUDGE"
        )
        if settings.embedding_base_url or settings.embedding_api_key:
            # The judge's key is never sent to another endpoint.
            secret = settings.embedding_api_key
            key = secret.get_secret_value().strip() if secret else None
            url = settings.embedding_base_url or settings.judge_base_url
            self._embeddings = Endpoint(settings, url, key, "EMBEDDING")

    def __getitem__(self, expected: type[Completion | Embeddings]) -> "Endpoint":
        return self._embeddings if expected is Embeddings else self._chat

    async def close(self) -> None:
        for endpoint in {self._chat, self._embeddings}:
            await endpoint.close()


class Endpoint:
    def __init__(
        self,
        settings: Settings,
        url: str | None,
        key: str | None,
        role: Literal["JUDGE", "EMBEDDING"],
    ) -> None:
        self._timeout, self._key = settings.judge_timeout_seconds, key
        self._setting = ENV_PREFIX + role
        self._model = settings.judge_model if role == "JUDGE" else settings.embedding_model
        self._base, _, query = (url or _OPENAI_URL).partition("?")
        self._parameters, self._proxy = dict(parse_qsl(query)), _proxy_for(self._base)
        # As the session's own, these would go to a proxy too.
        self._headers = {} if url else _headers_for_openai()
        self._headers |= dict.fromkeys(("accept", "content-type"), "application/json")
        # A user and a password in the URL take its place.
        if not urlsplit(self._base).username:
            self._headers["authorization"] = f"Bearer {key or 'none'}"
        if key and "api-version" in self._parameters:
            # Where Azure's dated versions look for it.
            self._headers["api-key"] = key
        self._http = aiohttp.ClientSession(
            # The caller limits the calls in flight.
            connector=aiohttp.TCPConnector(limit=0, ssl=httpx2.create_ssl_context()),
            timeout=aiohttp.ClientTimeout(sock_connect=ANSWER_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def close(self) -> None:
        await self._http.close()

    async def post(
        self,
        expected: type[Reply],
        body: dict[str, Any],
        shown: str,
        prices: OwnPrices,
        calls: list[ModelCall],
    ) -> Reply:
        """Makes one request. Whatever comes of it is added to `calls`, with `shown` as its text."""
        model, started = body["model"], time.perf_counter()

        def note(reply: str, usage: Usage | None) -> None:
            tokens, cost = (0, 0, None), 0.0
            if usage:
                # Some gateways write zeros where they have not counted.
                usage = usage if usage.prompt_tokens else Usage()
                tokens = usage.prompt_tokens, usage.output_tokens, usage.cached_tokens
                cost = price(model, *tokens, datetime.now(UTC), usage.cache_write_tokens, prices)
            latency_ms = (time.perf_counter() - started) * 1000
            calls.append(ModelCall(model, shown, reply, latency_ms, *tokens, cost))

        try:
            reply = await self._send(expected, body)
        except Fault as fault:
            note(str(fault), fault.usage)
            raise
        except BaseException:
            note("(the request was broken off)", Usage())
            raise
        usage = reply.usage or Usage()
        if isinstance(reply, Embeddings):
            usage.completion_tokens = 0
        note(reply.text, usage)
        return reply

    async def _send(self, expected: type[Reply], body: dict[str, Any]) -> Reply:
        try:
            async with asyncio.timeout(self._timeout):
                url = self._url(body["model"]) + _PATHS[expected]
                response, raw = await self._exchange(url, to_json(body))
        except _UNREACHABLE as error:
            cause = self._quote(_without_url(error))
            raise Fault("passing", f"the endpoint cannot be reached: {cause}") from None
        except TimeoutError:
            reason = f"the endpoint gave no reply in {self._timeout:g} s"
            raise Fault("passing", reason, usage=Usage()) from None
        if response.status // 100 != 2:
            raise self._fault(response.status, raw, _seconds_to_wait(response.headers))
        if reply := read_body(raw, expected):
            return reply
        # OpenRouter sends a provider's error inside a 200, with the status as its code.
        error = read_body(raw, ErrorBody)
        code = str(error and error.code)
        fault = self._fault(int(code) if re.fullmatch(r"[45]\d\d", code) else 200, raw, 0)
        if error and error.usage:
            fault.usage = error.usage
        elif b'"choices"' in raw and not (error and error.message):
            fault.usage = Usage()
        raise fault

    def _url(self, model: str) -> str:
        """Azure heeds only the deployment in the URL, so another model must take its place."""
        base = self._base.rstrip("/")
        account, is_azure, _ = base.partition(_DEPLOYMENTS)
        is_other = is_azure and model != self._model
        return account + _DEPLOYMENTS + quote(model, safe="") if is_other else base

    async def _exchange(self, url: str, content: bytes) -> tuple[aiohttp.ClientResponse, bytes]:
        async def post() -> tuple[aiohttp.ClientResponse, bytes]:
            async with self._http.post(
                url, data=content, params=self._parameters, headers=self._headers, proxy=self._proxy
            ) as response:
                return response, await response.read()

        with suppress(*_UNREACHABLE):
            return await post()
        # llama.cpp, for one, closes connections that it has offered to keep.
        return await post()

    def _fault(self, status: int, raw: bytes, retry_after: float) -> Fault:
        error = read_body(raw, ErrorBody) or ErrorBody()
        text = str(error.message or raw.decode(errors="replace")).strip()
        said = "a web page" if text.startswith("<") else self._quote(text) or "an empty body"
        if status == 402 and (retry_after or b"in_flight_budget" in raw):
            return Fault(
                "busy", f"too much credit is held by calls in flight ({said})", retry_after
            )
        is_too_dear = b"weight_exceeds_budget" in raw
        if (status == 402 and not is_too_dear) or "insufficient_quota" in (error.code, error.type):
            return Fault("account", f"the account has no credit left ({said})")
        if status == 401:
            wrong = "was not accepted" if self._key else "is not set"
            return Fault("account", f"the key, {self._setting}_API_KEY, {wrong} ({said})")
        if status == 404 or error.code == "model_not_found":
            return Fault(
                "account", f"the model is unknown, or {self._setting}_BASE_URL is wrong ({said})"
            )
        # A request larger than the whole rate limit is a 429 too, and waiting would not help it.
        if status == 429 and "too large" not in text:
            return Fault("busy", f"the endpoint's rate limit is reached ({said})", retry_after)
        if status == 200:
            return Fault("passing", f"the endpoint sent no model's reply, but {said}")
        kind = "passing" if status >= 500 or status in (408, 409) else "rejected"
        return Fault(kind, f"the endpoint answered {status} ({said})", retry_after)

    def _quote(self, text: str) -> str:
        if self._key:
            text = text.replace(self._key, "[key]")
        return clean_text(" ".join(text[:300].split()))


def _judge_key(settings: Settings) -> str | None:
    if settings.judge_api_key:
        return settings.judge_api_key.get_secret_value().strip()
    is_for_openai = not settings.judge_base_url and not os.environ.get("OPENAI_BASE_URL")
    return os.environ.get("OPENAI_API_KEY") if is_for_openai else None


def _headers_for_openai() -> dict[str, str]:
    """From the variables that its own client reads. They go to no other endpoint."""
    custom = (line.partition(":") for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").splitlines())
    headers = {
        "openai-organization": os.getenv("OPENAI_ORG_ID"),
        "openai-project": os.getenv("OPENAI_PROJECT_ID"),
        **{name.strip().lower(): value.strip() for name, _, value in custom},
    }
    return {name: value for name, value in headers.items() if value}


def _proxy_for(url: str) -> str | None:
    """aiohttp would read the environment anew for each request, in a thread."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _without_url(error: Exception) -> str:
    """The endpoint's or the proxy's may hold a password."""
    if isinstance(error, aiohttp.ClientResponseError):
        return f"{error.status} {error.message}"
    is_safe = not isinstance(error, aiohttp.InvalidURL) and "://" not in str(error)
    return str(error) * is_safe or type(error).__name__


def _seconds_to_wait(headers: Mapping[str, str]) -> float:
    """Retry-After holds seconds or a date. Azure sends milliseconds under another name."""
    retry_after = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0
