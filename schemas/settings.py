"""Settings, read from SPLITJUDGE_* environment variables."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from .errors import Refusal, explain

ENV_PREFIX = "SPLITJUDGE_"
LOOPBACK = ("localhost", "127.0.0.1", "::1")

_Url = Annotated[str, Field(pattern=r"^https?://")]
_AnyCase = BeforeValidator(str.upper)
# What Azure's documentation asks of a client of Event Hubs.
_ON_EVENT_HUBS = {
    "kafka_request_seconds": 60,
    "kafka_request_bytes": 1_000_000,
    "session_timeout_seconds": 30,
}


def _is_a_url(value: Any) -> Any:
    if isinstance(value, str) and not re.fullmatch(r"https?://([^/]+@)?[^/@,\s]+(/[^@,]*)?", value):
        raise ValueError("must be one http or https URL, with any password percent-encoded")
    return value


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True)

    # Kafka
    kafka_brokers: str | None = None
    kafka_security_protocol: Annotated[
        Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], _AnyCase
    ] = "PLAINTEXT"
    kafka_sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"], _AnyCase
    ] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_key_password: SecretStr | None = None
    kafka_oauth_token_url: _Url | None = None
    kafka_oauth_token_file: Path | None = None
    kafka_oauth_scope: str | None = None
    kafka_oauth_extensions: dict[str, str] = {}
    kafka_aws_region: str | None = None
    kafka_request_seconds: PositiveFloat = 10
    kafka_request_bytes: PositiveInt | None = None
    kafka_manage_topics: bool = True
    schema_registry_url: Annotated[SecretStr, BeforeValidator(_is_a_url)] | None = None
    topic_prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")] = "splitjudge"
    consumer_group: str = "splitjudge"
    partitions: PositiveInt = 12
    replication_factor: PositiveInt | None = None

    # Postgres
    database_url: str | None = None
    database_connections: Annotated[int, Field(ge=4)] = 8

    # Every role
    host: str = "127.0.0.1"
    drain_seconds: PositiveFloat = 20
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], _AnyCase] = "INFO"

    # The server and its clients
    admin_key: SecretStr | None = None
    url: str | None = None
    api_key: SecretStr | None = None
    environment: str | None = None
    otlp_request_bytes: PositiveInt = 64 * 2**20

    # Sign-in by OpenID Connect
    oidc_issuer: _Url | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_groups_claim: str = "groups"

    # The worker
    table_dir: Path | None = None
    session_timeout_seconds: Annotated[float, Field(ge=6)] = 15
    webhook_url: _Url | None = None
    webhook_secret: SecretStr | None = None

    # Privacy
    mask_emails: bool = False
    mask_patterns: list[re.Pattern[str]] = []
    text_retention_days: PositiveFloat | None = None
    retention_days: PositiveFloat | None = None

    # The judge
    judge_base_url: _Url | None = None
    judge_model: str | None = None
    judge_api_key: SecretStr | None = None
    embedding_model: str | None = None
    embedding_base_url: _Url | None = None
    embedding_api_key: SecretStr | None = None
    judge_parameters: dict[str, Any] = {}
    judge_timeout_seconds: PositiveFloat = 60
    judge_attempts: PositiveInt = 4
    judge_concurrency: PositiveInt = 16
    judge_backlog: NonNegativeInt = 100_000

    @model_validator(mode="after")
    def _kafka_has_credentials(self) -> Self:
        protocol, mechanism = self.kafka_security_protocol, self.kafka_sasl_mechanism
        if self.kafka_key_file and not self.kafka_cert_file:
            raise ValueError(f"{ENV_PREFIX}KAFKA_KEY_FILE needs {ENV_PREFIX}KAFKA_CERT_FILE")
        if self.kafka_cert_file and "SSL" not in protocol:
            raise ValueError(f"{ENV_PREFIX}KAFKA_CERT_FILE needs the protocol SSL or SASL_SSL")
        if "SASL" not in protocol or mechanism == "AWS_MSK_IAM":
            return self
        if mechanism == "OAUTHBEARER":
            if self.kafka_oauth_token_file:
                return self
            if not self.kafka_oauth_token_url:
                raise ValueError(
                    f"OAUTHBEARER needs {ENV_PREFIX}KAFKA_OAUTH_TOKEN_URL"
                    f" or {ENV_PREFIX}KAFKA_OAUTH_TOKEN_FILE"
                )
        if not (self.kafka_username and self.kafka_password):
            raise ValueError(
                f"{protocol} needs {ENV_PREFIX}KAFKA_USERNAME and {ENV_PREFIX}KAFKA_PASSWORD"
            )
        return self

    @model_validator(mode="after")
    def _provider_is_usable(self) -> Self:
        if not self.oidc_issuer:
            return self
        if not self.oidc_client_id:
            raise ValueError(f"{ENV_PREFIX}OIDC_ISSUER needs {ENV_PREFIX}OIDC_CLIENT_ID")
        issuer = urlsplit(self.oidc_issuer)
        if issuer.scheme != "https" and issuer.hostname not in LOOPBACK:
            raise ValueError(f"{ENV_PREFIX}OIDC_ISSUER must start with https://")
        return self

    @model_validator(mode="after")
    def _suits_event_hubs(self) -> Self:
        if ".servicebus." in (self.kafka_brokers or ""):
            for name in _ON_EVENT_HUBS.keys() - self.model_fields_set:
                setattr(self, name, _ON_EVENT_HUBS[name])
        return self

    def need(self, name: str) -> str:
        """The value of a setting that the caller cannot do without."""
        value = getattr(self, name)
        if value is None:
            raise Refusal(f"{ENV_PREFIX}{name.upper()} is not set")
        return value.get_secret_value() if isinstance(value, SecretStr) else value


def load_settings() -> Settings:
    """The environment's settings; a wrong one is refused by its variable's name."""
    try:
        return Settings()
    except SettingsError as error:
        raise Refusal(f"{error}: lists and objects are written as JSON") from None
    except ValidationError as error:
        faults = (
            {**fault, "loc": [ENV_PREFIX + str(name).upper() for name in fault["loc"][:1]]}
            for fault in error.errors()
        )
        raise Refusal(explain(faults)) from None
