"""Keeps user_scores to each user's counted turns. What counts follows from no order of events."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from ...policy.sample import counts, lot_of
from ...schemas.config.experiments import Experiment
from ..database import Connection, Row, as_json, rows
from ..totals.fold import Totals
from ..totals.sums import add_totals
from .panel_users import Served

# A turn with nothing to judge takes its user's older score away too. Otherwise those who stay
# longer would be likelier to have one. A judgment that failed or was skipped may yet be made.
_ANSWERS = ("scored", "not_applicable")

_JUDGMENTS = """
    SELECT r->>0 AS user_id, r->>1 AS variant, judged.*, (
        SELECT bar FROM panel_users
        WHERE (experiment, user_id, variant) = (%(experiment)s, r->>0, r->>1) AND member
    )
    FROM jsonb_array_elements(%(users)s::jsonb) r, LATERAL (
        SELECT id, run_id, evaluator, status, superseded, recounted FROM judgments
        WHERE experiment = %(experiment)s AND user_id = r->>0 AND NOT requested
            AND variant = r->>1 AND agent = %(agent)s AND NOT of_fallback
            AND EXISTS (
                SELECT FROM counted_turns turn
                WHERE (turn.run_id, turn.experiment) = (judgments.run_id, %(experiment)s) OFFSET 0
            )
        OFFSET 0
    ) judged
"""

_MARK = """
    WITH marked AS (
        UPDATE judgments SET superseded = (r->1)::boolean, recounted = (r->2)::boolean
        FROM jsonb_array_elements(%s::jsonb) r WHERE id = (r->0)::bigint
        RETURNING run_id, user_id, variant, scores, superseded
    )
    UPDATE scores SET superseded = marked.superseded FROM marked
    WHERE scores.run_id = marked.run_id AND marked.scores ? metric AND author = ''
        AND source = 'judge' AND counted AND scores.superseded <> marked.superseded
    RETURNING user_id, variant, metric, value, scores.superseded,
        (SELECT coalesce(group_id, '') FROM runs WHERE run_id = marked.run_id) AS group_id
"""


async def take_newly_judged(db: Connection, experiment: str, most: int) -> list[Served]:
    """The user of each judgment that has been answered since their last recount."""
    found = await rows(
        db,
        """
        UPDATE judgments SET recounted = true WHERE id = ANY(ARRAY(
            SELECT id FROM judgments
            WHERE experiment = %s AND NOT recounted AND NOT requested
                AND status IN ('scored', 'not_applicable')
            LIMIT %s
        ))
        RETURNING user_id, variant
        """,
        [experiment, most],
    )
    return [(each["user_id"], each["variant"]) for each in found]


async def has_strangers(db: Connection, experiment: Experiment, users: Collection[Served]) -> bool:
    """Whether a worker of format 1, which knows no panel, has sampled a turn of one of them."""
    query = f"""
        SELECT FROM ({_JUDGMENTS}) judged WHERE bar IS NULL AND NOT EXISTS (
            SELECT FROM panel_users
            WHERE (experiment, user_id, variant) = (%(experiment)s, judged.user_id, judged.variant)
            OFFSET 0
        ) LIMIT 1
    """
    return bool(users and await rows(db, query, _scope(experiment, users)))


def _scope(experiment: Experiment, users: Collection[Served]) -> dict[str, str]:
    return {"experiment": experiment.id, "agent": experiment.agent, "users": as_json(set(users))}


async def recount(db: Connection, experiment: Experiment, users: Collection[Served]) -> None:
    """Call it last in its transaction, and with the panel open."""
    if not users:
        return
    groups: defaultdict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for each in await rows(db, _JUDGMENTS, _scope(experiment, users)):
        groups[each["user_id"], each["variant"], each["evaluator"]].append(each)
    if not (marks := sorted(mark for group in groups.values() for mark in _marks(group))):
        return
    totals = Totals()
    for moved in await rows(db, _MARK, [as_json(marks)]):
        key = (
            experiment.id,
            moved["user_id"],
            experiment.agent,
            moved["variant"],
            moved["metric"],
            moved["group_id"],
        )
        sign = -1 if moved["superseded"] else 1
        totals.user_scores[key].add(sign, sign * moved["value"])
    await add_totals(db, totals)


def _marks(judgments: list[Row]) -> Iterator[tuple[int, bool, bool]]:
    """Of one user and evaluator, each that must change: its id, `superseded` and `recounted`."""
    bar = judgments[0]["bar"]
    lots = [lot_of(each["run_id"]) for each in judgments]
    answered = [each["status"] in _ANSWERS for each in judgments]
    lowest = min((lot for lot, done in zip(lots, answered, strict=True) if done), default=1)
    for each, lot, done in zip(judgments, lots, answered, strict=True):
        superseded = bar is None or not counts(lot, lowest, bar)
        if done:
            if superseded or each["superseded"]:
                yield each["id"], superseded, True
            continue
        superseded &= each["status"] != "pending"
        # One that was queued when all its user's turns counted expects no recount.
        if superseded != each["superseded"] or (each["recounted"] and bar != 1):
            yield each["id"], superseded, False
