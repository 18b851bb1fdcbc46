"""The judges that a calibration tries, and their scores as a queue of its own."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import NamedTuple

from pydantic_core import to_json

from ...schemas.config.rubrics import Rubric, RubricSpec
from ...schemas.metrics import family
from ...schemas.results.judgments import Judgment
from ..database import Connection, Row, as_json, rows
from .leases import IS_FREE, LEASE_SECONDS, TAKE, as_array
from .queue import Wanted

_WAITING = f"status = 'pending' AND {IS_FREE}"


class Setup(NamedTuple):
    experiment: str
    agent: str
    evaluator: str
    model: str
    rubric: RubricSpec | None

    @property
    def id(self) -> str:
        return sha256(to_json(self)).hexdigest()[:12]

    def wanted(self, run_id: str) -> Wanted:
        rubric = self.rubric and Rubric(**self.rubric.model_dump(), version=1)
        return Wanted(run_id, self.evaluator, rubric, self.model)


async def audited_turns(db: Connection, experiment: str, metric: str) -> list[Row]:
    """The reviewed audits, each with what its pinned judgment took."""
    return await rows(
        db,
        """
        SELECT a.id, a.run_id, a.variant, value, judge_score, answer_length, tokens, cost_usd
        FROM audits a
        LEFT JOIN picks p ON (p.run_id, p.experiment, evaluator) = (a.run_id, a.experiment, %s)
        WHERE a.experiment = %s AND metric = %s AND value IS NOT NULL ORDER BY a.id
        """,
        [family(metric), experiment, metric],
    )


async def read_setups(db: Connection, experiment: str) -> dict[str, Setup]:
    query = """
        SELECT DISTINCT ON (candidate) candidate, experiment, agent, evaluator, model, rubric
        FROM candidate_scores JOIN audits ON audits.id = audit_id WHERE experiment = %s
    """
    return {each["candidate"]: setup_of(each) for each in await rows(db, query, [experiment])}


def setup_of(found: Row) -> Setup:
    rubric = found["rubric"] and RubricSpec.model_validate(found["rubric"], extra="ignore")
    return Setup(found["experiment"], found["agent"], found["evaluator"], found["model"], rubric)


async def read_scores(db: Connection, candidate: str) -> dict[str, Row]:
    """By audit."""
    found = await rows(db, "SELECT * FROM candidate_scores WHERE candidate = %s", [candidate])
    return {each["audit_id"]: each for each in found}


async def enqueue(db: Connection, setup: Setup, audit_ids: Collection[str]) -> None:
    """Adds the turns that it has not judged, and takes up those that failed or were skipped."""
    await db.execute(
        """
        INSERT INTO candidate_scores AS stored
            (candidate, agent, evaluator, model, rubric, audit_id)
        SELECT %s, %s, %s, %s, %s, id FROM audits WHERE id = ANY(%s) ORDER BY id
        ON CONFLICT (audit_id, candidate) DO UPDATE SET status = 'pending', reason = NULL
        WHERE stored.status IN ('failed', 'skipped')
        """,
        [setup.id, setup.agent, setup.evaluator, setup.model, as_json(setup.rubric), [*audit_ids]],
    )


async def lease(db: Connection, limit: int, held: Collection[int]) -> list[Row]:
    """In the order of the audits' random ids, so that a calibration cut short is still fair."""
    return await rows(
        db,
        f"""
        UPDATE candidate_scores s SET {TAKE} FROM audits a
        WHERE a.id = s.audit_id AND s.id = ANY(ARRAY(
            SELECT id FROM candidate_scores WHERE {_WAITING} AND id <> ALL(%(held)s::bigint[])
            ORDER BY audit_id LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        ))
        RETURNING s.id, attempts, candidate, run_id, experiment, agent, evaluator, model, rubric
        """,
        {"limit": limit, "seconds": LEASE_SECONDS, "held": as_array(held)},
    )


async def finish(db: Connection, done: Sequence[tuple[Row, Judgment]]) -> None:
    entries = [
        {
            "id": leased["id"],
            "status": judgment.status,
            "reason": None if judgment.scores else judgment.reason,
            "scores": judgment.scores,
            "tokens": judgment.tokens,
            "cost_usd": judgment.cost_usd,
        }
        for leased, judgment in done
    ]
    await db.execute(
        """
        UPDATE candidate_scores s SET status = new.status, reason = new.reason,
            scores = new.scores, tokens = new.tokens, cost_usd = new.cost_usd, leased_until = NULL
        FROM jsonb_populate_recordset(NULL::candidate_scores, %s::jsonb) new
        WHERE s.id = new.id AND s.status = 'pending'
        """,
        [as_json(entries)],
    )


async def skip_waiting(db: Connection, candidate: str, reason: str) -> None:
    await db.execute(
        f"""
        UPDATE candidate_scores SET status = 'skipped', reason = %s WHERE id = ANY(ARRAY(
            SELECT id FROM candidate_scores WHERE candidate = %s AND {_WAITING}
            FOR UPDATE SKIP LOCKED
        ))
        """,
        [reason, candidate],
    )
