"""OpenTelemetry traces, over OTLP/HTTP."""

import asyncio
from collections.abc import AsyncIterator, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from datetime import UTC, datetime
from gzip import GzipFile
from tempfile import SpooledTemporaryFile
from typing import IO

from aiokafka.errors import KafkaError
from fastapi import APIRouter, Request, Response
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from ...events.traces.advice import advice, preview, unpriced
from ...events.traces.otlp import from_json, from_protobuf, in_pieces, unzipped_size
from ...events.traces.spans import Mapped, map_export
from ...schemas.durations import MINUTE
from ...schemas.errors import Refusal, TooLarge
from ...sinks.database import Database, Transient
from ...sinks.traces.prices import read_prices
from ..access import Services, WithServices
from ..publisher import publish_events

TRACES_PATH = "/v1/traces"

router = APIRouter(tags=["events"])

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_READERS = {_JSON: from_json, _PROTOBUF: from_protobuf}
_EXPORT_BODY = {"requestBody": {"required": True, "content": {name: {} for name in _READERS}}}
_PRICES_SECONDS = 1
_SPOOL_BYTES = 250_000
# As events, text takes up to ten times its size, so an export is mapped a piece at a time.
_PIECE_BYTES = 2_000_000

# A large export must not hold up other requests.
_mapper = ThreadPoolExecutor(1)
# How many exports may be in memory at once: of one piece, and of more.
_small, _large = asyncio.Semaphore(8), asyncio.Semaphore(1)


class _Unsupported(Refusal):
    status = 415


class _Busy(Refusal):
    status = 503


@router.post(TRACES_PATH, openapi_extra=_EXPORT_BODY)
async def post_traces(request: Request, services: WithServices) -> Response:
    """The worker makes turns of the spans. The others are shown with their run."""
    response = ExportTraceServiceResponse()
    outcome = response.partial_success
    try:
        sample = await _take(request, services, outcome)
    except Refusal as refusal:
        return otlp_problem(request, refusal.status, str(refusal))
    except (KafkaError, TimeoutError):
        # Without a Retry-After, exporters back off exponentially.
        return otlp_problem(request, 503, "Kafka cannot be reached; try again")
    if not outcome.error_message and (message := await _advice(services.database, sample)):
        outcome.error_message = message
    return _answer(response, _media_type(request), 200)


async def _take(request: Request, services: Services, outcome: ExportTracePartialSuccess) -> Mapped:
    """Publishes the export, and returns its last piece. It waits on disk until there is room."""
    if (read := _READERS.get(_media_type(request))) is None:
        raise _Unsupported(f"Content-Type must be {_PROTOBUF} or {_JSON}")
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip"):
        raise _Unsupported("Content-Encoding must be gzip, or left out")
    most, now, mapped = services.settings.otlp_request_bytes, datetime.now(UTC), Mapped()
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        body, size = spool, await _receive(request, spool, most)
        if encoding == "gzip":
            size = await asyncio.to_thread(unzipped_size, spool, most)
            spool.seek(0)
            body = GzipFile(fileobj=spool, mode="rb")

        def pieces() -> Generator[Mapped, None, None]:
            export = read(body.read())
            for piece in in_pieces(export, _PIECE_BYTES) if size > _PIECE_BYTES else [export]:
                yield map_export(piece, now)

        async with _room_in(_large if size > _PIECE_BYTES else _small):
            with closing(pieces()) as left:
                while piece := await asyncio.wrap_future(_mapper.submit(next, left, None)):
                    for why in (await publish_events(services, (mapped := piece).events)).values():
                        piece.reject(str(why))
                    if piece.rejected and not outcome.rejected_spans:
                        outcome.error_message = piece.message
                    if piece.message:
                        outcome.error_message = outcome.error_message or piece.message
                        outcome.rejected_spans += piece.rejected
    return mapped


async def _receive(request: Request, spool: IO[bytes], most: int) -> int:
    too_large = TooLarge(f"an export may have at most {most:,} bytes")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    size = 0
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > most:
                raise too_large
            spool.write(chunk)
        spool.seek(0)
    except OSError as error:
        raise _Busy(f"the export cannot be put aside ({error.strerror}); try again") from None
    return size


@asynccontextmanager
async def _room_in(places: asyncio.Semaphore) -> AsyncIterator[None]:
    try:
        await asyncio.wait_for(places.acquire(), MINUTE)
    except TimeoutError:
        raise _Busy("too many exports are waiting; try again") from None
    try:
        yield
    finally:
        places.release()


def otlp_problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """OTLP's specification asks for a Status, in the request's encoding."""
    response = _answer(Status(message=detail), _media_type(request), status)
    response.headers.update(headers or {})
    return response


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _advice(database: Database, mapped: Mapped) -> str:
    """Postgres is asked only for the prices that the built-in table lacks, and not waited for."""
    notices, turns = await asyncio.wrap_future(_mapper.submit(preview, mapped.events))
    if turns:
        with suppress(TimeoutError, *Transient):
            async with asyncio.timeout(_PRICES_SECONDS), database.transaction() as db:
                notices += unpriced(turns, await read_prices(db))
    return advice(notices)


def _answer(message: Message, media_type: str, status: int) -> Response:
    if media_type == _PROTOBUF:
        return Response(message.SerializeToString(), status, media_type=_PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, media_type=_JSON)
