"""`splitjudge plan`: users, days and judge spend for each experiment of a configuration file."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from math import inf
from typing import Annotated

from pydantic import BaseModel, Field

from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import ExperimentSpec
from ...schemas.config.file import ConfigFile
from ...schemas.config.plans import Measure
from ...schemas.config.policies import JudgingPolicy
from ...schemas.config.rubrics import Rubric
from ...schemas.config.strict import Strict
from ...schemas.durations import DAY
from ...schemas.errors import Refusal
from ...schemas.fields import Amount
from ...schemas.metrics import family, is_judged, needs_model
from ...schemas.settings import Settings
from ...sinks.analysis.measures import read_measures
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection
from ...sinks.runs.past_users import Past, read_past
from ...stats.correction import MIN_AUDITS
from ..experiments.horizons import horizon_of
from ..judging.costs import RUNS_MEASURED, default_model
from .needs import PAIRS_CORRELATE, Need, Question, audits_needed, need_of, users_needed
from .spend import cost_of_a_turn, turns_a_day

_FEWEST_WITH_A_VALUE = 20
# A change that leaves more of the wait than this is not worth naming.
_WORTH_NAMING = 0.9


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
    # These two are set where groups are the unit. The users are then those that so many have.
    groups: int | None = None
    past_groups: int | None = None
    days: float | None = None
    # How many turns people should expect to score, where a ship waits for that.
    audits: int | None = None
    # The one change to the file that would shorten the wait most.
    sooner: str | None = None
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
    past = await read_past(db, spec.agent, spec, policy.tags)
    result.past_users, result.past_days = past.users, past.seconds / DAY
    runs = [user.turns[-1].run_id for user in islice(reversed(past.read), RUNS_MEASURED)]
    cost = await cost_of_a_turn(db, runs, policy, snapshot, model)
    question = Question(
        spec,
        result.lift,
        measure,
        judged=is_judged(spec.primary) or spec.primary in policy.evaluators,
        rate=policy.rate if policy.evaluators else 0,
        turns_a_day=turns_a_day(policy, cost),
        allowance=policy.allowance,
        horizon=await horizon_of(db, spec),
    )
    _refuse_unanswerable(question, policy, past)
    need = await asyncio.to_thread(need_of, question, past)
    spend = cost * need.judged_turns
    size = past.users / past.groups if past.groups else 1
    result.users, result.users_for_most = (
        round(need.users * size),
        round(need.users_for_most * size),
    )
    result.groups, result.past_groups = past.groups and need.users, past.groups
    result.audits = _audits(question, need)
    result.sooner = await asyncio.to_thread(_sooner, question, past, need)
    result.days = None if need.days == inf else need.days
    result.judged_turns, result.judge_tokens = round(need.judged_turns), round(spend.tokens)
    result.judge_usd = spend.usd
    result.notes = list(_notes(question, past, need))


def _refuse_unanswerable(question: Question, policy: JudgingPolicy, past: Past) -> None:
    spec, agent = question.spec, policy.agent
    if not past.read:
        where = (
            " with a `group_id`" * (spec.unit == "group") + f" in {' or '.join(spec.environments)}"
        )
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


def _audits(question: Question, need: Need) -> int | None:
    spec = question.spec
    is_opinion = any(map(needs_model, spec.deciding_metrics))
    if not (is_opinion if spec.require_audits is None else spec.require_audits):
        return None
    is_of_the_lift = question.judged and (needs_model(spec.primary) or not is_opinion)
    needed = audits_needed(question, need.spread) if is_of_the_lift else None
    return needed or MIN_AUDITS * len(spec.variants)


def _sooner(question: Question, past: Past, need: Need) -> str | None:
    least = question.spec.min_duration / timedelta(days=1)

    def wait(each: Need) -> float:
        return each.users if each.days is None else max(each.days, least)

    tried = [(need_of(other, past), change) for change, other in _changes(question, need)]
    best, change = min(tried, key=lambda each: wait(each[0]), default=(need, ""))
    if wait(best) >= _WORTH_NAMING * wait(need):
        return None
    units = "groups" if past.groups else "users"
    after = (
        f"{best.users:,} {units}" if best.days is None else f"{float(f'{wait(best):.2g}'):g} days"
    )
    return f"{change} would shorten the wait most, to about {after}."


def _changes(question: Question, need: Need) -> Iterator[tuple[str, Question]]:
    spec = question.spec

    def with_keys(**keys: object) -> Question:
        return replace(question, spec=spec.model_copy(update=keys))

    if spec.unit != "group":
        # The size at which four in five find it, for a test that is made for that size.
        size = need.users_for_most
        for _ in range(3):
            size = users_needed(replace(question, horizon=size), need.spread, chance=0.8)
        size = int(float(f"{size * 1.05:.2g}"))
        yield f"`planned_users: {size}`", replace(question, horizon=size)
    if question.judged and question.rate < 1:
        yield "`sample_rate: 1`", replace(question, rate=1)
    if question.judged and question.turns_a_day < inf:
        yield "Lifting the daily budget", replace(question, turns_a_day=inf)
    if spec.first_exposure < 100 or (spec.shadow or 100) < 100:
        wider = with_keys(shadow=100) if spec.shadow else with_keys(exposure=100, ramp=[])
        if question.horizon and not spec.planned_users:
            wider = replace(wider, horizon=round(question.horizon / question.exposure))
        yield "`shadow: 100`" if spec.shadow else "Exposing everyone from the start", wider
    if len({each.weight for each in spec.variants}) > 1:
        equal = [each.model_copy(update={"weight": 50}) for each in spec.variants]
        yield "Giving the variants equal weights", with_keys(variants=equal)
    if len(spec.variants) > 2:
        strongest = max(spec.variants[1:], key=lambda each: each.weight)
        yield "Trying one challenger at a time", with_keys(variants=[spec.variants[0], strongest])


def _smallest_lift(question: Question, need: Need, groups: float) -> float | None:
    """That so many groups would find."""
    lifts = (question.lift * 1.05**step for step in range(1, 200))
    found = (e for e in lifts if users_needed(replace(question, lift=e), need.spread) <= groups)
    return next(found, None)


def _notes(question: Question, past: Past, need: Need) -> Iterator[str]:
    spec, day = question.spec, timedelta(days=1)
    if past.groups and need.users > (groups := past.groups * question.exposure):
        lift = _smallest_lift(question, need, groups)
        instead = f"are enough for a lift of {lift:.2g}" if lift else "are too few for any verdict"
        yield f"Only {groups:,.0f} groups would enter, which {instead}."
    elif need.days is None:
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
    if spec.shadow:
        yield (
            "The users are those whose turns are answered again. It assumes that two answers to one"
            f" turn correlate {PAIRS_CORRELATE}, and it leaves out what the shadows cost."
        )
    if spec.audience:
        yield "The days are for all of the agent's users. Its `audience` will take longer."
    if any(each.margin is not None or each.relative_margin is not None for each in spec.guardrails):
        yield "A ship also waits until each guardrail is shown to be within its margin."
