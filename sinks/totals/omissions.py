"""What was left out of the totals or of a run, so that the operator can be told."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ...telemetry import metrics
from ..database import Connection, as_json, rows


class Cause(StrEnum):
    AGENTS = "agents"
    VARIANTS = "variants"
    METRICS = "metrics"
    ENVIRONMENTS = "environments"
    FULLER_REPEAT = "fuller_repeat"


class LeftOut(NamedTuple):
    cause: Cause
    agent: str
    name: str


# Distinct names, all but the first for each agent. Configured ones count beyond these.
NAME_LIMITS = {Cause.AGENTS: 500, Cause.VARIANTS: 500, Cause.METRICS: 300, Cause.ENVIRONMENTS: 50}

_PAST_A_LIMIT = (
    "there are more than {limit} {cause}, so further ones that no configuration names, such as"
    " {example!r}, are stored but enter no total"
)
_FULLER = (
    "{count:,} turns, such as {example!r}, were sent without an output and then again with one;"
    " the first stands, so send each turn once, when it has ended"
)


async def note_left_out(db: Connection, left_out: Sequence[LeftOut]) -> None:
    if not left_out:
        return
    counts = Counter(each[:2] for each in left_out)
    examples = {each[:2]: each.name for each in left_out}
    await db.execute(
        """
        INSERT INTO omissions AS stored
        SELECT r->>0, r->>1, (r->2)::bigint, r->>3 FROM jsonb_array_elements(%s::jsonb) r
        ON CONFLICT (cause, agent) DO UPDATE
        SET count = stored.count + excluded.count, example = excluded.example, time = now()
        """,
        [as_json(sorted((*key, count, examples[key]) for key, count in counts.items()))],
    )
    for (cause, _), count in counts.items():
        is_repeat = cause is Cause.FULLER_REPEAT
        (metrics.FULLER_REPEATS if is_repeat else metrics.LEFT_OUT.labels(cause)).inc(count)


async def trim_omissions(db: Connection) -> None:
    await db.execute("DELETE FROM omissions WHERE time < now() - interval '7 days'")


async def omissions(db: Connection, agent: str | None = None) -> list[str]:
    """Sentences on the last week's, of one agent or of all."""
    found = await rows(
        db,
        """
        SELECT * FROM omissions
        WHERE agent IN ('', coalesce(%s, agent)) AND time > now() - interval '7 days'
        ORDER BY time DESC LIMIT 50
        """,
        [agent],
    )
    return [
        (f"{each['agent']}: " if each["agent"] else "")
        + (_PAST_A_LIMIT if each["cause"] in NAME_LIMITS else _FULLER).format(
            limit=NAME_LIMITS.get(each["cause"]), **each
        )
        for each in found
    ]
