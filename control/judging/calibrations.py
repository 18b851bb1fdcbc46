"""Judges an experiment's audited turns again with other models and rubrics, and ranks them."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import product

from ...schemas.config.experiments import Experiment
from ...schemas.config.rubrics import RubricSpec
from ...schemas.errors import Conflict
from ...schemas.metrics import CONVERSATION, family, is_judged, needs_model, range_of
from ...schemas.results.calibrations import (
    Bias,
    Calibration,
    CalibrationRequest,
    Candidate,
    Estimate,
    Figure,
)
from ...schemas.results.judgments import LEAST_SCORED, total
from ...schemas.settings import Settings
from ...sinks.config.audit_log import log_change
from ...sinks.database import Connection, Row
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.judgments import candidates
from ...sinks.judgments.candidates import Setup
from ...sinks.processes import judge_state
from ...stats import agreement
from ..experiments.changes import get_experiment
from .audits import first_audited
from .costs import Cost, default_model, estimate_cost


async def calibrate(
    db: Connection, settings: Settings, id: str, request: CalibrationRequest, actor: str
) -> Calibration:
    """Returns the pinned judge and those asked for. No score is paid for twice."""
    experiment = await _audited_experiment(db, id)
    await hold_off_erasure(db)
    turns = await _turns(db, experiment)
    if not turns:
        raise Conflict(f"{id} has no reviewed audits yet: review some of its turns first")
    setups = _setups(experiment, request, await default_model(db, settings))
    judgments, cost = 0, Cost()
    for setup in setups.values():
        stored = await candidates.read_scores(db, setup.id)
        due = [
            turn
            for turn in turns
            if turn["id"] not in stored or stored[turn["id"]]["status"] in ("failed", "skipped")
        ]
        judgments += len(due)
        cost += await estimate_cost(db, (setup.wanted(turn["run_id"]) for turn in due), None)
        if request.start:
            await candidates.enqueue(db, setup, [turn["id"] for turn in due])
    if request.start and judgments:
        await log_change(db, actor, "calibrate", id, judgments=judgments)
    estimate = Estimate(judgments=judgments, tokens=round(cost.tokens), cost_usd=cost.usd)
    ranking = await _rank(db, experiment, turns, setups.values())
    return ranking.model_copy(update={"estimate": estimate, "started": request.start})


async def read_calibration(db: Connection, id: str) -> Calibration:
    experiment = await _audited_experiment(db, id)
    setups = await candidates.read_setups(db, id)
    return await _rank(db, experiment, await _turns(db, experiment), setups.values())


async def _audited_experiment(db: Connection, id: str) -> Experiment:
    experiment = await get_experiment(db, id)
    if not is_judged(metric := first_audited(experiment)):
        raise Conflict(f"{metric} is a plug-in's, so no other judge can be tried in its place")
    return experiment


async def _turns(db: Connection, experiment: Experiment) -> list[Row]:
    return await candidates.audited_turns(db, experiment.id, first_audited(experiment))


def _setups(
    experiment: Experiment, request: CalibrationRequest, default: str | None
) -> dict[str, Setup]:
    pin, primary = experiment.judges[experiment.agent], family(first_audited(experiment))
    # People who scored whole conversations can only be set against a judge of those.
    by_rubric = CONVERSATION if primary == CONVERSATION else "rubric"
    own = pin.rubric_for(by_rubric) or pin.rubric
    pinned = RubricSpec(id=own.id, criteria=own.criteria)
    setups = {}
    for model, rubric in list(product([None, *request.models], [None, *request.rubrics]))[1:]:
        if not (model := model or pin.model or default):
            raise Conflict("no judge model is known to try the rubrics with: name one")
        if rubric or primary == by_rubric or not needs_model(primary):
            setup = Setup(experiment.id, experiment.agent, by_rubric, model, rubric or pinned)
        else:
            setup = Setup(experiment.id, experiment.agent, primary, model, None)
        setups[setup.id] = setup
    return setups


async def _rank(
    db: Connection, experiment: Experiment, turns: list[Row], setups: Collection[Setup]
) -> Calibration:
    metric, pin = first_audited(experiment), experiment.judges[experiment.agent]
    is_paid = needs_model(metric)
    own = Candidate(
        id="pinned",
        pinned=True,
        evaluator=family(metric),
        model=pin.model if is_paid else None,
        rubric_id=(rubric := pin.rubric_for(metric)) and rubric.id,
        tokens=total(turn["tokens"] for turn in turns) if is_paid else 0,
        cost_usd=total(turn["cost_usd"] for turn in turns) if is_paid else 0,
    )
    tried = [(own, {turn["id"]: turn["judge_score"] for turn in turns})]
    for setup in setups:
        tried.append(_tried(setup, (await candidates.read_scores(db, setup.id)).values(), metric))
    running = (await judge_state(db)).processes
    for candidate, scores in tried:
        await asyncio.to_thread(_measure, candidate, turns, scores, _scale(metric))
    most = max(each.scored for each, _ in tried)

    def merit(each: Candidate) -> tuple[bool, float, float]:
        agrees = each.agreement.value if each.agreement else 0
        # Where the people never vary, every judge's concordance is 0 but for rounding.
        return each.scored >= LEAST_SCORED * most, round(each.concordance or 0, 9), agrees

    return Calibration(
        experiment=experiment.id,
        metric=metric,
        scale=_scale(metric),
        audits=len(turns),
        candidates=sorted((each for each, _ in tried), key=merit, reverse=True),
        judges_running=running,
    )


def _tried(
    setup: Setup, stored: Collection[Row], metric: str
) -> tuple[Candidate, dict[str, float]]:
    """The candidate, and its scores by audit, on the scale that the people used."""
    ended = [each for each in stored if each["status"] != "pending"]
    problems = Counter(each["reason"] for each in ended if each["reason"])
    billed = [each for each in ended if each["status"] != "skipped"]
    candidate = Candidate(
        id=setup.id,
        evaluator=setup.evaluator,
        model=setup.model,
        rubric_id=setup.rubric and setup.rubric.id,
        pending=len(stored) - len(ended),
        problem=max(problems, key=problems.__getitem__, default=None),
        tokens=total(each["tokens"] for each in billed),
        cost_usd=total(each["cost_usd"] for each in billed),
    )
    (low, high), (own_low, own_high) = _scale(metric), _scale(setup.evaluator)
    stretch = (high - low) / (own_high - own_low)
    return candidate, {
        each["audit_id"]: low + (scores.get(metric, scores[setup.evaluator]) - own_low) * stretch
        for each in ended
        if (scores := each["scores"])
    }


def _measure(
    candidate: Candidate, turns: list[Row], scores: dict[str, float], scale: tuple[float, float]
) -> None:
    lengths = sorted(turn["answer_length"] for turn in turns)
    turns = [
        turn | {"error": scores[turn["id"]] - turn["value"]}
        for turn in turns
        if turn["id"] in scores
    ]
    if not turns:
        return
    errors = [turn["error"] for turn in turns]
    human, judge = [turn["value"] for turn in turns], [scores[turn["id"]] for turn in turns]
    follows = agreement.pearson(human, judge)
    candidate.scored = len(turns)
    candidate.concordance = agreement.concordance(human, judge)
    candidate.agreement = _figure(agreement.agreement(errors, scale[1] - scale[0]))
    candidate.correlation = follows and _figure(follows)
    candidate.bias = _figure(agreement.mean_error(errors))
    by_variant, by_length = defaultdict(list), defaultdict(list)
    for turn in sorted(turns, key=lambda turn: turn["answer_length"]):
        by_variant[turn["variant"]].append(turn["error"])
        by_length[_third(turn["answer_length"], lengths)].append(turn["error"])
    candidate.bias_by_variant = _biases(dict(sorted(by_variant.items())))
    candidate.bias_by_length = _biases(by_length)


def _third(length: int, lengths: list[int]) -> str:
    """The same three groups for every candidate. Answers of one length stay together."""
    short, middling = (lengths[(len(lengths) - 1) * part // 3] for part in (1, 2))
    if length <= short:
        return f"up to {short:,} characters"
    return (
        f"{short + 1:,} to {middling:,} characters"
        if length <= middling
        else f"over {middling:,} characters"
    )


def _biases(groups: dict[str, list[float]]) -> list[Bias]:
    return [
        Bias(group=group, count=len(errors), bias=_figure(agreement.mean_error(errors)))
        for group, errors in groups.items()
    ]


def _figure(estimate: agreement.Estimate) -> Figure:
    return Figure(value=estimate[0], interval=estimate[1])


def _scale(metric: str) -> tuple[float, float]:
    return range_of(metric) or (0, 1)
