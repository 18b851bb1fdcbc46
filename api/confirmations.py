"""Lets a change through only if its caller has confirmed all that it does now.

The change is made, its consequences are put into sentences, and it is rolled back unless the
header has the digest of each. The console always sends the header, and a program may.
"""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import Annotated

from fastapi import Depends, Header, HTTPException

from .console.phrases import plain

_HEADER = "Splitjudge-Confirmed"
_NOTHING = "none"
_HELP = (
    f"Send `{_NOTHING}` to be asked first. An answer of 202 or 409 with this header changed"
    " nothing: its `detail` says what would happen, and sending its header back confirms that."
)


def digest(sentence: str) -> str:
    return sha256(sentence.encode()).hexdigest()[:16]


def _require(confirmed: str | None, consequences: list[str]) -> None:
    digests = list(map(digest, consequences))
    if confirmed is None or set(digests) <= set(confirmed.split()):
        return
    # Being asked for the first time is no failure. Having confirmed something else is.
    status = 202 if confirmed == _NOTHING else 409
    raise HTTPException(status, "\n".join(map(plain, consequences)), {_HEADER: " ".join(digests)})


async def _confirmation(
    confirmed: Annotated[str | None, Header(alias=_HEADER, description=_HELP)] = None,
) -> Callable[[list[str]], None]:
    return partial(_require, confirmed)


# Call it inside the change's transaction.
Confirm = Annotated[Callable[[list[str]], None], Depends(_confirmation)]
