"""Refusals: faults of the caller, each told in one plain message."""

from collections.abc import Iterable, Mapping
from typing import Any

from .limits import MOST_NAMED


class Refusal(Exception):
    """The input or a setting is wrong. Commands exit with 2; routes answer with `status`."""

    status = 422
    headers: Mapping[str, str] = {}


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors on one line, each after its field, without echoing the input."""
    faults = []
    for error in list(errors)[:MOST_NAMED]:
        path = "".join(
            f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]
        )
        message = error["msg"].removeprefix("Value error, ")
        faults.append(f"{path.removeprefix('.')[:200]}: {message}" if path else message)
    return "; ".join(faults)
