"""The answers to `GET /config`, each encoded once for all the clients that poll for it."""

import gzip
import re
from functools import cached_property
from hashlib import sha256

from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.responses import Response

from ..control.experiments.serving import Derived
from ..schemas.config.served import MOVES_TAGS, ServingConfig

_MOST_BYTES = 32_000_000
_BYTES_BESIDE_A_BODY = 2000
_TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?!\.\d*[1-9]))", re.IGNORECASE)
_JSON = "application/json"


class Download:
    """Its ETag has two parts, so any server can tell that a client lacks only the moves."""

    def __init__(self, config: ServingConfig, moves_tags: dict[str, str]) -> None:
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

    def answer(self, asked: Headers) -> Response:
        # A proxy that compresses may have added to the tag.
        if self._tag in (held := asked.get("if-none-match", "")):
            return self._unchanged
        if self._without_moves in held and asked.get("a-im") == MOVES_TAGS:
            # A delta, as in RFC 3229.
            marks = {"IM": MOVES_TAGS, "Cache-Control": "no-store"}
            return Response(self._moves, 226, self._headers | marks, _JSON)
        if _TAKES_GZIP.search(asked.get("accept-encoding", "")):
            return Response(self._zipped, 200, self._headers | {"Content-Encoding": "gzip"}, _JSON)
        return Response(self.body, 200, self._headers, _JSON)

    @cached_property
    def _zipped(self) -> bytes:
        return gzip.compress(self.body, compresslevel=5, mtime=0)


class Downloads(Derived[Download]):
    """By the caller's agents and the query."""

    def __init__(self) -> None:
        super().__init__(_MOST_BYTES, lambda each: len(each.body) + _BYTES_BESIDE_A_BODY)


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]
