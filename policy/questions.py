"""What a judge is asked about a run, and which experiments ask the same."""

from typing import NamedTuple

from ..schemas.config.evaluators import EvaluatorPin
from ..schemas.config.rubrics import Rubric
from ..schemas.metrics import CONVERSATION, needs_model
from .snapshot import Snapshot


class Question(NamedTuple):
    """One version of an evaluator. Equal questions about a run have one judgment."""

    evaluator: str
    rubric: Rubric | None
    # None stands for the judge process's own.
    model: str | None
    # None stands for the latest.
    pin: EvaluatorPin | None = None


def question_of(snapshot: Snapshot, agent: str, experiment: str | None, evaluator: str) -> Question:
    """As the experiment pinned it at its launch, or else today's."""
    judge, launched = (
        snapshot.judge_for(agent, experiment),
        snapshot.experiments.get(experiment or ""),
    )
    rubric = judge.rubric_for(evaluator)
    if evaluator == CONVERSATION:
        rubric = rubric or snapshot.rubric_of(agent, CONVERSATION)
    return Question(
        evaluator,
        rubric,
        judge.model if needs_model(evaluator) else None,
        launched.evaluator_pins.get(evaluator) if launched and agent in launched.agents else None,
    )


def asked_by(snapshot: Snapshot, agent: str, question: Question) -> list[str]:
    """The agent's experiments that ask just this, oldest first."""
    own = (each for each in snapshot.experiments.values() if agent in each.agents)
    return [
        each.id
        for each in sorted(own, key=lambda each: (each.started_at, each.id))
        if question_of(snapshot, agent, each.id, question.evaluator) == question
    ]
