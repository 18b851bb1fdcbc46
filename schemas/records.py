"""The records on the output topics. For each id, a reader keeps the highest revision."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

ScoreSource = Literal["judge", "user_online", "admin_manual", "reported"]
Window = Literal["5m", "1h", "24h"]

DEAD_LETTER_PREVIEW_BYTES = 64 * 1024


class Record(BaseModel):
    id: str
    revision: int
    time: datetime


class ScoreRecord(Record):
    """One number about one run. A null value retracts it."""

    run_id: str
    user_id: str
    group_id: str | None = None
    agent: str
    # The oldest of its experiments, and then all that count the run.
    experiment: str | None
    variant: str | None
    experiments: dict[str, str] = {}
    metric: str
    value: float | None
    source: ScoreSource
    evaluator_version: str | None
    counted: bool
    # In `experiment`, other turns of its user stand for this one.
    superseded: bool = False


class ScoreSummary(BaseModel):
    count: int
    mean: float


class VariantTotals(BaseModel):
    """One row of /runs/compare. What no run stated is null."""

    experiment: str | None
    variant: str | None
    runs: int
    errors: int
    mean_latency_ms: float | None
    p50_latency_ms: float | None
    p95_latency_ms: float | None
    p99_latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    ratings: int
    mean_rating: float | None
    scores: dict[str, ScoreSummary]


class AggregateRecord(VariantTotals, Record):
    """One variant's totals over a rolling window."""

    agent: str
    window: Window
    environment: str = "production"


class DeadLetterRecord(Record):
    """A record that could not be stored: where it was, why, and how it begins."""

    topic: str
    partition: int
    offset: int
    reason: str
    size: int
    value_base64: str
