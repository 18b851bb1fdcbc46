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

# Which way is better. A dotted name, such as `rubric.accuracy`, belongs to its first part.
BUILT_IN_METRICS: dict[str, Direction] = {
    **dict.fromkeys(JUDGED_METRICS, "higher"),
    "rating": "higher",
    "turns": "higher",
    "latency_ms": "lower",
    "tokens": "lower",
    "cost_usd": "lower",
    "error_rate": "lower",
}


def family(metric: str) -> str:
    return metric.partition(".")[0]


def is_built_in(metric: str) -> bool:
    return family(metric) in BUILT_IN_METRICS
