"""What could not be read, priced or counted, and what its sender can set to mend that."""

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
    FULLER_REPEAT = "fuller_repeat"
    # There are too many names of one kind.
    AGENTS = "agents"
    VARIANTS = "variants"
    METRICS = "metrics"
    ENVIRONMENTS = "environments"


# Distinct names, all but the first for each agent. Configured ones count beyond these.
NAME_LIMITS = {Cause.AGENTS: 500, Cause.VARIANTS: 500, Cause.METRICS: 300, Cause.ENVIRONMENTS: 50}
# What was left out of the totals or of a run, and what could not be read or priced.
LEFT_OUT = (*NAME_LIMITS, Cause.FULLER_REPEAT)
UNREAD = tuple(cause for cause in Cause if cause not in LEFT_OUT)


class Notice(NamedTuple):
    cause: Cause
    # The service that sent a trace, or else the agent. Too many agents have no source.
    source: str
    model: str = ""
    # A name or a run that was left out.
    example: str = ""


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
    Cause.FULLER_REPEAT: "{count:,} turns, such as {example!r}, were sent without an output and"
    " then again with one; the first stands, so send each turn once, when it has ended",
} | {
    cause: f"there are more than {limit} {cause}, so further ones that no configuration names,"
    " such as {example!r}, are stored but enter no total"
    for cause, limit in NAME_LIMITS.items()
}


def sentence(notice: Notice, count: int) -> str:
    told = _SENTENCES[notice.cause].format(count=count, **notice._asdict())
    return f"{notice.source}: {told}" if notice.source else told
