"""How the settings become the options of an aiokafka client."""

import ssl
from collections.abc import Iterable, Iterator
from typing import Any

import httpx

from .errors import Refusal
from .settings import ENV_PREFIX, Settings

# A record's framing, and that of a batch of its own.
_RECORD_OVERHEAD = 100


def kafka_options(settings: Settings) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap_servers": [each.strip() for each in settings.need("kafka_brokers").split(",")],
        "security_protocol": settings.kafka_security_protocol,
        "request_timeout_ms": int(settings.kafka_request_seconds * 1000),
        # Azure drops a connection that has been idle for four minutes, without a word.
        "connections_max_idle_ms": 180_000,
        "metadata_max_age_ms": 30_000,
    }
    if "SSL" in settings.kafka_security_protocol:
        options["ssl_context"] = _tls(settings)
    if "SASL" in settings.kafka_security_protocol:
        if settings.kafka_sasl_mechanism in ("OAUTHBEARER", "AWS_MSK_IAM"):
            # It needs aiokafka, which a client that only speaks HTTP does not have.
            from .kafka_tokens import tokens_for

            options["sasl_mechanism"] = "OAUTHBEARER"
            options["sasl_oauth_token_provider"] = tokens_for(settings)
        else:
            options["sasl_mechanism"] = settings.kafka_sasl_mechanism
            options["sasl_plain_username"] = settings.need("kafka_username")
            options["sasl_plain_password"] = settings.need("kafka_password")
    return options


def _tls(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
    except OSError as error:
        raise Refusal(f"{ENV_PREFIX}KAFKA_CA_FILE: {error}") from None
    if settings.kafka_ca_file:
        # Python 3.13 demands extensions that Strimzi's certificates lack. The chain and the host
        # name are checked all the same.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.kafka_cert_file:
        password = settings.kafka_key_password
        try:
            # Without a password OpenSSL would ask for one on the terminal.
            context.load_cert_chain(
                settings.kafka_cert_file,
                settings.kafka_key_file,
                password.get_secret_value() if password else "",
            )
        except OSError as error:
            raise Refusal(
                f"{ENV_PREFIX}KAFKA_CERT_FILE and KAFKA_KEY_FILE must be a PEM certificate and its"
                f" key, with KAFKA_KEY_PASSWORD if that is encrypted ({error})"
            ) from None
    return context


def requests_of(sizes: Iterable[int], most_bytes: int | None) -> Iterator[slice]:
    """Cuts records into runs that each fit one request. aiokafka itself bounds only a record."""
    start = end = total = 0
    for size in sizes:
        if most_bytes and end > start and total + size + _RECORD_OVERHEAD > most_bytes:
            yield slice(start, end)
            start, total = end, 0
        end, total = end + 1, total + size + _RECORD_OVERHEAD
    if end > start:
        yield slice(start, end)


def server_options(settings: Settings) -> dict[str, Any]:
    """httpx's options for the routes under /api/eval."""
    key = settings.need("api_key").strip()
    if not (key.isascii() and key.isprintable()):
        raise Refusal(f"{ENV_PREFIX}API_KEY holds a line break or a character outside ASCII")
    try:
        url = httpx.URL(f"{settings.need('url').strip().rstrip('/')}/api/eval")
    except httpx.InvalidURL as error:
        raise Refusal(f"{ENV_PREFIX}URL: {error}") from None
    if url.scheme not in ("http", "https") or (url.port or 0) > 65535:
        raise Refusal(f"{ENV_PREFIX}URL must be http://host:port or https://host")
    return {"base_url": url, "headers": {"Authorization": f"Bearer {key}"}}
