"""The review queue: judged turns, drawn at random and shown blind, for people to score."""

import random
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from ...policy.history import shown_history
from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.config.experiments import Experiment
from ...schemas.config.rubrics import Criterion
from ...schemas.errors import Conflict, NotFound, Refusal
from ...schemas.results.audits import AuditAnswer, AuditTask
from ...schemas.results.judgments import Sample
from ...sinks.analysis import verdicts
from ...sinks.analysis.plans import audited_metrics, range_in
from ...sinks.database import Connection, Row
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.judgments import audits
from ...sinks.judgments.context import read_samples
from ...sinks.judgments.threads import read_conversations
from ...sinks.runs.details import read_run
from ...stats.sequences import Interval
from ..admin.callers import Caller
from ..experiments.changes import get_experiment

# A turn is one reviewer's for this long. Then it comes back, or they would be choosing the sample.
_HOLD = timedelta(minutes=10)
_MOST_HELD = 200
# Each variant has this many turns in a shuffled block.
_BLOCK = 10


async def next_audit(db: Connection, experiment_id: str, reviewer: Caller) -> AuditTask | None:
    """A turn to review; None when every judged user has had one, or is with someone else."""
    experiment, holder = await get_experiment(db, experiment_id), _holder(reviewer)
    _require_open(experiment)
    await hold_off_erasure(db)
    await audits.take_turns_drawing(db, experiment.id)
    audit = (
        await audits.offer_again(db, experiment.id, holder, _HOLD, _MOST_HELD)
        or await _draw(db, experiment, holder)
        or await audits.offer_again(db, experiment.id, holder, _HOLD, 0)
    )
    return await _task(db, experiment, audit, reviewer) if audit else None


async def held_audit(db: Connection, audit_id: str, reviewer: Caller) -> AuditTask | None:
    """That turn, if it still waits for this reviewer's score."""
    audit, experiment = await _find(db, audit_id)
    waits = audit["value"] is None and audit["holder"] == _holder(reviewer)
    return await _task(db, experiment, audit, reviewer) if waits else None


async def review(db: Connection, answer: AuditAnswer, reviewer: Caller) -> None:
    """The first score stands. Only the key that gave it may replace it, and not from a page."""
    audit, experiment = await _find(db, answer.audit_id)
    _require_open(experiment)
    low, high = _scale(experiment, audit["metric"])
    if not low <= answer.value <= high:
        raise Refusal(f"value: {audit['metric']} is scored from {low:g} to {high:g}")
    if audit["value"] is not None and (reviewer.session or not _is_by(audit, reviewer)):
        raise Conflict(f"{audit['reviewer']} has already scored this turn, and that score stands")
    await audits.store_review(db, answer.audit_id, answer.value, reviewer.name, _holder(reviewer))


async def take_back(db: Connection, audit_id: str, reviewer: Caller) -> None:
    """The turn waits for this reviewer's score again."""
    audit, experiment = await _find(db, audit_id)
    _require_open(experiment)
    if not _is_by(audit, reviewer):
        raise Conflict("only whoever gave a score can undo it")
    await audits.reopen(db, audit_id)


async def last_review(db: Connection, experiment_id: str, reviewer: Caller) -> Row | None:
    return await audits.last_review(db, experiment_id, _holder(reviewer))


def order_of_draws(drawn: Mapping[str, int], rng: random.Random) -> list[str]:
    """The variants to try. Their counts stay level, and no draw tells what the next will be."""
    end = (min(drawn.values()) // _BLOCK + 1) * _BLOCK
    # One that is far ahead still comes now and then, or a late variant would be the only one seen.
    left = {label: end - count if count <= end else 1 for label, count in drawn.items()}
    return sorted(left, key=lambda label: rng.expovariate(left[label] or 1e-12))


def _holder(reviewer: Caller) -> str:
    """Several people may be signed in with one key."""
    return reviewer.session or reviewer.name


def _is_by(audit: Row, reviewer: Caller) -> bool:
    return audit["holder"] == _holder(reviewer)


async def _find(db: Connection, audit_id: str) -> tuple[Row, Experiment]:
    audit = await audits.lock_audit(db, audit_id)
    if not audit:
        raise NotFound(f"there is no audit {audit_id}")
    return audit, await get_experiment(db, audit["experiment"])


def first_audited(experiment: Experiment) -> str:
    """Refuses an experiment that takes no audits."""
    if not (metrics := audited_metrics(experiment)):
        raise Conflict(
            f"no judge scores {experiment.plan.primary}, the primary metric, and no model scores a"
            " guardrail, so it has no audits"
        )
    return metrics[0]


def _require_open(experiment: Experiment) -> None:
    first_audited(experiment)
    if experiment.status != "running":
        raise Conflict(f"{experiment.id} has ended, and its verdict is final")


def _scale(experiment: Experiment, metric: str) -> Interval:
    scale = range_in(experiment, metric)
    assert scale
    return scale


async def _draw(db: Connection, experiment: Experiment, holder: str) -> Row | None:
    """The metrics that audits have not settled take turns."""
    counts = await audits.count_drawn(db, experiment.id)
    labels = [variant.label for variant in experiment.variants if not variant.disabled]
    stored = await verdicts.stored(db, experiment.id)
    compared = stored.results.comparisons if stored else []
    unsettled = {e.metric for e in compared if e.variant in labels and e.audits_needed != 0}

    def place(metric: str) -> tuple[bool, int]:
        return metric not in unsettled, sum(counts[metric, label] for label in labels)

    for metric in sorted(audited_metrics(experiment), key=place):
        drawn = {label: counts[metric, label] for label in labels}
        for label in order_of_draws(drawn, random.SystemRandom()):
            if audit := await audits.draw(db, experiment, metric, label, holder):
                return audit
    return None


async def _task(
    db: Connection, experiment: Experiment, audit: Row, reviewer: Caller
) -> AuditTask | None:
    run = await read_run(db, audit["run_id"])
    if run is None:
        return None
    whole = [run["run_id"]] * experiment.is_of_conversations(audit["metric"])
    sample = (await read_conversations(db, whole, reviewer.agents)).get(run["run_id"], Sample())
    return AuditTask(
        conversation=sample.conversation,
        conversation_cut=sample.conversation_cut,
        audit_id=audit["id"],
        metric=audit["metric"],
        scale=_scale(experiment, audit["metric"]),
        criteria=_criteria(experiment, audit["metric"]),
        **await context_of(db, run["run_id"], reviewer.agents),
        **{name: run[name] for name in ("input", "output", "contexts", "reference")},
    )


def _criteria(experiment: Experiment, metric: str) -> list[Criterion]:
    key, pin = metric.partition(".")[2], experiment.judges.get(experiment.agent)
    rubric = pin and pin.rubric_for(metric)
    return [each for each in rubric.criteria if key in ("", each.key)] if rubric else []


async def context_of(db: Connection, run_id: str, agents: Agents = EVERY_AGENT) -> dict[str, Any]:
    """The conversation around a run, as its judge is shown it."""
    sample = (await read_samples(db, [run_id], agents)).get(run_id, Sample())
    history, is_cut = shown_history(sample.history)
    return {"history": history, "history_cut": is_cut, "tool_calls": sample.tool_calls or []}
