"""What the worker respells before it stores an event."""

from datetime import UTC

from ..schemas.events import (
    JUDGE_AGENT,
    LIVE_KINDS,
    SHADOW,
    AssignmentMade,
    OutcomeRecorded,
    TurnCompleted,
)
from ..schemas.fields import ANONYMOUS, is_placeholder


def complete(turn: TurnCompleted) -> None:
    if turn.time and turn.time.tzinfo is not UTC:
        # Times of one zone compare fastest, and Postgres reads no offset of 16 hours or more.
        turn.time = turn.time.astimezone(UTC)
    if turn.guest_id or turn.group_id:
        drop_placeholders(turn)
    if is_placeholder(turn.user_id):
        turn.user_id, turn.epoch = ANONYMOUS, None
        turn.experiment = turn.variant = turn.experiments = None
    if turn.kind == SHADOW or (turn.shadow_of and turn.kind in LIVE_KINDS):
        # It was never said, so it is in no conversation, and no rating of a message is about it.
        turn.kind, turn.thread_id, turn.message_id, turn.parent_message_id = (
            SHADOW,
            None,
            None,
            None,
        )
    if turn.kind == "eval-judge":
        turn.agent, turn.experiment, turn.variant, turn.experiments = JUDGE_AGENT, None, None, None
    elif turn.variant and "/" in turn.variant:
        label_variant(turn)
    if turn.experiments:
        _name_experiments(turn, turn.experiments)


def drop_placeholders(event: TurnCompleted | AssignmentMade | OutcomeRecorded) -> None:
    """A guest who has no account yet is known by the guest's id."""
    if event.group_id and is_placeholder(event.group_id):
        event.group_id = None
    if isinstance(event, OutcomeRecorded) or not event.guest_id:
        return
    if is_placeholder(event.user_id) and not is_placeholder(event.guest_id):
        event.user_id = event.guest_id
    if event.guest_id == event.user_id or is_placeholder(event.guest_id):
        event.guest_id = None


def label_variant(event: TurnCompleted | AssignmentMade) -> None:
    if event.variant:
        event.variant = _label(event.experiment, event.variant)


def _label(experiment: str | None, variant: str) -> str:
    """A variant may be named by its id, `<experiment>/<label>`."""
    return variant.removeprefix(f"{experiment}/") or variant


def _name_experiments(turn: TurnCompleted, listed: dict[str, str | None]) -> None:
    """`experiment` and `variant` then name one, and `experiments` all, if there are more."""
    named = {name: _label(name, variant) for name, variant in listed.items() if variant}
    if turn.experiment and turn.variant:
        named[turn.experiment] = turn.variant
    if named:
        turn.experiment = turn.experiment if turn.experiment in named else next(iter(named))
        turn.variant = named[turn.experiment]
    turn.experiments = dict(named) if len(named) > 1 else None
