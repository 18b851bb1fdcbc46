"""Which environment a client or an event is in. The server and the SDK decide it the same way."""

from collections.abc import Sequence
from functools import lru_cache

PRODUCTION = "production"


def counts_in(environments: Sequence[str] | None, environment: str | None) -> bool:
    """`environments` of None are all. Production is also `prod`, and no name at all."""
    return environments is None or _counts_in(tuple(environments), environment)


def environment_key(environment: str | None) -> str:
    """As totals are kept: in lower case, and empty for production."""
    return (
        "" if not environment or _counts_in((PRODUCTION,), environment) else _lowered(environment)
    )


def canonical(environment: str | None) -> str:
    """The one spelling by which an environment's default is stored."""
    return environment_key(environment) or PRODUCTION


def overlap(some: Sequence[str] | None, others: Sequence[str] | None) -> bool:
    return some is None or any(counts_in(others, name) for name in some)


def spellings(environments: Sequence[str]) -> list[str]:
    """For SQL, to compare with `lower(coalesce(environment, '') COLLATE "C")`."""
    names = set(map(_lowered, environments))
    if names & {PRODUCTION, "prod"}:
        names |= {PRODUCTION, "prod", ""}
    return sorted(names)


# It is asked for every turn.
@lru_cache(maxsize=1024)
def _counts_in(environments: tuple[str, ...], environment: str | None) -> bool:
    return _lowered(environment or "") in spellings(environments)


def _lowered(name: str) -> str:
    # Only ASCII, as in that collation.
    return name.encode(errors="replace").lower().decode()
