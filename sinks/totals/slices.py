"""Each user's latest values of the metrics that have a hard limit, by when they arrived."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from hashlib import md5
from heapq import nsmallest
from typing import NamedTuple
from zlib import crc32

from ...schemas.metrics import TURN_METRICS
from ..database import Connection, as_arrays, as_json, rows, unnested
from .fold import USER_TURN_COLUMNS, Totals

WINDOW = timedelta(minutes=5)
# In each variant. Where more were there, those with the lowest positions stand for all.
MOST_USERS = 1000

# Where a metric's total and count are among a user's sums. Every turn is counted in `turns`.
_OF_TURNS: dict[str, list[int]] = {
    "turns": [USER_TURN_COLUMNS.index("turns")] * 2,
    **{each.name: [USER_TURN_COLUMNS.index(c) for c in each.columns] for each in TURN_METRICS},
}
_LIMITED = """
    SELECT id, limited_metrics FROM experiments WHERE id = ANY(%s) AND limited_metrics <> '[]'
"""
_ADD = f"""
    INSERT INTO slices (series, position, user_id, group_id, total, count, is_nonzero)
    SELECT series::uuid, position, user_id, group_id, total, count, is_nonzero
    FROM ({unnested("text int8 text text float8 int bool")})
        added (series, position, user_id, group_id, total, count, is_nonzero)
"""


class Series(NamedTuple):
    experiment: str
    agent: str
    variant: str
    metric: str

    @property
    def digest(self) -> str:
        return md5(as_json(self).encode(), usedforsecurity=False).hexdigest()


async def add_slices(db: Connection, totals: Totals) -> None:
    experiments = {key[0] for sums in (totals.user_turns, totals.user_scores) for key in sums}
    found = await rows(db, _LIMITED, [list(experiments)]) if experiments else []
    if not (limited := {each["id"]: each["limited_metrics"] for each in found}):
        return
    by_series = defaultdict(list)
    for series, user, *figures in _figures(totals, limited):
        by_series[series].append((crc32(user.encode()), user, *figures))
    added = [
        (digest, *each)
        for series, slices in by_series.items()
        for digest in [Series(*series).digest]
        for each in nsmallest(MOST_USERS, slices)
    ]
    if added:
        await db.execute(_ADD.encode(), as_arrays(added))


def _figures(
    totals: Totals, limited: dict[str, list[str]]
) -> Iterator[tuple[tuple[str, ...], str, str, float, int, bool]]:
    # A metric that is not in the turns needs to know who had one, and so counts as 0.
    in_turns = {
        experiment: {metric if metric in _OF_TURNS else "turns" for metric in metrics}
        for experiment, metrics in limited.items()
    }
    for (experiment, user, agent, variant, group), turns in totals.user_turns.items():
        for metric in in_turns.get(experiment, ()):
            total, count = _OF_TURNS[metric]
            if turns.sums[count]:
                figures = float(turns.sums[total]), int(turns.sums[count]), True
                yield (experiment, agent, variant, metric), user, group, *figures
    for (experiment, user, agent, variant, metric, group), scores in totals.user_scores.items():
        # A correction adds no value, and the one that it replaces may have left the window.
        if scores.count > 0 and metric in limited.get(experiment, ()):
            figures = scores.total, scores.count, scores.nonzero > 0
            yield (experiment, agent, variant, metric), user, group, *figures


async def drop_old_slices(db: Connection) -> None:
    await db.execute(
        """
        DELETE FROM slices WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM slices WHERE arrived_at < now() - %s FOR UPDATE SKIP LOCKED
        ))
        """,
        [WINDOW],
    )
