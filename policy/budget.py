"""What judging has spent, and whether a daily budget allows more."""

from dataclasses import dataclass
from math import inf

from ..schemas.config.policies import JudgingPolicy
from ..schemas.metrics import needs_model
from ..schemas.results.judgments import ModelCall

# What a model with no known price is charged to a dollar budget. It is dearer than most models.
ASSUMED_USD_PER_TOKEN = 30 / 1e6

_BYTES_PER_TOKEN = 4
# The share of a day's budget that an experiment may spend ahead of the clock.
_HEAD_START = 1 / 24
# How many judgments may be queued each day before any has shown what one costs.
_AT_UNKNOWN_COST = 10


@dataclass
class Spend:
    """`tokens` and `usd` are what is known. The `charged_` sums add an estimate of the rest."""

    tokens: int = 0
    usd: float = 0.0
    charged_tokens: int = 0
    charged_usd: float = 0.0

    def add(self, call: ModelCall) -> None:
        read = tokens_in(call.request) if call.input_tokens is None else call.input_tokens
        written = tokens_in(call.reply) if call.output_tokens is None else call.output_tokens
        assumed_usd = (read + written) * ASSUMED_USD_PER_TOKEN
        self.tokens += (call.input_tokens or 0) + (call.output_tokens or 0)
        self.usd += call.cost_usd or 0
        self.charged_tokens += read + written
        self.charged_usd += assumed_usd if call.cost_usd is None else call.cost_usd


@dataclass(frozen=True)
class Day:
    """An agent's judging so far today. The counts are of judgments that call a model."""

    # The share of the day that has passed.
    elapsed: float
    spend: Spend
    finished: int
    # Of one experiment.
    own_finished: int
    own_pending: int


def has_limit(policy: JudgingPolicy | None) -> bool:
    return policy is not None and (policy.daily_tokens, policy.daily_usd) != (None, None)


def has_budget(policy: JudgingPolicy) -> bool:
    """A limit that its sampled judgments count against."""
    return has_limit(policy) and any(map(needs_model, policy.evaluators))


def paced_room(policy: JudgingPolicy, day: Day) -> float:
    """How many more turns an experiment may queue now, so that the budget lasts the day."""
    if not has_budget(policy):
        return inf
    if over_budget(policy, day.spend):
        return 0
    room = inf if day.finished else _AT_UNKNOWN_COST
    pace = min(day.elapsed + _HEAD_START, 1)
    for limit, spent in (
        (policy.daily_tokens, day.spend.charged_tokens),
        (policy.daily_usd, day.spend.charged_usd),
    ):
        if limit is not None and spent and day.finished:
            whole_day = limit / spent * day.finished
            room = min(room, whole_day * pace - day.own_finished, whole_day - day.finished)
    return max(room - day.own_pending, 0) / sum(map(needs_model, policy.evaluators))


def over_budget(policy: JudgingPolicy | None, today: Spend) -> str | None:
    """Why no further call may start today."""
    if policy is None:
        return None
    if policy.daily_tokens is not None and today.charged_tokens >= policy.daily_tokens:
        return f"over budget: the day's {policy.daily_tokens:,} tokens were spent"
    if policy.daily_usd is not None and today.charged_usd >= policy.daily_usd:
        return f"over budget: the day's ${policy.daily_usd:g} was spent"
    return None


def tokens_in(*texts: str | None) -> int:
    """A rough count, which needs no model's tokenizer."""
    return sum(-(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN) for text in texts if text)
