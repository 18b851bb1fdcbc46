"""Each built-in metric, declared once. Those that a judge scores register their evaluators."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Annotated, Any, Literal, LiteralString

from pydantic import AfterValidator

Direction = Literal["higher", "lower"]


class Stage(StrEnum):
    """The part of an agent that an evaluator speaks of."""

    RETRIEVAL = "retrieval"
    GENERATION = "generation"


@dataclass(frozen=True)
class Metric:
    name: LiteralString
    title: str
    meaning: str
    better: Direction = "higher"
    scale: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class TurnMetric(Metric):
    """Measured on each turn. Its value is None, or NULL, where the turn does not tell."""

    better: Direction = "lower"
    of_turn: Callable[[Any], float | None]
    of_run: LiteralString
    # The columns of user_turns that hold each user's total and count.
    columns: tuple[LiteralString, LiteralString]


@dataclass(frozen=True, kw_only=True)
class JudgedMetric(Metric):
    scale: tuple[float, float] | None = (0, 1)
    # `module.Class` in judges/evaluators/, which is imported only where it scores.
    evaluator: str
    stage: Stage = Stage.GENERATION
    needs_model: bool = True
    # Whether a turn can have what it needs, or only a dataset.
    live: bool = True
    # Whether a rubric says what it scores. Each criterion is then a metric too.
    by_rubric: bool = False


def _tokens(turn: Any) -> int | None:
    read, written = turn.input_tokens, turn.output_tokens
    return None if read is None or written is None else read + written


_DECLARED = (
    JudgedMetric(
        "context_precision",
        "Context precision",
        "the share of the documents that is useful for the question",
        evaluator="ragas.ContextPrecision",
        stage=Stage.RETRIEVAL,
    ),
    JudgedMetric(
        "context_recall",
        "Context recall",
        "how much of the expected answer can be found in the documents",
        evaluator="ragas.ContextRecall",
        stage=Stage.RETRIEVAL,
    ),
    JudgedMetric(
        "retrieval_recall",
        "Retrieval recall",
        "the share of a case's reference contexts that was retrieved",
        evaluator="lexical.RetrievalRecall",
        stage=Stage.RETRIEVAL,
        needs_model=False,
        live=False,
    ),
    JudgedMetric(
        "faithfulness",
        "Faithfulness",
        "how much of the answer is supported by the documents",
        evaluator="ragas.Faithfulness",
    ),
    JudgedMetric(
        "answer_relevancy",
        "Answer relevancy",
        "how directly the answer addresses the question",
        evaluator="ragas.AnswerRelevancy",
    ),
    JudgedMetric(
        "rubric",
        "Rubric score",
        "the weighted mean of the rubric's criteria, each of which is `rubric.<key>`",
        scale=(1, 5),
        evaluator="rubric.RubricGrader",
        by_rubric=True,
    ),
    JudgedMetric(
        "conversation",
        "Conversation score",
        "the weighted mean of a whole thread's criteria, each of which is `conversation.<key>`",
        scale=(1, 5),
        evaluator="conversation.ConversationGrader",
        by_rubric=True,
    ),
    JudgedMetric(
        "context_overlap",
        "Context overlap",
        "how much of the answer can be found in the documents",
        evaluator="lexical.ContextOverlap",
        needs_model=False,
    ),
    Metric("rating", "User rating", "users' own ratings", scale=(1, 5)),
    Metric("turns", "Turns per user", "turns for each user"),
    TurnMetric(
        "latency_ms",
        "Latency",
        "how long a turn took",
        of_turn=attrgetter("latency_ms"),
        of_run="latency_ms",
        columns=("latency_total", "latency_count"),
    ),
    TurnMetric(
        "tokens",
        "Tokens per turn",
        "a turn's input and output tokens",
        of_turn=_tokens,
        of_run="input_tokens::bigint + output_tokens",
        columns=("tokens_total", "tokens_count"),
    ),
    TurnMetric(
        "cost_usd",
        "Cost per turn",
        "what a turn cost",
        of_turn=attrgetter("cost_usd"),
        of_run="cost_usd",
        columns=("cost_total", "cost_count"),
    ),
    TurnMetric(
        "error_rate",
        "Error rate",
        "the share of turns with the status `error`",
        scale=(0, 1),
        of_turn=lambda turn: turn.status == "error",
        of_run="(status = 'error')::integer",
        columns=("errors", "turns"),
    ),
)

METRICS: dict[str, Metric] = {each.name: each for each in _DECLARED}
TURN_METRICS = [each for each in _DECLARED if isinstance(each, TurnMetric)]
JUDGED_METRICS: dict[str, JudgedMetric] = {
    each.name: each for each in _DECLARED if isinstance(each, JudgedMetric)
}
CONVERSATION = "conversation"
BY_RUBRIC = [name for name, each in JUDGED_METRICS.items() if each.by_rubric]
LIVE_METRICS: dict[str, Direction] = {
    each.name: each.better for each in _DECLARED if not isinstance(each, JudgedMetric) or each.live
}

# Sums kept beside the metrics, whose names no user's metric may take.
INPUT_TOKENS, OUTPUT_TOKENS, FALLBACKS = "tokens.input", "tokens.output", "turns.fallback"

CHECK, PLUGIN = "check.", "plugin."
OWN_EVALUATOR_NAME = r"[\w-][\w.-]{0,63}"
_CHECK_OR_PLUGIN = re.compile(rf"(check|plugin)\.{OWN_EVALUATOR_NAME}")


def is_check_or_plugin(evaluator: str) -> bool:
    """Of an evaluator's name. A metric of such a name may also be a team's own."""
    return bool(_CHECK_OR_PLUGIN.fullmatch(evaluator))


def family(metric: str) -> str:
    """A criterion, such as `rubric.accuracy`, belongs to `rubric`."""
    evaluator = metric.partition(".")[0]
    return evaluator if evaluator in BY_RUBRIC else metric


def declared(metric: str) -> Metric | None:
    return METRICS.get(family(metric))


def is_built_in(metric: str) -> bool:
    return family(metric) in METRICS or metric in (INPUT_TOKENS, OUTPUT_TOKENS, FALLBACKS)


def is_judged(metric: str) -> bool:
    return family(metric) in JUDGED_METRICS


def needs_model(metric: str) -> bool:
    return is_judged(metric) and JUDGED_METRICS[family(metric)].needs_model


def stage_of(metric: str) -> Stage | None:
    return JUDGED_METRICS[family(metric)].stage if is_judged(metric) else None


def range_of(metric: str) -> tuple[float, float] | None:
    return (found := declared(metric)) and found.scale


def _is_an_evaluator(name: str) -> str:
    if name not in JUDGED_METRICS and not is_check_or_plugin(name):
        raise ValueError(f"must be one of {', '.join(JUDGED_METRICS)}, check.NAME or plugin.NAME")
    return name


EvaluatorName = Annotated[str, AfterValidator(_is_an_evaluator)]
