"""What could not be read or priced, and what its sender can set to mend that."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    NO_TURN = "no_turn"
    NO_USER = "no_user"
    NO_TEXT = "no_text"
    NO_PRICE = "no_price"
    LATE_SPAN = "late_span"
    TOO_LARGE = "too_large"
    OTHER_AGENT = "other_agent"


class Notice(NamedTuple):
    cause: Cause
    # The service that sent a trace or, for a price, the agent.
    source: str
    model: str = ""


_SENTENCES = {
    Cause.NO_TURN: "traces that gave no turn: {count:,}. If they hold an agent's answer, set"
    " gen_ai.operation.name=invoke_agent on its span, or instrument the model's client",
    Cause.NO_USER: "turns with no user, which are in no experiment: {count:,}. Set user.id on the"
    " turn's span or on a parent, or user_id on its event or in the framework's metadata. An id"
    " such as `undefined` names nobody",
    Cause.NO_TEXT: "turns with no input or no output, which cannot be judged: {count:,}. Turn on"
    " the framework's recording of messages (OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
    " for OpenTelemetry's own), raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT if long chats lose"
    " attributes, or set input.value and output.value to the text, and not to an object's dump",
    Cause.NO_PRICE: "turns with no cost, since the model {model} has no price: {count:,}. Add it"
    " to `prices` in the configuration file",
    Cause.LATE_SPAN: "spans that came after their turn was stored, and changed no run: {count:,}."
    " End a turn's steps before the turn, and export them at least every 5 seconds",
    Cause.TOO_LARGE: "traces too large to assemble, whose turns have only what their own spans"
    " say: {count:,}. Start a new trace for each turn",
    Cause.OTHER_AGENT: "turns that were not stored, since their key does not have their agent:"
    " {count:,}. Set splitjudge.agent on the turn's span, or use a key that has its name",
}


def sentence(notice: Notice, count: int) -> str:
    return f"{notice.source}: {_SENTENCES[notice.cause].format(count=count, model=notice.model)}"
