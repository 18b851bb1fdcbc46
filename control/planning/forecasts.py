"""`splitjudge plan`: users, days and judge spend for each experiment of a configuration file."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from math import inf
from typing import Annotated

from pydantic import BaseModel, Field

from ...policy.budget import ASSUMED_USD_PER_TOKEN
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import ExperimentSpec
from ...schemas.config.file import ConfigFile
from ...schemas.config.plans import Measure
from ...schemas.config.policies import JudgingPolicy
from ...schemas.config.rubrics import Rubric
from ...schemas.config.strict import Strict
from ...schemas.errors import Refusal
from ...schemas.fields import Amount
from ...schemas.metrics import family, is_judged, needs_model
from ...schemas.settings import Settings
from ...sinks.analysis.measures import read_measures
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection
from ...sinks.judgments.history import recent_judgments
from ...sinks.judgments.queue import Wanted
from ...sinks.runs.past_users import Past, read_past
from ..judging.costs import RUNS_MEASURED, Cost, default_model, estimate_cost
from .needs import DAY, Need, Question, need_of

_FEWEST_WITH_A_VALUE = 20


class ForecastRequest(Strict):
    config: ConfigFile
    # In place of each experiment's `min_lift`.
    lift: Annotated[Amount, Field(gt=0)] | None = None


class Forecast(BaseModel):
    """Half of the experiments whose challenger has this lift have found it by these figures."""

    experiment: str
    primary: str
    lift: float | None
    # Why there are no figures.
    problem: str | None = None
    users: int | None = None
    # By when four in five have found it.
    users_for_most: int | None = None
    days: float | None = None
    judged_turns: int | None = None
    judge_tokens: int | None = None
    judge_usd: float | None = None
    # The traffic that it rests on.
    past_users: int = 0
    past_days: float = 0
    notes: list[str] = []


async def forecast(db: Connection, settings: Settings, request: ForecastRequest) -> list[Forecast]:
    """The file's judging entries, rubrics, metrics and prices stand in for the stored ones."""
    config, stored = request.config, await read_snapshot(db)
    snapshot = replace(
        stored,
        policies=stored.policies | {each.agent: each for each in config.judging},
        rubrics=stored.rubrics | {e.id: Rubric(**dict(e), version=0) for e in config.rubrics},
        prices=stored.prices | {each.model.lower(): each for each in config.prices},
    )
    measures = await read_measures(db) | {each.name: each for each in config.metrics}
    measures["turns"] = Measure(per_user="sum", cap=measures.get("turns", Measure()).cap)
    model = await default_model(db, settings)
    forecasts = []
    for spec in config.experiments:
        result = Forecast(
            experiment=spec.id, primary=spec.primary, lift=request.lift or spec.min_lift
        )
        try:
            await _fill(db, result, spec, snapshot, measures.get(spec.primary, Measure()), model)
        except Refusal as refusal:
            result.problem = str(refusal)
        forecasts.append(result)
    return forecasts


async def _fill(
    db: Connection,
    result: Forecast,
    spec: ExperimentSpec,
    snapshot: Snapshot,
    measure: Measure,
    model: str | None,
) -> None:
    assert spec.agent
    if not result.lift:
        raise Refusal("it names no lift to find: set its `min_lift`, or pass --lift")
    policy = snapshot.policies.get(spec.agent) or JudgingPolicy(agent=spec.agent, evaluators=[])
    past = await read_past(db, spec.agent, spec.environment, spec.primary, policy.tags)
    result.past_users, result.past_days = past.users, past.seconds / DAY
    cost = await _cost_of_a_turn(db, past, policy, snapshot, model)
    question = Question(
        spec,
        result.lift,
        measure,
        judged=is_judged(spec.primary) or spec.primary in policy.evaluators,
        rate=policy.sample_rate if policy.evaluators else 0,
        turns_a_day=_turns_a_day(policy, cost),
    )
    _refuse_unanswerable(question, policy, past)
    need = await asyncio.to_thread(need_of, question, past)
    spend = cost * need.judged_turns
    result.users, result.users_for_most = need.users, need.users_for_most
    result.days = None if need.days == inf else need.days
    result.judged_turns, result.judge_tokens = round(need.judged_turns), round(spend.tokens)
    result.judge_usd = spend.usd
    result.notes = list(_notes(question, need))


def _refuse_unanswerable(question: Question, policy: JudgingPolicy, past: Past) -> None:
    spec, agent = question.spec, policy.agent
    if not past.read:
        where = f" in {spec.environment}" if spec.environment else ""
        raise Refusal(f"the agent {agent} has no past runs{where} to forecast from")
    if not question.exposure:
        raise Refusal("its `exposure` is 0, so nobody would enter")
    if question.judged and not (
        family(spec.primary) in policy.evaluators and question.rate and question.turns_a_day
    ):
        raise Refusal(f"no `judging` entry pays for {spec.primary} on the runs of {agent}")
    having = sum(
        bool(user.outcomes) or any(turn.value is not None for turn in user.turns)
        for user in past.read
    )
    if having < _FEWEST_WITH_A_VALUE:
        remedy = "; `splitjudge backfill` judges past runs" * question.judged
        raise Refusal(
            f"{having} past users of {agent} have a value of {spec.primary}, and a forecast needs"
            f" {_FEWEST_WITH_A_VALUE}{remedy}"
        )


async def _cost_of_a_turn(
    db: Connection, past: Past, policy: JudgingPolicy, snapshot: Snapshot, model: str | None
) -> Cost:
    """What the same model has lately charged, or else an estimate from the turns' text."""
    model, cost = policy.model or model, Cost()
    recent = await recent_judgments(db, policy.agent, RUNS_MEASURED)
    runs = [user.turns[-1].run_id for user in islice(reversed(past.read), RUNS_MEASURED)]
    for name in filter(needs_model, policy.evaluators):
        charged = [
            Cost(each["tokens"], each["cost_usd"])
            for each in recent
            if each["evaluator"] == name and each["tokens"] and model in (None, each["model"])
        ]
        if charged:
            cost += sum(charged, Cost()) * (1 / len(charged))
        elif runs:
            rubric = snapshot.rubric_of(policy.agent) if name == "rubric" else None
            due = [Wanted(run_id, name, rubric, model) for run_id in runs]
            cost += await estimate_cost(db, due, model, snapshot.prices) * (1 / len(runs))
    return cost


def _turns_a_day(policy: JudgingPolicy, cost: Cost) -> float:
    usd = cost.tokens * ASSUMED_USD_PER_TOKEN if cost.usd is None else cost.usd
    limits = (policy.daily_tokens, cost.tokens), (policy.daily_usd, usd)
    return min((limit / each for limit, each in limits if limit is not None and each), default=inf)


def _notes(question: Question, need: Need) -> Iterator[str]:
    spec, day = question.spec, timedelta(days=1)
    if need.days is None:
        yield "The past runs span under an hour, which is too short to tell the days."
    elif need.days == inf:
        yield "The agent has fewer users than that, and no new ones are coming."
    elif spec.max_duration and need.days > spec.max_duration / day:
        yield f"Its `max_duration` of {spec.max_duration / day:.3g} days would end it sooner."
    elif need.days < spec.min_duration / day:
        yield (
            f"Its `min_duration` holds a ship back for {spec.min_duration / day:.3g} days,"
            " and judging goes on until then."
        )
    if need.days and need.judged_turns >= question.turns_a_day * need.days * 0.9:
        yield "The daily budget limits what is judged, before the sample rate does."
    if spec.audience:
        yield "The days are for all of the agent's users. Its `audience` will take longer."
    is_opinion = any(map(needs_model, spec.deciding_metrics))
    if is_opinion if spec.require_audits is None else spec.require_audits:
        yield "A judge's word alone ships nothing, so a ship also waits for enough audits."
    if any(each.margin is not None or each.relative_margin is not None for each in spec.guardrails):
        yield "A ship also waits until each guardrail is shown to be within its margin."
