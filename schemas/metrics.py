"""The built-in metrics and the evaluators that produce them."""

from typing import Literal

Evaluator = Literal[
    "rubric",
    "faithfulness",
    "answer_relevancy",
    "context_precision",
    "context_recall",
    "context_overlap",
    "retrieval_recall",
]
Direction = Literal["higher", "lower"]

MODEL_FREE_EVALUATORS: tuple[Evaluator, ...] = ("context_overlap", "retrieval_recall")
RETRIEVAL_METRICS = ("context_precision", "context_recall", "retrieval_recall")
GENERATION_METRICS = ("faithfulness", "answer_relevancy", "rubric", "context_overlap")
JUDGED_METRICS = RETRIEVAL_METRICS + GENERATION_METRICS

# Which way is better. A criterion, such as `rubric.accuracy`, belongs to `rubric`.
BUILT_IN_METRICS: dict[str, Direction] = {
    **dict.fromkeys(JUDGED_METRICS, "higher"),
    "rating": "higher",
    "turns": "higher",
    "latency_ms": "lower",
    "tokens": "lower",
    "cost_usd": "lower",
    "error_rate": "lower",
}
# Only a dataset has the reference contexts that retrieval_recall needs.
LIVE_METRICS: dict[str, Direction] = {
    name: better for name, better in BUILT_IN_METRICS.items() if name != "retrieval_recall"
}

# Sums kept beside the metrics, whose names no user's metric may take.
INPUT_TOKENS, OUTPUT_TOKENS, FALLBACKS = "tokens.input", "tokens.output", "turns.fallback"


def family(metric: str) -> str:
    return "rubric" if metric.startswith("rubric.") else metric


def is_built_in(metric: str) -> bool:
    return family(metric) in BUILT_IN_METRICS or metric in (INPUT_TOKENS, OUTPUT_TOKENS, FALLBACKS)
