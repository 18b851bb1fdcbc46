"""send: publishes a JSON Lines file of events."""

import asyncio
import io
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, TextIO

import typer

from ..events.encoder import encode
from ..events.masks import Masker
from ..events.parser import parse_value, read_json
from ..schemas.errors import Refusal
from ..schemas.events import Event
from ..schemas.fields import MAX_REQUEST_BYTES
from ..schemas.settings import Settings, load_settings
from ..schemas.topics import INPUT_TOPICS
from .remote import open_api, request
from .terminal import printable

commands = typer.Typer()

# Far below a request's limit, since events grow when they are encoded.
_CHUNK_BYTES = MAX_REQUEST_BYTES // 8
_MOST_FAULTS_TOLD = 20

# Publishes the events, and returns why it rejected any, by index.
_Publish = Callable[[list[Event]], Awaitable[dict[int, str]]]


@commands.command()
def send(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, allow_dash=True)],
) -> None:
    """Publish a JSON Lines file of events. A bad line is named, and stops no other."""
    with sys.stdin.buffer if str(file) == "-" else file.open("rb") as raw:
        # As text, a line may end in any of CR, LF and CRLF.
        lines = io.TextIOWrapper(raw, "utf-8", "surrogateescape")
        sent, faults = asyncio.run(_send(lines, load_settings()))
    print(f"Sent {sent:,} events.")
    for line, fault in sorted(faults.items())[:_MOST_FAULTS_TOLD]:
        print(f"{file}, line {line}: {printable(fault)}", file=sys.stderr)
    if faults:
        raise Refusal(f"{len(faults):,} of {sent + len(faults):,} events were not sent")


async def _send(lines: TextIO, settings: Settings) -> tuple[int, dict[int, str]]:
    sent, faults = 0, {}
    async with _open_publisher(settings) as publish:
        for chunk in _chunks(lines, Masker(settings), faults):
            rejected = await publish(list(chunk.values()))
            numbers = list(chunk)
            faults |= {numbers[index]: error for index, error in rejected.items()}
            sent += len(chunk) - len(rejected)
    return sent, faults


def _chunks(lines: TextIO, masker: Masker, faults: dict[int, str]) -> Iterator[dict[int, Event]]:
    """Events by their line numbers."""
    chunk, size, number = {}, 0, 0
    while line := lines.readline(MAX_REQUEST_BYTES):
        number += 1
        if len(line) == MAX_REQUEST_BYTES:
            faults[number] = f"longer than {MAX_REQUEST_BYTES:,} bytes"
            while line and not line.endswith("\n"):
                line = lines.readline(MAX_REQUEST_BYTES)
        elif line := line.removeprefix("\ufeff").strip():
            if number == 1 and (line in ("[", "{") or line.startswith("[{")):
                raise Refusal("line 1: this is one JSON document; write one event on each line")
            try:
                chunk[number] = parse_value(read_json(line.encode()), datetime.now(UTC))
                masker.event(chunk[number])
            except UnicodeEncodeError:
                faults[number] = "not UTF-8; save the file as UTF-8"
            except Refusal as refusal:
                faults[number] = str(refusal)
            if (size := size + len(line)) >= _CHUNK_BYTES:
                yield chunk
                chunk, size = {}, 0
    if chunk:
        yield chunk


@asynccontextmanager
async def _open_publisher(settings: Settings) -> AsyncIterator[_Publish]:
    """Straight to Kafka where its address is set, else through the server."""
    if not settings.kafka_brokers:
        async with open_api(settings) as api:

            async def post(events: list[Event]) -> dict[int, str]:
                body = b"[" + b",".join(map(encode, events)) + b"]"
                receipt = await request(api, "POST", "/events", content=body)
                return {each["index"]: each["error"] for each in receipt["rejected"]}

            yield post
        return

    from aiokafka.errors import KafkaError

    from ..sinks.kafka.producer import Producer
    from ..sinks.kafka.topics import require_topics

    await require_topics(settings, INPUT_TOPICS)
    async with Producer(settings) as producer:

        async def produce(events: list[Event]) -> dict[int, str]:
            try:
                return await producer.send_events(events)
            except KafkaError as error:
                raise Refusal(f"Kafka failed midway ({error}); it is safe to send again") from None

        yield produce
