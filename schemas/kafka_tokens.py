"""Bearer tokens for Kafka: from an OAuth server, from a file, or signed for Amazon MSK."""

import asyncio
import re
import time
from typing import Any

import httpx
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError

from .errors import Refusal
from .settings import ENV_PREFIX, Settings

_MSK_REGION = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com")


def tokens_for(settings: Settings) -> AbstractTokenProvider:
    if settings.kafka_sasl_mechanism == "AWS_MSK_IAM":
        return _SignedForMsk(settings)
    return _FromFile(settings) if settings.kafka_oauth_token_file else _ClientCredentials(settings)


class _Tokens(AbstractTokenProvider):
    """Asked for each new connection. aiokafka tries again only after a connection error."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def extensions(self) -> Any:
        return self._settings.kafka_oauth_extensions


class _FromFile(_Tokens):
    async def token(self) -> Any:
        try:
            with open(self._settings.need("kafka_oauth_token_file")) as file:
                return file.read().strip()
        except OSError as error:
            raise KafkaConnectionError(f"{ENV_PREFIX}KAFKA_OAUTH_TOKEN_FILE: {error}") from None


class _ClientCredentials(_Tokens):
    _token, _fresh_until = "", 0.0

    async def token(self) -> Any:
        if time.monotonic() >= self._fresh_until:
            try:
                self._token, seconds = await self._ask()
            except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
                why = getattr(error, "response", None) or type(error).__name__
                raise KafkaConnectionError(
                    f"{ENV_PREFIX}KAFKA_OAUTH_TOKEN_URL gave no token: {why}"
                ) from None
            # A broker ends a connection when its token does, so none starts on an old one.
            self._fresh_until = time.monotonic() + seconds / 2
        return self._token

    async def _ask(self) -> tuple[str, float]:
        settings, form = self._settings, {"grant_type": "client_credentials"}
        if settings.kafka_oauth_scope:
            form["scope"] = settings.kafka_oauth_scope
        login = settings.need("kafka_username"), settings.need("kafka_password")
        async with httpx.AsyncClient(auth=login) as client:
            answer = await client.post(settings.need("kafka_oauth_token_url"), data=form)
        grant = answer.raise_for_status().json()
        return grant["access_token"], float(grant.get("expires_in", 0))


class _SignedForMsk(_Tokens):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        in_name = _MSK_REGION.search(settings.need("kafka_brokers"))
        self._region = settings.kafka_aws_region or (in_name and in_name[1])
        if not self._region:
            raise Refusal(f"{ENV_PREFIX}KAFKA_AWS_REGION is not set")
        try:
            from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token
        except ModuleNotFoundError:
            raise Refusal("AWS_MSK_IAM needs `pip install splitjudge[msk]`") from None
        self._sign = generate_auth_token

    async def token(self) -> Any:
        try:
            return (await asyncio.to_thread(self._sign, self._region))[0]
        except Exception as error:
            raise KafkaConnectionError(f"no AWS credentials to sign with: {error!r}") from None
