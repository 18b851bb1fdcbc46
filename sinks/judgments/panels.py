"""Each panel's account: its earnings, its threshold, and what its judges have in hand."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ..database import Connection, as_json, row, rows, value
from .panel_users import Arrivals

_IS_OWN = """EXISTS (
    SELECT FROM picks
    WHERE (run_id, experiment, evaluator) = (judgments.run_id, %s, judgments.evaluator) OFFSET 0
)"""


@dataclass
class Panel:
    """A row of `panels`. Here and in its other tables, `experiment` is its name: see `panel_of`."""

    experiment: str
    agent: str
    earned: float
    paid: int
    day: date
    paid_that_day: int
    threshold: float
    linked_at: datetime
    scan_time: datetime | None
    scan_run: str
    scanned: int
    reopened: bool


class Pending(NamedTuple):
    judgments: int
    with_model: int


async def earn(db: Connection, arrivals: Iterable[Arrivals]) -> None:
    sums = [(e.panel, e.rate * len(e.runs), e.queued * len(e.runs)) for e in arrivals]
    await db.execute(
        "INSERT INTO panel_earnings"
        " SELECT r->>0, (r->1)::float8, (r->2)::integer FROM jsonb_array_elements(%s::jsonb) r",
        [as_json(sums)],
    )


async def open_panel(db: Connection, experiment: Experiment, name: str) -> Panel | None:
    """Holds it until the transaction ends. None while another process does.

    Turns that were judged before the launch were sampled one by one, so they are read again.
    """
    await db.execute(
        """
        INSERT INTO panels (experiment, agent, scan_time)
        SELECT %(name)s, %(agent)s, (
            SELECT now() + interval '1 day' FROM exposures JOIN judgments USING (run_id)
            WHERE exposures.experiment = %(id)s AND NOT requested AND created_at < %(launch)s
            LIMIT 1
        )
        WHERE NOT EXISTS (SELECT FROM panels WHERE experiment = %(name)s)
        ON CONFLICT DO NOTHING
        """,
        {
            "id": experiment.id,
            "name": name,
            "agent": experiment.agent,
            "launch": experiment.started_at,
        },
    )
    # A round only looks up keys, but the statistics of a fast-growing table suggest otherwise.
    await db.execute("SET LOCAL enable_bitmapscan = off; SET LOCAL enable_hashjoin = off")
    query = "SELECT * FROM panels WHERE experiment = %s FOR UPDATE SKIP LOCKED"
    found = await row(db, query, [name])
    return Panel(**found) if found else None


async def collect(db: Connection, panel: Panel) -> float:
    """Adds what has been earned and paid since the last round, and returns the first."""
    found = await row(
        db,
        """
        WITH taken AS (DELETE FROM panel_earnings WHERE experiment = %s RETURNING earned, paid)
        SELECT coalesce(sum(earned), 0) AS earned, coalesce(sum(paid), 0) AS paid FROM taken
        """,
        [panel.experiment],
    )
    assert found
    panel.earned += found["earned"]
    panel.paid += found["paid"]
    return found["earned"]


async def save_panel(db: Connection, panel: Panel) -> None:
    await db.execute(
        """
        UPDATE panels SET earned = %(earned)s, paid = %(paid)s, day = %(day)s,
            paid_that_day = %(paid_that_day)s, threshold = %(threshold)s, linked_at = %(linked_at)s,
            scan_time = %(scan_time)s, scan_run = %(scan_run)s, scanned = %(scanned)s,
            reopened = %(reopened)s
        WHERE experiment = %(experiment)s
        """,
        vars(panel),
    )


async def read_earned(db: Connection, panel: str) -> float:
    query = """
        SELECT coalesce(sum(earned), 0) FROM (
            SELECT earned FROM panels WHERE experiment = %(id)s
            UNION ALL SELECT earned FROM panel_earnings WHERE experiment = %(id)s
        ) each_part
    """
    return await value(db, query, {"id": panel})


async def start_scan(db: Connection, snapshot: Snapshot, experiment: Experiment) -> None:
    """Has a worker enter all the experiment's stored turns, and earn what they have not."""
    await db.execute(
        """
        INSERT INTO panels (experiment, agent, scan_time, reopened)
        VALUES (%s, %s, now() + interval '1 day', %s)
        ON CONFLICT (experiment) DO UPDATE
        SET scan_time = excluded.scan_time, scan_run = '', scanned = 0, reopened = excluded.reopened
        """,
        [snapshot.panel_of(experiment.id), experiment.agent, experiment.status != "running"],
    )


async def own_pending(db: Connection, experiment: str) -> Pending:
    found = await row(
        db,
        "SELECT count(*) AS judgments, count(*) FILTER (WHERE needs_model) AS with_model"
        f" FROM judgments WHERE status = 'pending' AND {_IS_OWN}",
        [experiment],
    )
    assert found
    return Pending(**found)


async def finished_today(db: Connection, experiment: Experiment) -> tuple[int, int]:
    """How many of the agent's judgments called a model, and how many of those were its own."""
    found = await row(
        db,
        f"SELECT count(*) AS all, count(*) FILTER (WHERE {_IS_OWN}) AS own FROM judgments"
        " WHERE agent = %s AND finished_at >= current_date AND judge_run_id IS NOT NULL"
        " AND (NOT requested OR (SELECT kind <> 'eval-benchmark' FROM runs"
        " WHERE run_id = judgments.run_id))",
        [experiment.id, experiment.agent],
    )
    assert found
    return found["all"], found["own"]


async def newest_link(db: Connection) -> datetime:
    return await value(db, "SELECT coalesce(max(stored_at), 'epoch') FROM links")


async def goes_by_group(db: Connection, experiment: Experiment) -> bool:
    """As the plan says, or else as the analysis has found."""
    if experiment.plan.unit or not experiment.plan.may_go_by_group:
        return experiment.plan.unit == "group"
    query = "SELECT by_group FROM results WHERE experiment = %s"
    return bool(await value(db, query, [experiment.id]))


async def close_panels(db: Connection, ended: list[str]) -> list[str]:
    """Drops what is only needed for picking, and returns the panels that still have work."""
    query = """
        WITH closed AS (
            SELECT unnest(%(ended)s::text[]) COLLATE "C"
            EXCEPT SELECT experiment FROM panels WHERE reopened
        ), unspent AS (
            DELETE FROM panel_earnings WHERE experiment = ANY(ARRAY(TABLE closed)) AND paid = 0
        ), relinked AS (
            DELETE FROM reranked_users WHERE experiment = ANY(ARRAY(TABLE closed)) AND is_relinked
        ), spares AS (DELETE FROM spare_turns WHERE experiment = ANY(ARRAY(TABLE closed)))
        SELECT experiment FROM panels WHERE experiment = ANY(%(ended)s) AND reopened
    """
    return [each["experiment"] for each in await rows(db, query, {"ended": ended})]
