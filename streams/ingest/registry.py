"""Turns a framed record into plain JSON, with the Avro schemas of a Schema Registry."""

import ssl
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import quote

import httpx
from aiokafka import ConsumerRecord
from cachetools import TTLCache
from pydantic_core import from_json, to_json

from ...events.envelopes import CLOUD_EVENT_MARK, SCHEMA_HEADER, frame_of, out_of_cloud_event
from ...events.parser import read_json
from ...schemas.errors import Refusal
from ...schemas.settings import ENV_PREFIX, Settings

# The registry's own codes for a subject, a version or a schema that it does not have.
_UNKNOWN = (40401, 40402, 40403)
_MOST_SCHEMAS = 1000


class RegistryAway(ConnectionError):
    """The records must wait, since the fault is not theirs."""


def whole_value(record: ConsumerRecord) -> bytes:
    """With a frame that came as a header, so that its dead letter can be replayed."""
    raw = record.value or b""
    frame = dict(record.headers).get(SCHEMA_HEADER) if record.headers else None
    return frame + raw if frame and not raw.startswith(b"{") else raw


class Registry:
    def __init__(self, settings: Settings) -> None:
        self._url = url.get_secret_value() if (url := settings.schema_registry_url) else None
        self._ca_file = settings.kafka_ca_file
        # A schema never changes, so what is known outlasts the registry.
        self._schemas: dict[str, Any] = {}
        self._refused = TTLCache[str, str](_MOST_SCHEMAS, ttl=5)

    async def plain(self, raw: bytes) -> bytes:
        """Only JSON can be masked, and searched for an erased user, if it becomes a dead letter."""
        if frame := frame_of(raw):
            if frame.is_json:
                raw = frame.payload
            elif frame.path:
                raw = _from_avro(frame.payload, await self._schema(frame.path))
            else:
                raise Refusal("of AWS Glue's Schema Registry, only uncompressed JSON is read")
        if CLOUD_EVENT_MARK in raw and (event := out_of_cloud_event(value := read_json(raw))):
            return raw if event is value else to_json(event)
        return raw

    async def _schema(self, path: str) -> Any:
        if not self._url:
            raise Refusal(
                f"it is framed for Schema Registry, and is no JSON: set {ENV_PREFIX}"
                "SCHEMA_REGISTRY_URL for Avro, and replay it"
            )
        if why := self._refused.get(path):
            raise Refusal(why)
        if path not in self._schemas:
            try:
                async with self._client(self._url) as client:
                    self._schemas[path] = await _parsed(client, path, {}, set())
            except Refusal as refusal:
                self._refused[path] = str(refusal)
                raise
        return self._schemas[path]

    def _client(self, url: str) -> httpx.AsyncClient:
        authorities = httpx.create_ssl_context()
        if self._ca_file:
            with suppress(OSError, ssl.SSLError):
                authorities.load_verify_locations(self._ca_file)
        # Out of the URL, the password is in no log.
        address = httpx.URL(url)
        login = (address.username, address.password) if address.userinfo else None
        address = address.copy_with(username=None, password=None)
        return httpx.AsyncClient(base_url=address, auth=login, verify=authorities)


async def _parsed(client: httpx.AsyncClient, path: str, named: Any, seen: set[str]) -> Any:
    """The schemas that it refers to are added to `named` first."""
    from fastavro import parse_schema

    seen.add(path)
    found = await _fetch(client, path)
    if (kind := found.get("schemaType") or "AVRO") != "AVRO":
        raise Refusal(f"Schema Registry has {path} as {kind}; it is neither Avro nor valid JSON")
    for each in found.get("references") or ():
        other = f"subjects/{quote(each['subject'], safe='')}/versions/{each['version']}"
        if other not in seen:
            await _parsed(client, other, named, seen)
    try:
        # Only a parsed record keeps the named types, and this one adds no bytes.
        fields = [{"name": "value", "type": from_json(found["schema"])}]
        return parse_schema({"type": "record", "name": f"_{len(named)}", "fields": fields}, named)
    except Exception as error:
        raise Refusal(f"Schema Registry's {path} is no valid Avro schema: {error}") from None


async def _fetch(client: httpx.AsyncClient, path: str) -> dict[str, Any]:
    try:
        answer = await client.get(path, params={"deleted": "true"} if "/versions/" in path else {})
    except httpx.HTTPError as error:
        raise RegistryAway(f"Schema Registry cannot be reached: {type(error).__name__}") from None
    body: Any = None
    with suppress(ValueError):
        body = answer.json()
    match answer.status_code, body:
        case 200, {"schema": str()}:
            return body
        # Any other 404 may be a proxy's, or that of a wrong URL.
        case 404, {"error_code": code} if code in _UNKNOWN:
            raise Refusal(f"Schema Registry does not have {path}")
    raise RegistryAway(f"Schema Registry answered {answer.status_code}, with no schema")


def _from_avro(payload: bytes, schema: Any) -> bytes:
    from fastavro import schemaless_reader

    try:
        record: Any = schemaless_reader(stream := BytesIO(payload), schema)
        if stream.tell() == len(payload):
            return to_json(record["value"], bytes_mode="utf8")
    except Exception:  # fastavro raises whatever the wrong bytes lead to.
        pass
    raise Refusal("it is not Avro of the schema that its frame names")
