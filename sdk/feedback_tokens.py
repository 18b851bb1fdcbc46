"""A turn's token, with which a page can rate it."""

import time
from hashlib import sha256
from typing import Any

from ..policy.feedback_tokens import make_token
from ..schemas.fields import ANONYMOUS
from .logs import Warnings
from .values import as_id, as_user_id

_warnings = Warnings()


def feedback_token(api_key: str, turn: dict[str, Any]) -> str | None:
    run_id = as_id(turn.get("run_id"))
    if not (run_id and (key := api_key.strip())):
        _warnings.warn("A feedback token needs a run_id, and SPLITJUDGE_API_KEY to sign it")
        return None
    user_id = as_user_id(turn.get("user_id")) or as_user_id(turn.get("guest_id")) or ANONYMOUS
    return make_token(sha256(key.encode(errors="replace")).digest(), run_id, user_id, time.time())
