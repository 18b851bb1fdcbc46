"""Settings, read from SPLITJUDGE_* environment variables.

The text under each is its row in docs/reference.md.
"""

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
    """Comma-separated addresses."""
    kafka_security_protocol: Annotated[
        Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], _AnyCase
    ] = "PLAINTEXT"
    """Or `SSL`, `SASL_PLAINTEXT` or `SASL_SSL`."""
    kafka_sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"], _AnyCase
    ] = "PLAIN"
    """Or `SCRAM-SHA-256`, `SCRAM-SHA-512`, `OAUTHBEARER` or `AWS_MSK_IAM`."""
    kafka_username: str | None = None
    """SASL's user, or the OAuth client's id."""
    kafka_password: SecretStr | None = None
    """Its password or secret."""
    kafka_ca_file: Path | None = None
    """A PEM file to trust in place of the system's authorities."""
    kafka_cert_file: Path | None = None
    """A client certificate in PEM. Restart the roles when it is renewed."""
    kafka_key_file: Path | None = None
    """That certificate's key."""
    kafka_key_password: SecretStr | None = None
    """That key's password."""
    kafka_oauth_token_url: _Url | None = None
    """Where `OAUTHBEARER` gets tokens, by client credentials."""
    kafka_oauth_token_file: Path | None = None
    """Or a file with the token, read for each connection."""
    kafka_oauth_scope: str | None = None
    """The scope to ask for."""
    kafka_oauth_extensions: dict[str, str] = {}
    """SASL extensions, as JSON."""
    kafka_aws_region: str | None = None
    """MSK's region, if the brokers' names lack it."""
    kafka_request_seconds: PositiveFloat = 10
    """A request's timeout."""
    kafka_request_bytes: PositiveInt | None = None
    """The largest request."""
    kafka_manage_topics: bool = True
    """Whether `migrate` makes topics."""
    schema_registry_url: Annotated[SecretStr, BeforeValidator(_is_a_url)] | None = None
    """For workers to read Avro, as `https://KEY:SECRET@HOST`."""
    topic_prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")] = "splitjudge"
    """What topics' names begin with."""
    consumer_group: str = "splitjudge"
    """The workers' group."""
    partitions: PositiveInt = 12
    """For `migrate`, which never lowers them."""
    replication_factor: PositiveInt | None = None
    """For new topics; by default the number of brokers, up to 3."""

    # Postgres
    database_url: str | None = None
    """Postgres's URL."""
    database_connections: Annotated[int, Field(ge=4)] = 8
    """The most for one replica of a role; at least 4."""

    # Every role
    host: str = "127.0.0.1"
    """Where a role listens; `::` is every address."""
    drain_seconds: PositiveFloat = 20
    """From SIGTERM to a forced exit."""
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], _AnyCase] = "INFO"
    """Or `DEBUG`, `WARNING` or `ERROR`."""

    # The server and its clients
    admin_key: SecretStr | None = None
    """A first admin's key, for `serve`."""
    url: str | None = None
    """The server, for clients, commands and the webhook's links."""
    api_key: SecretStr | None = None
    """The key of a client or command."""
    environment: str | None = None
    """A client's environment; none means production."""
    otlp_request_bytes: PositiveInt = 64 * 2**20
    """The largest export of traces, unzipped. `serve` needs up to ten times that memory."""

    # Sign-in by OpenID Connect
    oidc_issuer: _Url | None = None
    """The sign-in provider, over HTTPS. `SSL_CERT_FILE` names a private authority."""
    oidc_client_id: str | None = None
    """The application's id there."""
    oidc_client_secret: SecretStr | None = None
    """Its secret."""
    oidc_groups_claim: str = "groups"
    """The claim with a person's groups, in the ID token or user info."""

    # The worker
    table_dir: Path | None = None
    """Where a worker saves its table, to start sooner."""
    session_timeout_seconds: Annotated[float, Field(ge=6)] = 15
    """Until a silent worker's partitions move; at least 6."""
    webhook_url: _Url | None = None
    """Where workers post their notices."""
    webhook_secret: SecretStr | None = None
    """Signs them."""

    # Privacy
    mask_emails: bool = False
    """Masks email addresses."""
    mask_patterns: list[re.Pattern[str]] = []
    """Python regular expressions to mask, as JSON."""
    text_retention_days: PositiveFloat | None = None
    """The age at which text is removed."""
    retention_days: PositiveFloat | None = None
    """The age at which runs are removed."""

    # The judge
    judge_base_url: _Url | None = None
    """Any OpenAI-compatible endpoint; by default OpenAI's."""
    judge_model: str | None = None
    """The default judge."""
    judge_api_key: SecretStr | None = None
    """For OpenAI, `OPENAI_API_KEY` works too."""
    embedding_model: str | None = None
    """For `answer_relevancy`."""
    embedding_base_url: _Url | None = None
    """By default the judge's."""
    embedding_api_key: SecretStr | None = None
    """By default the judge's, on the judge's endpoint only."""
    judge_parameters: dict[str, Any] = {}
    """JSON added to each chat request, such as `{"temperature": 0}`."""
    judge_timeout_seconds: PositiveFloat = 60
    """For one request, or one plug-in's score."""
    judge_attempts: PositiveInt = 4
    """For each call."""
    judge_concurrency: PositiveInt = 16
    """Judgments in flight in one process."""
    judge_backlog: NonNegativeInt = 100_000
    """The most waiting judgments, for `worker` and `serve`."""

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
