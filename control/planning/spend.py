"""What judging an agent's turns should cost: one turn, and a day of them."""

from collections.abc import Collection, Sequence
from math import inf
from statistics import fmean

from ...policy.budget import ASSUMED_USD_PER_TOKEN
from ...policy.questions import asked_by, question_of
from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ...schemas.config.policies import JudgingPolicy
from ...schemas.metrics import needs_model
from ...schemas.settings import Settings
from ...sinks.config.configuration import read_snapshot
from ...sinks.database import Connection
from ...sinks.judgments.history import recent_judgments
from ...sinks.judgments.queue import Wanted
from ...sinks.judgments.threads import conversations_of
from ...sinks.runs.past_users import LastDay, read_last_day
from ..judging.costs import RUNS_MEASURED, Cost, default_model, estimate_cost


async def cost_of_a_turn(
    db: Connection,
    runs: Sequence[str],
    policy: JudgingPolicy,
    snapshot: Snapshot,
    model: str | None,
) -> Cost:
    """What the same model has lately charged, or else an estimate from these turns' text."""
    model, cost = policy.model or model, Cost()
    recent = await recent_judgments(db, policy.agent, RUNS_MEASURED)
    for name in filter(needs_model, policy.evaluators):
        charged = [
            Cost(each["tokens"], each["cost_usd"])
            for each in recent
            if each["evaluator"] == name and each["tokens"] and model in (None, each["model"])
        ]
        if charged:
            cost += sum(charged, Cost()) * (1 / len(charged))
        elif runs:
            rubric = question_of(snapshot, policy.agent, None, name).rubric
            due = [Wanted(run_id, name, rubric, model) for run_id in runs]
            cost += await estimate_cost(db, due, model, snapshot.prices) * (1 / len(runs))
    return cost


def turns_a_day(policy: JudgingPolicy, cost: Cost) -> float:
    """How many the daily budget pays for."""
    usd = cost.tokens * ASSUMED_USD_PER_TOKEN if cost.usd is None else cost.usd
    limits = (policy.daily_tokens, cost.tokens), (policy.daily_usd, usd)
    return min((limit / each for limit, each in limits if limit is not None and each), default=inf)


async def daily_costs(db: Connection, settings: Settings, agents: Collection[str]) -> list[str]:
    """A sentence for each of these agents whose judging calls a model."""
    snapshot, model = await read_snapshot(db), await default_model(db, settings)
    return [
        await _daily_cost(db, policy, snapshot, model)
        for agent, policy in sorted(snapshot.policies.items())
        if agent in agents and policy.rate and any(map(needs_model, policy.evaluators))
    ]


def _for_pairs(experiment: Experiment, policy: JudgingPolicy, day: LastDay) -> float:
    """The turns that a day of its shadows adds. The rate has paid for some of the live ones."""
    challengers = sum(bool(each.weight) for each in experiment.variants[1:])
    each_turn = challengers * (experiment.plan.shadow or 0) / 100
    by_user = min(day.users * each_turn, policy.allowance / 2)
    return max(policy.rate * day.turns * each_turn, by_user) * (2 - policy.rate)


async def _daily_cost(
    db: Connection, policy: JudgingPolicy, snapshot: Snapshot, model: str | None
) -> str:
    agent, day = policy.agent, await read_last_day(db, policy.agent, policy.tags, RUNS_MEASURED)
    running = [
        e.id
        for e in snapshot.experiments.values()
        if e.agent == agent and snapshot.is_running(e.id)
    ]
    shadows = [e for e in map(snapshot.experiments.__getitem__, running) if e.plan.shadow]
    allowance = policy.allowance if running else 0
    if not day.turns:
        users = f", or every user up to {allowance:,} turns a day" if allowance else ""
        return (
            f"What a day of judging {agent} will cost is not known until it has turns."
            f" It pays for {policy.rate * 100:g}% of them{users}."
        )
    # Experiments that pin different judges each pay for their own.
    judges = max(
        len(
            {asked_by(snapshot, agent, question_of(snapshot, agent, id, name))[0] for id in running}
        )
        for name in filter(needs_model, policy.evaluators)
    )
    whole, counts = Cost(), {}
    for each in snapshot.subjects_of(agent):
        if (own := each.policies[agent]).evaluators:
            noun, subjects = "turns", day.turns
            if each.is_of_conversations:
                found = (await conversations_of(db, day.run_ids)).values()
                noun = "conversations"
                subjects *= fmean([1 / len(one.run_ids) for one in found] or [1])
            by_user = min(day.users, allowance) if len(running) > len(shadows) else 0
            counts[noun] = max(policy.rate * subjects, by_user)
            if not each.is_of_conversations:
                counts[noun] += sum(_for_pairs(e, policy, day) for e in shadows)
            whole += await cost_of_a_turn(db, day.run_ids, own, snapshot, model) * counts[noun]
    whole *= max(judges, 1)
    afforded = min(turns_a_day(policy, whole), 1)
    taken = ", ".join(f"{count * afforded:,.0f} {noun}" for noun, count in counts.items())
    tokens, usd = whole.tokens * afforded, (whole * afforded).usd
    price = "at a price that is not known" if usd is None else f"and cost ${usd:,.2f}"
    return f"A day of judging {agent} should take about {taken} and {tokens:,.0f} tokens, {price}."
