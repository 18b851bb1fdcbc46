"""The answers to `GET /config`: each is encoded once, and a long poll waits for the next."""

import asyncio
import gzip
import random
import re
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import psycopg
from pydantic import TypeAdapter
from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response

from ..control.experiments.serving import Derived
from ..schemas.agents import Agents
from ..schemas.characters import clean_text
from ..schemas.config.served import MOVES_TAGS, ServingConfig
from ..schemas.fields import Environment
from ..schemas.limits import ANSWER_SECONDS
from ..sinks.events.assignments import moves_tags
from .access import Services
from .boundary.served import served_to

_MOST_BYTES = 32_000_000
_BYTES_BESIDE_A_BODY = 2000
# How often the waiting polls are looked at, and so the longest that they miss a change.
_LOOK_SECONDS = 0.2
_TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?!\.\d*[1-9]))", re.IGNORECASE)
# As in RFC 7240.
_PREFERS_TO_WAIT = re.compile(r"(?:^|,)\s*wait\s*=\s*([0-9]+)", re.IGNORECASE)
_JSON = "application/json"
_ENVIRONMENT = TypeAdapter[str | None](Environment)


class _View(NamedTuple):
    """All callers who have these get the same configuration."""

    agents: Agents
    environment: str | None

    @classmethod
    def of(cls, request: Request) -> "_View":
        named = request.scope["query_string"] and request.query_params.get("environment")
        environment = _ENVIRONMENT.validate_python(clean_text(named)) if named else None
        return cls(request.state.caller.agents, environment)


class _Download:
    """Its ETag has two parts, so any server can tell that a client lacks only the moves."""

    def __init__(self, view: _View, config: ServingConfig, moves_tags: dict[str, str]) -> None:
        self.view = view
        self._without_moves = _digest(config.model_dump_json().encode())
        self.body = config.with_moves(moves_tags).model_dump_json().encode()
        self._moves = to_json(dict(sorted(moves_tags.items())))
        self._tag = f"{self._without_moves}.{_digest(self._moves)}"
        self._headers = {
            "ETag": f'"{self._tag}"',
            "Cache-Control": "no-cache",
            "Vary": "Accept-Encoding",
        }
        self._unchanged = Response(None, 304, self._headers)

    def is_known_to(self, asked: Headers) -> bool:
        # A proxy that compresses may have added to the tag.
        return self._tag in asked.get("if-none-match", "")

    def answer(self, asked: Headers) -> Response:
        if self.is_known_to(asked):
            return self._unchanged
        if (
            self._without_moves in asked.get("if-none-match", "")
            and asked.get("a-im") == MOVES_TAGS
        ):
            # A delta, as in RFC 3229.
            marks = {"IM": MOVES_TAGS, "Cache-Control": "no-store"}
            return Response(self._moves, 226, self._headers | marks, _JSON)
        if _TAKES_GZIP.search(asked.get("accept-encoding", "")):
            return Response(self._zipped, 200, self._headers | {"Content-Encoding": "gzip"}, _JSON)
        return Response(self.body, 200, self._headers, _JSON)

    @cached_property
    def _zipped(self) -> bytes:
        return gzip.compress(self.body, compresslevel=5, mtime=0)


class Polls:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._kept = Derived[_Download](
            _MOST_BYTES, lambda each: len(each.body) + _BYTES_BESIDE_A_BODY
        )
        self._being_made: dict[Hashable, asyncio.Task[_Download]] = {}
        # Each long poll, with what its client has, and when it ends at the latest.
        self._waiting: dict[asyncio.Event, tuple[_Download, float]] = {}
        self._is_watching = False

    async def answer(self, request: Request) -> Response:
        version, view = await self._services.lease.version(), _View.of(request)
        download = self._kept.get(version, view) or await self._make_once(version, view)
        return download.answer(request.headers)

    async def wait(self, request: Request) -> bool:
        """If the poll asks for it, until its answer may have changed. True if it waited."""
        if not (preferred := _PREFERS_TO_WAIT.search(request.headers.get("prefer", ""))):
            return False
        download = self._kept.get(await self._services.lease.version(), _View.of(request))
        if not (self._is_watching and download and download.is_known_to(request.headers)):
            return False
        # A change ends all polls together, and chance spreads them out again.
        seconds = min(float(preferred[1]), ANSWER_SECONDS) - random.random()
        self._waiting[ended := asyncio.Event()] = download, time.monotonic() + seconds
        return await ended.wait()

    async def watch(self, is_stopping: Callable[[], bool]) -> None:
        """Polls wait only while this runs."""
        self._is_watching = True
        try:
            while not is_stopping():
                await asyncio.sleep(_LOOK_SECONDS)
                if self._waiting:
                    version = None
                    # The polls then end, and meet the error themselves.
                    with suppress(psycopg.Error):
                        version = await self._services.lease.version()
                    self._end_waits(version)
        finally:
            self._is_watching = False
            self._end_waits(None)

    def _end_waits(self, version: str | None) -> None:
        """Those whose time is up, or whose download is not that of this version."""
        now, awaited = time.monotonic(), {download for download, _ in self._waiting.values()}
        current = {self._kept.get(version, download.view) for download in awaited}
        for ended, (download, until) in list(self._waiting.items()):
            if now >= until or download not in current:
                del self._waiting[ended]
                ended.set()

    async def _make_once(self, version: str | None, view: _View) -> _Download:
        """After a change, all polls come together. Without a version none may share a reading."""
        key = version or object(), view
        if key not in self._being_made:
            self._being_made[key] = making = asyncio.create_task(self._make(version, view))
            making.add_done_callback(lambda _: self._being_made.pop(key))
        return await asyncio.shield(self._being_made[key])

    async def _make(self, version: str | None, view: _View) -> _Download:
        services = replace(self._services, agents=view.agents)
        config = served_to(view.agents, await services.served(view.environment))
        async with services.database.transaction() as db:
            tags = await moves_tags(db, [split.id for split in config.splits])
        self._kept.put(version, view, download := _Download(view, config, tags), config)
        return download


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]
