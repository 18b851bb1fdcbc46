"""The company's OpenID Connect provider: the code flow, with PKCE, a state and a nonce."""

import hmac
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from joserfc.errors import JoseError

from ...schemas.characters import clean_text
from ...schemas.errors import Forbidden, Refusal
from ...schemas.limits import ANSWER_SECONDS
from ...schemas.settings import ENV_PREFIX, Settings

# How far the provider's clock may be from ours.
_LEEWAY_SECONDS = 30


class _Unreachable(Refusal):
    status = 503


class Person(NamedTuple):
    name: str
    subject: str
    groups: list[str]


class Provider:
    """It is first asked at a sign-in, so the server starts while the provider is away."""

    def __init__(self, settings: Settings) -> None:
        self._issuer = settings.need("oidc_issuer").rstrip("/")
        self._claim = settings.oidc_groups_claim
        secret = settings.oidc_client_secret
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.need("oidc_client_id"),
            client_secret=secret and secret.get_secret_value(),
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={"code_challenge_method": "S256", "timeout": ANSWER_SECONDS},
        )

    async def begin(self, callback: str) -> tuple[str, dict[str, str]]:
        """Where to send the browser, and what only that browser must bring back."""
        attempt = {name: secrets.token_urlsafe(36) for name in ("state", "nonce", "code_verifier")}
        with _explained():
            offered = (await self._metadata()).get("scopes_supported") or ()
            # Okta gives groups only for this scope, and Google and Entra refuse it.
            scopes = ["openid", "email", "profile", *({"groups"} & set(offered))]
            begun = await self._client.create_authorization_url(
                callback, scope=" ".join(scopes), **attempt
            )
        return begun["url"], attempt | {"callback": callback}

    async def finish(self, attempt: Mapping[str, str], answer: Mapping[str, str]) -> Person:
        state = attempt.get("state", "").encode()
        if not (
            attempt.get("nonce")
            and state
            and hmac.compare_digest(state, answer.get("state", "").encode())
        ):
            raise Forbidden("this sign-in was not begun in this browser, or took too long")
        if "code" not in answer:
            why = answer.get("error_description") or answer.get("error") or "it gave no code"
            raise Forbidden(f"the provider refused the sign-in: {why[:300]}")
        with _explained():
            metadata = await self._metadata()
            if answer.get("iss", metadata["issuer"]) != metadata["issuer"]:
                raise Forbidden("the answer is from another issuer")
            token = await self._client.fetch_access_token(
                attempt.get("callback"),
                code=answer["code"],
                code_verifier=attempt.get("code_verifier"),
            )
            claims = await self._client.parse_id_token(
                token, attempt["nonce"], leeway=_LEEWAY_SECONDS
            )
            if not claims:
                raise Forbidden("the provider gave no ID token")
            if self._claim in claims.get("_claim_names", ()):
                raise Forbidden(
                    "you are in too many groups for the provider to list: have it send only"
                    " those that are assigned to this application"
                )
            if self._claim not in claims and "userinfo_endpoint" in metadata:
                claims = await self._client.userinfo(token=token | {"userinfo": claims}) | claims
        return self._person(claims)

    async def _metadata(self) -> dict[str, Any]:
        metadata = await self._client.load_server_metadata()
        if (issuer := str(metadata.get("issuer")).rstrip("/")) != self._issuer:
            raise _Unreachable(f"{ENV_PREFIX}OIDC_ISSUER is not the provider's issuer, {issuer}")
        return metadata

    def _person(self, claims: dict[str, Any]) -> Person:
        # Anyone can type an address into their profile. Entra never says whether it is theirs.
        verified = str(claims.get("email_verified")).lower()
        email = claims.get("email") if verified != "false" else None
        given = claims.get(self._claim) if self._claim != "email" or verified == "true" else None
        groups = given if isinstance(given, list) else [given]
        return Person(
            name=clean_text(str(email or claims.get("preferred_username") or claims["sub"])),
            subject=clean_text(str(claims["sub"])),
            groups=[clean_text(each) for each in groups if isinstance(each, str)],
        )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        raise Forbidden(f"the provider's answer is refused: {error}") from None
    except (httpx2.HTTPError, ValueError) as error:
        raise _Unreachable(
            f"the provider cannot be used: {error or type(error).__name__}"
        ) from None
