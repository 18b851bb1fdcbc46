"""Pending judgments as a queue: adding them, leasing them, and finishing each once."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ...schemas.config.rubrics import Rubric
from ...schemas.events import SpanRecorded, TurnCompleted
from ...schemas.metrics import EvaluatorName, needs_model
from ...schemas.results.judgments import Judgment
from ...schemas.runs import run_of
from ..database import Connection, Row, as_json, rows
from ..events.offsets import hold_off_erasure
from ..events.retention import purge_quotes
from ..events.scores import FOR_EXPERIMENT, ON_REQUEST, Score, facts_of, store_scores
from ..events.turns import store_turns
from ..totals.fold import Totals
from ..totals.slices import add_slices
from ..totals.sums import add_totals
from ..traces.steps import store_spans
from .leases import LEASE_SECONDS, TAKE, as_array
from .threads import conversations_of

_LEASE_BYTES = 32_000_000


class Wanted(NamedTuple):
    run_id: str
    evaluator: EvaluatorName
    rubric: Rubric | None
    model: str | None


class Finished(NamedTuple):
    # As `lease` returned it.
    job: Row
    judgment: Judgment
    model: str | None = None
    # The judge's own run and, if it made several calls, each of them.
    trace: TurnCompleted | None = None
    spans: Sequence[SpanRecorded] = ()
    # The experiments that ask just what it answers.
    asked_by: Collection[str] = ()
    of_conversation: bool = False


_ADD = """
    INSERT INTO judgments AS stored (
        run_id, user_id, agent, experiment, variant,
        evaluator, rubric_id, rubric_version, model, needs_model, requested, backfilled
    )
    SELECT run_id, user_id, agent, experiment, variant,
        r->>1, r->>2, (r->>3)::int, r->>4, (r->5)::boolean, %(requested)s, %(backfilled)s
    FROM jsonb_array_elements(%(wanted)s::jsonb) r JOIN runs ON run_id = r->>0
    ORDER BY run_id, r->>1
"""
_UNLESS_WAITING = (
    "ON CONFLICT (run_id, evaluator) WHERE requested AND status = 'pending' DO NOTHING"
)
_OR_TAKE_UP = """
    ON CONFLICT (run_id, evaluator, coalesce(experiment, '')) WHERE NOT requested DO UPDATE SET
        status = 'pending', reason = NULL, finished_at = NULL, leased_until = NULL, attempts = 0,
        backfilled = true, rubric_id = excluded.rubric_id, rubric_version = excluded.rubric_version,
        model = excluded.model
    WHERE stored.status IN ('skipped', 'failed')
"""

_LEASE = f"""
    WITH next AS MATERIALIZED (
        SELECT id, run_id, requested, backfilled FROM judgments
        WHERE status = 'pending' AND needs_model = %(needs_model)s
            AND (leased_until IS NULL OR leased_until < now() AND id <> ALL(%(held)s::bigint[]))
            AND (%(blocked)s::text[] = '{{}}'
                OR concat(evaluator, '/', experiment, '/', agent) <> ALL(%(blocked)s::text[]))
            AND evaluator = coalesce(%(only)s, evaluator) AND evaluator <> ALL(%(but)s::text[])
        ORDER BY requested DESC, backfilled, id LIMIT %(limit)s
        FOR UPDATE SKIP LOCKED
    ), sized AS (
        SELECT id, coalesce(sum((
            SELECT coalesce(octet_length(input), 0) + coalesce(octet_length(output), 0)
                + coalesce(octet_length(reference), 0) + coalesce(octet_length(contexts::text), 0)
            FROM run_texts WHERE run_id = next.run_id
        )) OVER (
            ORDER BY requested DESC, backfilled, id
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ), 0) < %(bytes)s AS fits
        FROM next
    ), leased AS (
        UPDATE judgments SET {TAKE}
        WHERE id = ANY(ARRAY(SELECT id FROM sized WHERE fits))
        RETURNING id, run_id, user_id, agent, experiment, variant,
            evaluator, requested, rubric_id, rubric_version, attempts, backfilled, created_at
    )
    SELECT leased.*, kind, fallback, group_id, environment, time, trimmed,
        input, output, contexts, reference,
        runs.experiment AS oldest_experiment, runs.variant AS oldest_variant, ARRAY(
            SELECT experiment FROM picks WHERE run_id = leased.run_id AND judgment_id = leased.id
        ) AS picked_by,
        (SELECT count(*) = %(limit)s OR NOT bool_and(fits) FROM sized) AS was_full
    FROM leased LEFT JOIN runs USING (run_id) LEFT JOIN LATERAL (
        SELECT input, output, contexts, reference FROM run_texts WHERE run_id = leased.run_id
        OFFSET 0
    ) own ON true ORDER BY id
"""

# In the order in which a sampler takes them.
_LOCK = """
    SELECT FROM judgments WHERE id = ANY(%s::bigint[]) ORDER BY run_id, evaluator FOR NO KEY UPDATE
"""

# The first to finish a judgment wins, and a second changes nothing.
_FINISH = """
    UPDATE judgments SET
        status = r->>1, reason = r->>2, scores = r->3, score = (r->3->>evaluator)::float8,
        reasons = r->4, model = r->>5, judge_run_id = r->>6, tokens = (r->>7)::bigint,
        cost_usd = (r->>8)::float8, rubric_id = r->>9, rubric_version = (r->>10)::int,
        finished_at = now(), leased_until = NULL
    FROM jsonb_array_elements(%s::jsonb) r
    WHERE id = (r->0)::bigint AND finished_at IS NULL
    RETURNING id, (
        -- A run from before `rows_before` may be being purged at this moment.
        SELECT time >= rows_before FROM runs, retention WHERE runs.run_id = judgments.run_id
    ) AS has_run, (
        SELECT time < text_before FROM runs, retention WHERE runs.run_id = judgments.run_id
    ) AS has_lost_its_text, run_id
"""

# An experiment keeps its pick of a conversation that went on without it.
_REPLACED = """
    WITH judged AS (
        SELECT run_id, experiment, status, array_position(%(runs)s, run_id) AS place, id
        FROM judgments WHERE run_id = ANY(%(runs)s) AND evaluator = %(evaluator)s AND NOT requested
    )
    SELECT DISTINCT run.*, metric, value, author, evaluator_version, s.time AS scored_at
    FROM judged old, LATERAL (
        SELECT run_id, user_id, group_id, agent, experiment, variant, kind, fallback, environment,
            time
        FROM runs WHERE run_id = old.run_id OFFSET 0
    ) run, LATERAL (SELECT * FROM scores WHERE run_id = old.run_id OFFSET 0) s
    WHERE source = 'judge' AND counted AND %(evaluator)s IN (metric, split_part(metric, '.', 1))
        AND old.experiment IS NOT DISTINCT FROM
            CASE WHEN author = '' THEN run.experiment ELSE substr(author, 5) END
        AND EXISTS (
            SELECT FROM judged later WHERE place > old.place AND status = 'scored' AND (
                experiment IS NOT DISTINCT FROM old.experiment
                OR NOT EXISTS (SELECT FROM picks WHERE run_id = old.run_id AND judgment_id = old.id)
            )
        )
"""


async def enqueue(
    db: Connection, wanted: Iterable[Wanted], *, requested: bool, is_live: bool = False
) -> int:
    """Queues judgments on request, live, or else as a backfill. Returns how many are new."""
    entries = [
        (run_id, name, rubric and rubric.id, rubric and rubric.version, model, needs_model(name))
        for run_id, name, rubric, model in wanted
    ]
    await hold_off_erasure(db)
    query = _ADD + (_UNLESS_WAITING if requested else _OR_TAKE_UP)
    how = {"requested": requested, "backfilled": not (requested or is_live)}
    return (await db.execute(query, {"wanted": as_json(entries), **how})).rowcount


def line_of(job: Row) -> str:
    """Names the judgments that need the same models as this one."""
    return f"{job['evaluator']}/{job['experiment'] or ''}/{job['agent']}"


async def lease(
    db: Connection,
    with_model: bool,
    limit: int,
    held: Collection[int] = (),
    blocked: Collection[str] = (),
    *,
    only: str | None = None,
    but: Collection[str] = (),
) -> list[Row]:
    """The next judgments with their runs, leaving out the ids `held` and the lines `blocked`.

    `only` and `but` name evaluators. There are fewer than `limit` if their texts are long.
    """
    return await rows(
        db,
        _LEASE,
        {
            "needs_model": with_model,
            "limit": limit,
            "bytes": _LEASE_BYTES,
            "seconds": LEASE_SECONDS,
            "held": as_array(held),
            "blocked": list(blocked),
            "only": only,
            "but": list(but),
        },
    )


async def finish(db: Connection, finished: Sequence[Finished]) -> list[Finished]:
    """Stores the judgments, their scores and their traces. Returns those that counted."""
    if not finished:
        return []
    await hold_off_erasure(db)
    if any(each.of_conversation for each in finished):
        # Two judgments of one conversation must not each miss the other.
        await db.execute("SELECT pg_advisory_xact_lock(hashtext('conversations'), 0)")
    await db.execute(_LOCK, [as_array(each.job["id"] for each in finished)])
    updated = await rows(db, _FINISH, [as_json([_columns(each) for each in finished])])
    if orphans := [each["id"] for each in updated if not each["has_run"]]:
        await db.execute("DELETE FROM judgments WHERE id = ANY(%s)", [orphans])
    with_a_run = {each["id"] for each in updated if each["has_run"]}
    counted = [each for each in finished if each.job["id"] in with_a_run]
    totals, now = Totals(), datetime.now(UTC)
    await store_turns(db, [run_of(each.trace) for each in counted if each.trace], totals)
    await store_spans(db, [span for each in counted for span in each.spans])
    await store_scores(db, (score for each in counted for score in _scores(each, now)), totals)
    await purge_quotes(db, [each["run_id"] for each in updated if each["has_lost_its_text"]])
    # Hard limits read each score as it comes. A verdict reads those of the picks that count.
    await add_slices(db, totals)
    if of_conversations := [each for each in counted if each.of_conversation]:
        await store_scores(db, await _replaced(db, of_conversations, now), totals)
    totals.user_scores.clear()
    await add_totals(db, totals)
    return counted


async def _replaced(db: Connection, finished: list[Finished], now: datetime) -> list[Score]:
    """The scores of these conversations that a judgment of a later turn has replaced."""
    found, replaced = await conversations_of(db, (each.job["run_id"] for each in finished)), []
    for each in finished:
        if whole := found.get(each.job["run_id"]):
            given = {"runs": whole.run_ids, "evaluator": each.job["evaluator"]}
            for old in await rows(db, _REPLACED, given) if len(whole.run_ids) > 1 else ():
                own = old["author"].removeprefix(FOR_EXPERIMENT) or old["experiment"]
                score = Score(facts_of(old), old["metric"], old["value"], "judge", now)
                replaced.append(
                    score._replace(
                        time=max(now, old["scored_at"]) + timedelta(microseconds=1),
                        author=old["author"],
                        evaluator_version=old["evaluator_version"],
                        only={*each.asked_by} - {old["experiment"]} | {own},
                        is_replaced=True,
                    )
                )
    return replaced


def _columns(finished: Finished) -> tuple[object, ...]:
    job, judgment, model, trace, *_ = finished
    spent = (trace.run_id, judgment.tokens, judgment.cost_usd) if trace else (None, None, None)
    outcome = judgment.status, judgment.reason, judgment.scores, judgment.reasons
    return job["id"], *outcome, model, *spent, job["rubric_id"], job["rubric_version"]


def _scores(finished: Finished, now: datetime) -> Iterable[Score]:
    job, judgment = finished.job, finished.judgment
    oldest, own = job["oldest_experiment"], job["experiment"]
    run = facts_of(job | {"experiment": oldest, "variant": job["oldest_variant"]})
    author = ON_REQUEST if job["requested"] else "" if own == oldest else FOR_EXPERIMENT + own
    only = None if job["requested"] else {*finished.asked_by} - {oldest} | {own}
    for metric, value in judgment.scores.items():
        yield Score(run, metric, value, "judge", now, author, judgment.evaluator_version, only=only)
