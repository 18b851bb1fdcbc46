"""The results document: a verdict and its evidence. What cannot be computed is null."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from ..metrics import Direction
from ..records import Record
from .rollouts import Rollout

Decision = Literal["wait", "ship", "keep_control", "roll_back", "invalid"]
# No model's scores are behind it; all that are have been corrected by audits; or some have not.
RestsOn = Literal["measured", "audited", "judge"]
Interval = tuple[float, float]


class Verdict(BaseModel):
    decision: Decision
    # The variant to ship or to roll back.
    variant: str | None
    reason: str
    evidence: RestsOn


class MetricSummary(BaseModel):
    # Those behind the mean: the users with a value, or all of them for `sum` and `any`.
    users: int
    count: int
    # The mean of the users' values.
    mean: float
    # How many users' values were capped.
    capped: int = 0


class Coverage(BaseModel):
    """What became of the turns sampled for one evaluator: "`scored` of `sampled` scored"."""

    sampled: int = 0
    scored: int = 0
    pending: int = 0
    not_applicable: int = 0
    failed: int = 0
    skipped: int = 0


class GuardrailResult(BaseModel):
    metric: str
    # A guardrail with only a limit is safe unless it is passed.
    state: Literal["safe", "breached", "unknown"]
    margin: float | None
    relative_margin: float | None
    limit: float | None
    limit_passed: bool


class Forecast(BaseModel):
    """What a decision should still take, over all variants, if the estimates stay as they are."""

    users: int | None
    days: float | None
    judge_tokens: int | None
    judge_usd: float | None


class AuditSummary(BaseModel):
    """How the judge compares with the people who audited one variant."""

    # Null stands for the primary metric.
    metric: str | None = None
    count: int
    # The share of audits in which both scores are within a quarter of the scale.
    agreement: float
    correlation: float | None
    # Judge minus human.
    bias: float
    bias_interval: Interval | None
    # In characters, over the audited turns.
    mean_answer_length: float
    corrected_mean: float | None


class VariantResult(BaseModel):
    label: str
    # These three are null for the control.
    decision: Decision | None = None
    reason: str | None = None
    evidence: RestsOn | None = None
    # The names of the checks that its decision comes from.
    checks: list[str] = []
    weight: float
    disabled: bool
    users: int
    # Where they are the unit. Each metric's and each segment's `users` then counts groups.
    groups: int | None = None
    turns: int
    fallbacks: int
    # Of a challenger that answers unseen. No total of the agent has this cost.
    shadow_turns: int | None = None
    shadow_cost_usd: float | None = None
    metrics: dict[str, MetricSummary]
    judging: dict[str, Coverage]
    guardrails: list[GuardrailResult] = []
    forecast: Forecast | None = None
    audits: AuditSummary | None = None


class Corrected(BaseModel):
    difference: float
    interval: Interval | None


class Comparison(BaseModel):
    """Variant minus control, on one metric."""

    variant: str
    metric: str
    better: Direction
    difference: float | None
    interval: Interval | None
    # Why there is no interval: no_data, too_few_users or no_variance.
    unknown: str | None
    # The difference as a share of the control's mean.
    relative: float | None = None
    # The share of its variance that the units' earlier values, or pairing, took out.
    variance_removed: float = 0
    # These three are only for the metrics that take audits.
    corrected: Corrected | None = None
    audits_needed: int | None = None
    judge_biased: bool | None = None


class Segment(BaseModel):
    """The users whose first value of a tag is the same."""

    tag: str
    # Null for those without the tag.
    value: str | None
    users: int
    # On the primary metric and the guardrails.
    comparisons: list[Comparison]
    # All of the smaller values together.
    rest: bool = False
    # The plan does not name the tag, so its intervals are for exploring.
    exploratory: bool = False


class Health(BaseModel):
    sample_ratio_alarm: bool | None
    mixed_users: int
    # Those who had a draw as a guest and another under their account. The earlier one stands.
    drawn_twice_users: int = 0
    # Users whose first variant is not one of the experiment's.
    unknown_variant_users: int
    fallbacks: int
    # Its users' ratings, and scores of its own metrics, that have found no run.
    unmatched_feedback: int
    # The start of the latest minute with a turn.
    last_turn_at: datetime | None
    # How old events were when the workers last stored them, if that was just now.
    lag_seconds: float
    # Whatever withholds "ship".
    problems: list[str]
    # What deserves a look, and withholds nothing.
    warnings: list[str] = []


class Results(BaseModel):
    experiment: str
    status: Literal["running", "shipped", "ended"]
    hypothesis: str | None = None
    # The percentage of users whom the challengers answer unseen. Everyone is served the control.
    shadow: float | None = None
    primary: str
    alpha: float
    # The users up to whom most of alpha is spent.
    horizon: int | None = None
    analysed_at: datetime
    verdict: Verdict
    variants: list[VariantResult]
    comparisons: list[Comparison]
    health: Health
    # Those of the plan's tags, or of the tag that was asked for.
    segments: list[Segment] = []
    rollout: Rollout | None = None

    @property
    def decisions(self) -> dict[str, Decision]:
        """By challenger, those other than "wait"."""
        return {e.label: e.decision for e in self.variants if e.decision and e.decision != "wait"}


class VerdictRecord(Results, Record):
    """The results as they stood when a decision changed. Its id is the experiment's."""


class IntervalPoint(BaseModel):
    """One challenger's interval on the primary metric, at one time."""

    variant: str
    time: datetime
    # With a value of the metric, in the variant and the control.
    users: int
    difference: float
    low: float
    high: float
