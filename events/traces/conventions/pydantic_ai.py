"""pydantic-ai, whose agent span holds the whole conversation."""

from ...usage import COUNTS, PART_COUNTS
from ..values import as_mapping, structured
from .base import Convention, Fields
from .genai import usage_names

# How it ends what it says in the user's role, when it asks the model to try again.
_RETRY = ("Fix the errors and try again.", "</pyai:retry_feedback>", "</pyai:validation_errors>")
# The keys of DeferredToolRequests, which a run returns when it pauses.
_DEFERRED = {"calls", "approvals"}


def _refine(fields: Fields) -> None:
    if "deferral" in fields:
        fields.setdefault("status", "interrupted")
    if as_mapping(fields.get("output")).keys() >= _DEFERRED:
        del fields["output"]
        fields.setdefault("status", "interrupted")
    messages = structured(fields.get("all_messages"))
    if isinstance(messages, list):
        fields["is_sum"] = True
        if "agent_name" in fields:
            fields.setdefault("agent", fields["agent_name"])
        if fields.setdefault("role", "workflow") == "workflow":
            # Early versions count in what other runs spent, if they share a `usage`.
            for name in (*COUNTS, *PART_COUNTS):
                fields.pop(name, None)
        fields.setdefault("input", [each for each in messages if not _is_retry(each)])


def _is_retry(message: object) -> bool:
    match message:
        case {"role": "user", "parts": [{"type": "text", "content": str(text)}]}:
            return text.endswith(_RETRY)
        case {"role": "user", "content": str(text)}:
            return text.endswith(_RETRY)
    return False


CONVENTION = Convention(
    names={
        "all_messages": ("pydantic_ai.all_messages", "all_messages_events"),
        "agent_name": ("agent_name",),
        "deferral": ("pydantic_ai.tool.deferral.name",),
        "input": ("tool_arguments",),
        "output": ("final_result", "tool_response"),
        **usage_names("gen_ai.aggregated_usage."),
    },
    refine=_refine,
    marks=("all_messages", "deferral"),
)
