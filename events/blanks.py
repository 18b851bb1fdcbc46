"""What the worker respells before it stores an event."""

from datetime import UTC

from ..schemas.events import JUDGE_AGENT, AssignmentMade, TurnCompleted
from ..schemas.fields import ANONYMOUS, is_placeholder


def complete(turn: TurnCompleted) -> None:
    if turn.time and turn.time.tzinfo is not UTC:
        # Times of one zone compare fastest, and Postgres reads no offset of 16 hours or more.
        turn.time = turn.time.astimezone(UTC)
    if is_placeholder(turn.user_id):
        turn.user_id, turn.experiment, turn.variant, turn.epoch = ANONYMOUS, None, None, None
    if turn.kind == "eval-judge":
        turn.agent, turn.experiment, turn.variant = JUDGE_AGENT, None, None
    elif turn.variant and "/" in turn.variant:
        label_variant(turn)


def label_variant(event: TurnCompleted | AssignmentMade) -> None:
    """A variant may be named by its id, `<experiment>/<label>`."""
    if variant := event.variant:
        event.variant = variant.removeprefix(f"{event.experiment}/") or variant
