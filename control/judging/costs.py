"""What further judgments would cost, and whether the benchmarks' budget allows more."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from ...events.prices import OwnPrices, price
from ...judges.judge import estimate_tokens
from ...policy.budget import Spend, over_budget
from ...schemas.config.policies import JudgingPolicy
from ...schemas.metrics import CONVERSATION, needs_model
from ...schemas.results.judgments import Sample
from ...schemas.settings import Settings
from ...sinks.database import Connection
from ...sinks.judgments.queue import Wanted
from ...sinks.judgments.spend import spend_today
from ...sinks.judgments.threads import read_subjects
from ...sinks.processes import judge_state
from ...sinks.traces.prices import read_prices

RUNS_MEASURED = 200


@dataclass(frozen=True)
class Cost:
    tokens: float = 0
    # None where a model has no known price.
    usd: float | None = 0

    def __add__(self, other: "Cost") -> "Cost":
        usd = None if self.usd is None or other.usd is None else self.usd + other.usd
        return Cost(self.tokens + other.tokens, usd)

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.tokens * times, self.usd and self.usd * times)


async def default_model(db: Connection, settings: Settings) -> str | None:
    return (await judge_state(db)).model or settings.judge_model


async def estimate_cost(
    db: Connection,
    due: Iterable[Wanted],
    default_model: str | None,
    prices: OwnPrices | None = None,
) -> Cost:
    """Measures the text of some of each evaluator's runs, and scales up to all of them."""
    by_evaluator: defaultdict[str, list[Wanted]] = defaultdict(list)
    for each in due:
        if needs_model(each.evaluator):
            by_evaluator[each.evaluator].append(each)
    cost, now, prices = Cost(), datetime.now(UTC), prices or await read_prices(db)
    for evaluator, group in by_evaluator.items():
        chosen = random.Random(0).sample(group, min(len(group), RUNS_MEASURED))
        samples = await read_subjects(
            db, [each.run_id for each in chosen], evaluator == CONVERSATION
        )
        for each in chosen:
            sample = samples.get(each.run_id, Sample())
            read, written = estimate_tokens(evaluator, sample, each.rubric)
            usd = price(each.model or default_model, read, written, 0, now, own=prices)
            cost += Cost(read + written, usd) * (len(group) / len(chosen))
    return cost


async def over_benchmark_budget(db: Connection, policy: JudgingPolicy | None) -> str | None:
    """Benchmarks and calibrations have a budget apart from that of live runs."""
    if policy is None:
        return None
    spent = (await spend_today(db, of_benchmarks=True)).get(policy.agent, Spend())
    reason = over_budget(policy.for_benchmarks(), spent)
    return reason and f"{reason} on benchmarks and calibrations"
