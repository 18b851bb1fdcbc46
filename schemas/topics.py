"""One declaration per Kafka topic."""

from dataclasses import dataclass

from .events import (
    AssignmentMade,
    Event,
    FeedbackSubmitted,
    OutcomeRecorded,
    ScoreReported,
    SpanRecorded,
    TurnCompleted,
)
from .traces import SpanTraced, is_root_span


@dataclass(frozen=True)
class Topic:
    name: str
    # An event without a `type` is of the first kind.
    events: tuple[type[Event], ...] = ()
    compacted: bool = False

    def under(self, prefix: str) -> str:
        return f"{prefix}.{self.name}"


TURNS = Topic("turns", (TurnCompleted, SpanRecorded, SpanTraced))
FEEDBACK = Topic("feedback", (FeedbackSubmitted, ScoreReported, OutcomeRecorded))
ASSIGNMENTS = Topic("assignments", (AssignmentMade,))

SCORES = Topic("scores")
AGGREGATES = Topic("aggregates", compacted=True)
VERDICTS = Topic("verdicts")
ALERTS = Topic("alerts")
DEAD_LETTERS = Topic("dead-letters")

STICKY_CHANGELOG = Topic("sticky-changelog", compacted=True)

INPUT_TOPICS = (TURNS, FEEDBACK, ASSIGNMENTS)
TOPICS = (*INPUT_TOPICS, SCORES, AGGREGATES, VERDICTS, ALERTS, DEAD_LETTERS, STICKY_CHANGELOG)

TOPIC_OF = {model: topic for topic in INPUT_TOPICS for model in topic.events}


def key_of(event: Event) -> str:
    """The record key that keeps one user's events on one partition."""
    if isinstance(event, SpanRecorded):
        return event.trace_id
    if isinstance(event, TurnCompleted) and event.trace_id and is_root_span(event):
        # It must follow the spans below it.
        return event.trace_id
    return event.run_id if isinstance(event, ScoreReported) else event.user_id
