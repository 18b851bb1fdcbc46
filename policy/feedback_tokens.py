"""The token with which a page rates one run: a JWT, signed by HS256 with an API key's SHA-256.

That digest is all that the server has of a key. The token holds neither of them.
"""

import hmac
import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

LIFETIME_SECONDS = 86_400

_HEADER = {"alg": "HS256", "typ": "JWT"}


def make_token(key_digest: bytes, run_id: str, user_id: str, now: float) -> str:
    claims = {"run_id": run_id, "sub": user_id, "exp": int(now) + LIFETIME_SECONDS}
    parts = (json.dumps(each, ensure_ascii=False).encode() for each in (_HEADER, claims))
    signed = b".".join(map(_encoded, parts))
    return (signed + b"." + _signature(key_digest, signed)).decode()


def is_signed_by(token: str, key_digest: bytes) -> bool:
    signed, _, signature = token.encode().rpartition(b".")
    return hmac.compare_digest(signature, _signature(key_digest, signed))


def claims_of(token: str) -> Any:
    """Unchecked. It raises a ValueError for what is no token."""
    _, claims, _ = token.split(".")
    return json.loads(urlsafe_b64decode(f"{claims}=="))


def _signature(key_digest: bytes, signed: bytes) -> bytes:
    return _encoded(hmac.digest(key_digest, signed, "sha256"))


def _encoded(raw: bytes) -> bytes:
    return urlsafe_b64encode(raw).rstrip(b"=")
